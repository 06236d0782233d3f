//! Charts from repositories and registries.

use std::fs;

use super::server::Server;
use super::{assert_unverified, command, fetch, updated, versions};
use crate::helm::fixture::*;
use crate::support::{ORIGIN, Repo, application, config_map};

#[test]
fn an_update_that_drops_a_claim_fails_with_fetch_and_warns_without() {
    let server = Server::charts(&versions());
    let repo = updated(&server.url());
    assert_unverified(&repo.check(), "--fetch");
    assert!(server.requests().is_empty());
    let run = fetch(&repo);
    assert_eq!((run.fates(), run.status), (deleted(CLAIM), 1));
    assert_eq!(
        run.findings(),
        [format!("stateful-deletion {RELEASE}:11"), format!("unexpected-deletion {RELEASE}:11")]
    );
}

#[test]
fn so_does_one_that_moves_its_definitions_out_of_templates() {
    let at = |path| packaged(&[(path, DEFINITION)]);
    let server = Server::charts(&[("1.0.0", at("templates/pages.yaml")), ("2.0.0", at("crds/pages.yaml"))]);
    let run = fetch(&updated(&server.url()));
    assert_eq!((run.fates(), run.status), (deleted("CustomResourceDefinition/pages.example.com"), 1));
}

#[test]
fn a_harmless_update_is_verified() {
    let server = Server::charts(&[("1.0.0", packaged(&[])), ("2.0.0", packaged(&[("README.md", "New")]))]);
    assert_eq!(fetch(&updated(&server.url())).rules(), [""; 0]);
}

#[test]
fn a_registry_is_read_by_tag_and_by_range() {
    let server = Server::registry(&versions(), "/token", "");
    let repo = referenced(&format!("oci://{}/charts/wiki", server.host));
    let run = fetch(repo.branch().edit("apps/wiki/source.yaml", "tag: 1.0.0", "semver: '>1'"));
    assert_eq!(run.fates(), deleted(CLAIM));
    assert!(run.findings().contains(&"stateful-deletion apps/wiki/source.yaml:7".into()), "{:?}", run.findings());
    let repo = remote(&format!("oci://{}/charts", server.host));
    assert_eq!(fetch(repo.branch().edit(RELEASE, "1.0.0", "2.x")).fates(), deleted(CLAIM));
}

#[test]
fn a_dependency_is_downloaded() {
    let (server, repo, file) = (Server::charts(&versions()), local(), "charts/site/Chart.yaml");
    let dependency = format!("  - name: wiki\n    version: 1.x\n    repository: {}\n", server.url());
    repo.write(file, format!("apiVersion: v2\nname: site\nversion: 0.1.0\ndependencies:\n{dependency}"));
    let run = fetch(repo.edit(RELEASE, "charts/wiki", "charts/site").branch().edit(file, "1.x", "2.x"));
    assert_eq!(run.findings(), [format!("stateful-deletion {file}:6"), format!("unexpected-deletion {file}:6")]);
}

#[test]
fn only_what_differs_is_downloaded() {
    let server = Server::charts(&versions());
    let run = fetch(remote(&server.url()).branch().edit(RELEASE, "10m", "20m"));
    assert_eq!((run.rules(), server.requests()), (vec![], vec![]));
}

#[test]
fn parallel_runs_share_a_cache_that_mends_itself() {
    let server = Server::charts(&versions());
    let repo = updated(&server.url());
    repo.commit("Change");
    let outputs = std::thread::scope(|scope| {
        [(); 3].map(|()| scope.spawn(|| command(&repo).output().unwrap().stdout)).map(|it| it.join().unwrap())
    });
    let asked = server.requests().len();
    let cached = command(&repo).output().unwrap().stdout;
    assert!(outputs.iter().all(|output| *output == cached) && server.requests().len() == asked);

    let entries: Vec<_> = fs::read_dir(repo.path().join(".git/downloads")).unwrap().collect();
    assert_eq!(entries.len(), 2);
    entries.into_iter().for_each(|entry| fs::write(entry.unwrap().path(), "torn").unwrap());
    assert_eq!(command(&repo).output().unwrap().stdout, cached);
}

#[test]
fn argo_cd_downloads_for_a_helm_source_and_for_a_kustomizations_chart() {
    let server = Server::charts(&versions());
    let application = |source: &str| {
        let start = "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: wiki, namespace: argocd}";
        let rest = "  destination: {name: in-cluster, namespace: wiki}\n  syncPolicy: {automated: {prune: true}}";
        format!("{start}\nspec:\n  project: default\n  source: {{{source}}}\n{rest}\n")
    };
    let repo = Repo::empty();
    repo.write(
        "apps/wiki.yaml",
        application(&format!("repoURL: '{}', chart: wiki, targetRevision: 1.0.0", server.url())),
    );
    assert_eq!(fetch(repo.branch().edit("apps/wiki.yaml", "1.0.0", "2.0.0")).fates(), deleted(CLAIM));

    let (repo, file) = (Repo::empty(), "wiki/kustomization.yaml");
    repo.write("apps/wiki.yaml", application(&format!("repoURL: '{}', path: wiki", ORIGIN)));
    repo.write(file, format!("helmCharts: [{{name: wiki, repo: '{}', version: 1.0.0}}]\n", server.url()));
    assert_eq!(fetch(repo.branch().edit(file, "1.0.0", "2.0.0")).fates(), deleted(CLAIM));
}

#[test]
fn an_unchanged_chart_that_generates_owners_is_opened() {
    let generated = application("wiki", "path: '{{ .Values.app.path }}'").replace(ORIGIN, "{{ .Values.app.repoURL }}");
    let chart = packaged(&[("templates/claim.yaml", ""), ("templates/service.yaml", &generated)]);
    let (server, repo) = (Server::charts(&[("1.0.0", chart)]), Repo::empty());
    let values = format!("{{app: {{repoURL: '{ORIGIN}', path: wiki/deploy}}}}");
    let source = format!("chart: wiki, targetRevision: 1.0.0, helm: {{valuesObject: {values}}}");
    repo.write("apps/all.yaml", application("all", &source).replacen(ORIGIN, &server.url(), 1));
    let claim = "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: wiki-pages, namespace: wiki}\n";
    repo.write("wiki/deploy/claim.yaml", claim).write("wiki/deploy/map.yaml", config_map("wiki", "a"));
    let run = fetch(repo.branch().remove("wiki/deploy/claim.yaml"));
    assert_eq!((run.fates(), run.rules()), (deleted(CLAIM), vec!["stateful-deletion".into()]));
    assert!(run.stdout.contains("Application/argocd/wiki"), "{}", run.stdout);
}

#[test]
fn so_is_one_whose_values_do_not_show_it_when_a_file_has_no_reader() {
    let generated = crate::support::kustomization("pages", "./apps/pages");
    let chart = packaged(&[("templates/claim.yaml", ""), ("templates/service.yaml", &generated)]);
    let server = Server::charts(&[("1.0.0", chart)]);
    let repo = remote(&server.url());
    repo.write("apps/pages/a.yaml", config_map("wiki", "a")).write("apps/pages/b.yaml", config_map("wiki", "b"));
    assert_eq!(fetch(repo.branch().remove("apps/pages/b.yaml")).fates(), deleted("ConfigMap/wiki/b"));
}
