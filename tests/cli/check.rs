//! The gate's main job.

use crate::support::{Repo, Run, config_map, kustomization};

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
    assert_eq!(repo.remove("apps/docs/site.yaml").check().rules(), ["deletion", "render-failure"]);
}

#[test]
fn one_commit_is_checked_against_its_parent() {
    let repo = Repo::flux();
    repo.branch().edit("apps/store/kustomization.yaml", "  - database.yaml\n", "").commit("Drop");
    assert_eq!(repo.run(&["check", "HEAD^!"]).status, 1);
    assert_eq!(repo.commit("Later").run(&["check", "HEAD^!"]).status, 0);
    assert!(repo.run(&["diff", "HEAD~1^!"]).stdout.contains("Cluster/store/orders"));
    assert!(repo.run(&["history", "HEAD~1^!"]).stdout.contains("stopped 1 of 1 commit."));
}

#[test]
fn what_is_no_range_is_refused() {
    let repo = Repo::flux();
    repo.branch().commit("Change");
    for set in ["HEAD^@", "HEAD^-", "^main", "main..HEAD^!", "main^!..HEAD", "main..change..HEAD"] {
        repo.run(&["check", set]).assert_gives_up("is a set of commits");
    }
    repo.run(&["audit", "HEAD~1..HEAD"]).assert_gives_up("one revision is needed");
    repo.run(&["audit", "HEAD^!"]).assert_gives_up("one revision is needed");
    repo.run(&["check", "apps/store"]).assert_gives_up("is a path");
    for path in ["store", "../clusters"] {
        Run::of(repo.command(&["check", path]).current_dir(repo.path().join("apps"))).assert_gives_up("is a path");
    }
}

#[test]
fn a_range_without_commits_passes_and_says_so() {
    let repo = Repo::flux();
    repo.branch().remove("clusters/prod/docs.yaml").commit("Drop").remove("clusters/prod/store.yaml");
    for range in ["HEAD..main", "HEAD", "change..HEAD"] {
        let Run { status, stdout, .. } = repo.run(&["check", range]);
        assert_eq!((status, stdout.lines().count()), (0, 1));
        assert!(stdout.contains("holds no commits") && stdout.contains("uncommitted edits"), "{stdout}");
    }
    assert!(repo.run(&["diff", "HEAD"]).stderr.contains("holds no commits"));
    assert!(!repo.run(&["check", "HEAD..main", "--exact"]).stdout.contains("holds no commits"));
}

#[test]
fn replace_refs_change_no_verdict() {
    let repo = Repo::flux();
    let honest = repo.branch().remove("apps/docs").remove("clusters/prod/docs.yaml").check();
    repo.git(&["replace", &repo.git(&["rev-parse", "change^{tree}"]), &repo.git(&["rev-parse", "main^{tree}"])]);
    repo.git(&["config", "core.useReplaceRefs", "true"]);
    assert!(!honest.fates().is_empty() && repo.git(&["diff", "main", "change"]).is_empty());
    assert_eq!(repo.run(&["check", "main..change", "--format", "json"]).stdout, honest.stdout);
}

#[test]
fn a_sha_256_repository_is_named_as_the_cause() {
    let repo = Repo::flux();
    repo.remove(".git").git(&["init", "-q", "--object-format=sha256"]);
    repo.commit("Base").run(&["audit"]).assert_gives_up("SHA-256");
}
