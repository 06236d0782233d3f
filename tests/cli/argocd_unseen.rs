//! Edits under Argo CD that replace what cannot be read, and slips that look like something else.

use crate::argocd::{application, object, rooted};
use crate::helm::fixture::CHART;
use crate::support::{ORIGIN, Repo};

const APP: &str = "argo/db.yaml";
const REMOTE: &str =
    "{repoURL: 'https://charts.example.com', chart: pg, targetRevision: 1.0.0, helm: {releaseName: a}}";

fn with_sources(sources: &str) -> Repo {
    let (repo, text) = (rooted(), application("db", "db"));
    repo.write(APP, format!("{}  sources: [{sources}]\n", text.split_once("  source:").unwrap().0));
    repo.write("db/a.yaml", object("ConfigMap", "a")).write("db/b.yaml", object("ConfigMap", "b")).branch();
    repo
}

fn extras() -> String {
    format!("{{repoURL: '{ORIGIN}', path: db}}")
}

#[test]
fn another_chart_or_release_replaces_the_objects_and_a_mirror_does_not() {
    for sources in [REMOTE.to_owned(), format!("{REMOTE}, {}", extras())] {
        for (old, new, status) in
            [("chart: pg", "chart: mysql", 1), ("Name: a", "Name: b", 1), ("//charts.", "//mirror.", 0)]
        {
            let run = with_sources(&sources).edit(APP, old, new).check();
            assert_eq!(
                (run.status, run.rules().contains(&"unverified-deletion".into())),
                (status, status == 1),
                "{new}"
            );
        }
    }
    assert_eq!(with_sources(REMOTE).edit(APP, REMOTE, &format!("{REMOTE}, {}", extras())).check().status, 0);
}

#[test]
fn an_absolute_path_is_refused() {
    assert_eq!(with_sources(&extras()).edit(APP, "path: db", "path: /db").check().rules(), ["render-failure"]);
}

#[test]
fn a_misspelt_kind_is_no_removal() {
    assert_eq!(with_sources(&extras()).edit("db/a.yaml", "kind:", "knd:").check().rules(), ["unexpected-deletion"]);
}

#[test]
fn an_optional_values_file_that_moves_is_blamed() {
    let repo = rooted();
    CHART.iter().for_each(|(name, text)| _ = repo.write(&format!("wiki/{name}"), text));
    repo.edit("wiki/values.yaml", "service: true", "service: false").write("own.yaml", "service: true\n");
    repo.write(APP, application("db", "wiki") + "    helm: {ignoreMissingValueFiles: true, valueFiles: [/own.yaml]}\n");
    assert_eq!(repo.branch().rename("own.yaml", "mine.yaml").check().findings(), ["unexpected-deletion own.yaml:1"]);
}

/// A set whose template has the finalizer.
fn set(name: &str, generator: &str, app: &str, path: &str) -> String {
    let template: String = application(app, path).lines().skip(2).map(|line| format!("    {line}\n")).collect();
    let start = "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet";
    format!(
        "{start}\nmetadata: {{name: {name}, namespace: argocd}}\nspec:\n  generators:\n  - {generator}\n  template:\n{template}"
    )
}

#[test]
fn a_selector_that_may_pick_fewer_unknown_clusters_may_delete() {
    let check = |selector: &str| {
        let (repo, old) = (rooted(), "matchLabels: {env: prod}");
        repo.write(APP, set("db", &format!("clusters: {{selector: {{{old}}}}}"), "db-{{name}}", "db"));
        repo.write("db/a.yaml", object("ConfigMap", "a")).branch().edit(APP, old, selector).check()
    };
    assert_eq!(
        check("matchLabels: {env: prd}").findings(),
        ["unverified", "unverified-deletion"].map(|rule| format!("{rule} {APP}:6"))
    );
    assert_eq!(check("matchLabels: {env: prod, tier: a}").status, 1);
    assert_eq!(check("matchExpressions: [{key: env, operator: In, values: [prod, dev]}]").status, 0);
}

fn media() -> Repo {
    let repo = rooted();
    for name in ["media", "tools"] {
        let generator = format!("git: {{repoURL: '{ORIGIN}', revision: HEAD, directories: [{{path: {name}/*}}]}}");
        repo.write(&format!("argo/{name}.yaml"), set(name, &generator, "'{{path.basename}}'", "'{{path}}'"));
    }
    repo.write("media/tv/namespace.yaml", object("Namespace", "web"));
    repo.write("media/tv/claim.yaml", object("PersistentVolumeClaim", "films"));
    repo.write("media/tv/settings.yaml", object("ConfigMap", "settings")).branch();
    repo
}

#[test]
fn remedies_cover_the_templates_finalizer_and_every_object_of_the_cascade() {
    let renamed = media().rename("media/tv", "media/video").check().stdout;
    assert!(renamed.contains("and set `spec.syncPolicy.preserveResourcesOnDeletion: true`"), "{renamed}");
    let retired = media().remove("media/tv").check().stdout;
    assert!(retired.contains("annotate `Namespace/web` and `PersistentVolumeClaim/web/films`"), "{retired}");
    let moved = media().rename("media/tv", "tools/tv").check().stdout;
    assert!(moved.contains("from `spec.template.metadata.finalizers`"), "{moved}");
}

#[test]
fn a_remote_base_that_is_dropped_behind_a_pin_is_reported_if_the_pin_has_it() {
    let (file, base) = ("site/kustomization.yaml", "- https://git.example.com/other/base?ref=v1\n");
    for (pinned, rules) in [(base, &["unverified-deletion"][..]), ("", &[])] {
        let repo = rooted();
        repo.write("site/page.yaml", object("ConfigMap", "page"));
        repo.write(file, format!("resources:\n- page.yaml\n{pinned}")).commit("Release").git(&["tag", "v1"]);
        repo.write("argo/site.yaml", application("site", "site").replace("HEAD", "v1"));
        repo.write(file, format!("resources:\n- page.yaml\n{base}")).branch();
        assert_eq!(repo.edit(file, base, "").check().rules(), rules);
    }
}
