//! Finding the roots with no configuration.

use std::collections::BTreeSet;

use crate::support::{Repo, application, config_map, kustomization};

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

type OwnerOf = fn(&str, &str) -> String;

fn app(name: &str, path: &str) -> String {
    application(name, &format!("path: {path}"))
}

/// The apps `a` and `b`, each with a ConfigMap. `NAME` stands for the app's name in `file` and `path`.
fn two_apps(owner: OwnerOf, file: &str, path: &str) -> Repo {
    let repo = Repo::empty();
    for name in ["a", "b"] {
        let path = path.replace("NAME", name);
        repo.write(&file.replace("NAME", name), owner(name, &path));
        repo.write(&format!("{path}/{name}-settings.yaml"), config_map("shared", name));
    }
    repo
}

fn per_app() -> Repo {
    two_apps(app, "apps/NAME/app.yaml", "apps/NAME/k8s")
}

fn by_hand() -> Repo {
    two_apps(app, "argo/NAME.yaml", "apps/NAME")
}

fn cluster_names(repo: &Repo) -> Vec<String> {
    let tree = repo.commit("Layout").run(&["tree", "HEAD"]).stdout;
    let headings = tree.lines().filter(|line| line.starts_with(|it: char| it.is_ascii_graphic()));
    headings.filter_map(|line| Some(line.split_once("  ")?.0.to_owned())).collect()
}

#[track_caller]
fn assert_harmless(repo: &Repo) {
    let run = repo.check();
    assert_eq!((run.status, run.fates(), run.rules()), (0, vec![], vec![]));
}

#[test]
fn an_object_moves_between_sibling_apps() {
    for (owner, path) in [(app as OwnerOf, "apps/NAME/k8s"), (app, "apps/NAME"), (kustomization, "apps/NAME/app")] {
        let repo = two_apps(owner, "apps/NAME/owner.yaml", path);
        let [from, to] = ["a", "b"].map(|name| path.replace("NAME", name) + "/extra.yaml");
        assert_eq!(cluster_names(repo.write(&from, config_map("shared", "extra"))), ["apps"]);
        assert_eq!(repo.branch().rename(&from, &to).check().fates(), ["moved? ConfigMap/shared/extra"]);
    }
}

#[test]
fn removing_an_apps_directory_deletes_the_app() {
    let run = per_app().branch().remove("apps/a").check();
    assert_eq!(run.fates(), ["deleted Application/argocd/a", "deleted ConfigMap/shared/a"]);
    assert_eq!(run.rules(), ["deletion"]);
}

#[test]
fn sibling_apps_can_be_renamed_and_added_to() {
    assert_harmless(per_app().branch().rename("apps/a", "apps/z").edit("apps/z/app.yaml", "apps/a", "apps/z"));
    let inside = two_apps(app, "apps/NAME/app.yaml", "apps/NAME");
    assert_harmless(inside.branch().rename("apps/a/app.yaml", "apps/a/application.yaml"));
    let repo = per_app();
    repo.branch().write("apps/c/app.yaml", app("c", "apps/c/k8s"));
    repo.write("apps/b/k8s/new.yaml", config_map("shared", "new"));
    let run = repo.rename("apps/b/k8s/b-settings.yaml", "apps/c/k8s/settings.yaml").check();
    assert_eq!(run.fates(), ["moved? ConfigMap/shared/b"]);
}

#[test]
fn a_sibling_app_of_a_remote_chart_is_in_the_cluster() {
    let repo = per_app();
    repo.write("apps/c/app.yaml", application("c", "chart: c, targetRevision: 1.0.0").replace("example/fleet.git", ""));
    assert_eq!(repo.branch().remove("apps/c").check().fates(), ["deleted Application/argocd/c"]);
}

#[test]
fn sibling_kustomizations_of_owners_are_built() {
    let repo = two_apps(kustomization, "apps/NAME/ks.yaml", "apps/NAME/app");
    repo.write("apps/a/kustomization.yaml", "resources: [ks.yaml]\n");
    assert_eq!(cluster_names(repo.write("apps/b/kustomization.yaml", "resources: [ks.yaml]\n")), ["apps"]);
    let run = repo.branch().edit("apps/a/kustomization.yaml", "ks.yaml", "").check();
    assert_eq!(run.findings(), ["unexpected-deletion apps/a/kustomization.yaml:1"]);
}

#[test]
fn sibling_environments_stay_apart() {
    assert_eq!(cluster_names(&two_apps(app, "envs/NAME/app.yaml", "apps/NAME")), ["envs/a", "envs/b"]);
    for (name, path) in [("a", "apps/b"), ("b", "apps/a")] {
        let repo = two_apps(app, "x/NAME/app.yaml", "apps/NAME");
        assert_eq!(cluster_names(repo.write("x/b/app.yaml", app(name, path))), ["x/a", "x/b"]);
    }
}

#[test]
fn owners_applied_by_hand_are_followed() {
    assert_harmless(by_hand().branch().rename("argo", "argocd"));
    assert_harmless(by_hand().branch().rename("argo/a.yaml", "x/a/app.yaml").rename("argo/b.yaml", "x/b/app.yaml"));
    assert_harmless(two_apps(app, "NAME.yaml", "apps/NAME").branch().rename("a.yaml", "argo/a.yaml"));
    assert_harmless(by_hand().branch().write("root.yaml", app("root", "argo")));
}

#[test]
fn an_owner_left_out_of_a_move_is_deleted() {
    let lost = ["deleted Application/argocd/a", "deleted ConfigMap/shared/a"];
    assert_eq!(by_hand().branch().remove("argo/a.yaml").rename("argo", "argocd").check().fates(), lost);
    for retired in ["archive/a.yaml", "argo/a.yaml.off", "aside/a.yaml.off", "staging/a.yaml"] {
        assert_eq!(by_hand().branch().rename("argo/a.yaml", retired).check().fates(), lost, "{retired}");
    }
}

#[test]
fn one_application_is_followed_out_of_a_directory_of_many() {
    for file in ["aside/a.yaml", "a.yaml", "apps/a/application.yaml"] {
        assert_harmless(by_hand().branch().rename("argo/a.yaml", file));
    }
    let listed = by_hand();
    listed.write("argo/kustomization.yaml", "resources: [a.yaml, b.yaml]\n").branch();
    listed.edit("argo/kustomization.yaml", "a.yaml, ", "").rename("argo/a.yaml", "aside/a.yaml");
    assert_harmless(listed.write("aside/kustomization.yaml", "resources: [a.yaml]\n"));

    let run =
        by_hand().branch().rename("argo/a.yaml", "aside/a.yaml").edit("apps/a/a-settings.yaml", ": a", ": z").check();
    assert_eq!(run.fates(), ["deleted ConfigMap/shared/a"]);
}

#[test]
fn an_owner_that_leaves_a_pruned_directory_is_deleted() {
    let committed = by_hand();
    committed.write("root.yaml", app("root", "argo"));
    let flux = two_apps(kustomization, "argo/NAME.yaml", "apps/NAME");
    for repo in [committed, flux] {
        let fates = repo.branch().rename("argo/a.yaml", "aside/a.yaml").check().fates();
        assert!(fates.contains(&"deleted ConfigMap/shared/a".into()), "{fates:?}");
    }
}

#[test]
fn a_renamed_cluster_is_missing_and_not_new() {
    let committed = Repo::flux();
    committed.branch().edit(ROOT, "./clusters/prod", "./clusters/live");
    let implicit = without_bootstrap();
    implicit.branch();
    for repo in [committed, implicit] {
        let run = repo.rename("clusters/prod", "clusters/live").check();
        assert_eq!(run.rules(), ["missing-path"]);
        assert!(!run.stdout.contains("\"added\","), "{}", run.stdout);
    }
}

#[test]
fn a_removed_implicit_cluster_has_no_owner_to_remove() {
    let run = without_bootstrap().branch().remove("clusters/prod").check();
    assert_eq!(run.rules(), ["missing-path"]);
    assert!(run.stdout.contains("the whole cluster is retired"), "{}", run.stdout);
}

fn chart_of_apps() -> Repo {
    let repo = by_hand();
    let template = format!("{{{{- range .Values.apps }}}}\n{}{{{{- end }}}}\n", app("{{ . }}", "apps/{{ . }}"));
    repo.remove("argo").write("root/Chart.yaml", "apiVersion: v2\nname: root\nversion: 1.0.0\n");
    repo.write("root/values.yaml", "apps:\n- a\n- b\n").write("root/templates/apps.yaml", template);
    repo
}

#[test]
fn a_chart_of_owners_is_a_root() {
    let extras = [
        ("apps/b/kustomization.yaml", "resources: [b-settings.yaml]\n".into()),
        ("root/templates/root.yaml", app("root", "root")),
        (".prunelint.yaml", "roots: [root]\n".into()),
    ];
    for (file, text) in extras {
        let run = chart_of_apps().write(file, text).branch().edit("root/values.yaml", "- a\n", "").check();
        assert_eq!(run.fates(), ["deleted Application/argocd/a", "deleted ConfigMap/shared/a"], "{file}");
    }
    assert_harmless(chart_of_apps().branch().rename("root", "bootstrap"));
    assert_eq!(cluster_names(chart_of_apps().write("top/root.yaml", app("root", "root"))), ["top"]);
}

/// An implicit root in `argo/base`, one of whose apps has a claim that is not protected.
fn bare_base() -> Repo {
    let repo = two_apps(app, "argo/base/NAME.yaml", "apps/NAME");
    repo.write("argo/base/kustomization.yaml", "resources: [a.yaml, b.yaml]\n");
    repo.write("apps/a/claim.yaml", config_map("shared", "data").replace("ConfigMap", "PersistentVolumeClaim"));
    repo.write("apps/c/settings.yaml", config_map("shared", "c"));
    repo
}

fn overlay<'a>(repo: &'a Repo, name: &str, path: &str) -> &'a Repo {
    repo.write(&format!("argo/overlays/{name}/kustomization.yaml"), "resources: [../../base, c.yaml]\n")
        .write(&format!("argo/overlays/{name}/c.yaml"), app("c", path))
}

#[test]
fn first_overlays_over_an_implicit_root_are_judged() {
    let missing = |name| [format!("missing-path argo/overlays/{name}/c.yaml:9")];
    assert_eq!(overlay(bare_base().branch(), "prod", "apps/typo").check().findings(), missing("prod"));
    let repo = bare_base();
    overlay(repo.branch(), "prod", "apps/c");
    assert_eq!(overlay(&repo, "staging", "apps/typo").check().findings(), missing("staging"));

    let patched = "resources: [../../base]\npatches:\n- target: {name: b}\n  \
                   patch: '- {op: replace, path: /spec/source/path, value: apps/typo}'\n";
    let file = "argo/overlays/prod/kustomization.yaml";
    assert_eq!(bare_base().branch().write(file, patched).check().rules(), ["missing-path"]);
    let emptied = bare_base();
    emptied.write(file, "resources: []\n").branch();
    assert_eq!(emptied.write(file, patched).check().rules(), ["missing-path"]);
}

#[test]
fn a_sound_first_overlay_is_planned_and_brings_in_no_older_finding() {
    let repo = bare_base();
    let run = overlay(repo.branch(), "prod", "apps/c").check();
    assert_eq!((run.status, run.fates(), run.rules()), (0, vec![], vec![]));
    assert!(run.stdout.contains("ConfigMap/shared/c"), "{}", run.stdout);
    let example = "resources: [../../argo/base, missing.yaml]\n";
    assert_harmless(bare_base().branch().write("examples/a/kustomization.yaml", example));
}

#[test]
fn an_application_moved_to_old_is_deleted_but_a_cluster_may_have_that_name() {
    let fates = by_hand().branch().rename("argo/a.yaml", "old/a.yaml").check().fates();
    assert_eq!(fates, ["deleted Application/argocd/a", "deleted ConfigMap/shared/a"]);
    assert_harmless(by_hand().branch().rename("argo/a.yaml", "older-apps/a.yaml"));
    let repo = without_bootstrap();
    repo.write("clusters/old/docs.yaml", kustomization("docs", "./apps/docs"));
    assert_eq!(clusters(&repo), ["clusters/old", "clusters/prod"]);
}
