//! `prunelint hook`, run by Git itself and by the pre-commit framework.

use std::path::Path;
use std::process::Command;

use crate::hub::{ALLOW, drop_database, exits, script};
use crate::landing::protect;
use crate::support::{ORIGIN, Repo, Run, config_map, isolated};

const CLAIM: &str = "apps/docs/claim.yaml";

/// A clone of the sample fleet, on the branch `change`.
struct Desk {
    repo: Repo,
    /// Holds the remote, and the framework's cache.
    elsewhere: Repo,
}

impl Desk {
    fn new() -> Self {
        let desk = Self { repo: Repo::flux(), elsewhere: Repo::empty() };
        desk.elsewhere.git(&["init", "-q", "--bare", "remote"]);
        let remote = format!("url.{}/remote.insteadOf", desk.elsewhere.path().display());
        desk.repo.branch().git(&["config", &remote, ORIGIN]);
        desk.repo.git(&["push", "-q", "origin", "main"]);
        desk
    }

    fn with_git_hook(stage: &str) -> Self {
        let desk = Self::new();
        script(&desk.repo, &format!(".git/hooks/{stage}"), &format!(r#"exec prunelint hook {stage} "$@""#));
        desk
    }

    /// With the project's own `.pre-commit-hooks.yaml`, set to run the binary under test and not to build one.
    fn with_framework(id: &str, stage: &str) -> Option<Self> {
        if Command::new("pre-commit").arg("--version").output().is_err() {
            eprintln!("skipped: pre-commit is not on PATH");
            return None;
        }
        let desk = Self::new();
        desk.elsewhere.write(".pre-commit-hooks.yaml", include_str!("../../.pre-commit-hooks.yaml"));
        desk.elsewhere.write(".gitignore", "remote\n").commit("Hooks");
        let (url, rev) = (desk.elsewhere.path().display(), desk.elsewhere.git(&["rev-parse", "HEAD"]));
        let config = format!("repos: [{{repo: '{url}', rev: '{rev}', hooks: [{{id: {id}, language: system}}]}}]\n");
        desk.repo.write(".pre-commit-config.yaml", config).commit("Add the hook");
        exits(0, Run::of(desk.command("pre-commit").args(["install", "--hook-type", stage])));
        Some(desk)
    }

    fn command(&self, program: &str) -> Command {
        let binaries = Path::new(env!("CARGO_BIN_EXE_prunelint")).parent().unwrap();
        let mut command = isolated(program);
        command.env("PATH", format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap()));
        command.env("PRE_COMMIT_HOME", self.elsewhere.path().join("cache")).env("GIT_EDITOR", "true");
        command.current_dir(self.repo.path());
        command
    }

    #[track_caller]
    fn git(&self, status: i32, arguments: &[&str]) -> String {
        exits(status, Run::of(self.command("git").args(arguments)))
    }

    fn commit_unchecked(&self, message: &str) {
        self.git(0, &["add", "-A"]);
        self.git(0, &["commit", "--no-verify", "-m", message]);
    }

    /// Somebody else's change, acknowledged where no commit shows it, reaches `main`.
    fn land(&self, edit: impl FnOnce(&Repo) -> &Repo) {
        self.git(0, &["checkout", "main"]);
        edit(&self.repo);
        self.commit_unchecked("Land");
        self.git(0, &["push", "--no-verify", "origin", "main"]);
        self.git(0, &["checkout", "change"]);
    }
}

fn add_claim(repo: &Repo) -> &Repo {
    let claim = "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: pages, namespace: docs}\n";
    repo.write(CLAIM, format!("# prunelint: ignore unprotected-pvc\n{claim}"))
}

/// The same hook twice: in `.git/hooks`, and through the framework if that is installed.
fn both_ways(id: &str, stage: &str) -> impl Iterator<Item = Desk> {
    [Desk::with_git_hook(stage)].into_iter().chain(Desk::with_framework(id, stage))
}

#[test]
fn pre_commit_judges_what_would_be_committed() {
    for desk in both_ways("prunelint", "pre-commit") {
        drop_database(&desk.repo).write("README.md", "Hello");
        desk.git(0, &["add", "README.md"]);
        assert!(desk.git(1, &["commit", "-a", "-m", ALLOW]).contains("PRUNELINT_ALLOW"));
        desk.git(1, &["commit", "-m", "Tidy", "apps/store"]);
        desk.git(0, &["commit", "-m", "Only the README"]);
        let mut acknowledged = desk.command("git");
        exits(0, Run::of(acknowledged.env("PRUNELINT_ALLOW", "Cluster/store/orders").args(["commit", "-am", "Tidy"])));

        desk.git(0, &["rm", "clusters/prod/docs.yaml"]);
        assert!(desk.git(1, &["commit", "-m", "Only delete a file"]).contains("unexpected-deletion"));
    }
}

#[test]
fn commit_msg_honours_the_trailer_and_blocks_no_later_commit() {
    for desk in both_ways("prunelint-commit-msg", "commit-msg") {
        drop_database(&desk.repo);
        assert!(desk.git(1, &["commit", "-am", "Tidy"]).contains(ALLOW));
        desk.git(0, &["commit", "-am", "Tidy", "-m", ALLOW]);
        desk.repo.append("apps/docs/site.yaml", "# A remark\n");
        assert!(!desk.git(0, &["commit", "-a", "--amend", "--no-edit"]).contains("matches nothing"));
        desk.git(0, &["commit", "--amend", "--no-verify", "-m", "Acknowledged in the pull request"]);
        desk.git(0, &["commit", "--allow-empty", "-m", "Go on"]);
    }
}

#[test]
fn a_protection_counts_once_it_is_deployed() {
    for branch in ["change", "main"] {
        let desk = Desk::with_git_hook("commit-msg");
        desk.git(0, &["checkout", branch]);
        protect(&desk.repo);
        desk.git(0, &["commit", "-am", "Protect"]);
        drop_database(&desk.repo);
        assert!(desk.git(1, &["commit", "-am", "Remove"]).contains("not deployed yet"));
        desk.git(0, &["push", "origin", "HEAD:main"]);
        desk.git(0, &["commit", "-am", "Remove"]);
    }
}

#[test]
fn a_warning_is_shown() {
    for desk in both_ways("prunelint", "pre-commit") {
        desk.land(|main| main.write("apps/docs/theme.yaml", config_map("docs", "theme")));
        desk.git(0, &["merge", "--no-edit", "main"]);
        desk.git(0, &["rm", "apps/docs/theme.yaml"]);
        assert!(desk.git(0, &["commit", "-m", "Tidy"]).contains("warning[deletion]"));
    }
}

#[test]
fn what_git_strips_from_a_message_acknowledges_nothing() {
    let desk = Desk::with_git_hook("commit-msg");
    desk.repo.write("NOTES", format!("{ALLOW}\n"));
    desk.commit_unchecked("Take notes");
    drop_database(&desk.repo).append("NOTES", "More\n");
    for comment in ["core.commentChar=#", "core.commentChar=;"] {
        desk.git(1, &["-c", comment, "commit", "-a", "--verbose", "--edit", "-m", "Tidy", "-m", &format!("# {ALLOW}")]);
    }
}

#[test]
fn taking_back_what_was_never_published_is_no_deletion() {
    let desk = Desk::with_git_hook("commit-msg");
    add_claim(&desk.repo);
    desk.commit_unchecked("Add a claim");
    desk.git(0, &["rm", CLAIM]);
    desk.git(0, &["commit", "--amend", "--allow-empty", "-m", "Or not"]);

    desk.land(add_claim);
    desk.git(0, &["rebase", "main"]);
    desk.git(0, &["rm", CLAIM]);
    desk.git(1, &["commit", "--amend", "-m", "Now it is real"]);
}

#[test]
fn a_merge_answers_for_its_own_losses_and_not_for_mains() {
    let desk = Desk::with_git_hook("commit-msg");
    desk.git(0, &["commit", "--allow-empty", "-m", "Begin"]);
    desk.land(drop_database);
    desk.git(0, &["merge", "--no-edit", "origin/main"]);

    desk.land(add_claim);
    desk.git(0, &["merge", "--no-commit", "origin/main"]);
    desk.git(0, &["rm", "-f", CLAIM]);
    assert!(desk.git(1, &["commit", "--no-edit"]).contains("PersistentVolumeClaim/docs/pages"));
}

#[test]
fn pre_push_judges_a_branch_as_its_merge() {
    for desk in both_ways("prunelint-pre-push", "pre-push") {
        desk.land(add_claim);
        desk.git(0, &["commit", "--allow-empty", "-m", "Behind main"]);
        desk.git(0, &["push", "origin", "change"]);
        desk.land(|main| main.remove("clusters/prod/docs.yaml"));
        desk.git(0, &["rebase", "main"]);
        desk.git(0, &["push", "--force", "origin", "change"]);

        drop_database(&desk.repo).commit("Tidy").commit("Go on");
        for refspec in ["change", "change:new", "change:main"] {
            assert!(desk.git(1, &["push", "origin", refspec]).contains(ALLOW));
        }
        desk.git(0, &["tag", "v1"]);
        desk.git(0, &["push", "origin", "v1", ":change"]);
        desk.repo.commit(ALLOW);
        desk.git(0, &["push", "origin", "change:main"]);
    }
}

#[test]
fn pre_push_sees_every_branch_and_what_a_forced_push_drops() {
    let desk = Desk::with_git_hook("pre-push");
    desk.land(add_claim);
    let said = desk.git(1, &["push", "--force", "origin", "main:aside", "change:main", "main:zside"]);
    assert!(said.contains("PersistentVolumeClaim/docs/pages") && said.contains("the push to `main`"), "{said}");
    desk.git(0, &["checkout", "--orphan", "pages"]);
    desk.repo.remove("apps").remove("clusters").commit("A site");
    assert!(desk.git(0, &["push", "origin", "pages"]).contains("starts a new history"));
}

#[test]
fn the_default_branch_is_the_remotes_whatever_its_name() {
    let desk = Desk::with_git_hook("pre-push");
    add_claim(&desk.repo).commit("Add a claim");
    desk.git(0, &["push", "origin", "change:trunk"]);
    desk.git(0, &["remote", "set-head", "origin", "trunk"]);
    desk.repo.remove(CLAIM).commit("Remove it");
    desk.git(1, &["push", "origin", "change"]);
    desk.git(1, &["push", "origin", "change:trunk"]);
}

#[test]
fn the_framework_can_be_asked_about_a_range() {
    let Some(desk) = Desk::with_framework("prunelint", "pre-commit") else { return };
    drop_database(&desk.repo);
    desk.commit_unchecked("Tidy");
    let run = Run::of(desk.command("pre-commit").args(["run", "--from-ref", "main", "--to-ref", "HEAD"]));
    assert!(exits(1, run).contains(ALLOW));
}

#[test]
fn pre_commit_ends_with_a_command_that_commits() {
    let desk = Desk::with_git_hook("pre-commit");
    drop_database(&desk.repo).edit("apps/store/kustomization.yaml", "  - api.yaml\n", "");
    desk.git(0, &["add", "-A"]);
    let run = Run::of(desk.repo.command(&["hook", "pre-commit"]).env("PRUNELINT_ALLOW", "Service/store/api,it's"));
    let command = run.stdout.lines().last().unwrap();
    assert!(command.starts_with("PRUNELINT_ALLOW='") && !run.stdout.contains("Prune-Allow"), "{}", run.stdout);
    exits(0, Run::of(desk.command("sh").args(["-c", &format!("{command} -m Tidy")])));
}
