//! Finding the roots with no configuration.

use std::collections::BTreeSet;

use crate::support::{Repo, config_map, kustomization};

const ROOT: &str = "clusters/prod/flux-system/gotk-sync.yaml";

/// The clusters that lose something when the Service of `apps/docs` is renamed.
#[track_caller]
fn clusters(repo: &Repo) -> Vec<String> {
    let run = repo
        .branch()
        .edit("apps/docs/site.yaml", "Service\nmetadata:\n  name: site", "Service\nmetadata:\n  name: web")
        .check();
    assert_eq!(run.rules(), ["unexpected-deletion"]);
    let json = run.json();
    let names: BTreeSet<_> =
        json["changes"].as_array().unwrap().iter().map(|it| it["cluster"].as_str().unwrap().to_owned()).collect();
    names.into_iter().collect()
}

fn without_bootstrap() -> Repo {
    let repo = Repo::flux();
    repo.remove("clusters/prod/flux-system");
    repo
}

#[test]
fn a_fork_is_recognised_by_its_paths() {
    let repo = Repo::flux();
    repo.git(&["remote", "set-url", "origin", "https://git.example.com/someone/copy"]);
    assert_eq!(clusters(&repo), ["clusters/prod"]);
}

#[test]
fn without_a_bootstrap_the_directory_of_the_top_owners_is_the_root() {
    let repo = without_bootstrap();
    repo.rename("clusters/prod/docs.yaml", "clusters/prod/apps/docs.yaml")
        .write("clusters/staging/a/docs.yaml", kustomization("docs", "./apps/docs"));
    assert_eq!(clusters(&repo), ["clusters/prod", "clusters/staging"]);
}

#[test]
fn overlays_of_shared_owners_are_the_roots() {
    let repo = without_bootstrap();
    repo.rename("clusters/prod", "owners").write("owners/kustomization.yaml", "resources: [docs.yaml]\n");
    repo.write("stages/a/kustomization.yaml", "resources: [../../owners]\n")
        .write("stages/b/kustomization.yaml", "resources: [../../owners]\n");
    assert_eq!(clusters(&repo), ["stages/a", "stages/b"]);
}

#[test]
fn a_cluster_without_a_bootstrap_beside_one_with() {
    let repo = Repo::flux();
    repo.write("clusters/staging/docs.yaml", kustomization("docs", "./apps/docs"));
    assert_eq!(clusters(&repo), ["clusters/prod", "clusters/staging"]);
}

#[test]
fn examples_and_unused_bases_are_no_clusters() {
    let repo = Repo::flux();
    repo.write("examples/a.yaml", kustomization("a", "./apps/docs"))
        .write("apps/unused/b.yaml", kustomization("b", "./apps/docs"));
    assert_eq!(clusters(&repo), ["clusters/prod"]);
}

#[test]
fn an_owner_moved_to_an_attic_is_deleted() {
    let run = Repo::flux().branch().rename("clusters/prod/docs.yaml", "retired/docs.yaml").check();
    assert_eq!(
        run.fates(),
        ["deleted Deployment/docs/site", "deleted Kustomization/flux-system/docs", "deleted Service/docs/site"]
    );
    assert!(!run.stdout.contains("\"added\","), "{}", run.stdout);
}

#[test]
fn a_new_cluster_is_judged() {
    let run = Repo::flux().branch().write("clusters/staging/docs.yaml", kustomization("docs", "./apps/dcos")).check();
    assert_eq!(run.findings(), ["missing-path clusters/staging/docs.yaml:8"]);
}

#[test]
fn the_values_of_the_instance_chart_name_the_root() {
    let repo = without_bootstrap();
    let release = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: flux, namespace: flux-system}\nspec:\n  \
                   interval: 1h\n  chartRef: {kind: OCIRepository, name: flux}\n  values:\n    instance:\n      \
                   sync: {url: 'https://git.example.com/example/fleet', ref: refs/heads/main, path: top}\n";
    repo.write("infrastructure/flux.yaml", release).rename("clusters/prod", "top/owners");
    assert_eq!(clusters(&repo), ["top"]);
}

#[test]
fn an_artifact_pushed_from_a_subdirectory() {
    let repo = Repo::empty();
    let sync = include_str!("../../examples/fleet/clusters/prod/flux-system/gotk-sync.yaml");
    let as_artifact =
        |text: &str| text.replace("GitRepository", "OCIRepository").replace("https://git.", "oci://registry.");
    repo.write(&format!("deploy/{ROOT}"), as_artifact(sync))
        .write("deploy/clusters/prod/a.yaml", as_artifact(&kustomization("a", "./a")));
    let run =
        repo.write("deploy/a/a.yaml", config_map("a", "one")).branch().edit("deploy/a/a.yaml", "one", "two").check();
    assert_eq!(run.findings(), ["unexpected-deletion deploy/a/a.yaml:4"]);
}

#[test]
fn a_generated_artifact_holds_what_is_copied_into_it() {
    let repo = Repo::flux();
    let generator = "apiVersion: source.extensions.fluxcd.io/v1beta1\nkind: ArtifactGenerator\nmetadata: {name: split, namespace: flux-system}\n\
                     spec:\n  sources: [{alias: git, kind: GitRepository, name: flux-system}]\n  artifacts:\n    - name: docs\n      copy:\n        \
                     - {from: '@git/apps/docs/**', to: '@artifact/site/'}\n        - {from: '@git/shared/theme.yaml', to: '@artifact/site/'}\n";
    repo.write("infrastructure/split.yaml", generator).write("shared/theme.yaml", config_map("docs", "theme"));
    repo.edit("clusters/prod/docs.yaml", "./apps/docs", "./site").edit(
        "clusters/prod/docs.yaml",
        "GitRepository\n    name: flux-system",
        "ExternalArtifact\n    name: docs",
    );
    let run = repo
        .branch()
        .edit("infrastructure/split.yaml", "        - {from: '@git/shared/theme.yaml', to: '@artifact/site/'}\n", "")
        .check();
    assert_eq!(run.fates(), ["deleted ConfigMap/docs/theme"]);
    assert_eq!(run.findings(), ["unexpected-deletion infrastructure/split.yaml:10"]);
}

#[test]
fn owners_that_include_each_other_are_followed_once() {
    let repo = Repo::flux();
    repo.write("apps/docs/back.yaml", kustomization("back", "./clusters/prod"));
    assert_eq!(clusters(&repo), ["clusters/prod"]);
}
