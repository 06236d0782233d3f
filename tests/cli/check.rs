//! The gate's main job.

use crate::support::{Repo, config_map, kustomization};

#[test]
fn a_dropped_line_is_blamed_for_the_database() {
    let run = Repo::flux().branch().edit("apps/store/kustomization.yaml", "  - database.yaml\n", "").check();
    assert_eq!(run.status, 1);
    assert_eq!(run.fates(), ["deleted Cluster/store/orders"]);
    assert_eq!(
        run.findings(),
        ["stateful-deletion apps/store/kustomization.yaml:6", "unexpected-deletion apps/store/kustomization.yaml:6"]
    );
}

#[test]
fn a_new_app_passes() {
    let repo = Repo::flux();
    repo.branch().write("clusters/prod/wiki.yaml", kustomization("wiki", "./apps/wiki"));
    let run = repo.write("apps/wiki/settings.yaml", config_map("docs", "wiki")).check();
    assert_eq!((run.status, run.rules(), run.stderr), (0, vec![], String::new()));
}

#[test]
fn what_landed_on_main_meanwhile_is_not_deleted() {
    let repo = Repo::flux();
    repo.branch().rename("apps/docs/site.yaml", "apps/docs/web.yaml").commit("Rename").git(&["checkout", "-q", "main"]);
    repo.write("apps/docs/theme.yaml", config_map("docs", "theme")).commit("Add a theme");
    assert_eq!(repo.run(&["check", "main..change", "--format", "json"]).fates(), [""; 0]);
    assert_eq!(
        repo.run(&["check", "main..change", "--exact", "--format", "json"]).fates(),
        ["deleted ConfigMap/docs/theme"]
    );
}

#[test]
fn a_repository_without_manifests_is_not_a_pass() {
    let run = Repo::empty().write("README.md", "hello").branch().check();
    assert_eq!(run.status, 2);
    assert!(run.stderr.contains("nothing to check"), "{}", run.stderr);
}

#[test]
fn the_work_tree_is_checked_without_a_range() {
    let repo = Repo::flux();
    repo.branch().remove("apps/store/uploads.yaml");
    assert_eq!(repo.run(&["check", "--format", "json"]).findings(), ["render-failure apps/store/kustomization.yaml:7"]);
    assert_eq!(repo.run(&["check", "--staged"]).status, 0);
}

#[test]
fn a_file_taken_from_an_owner_that_does_not_build_is_no_pass() {
    let repo = Repo::flux();
    repo.write("apps/docs/z.yaml", "[").branch();
    assert_eq!(repo.remove("apps/docs/site.yaml").check().rules(), ["render-failure"]);
}
