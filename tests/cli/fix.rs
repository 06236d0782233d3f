//! `audit --fix`.

use insta::assert_snapshot;

use crate::support::{ORIGIN, Repo, application};

const FILE: &str = "apps/docs/claim.yaml";
const PROTECTION: &str = "\n  annotations:\n    kustomize.toolkit.fluxcd.io/prune: disabled";

fn claim(name: &str, more_metadata: &str) -> String {
    let metadata = format!("metadata:\n  name: {name} # why\n  namespace: store{more_metadata}");
    format!("apiVersion: v1\nkind: PersistentVolumeClaim\n{metadata}\nspec: {{accessModes: [ReadWriteOnce]}}")
}

fn fleet_with(file: &str, text: &str) -> Repo {
    let repo = Repo::flux();
    repo.write(file, text).commit("Base");
    repo
}

#[test]
fn each_claim_is_protected_once_and_no_other_byte_changes() {
    let file =
        |more| format!("\u{feff}# claims\n---\n{}\n---\n{}", claim("a", more), claim("b", more)).replace('\n', "\r\n");
    let repo = fleet_with(FILE, &file(""));
    assert_eq!(repo.run(&["audit"]).status, 1);

    let run = repo.run(&["audit", "--fix"]);
    assert_eq!((run.status, repo.read(FILE)), (0, file(PROTECTION)));
    assert_snapshot!(run.stderr);
    assert_eq!(repo.git(&["status", "--porcelain"]), format!("M {FILE}\n M apps/store/database.yaml"));

    let again = repo.run(&["audit", "--fix"]);
    assert_eq!((again.status, again.stderr, repo.read(FILE)), (0, String::new(), file(PROTECTION)));
}

#[test]
fn a_namespace_that_holds_data_is_protected() {
    let repo = fleet_with(FILE, &claim("a", PROTECTION).replace("store", "docs"));
    let before = repo.read("infrastructure/namespaces.yaml");
    repo.run(&["audit", "--fix"]);
    assert_eq!(repo.read("infrastructure/namespaces.yaml"), format!("{}{PROTECTION}\n", before.trim_end()));
}

#[test]
fn metadata_that_an_anchor_shares_is_patched_by_its_owner() {
    let text = claim("a", "\n  labels: &shared {team: docs}\n  annotations: *shared");
    let repo = fleet_with(FILE, &text);
    assert_eq!((repo.run(&["audit", "--fix"]).status, repo.read(FILE)), (0, text));
    assert!(repo.read("clusters/prod/docs.yaml").contains("kustomize.toolkit.fluxcd.io/prune: disabled"));
}

#[test]
fn what_cannot_be_fixed_is_said_and_still_fails() {
    let text = claim("a", "\n  labels: &shared {team: docs}\n  annotations: *shared");
    let repo = Repo::empty();
    repo.write("argocd/docs.yaml", application("docs", "path: apps/docs")).write(FILE, &text).commit("Base");
    let run = repo.run(&["audit", "--fix"]);
    assert_eq!((run.status, repo.read(FILE)), (1, text));
    assert_snapshot!(run.stderr);
}

#[test]
fn an_annotation_that_cannot_arrive_comes_with_its_command() {
    let repo = fleet_with(FILE, &claim("a", "\n  labels: {kustomize.toolkit.fluxcd.io/ssa: IfNotPresent}"));
    let stderr = repo.run(&["audit", "--fix"]).stderr;
    let command = "kubectl annotate pvc/a --namespace=store --overwrite kustomize.toolkit.fluxcd.io/prune=disabled";
    assert!(stderr.contains(command), "{stderr}");
}

#[test]
fn a_commit_cannot_be_fixed() {
    let repo = fleet_with(FILE, &claim("a", ""));
    assert_eq!((repo.run(&["audit", "HEAD", "--fix"]).status, repo.read(FILE)), (2, claim("a", "")));
}

#[cfg(unix)]
#[test]
fn a_link_stays_a_link_and_a_mode_stays() {
    use std::fs;
    use std::os::unix::fs::{PermissionsExt, symlink};

    // Flux drops symlinks from its sources, so this is a plain kustomize repository.
    let repo = Repo::empty();
    repo.write("shared/claim.yaml", claim("a", "")).write("apps/docs/kustomization.yaml", "resources: [claim.yaml]\n");
    let (link, target) = (repo.path().join(FILE), repo.path().join("shared/claim.yaml"));
    symlink("../../shared/claim.yaml", &link).unwrap();
    fs::set_permissions(&target, fs::Permissions::from_mode(0o750)).unwrap();
    repo.run(&["audit", "--fix"]);
    let both = format!("{PROTECTION}\n    argocd.argoproj.io/sync-options: Prune=false,Delete=false");
    assert_eq!(repo.read("shared/claim.yaml"), claim("a", &both));
    assert!(link.is_symlink());
    assert_eq!(fs::metadata(&target).unwrap().permissions().mode() & 0o777, 0o750);
}

#[test]
fn argo_cd_gets_its_own_options_beside_those_that_are_there() {
    let application = format!(
        "apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {{name: docs, namespace: argocd}}
spec:
  project: default
  source: {{repoURL: '{ORIGIN}', path: apps/docs}}
  destination: {{server: 'https://kubernetes.default.svc', namespace: store}}
  syncPolicy: {{automated: {{prune: true}}}}
"
    );
    let with = |options: &str| claim("a", &format!("\n  annotations:\n    argocd.argoproj.io/sync-options: {options}"));
    let repo = Repo::empty();
    repo.write("argocd/docs.yaml", application).write(FILE, with("ServerSideApply=true")).commit("Base");
    assert_eq!(repo.run(&["audit", "--fix"]).status, 0);
    assert_eq!(repo.read(FILE), with("ServerSideApply=true,Prune=false,Delete=false"));
}

#[cfg(unix)]
#[test]
fn an_interrupt_leaves_no_temporary_file() {
    let repo = Repo::flux();
    (0..200).for_each(|it| _ = repo.write(&format!("apps/docs/{it}.yaml"), claim(&format!("c{it}"), "")));
    let mut child = repo.commit("Base").command(&["audit", "--fix"]);
    let mut child = child.stdout(std::process::Stdio::null()).stderr(std::process::Stdio::null()).spawn().unwrap();
    while !repo.read("apps/docs/0.yaml").contains("prune") && child.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    if child.try_wait().unwrap().is_none() {
        std::process::Command::new("kill").args(["-TERM", &child.id().to_string()]).status().unwrap();
    }
    child.wait().unwrap();
    let status = repo.git(&["status", "--porcelain"]);
    assert!(status.contains("0.yaml") && !status.contains("??"), "{status}");
}

#[test]
fn an_edit_that_git_does_not_see_is_not_overwritten() {
    let repo = fleet_with(FILE, &claim("a", ""));
    repo.git(&["update-index", "--skip-worktree", FILE]);
    let local = claim("a", "\n  labels: {only: here}");
    repo.write(FILE, &local);
    repo.run(&["audit", "--fix"]).assert_gives_up("content on disk that Git does not see");
    assert_eq!((repo.read(FILE), repo.git(&["status", "--porcelain"])), (local, String::new()));
}

const CLAIM_TEMPLATE: &str = "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata:\n  name: data\n  annotations: \
    {{ toJson .Values.persistence.annotations }}\n";

fn chart_with(repo: &Repo, directory: &str, values: &str) {
    repo.write(&format!("{directory}/Chart.yaml"), "{apiVersion: v2, name: db, version: 1.0.0}")
        .write(&format!("{directory}/values.yaml"), values)
        .write(&format!("{directory}/templates/claim.yaml"), CLAIM_TEMPLATE);
}

#[test]
fn options_from_a_charts_defaults_are_kept() {
    let repo = Repo::empty();
    chart_with(
        &repo,
        "charts/db",
        "persistence: {annotations: {argocd.argoproj.io/sync-options: ServerSideApply=true}}",
    );
    repo.write("argocd/db.yaml", application("db", "path: charts/db")).commit("Base");
    assert_eq!(repo.run(&["audit", "--fix"]).status, 0);
    let rendered = repo.run(&["render"]).stdout;
    assert!(rendered.contains("ServerSideApply=true,Prune=false,Delete=false"), "{rendered}");
}

#[test]
fn no_edit_is_kept_that_breaks_another_owner() {
    let set = format!(
        "apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {{name: services, namespace: argocd}}
spec:
  generators:
    - list: {{elements: [{{name: a}}, {{name: b}}]}}
  template:
    metadata:
      name: '{{{{name}}}}'
    spec:
      project: default
      source:
        repoURL: {ORIGIN}
        path: 'services/{{{{name}}}}'
      destination: {{server: 'https://kubernetes.default.svc', namespace: '{{{{name}}}}'}}
      syncPolicy: {{automated: {{prune: true}}}}
"
    );
    let repo = Repo::empty();
    chart_with(&repo, "services/a/charts/db", "persistence: {annotations: {}}");
    repo.write("services/a/kustomization.yaml", "helmCharts: [{name: db}]")
        .write("services/b/settings.yaml", crate::support::config_map("b", "settings"))
        .write("argocd/set.yaml", &set)
        .commit("Base");
    let run = repo.run(&["audit", "--fix"]);
    assert!(run.stderr.contains("PersistentVolumeClaim/a/data"), "{}", run.stderr);
    assert_eq!(repo.read("argocd/set.yaml"), set);
}

#[test]
fn no_value_is_set_that_also_reaches_an_immutable_field() {
    let set = "{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {volumeClaimTemplates: \
        [{metadata: {name: data, annotations: {{ toJson .Values.persistence.annotations }} }}]}}";
    let claim = "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata:\n  name: data\n  \
        {{- with .Values.persistence.annotations }}\n  annotations:\n    {{- toYaml . | nindent 4 }}\n  {{- end }}\n";
    let repo = Repo::empty();
    chart_with(&repo, "charts/db", "persistence: {annotations: {}}");
    repo.write("charts/db/templates/set.yaml", set)
        .write("charts/db/templates/claim.yaml", claim)
        .write("argocd/db.yaml", application("db", "path: charts/db"))
        .commit("Base")
        .branch();
    assert_eq!(repo.run(&["audit", "--fix"]).status, 0);
    assert_eq!(repo.git(&["diff", "--name-only"]).trim(), "charts/db/templates/claim.yaml");
    assert_eq!(repo.commit("Protect").check().rules(), [""; 0]);
}
