//! When and how `helm` is run, seen by a stand-in for it.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use super::fixture::*;
use crate::support::{Repo, Run};

/// Checks the change with a `helm` that prints nothing, and gives what that saw on each run.
fn runs(repo: &Repo) -> Vec<String> {
    let bin = tempfile::tempdir().unwrap();
    let (program, log) = (bin.path().join("helm"), bin.path().join("log"));
    fs::write(&program, format!("#!/bin/sh\necho \"$* [$TOKEN] $PWD\" >> '{}'\n", log.display())).unwrap();
    fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
    Run::of(repo.commit("Change").command(&["check", "main..change"]).env("PATH", bin.path()).env("TOKEN", "word"));
    fs::read_to_string(log).unwrap_or_default().lines().map(String::from).collect()
}

fn two_releases() -> Repo {
    let repo = local();
    repo.write("apps/wiki/other.yaml", MANIFEST.replacen("name: wiki", "name: other", 1)).branch();
    repo
}

#[test]
fn an_untouched_release_is_neither_rendered_nor_counted() {
    let repo = two_releases();
    repo.edit(RELEASE, "  interval: 10m", "\n  interval: 20m").append("apps/wiki/anchor.yaml", "data: {a: b}\n");
    assert_eq!(runs(&repo), [""; 0]);
    assert_eq!(repo.check().json()["unseen"], serde_json::json!([]));
}

#[test]
fn a_touched_one_is_rendered_once_a_side_in_private() {
    let repo = two_releases();
    let runs = runs(repo.append(RELEASE, NO_PERSISTENCE));
    assert_eq!(runs.len(), 2, "{runs:?}");
    let is_private = |run: &String| run.contains("-- wiki ./chart []") && !run.contains(repo.path().to_str().unwrap());
    assert!(runs.iter().all(is_private), "{runs:?}");
}

#[test]
fn without_helm_the_report_says_how_to_get_it() {
    let repo = local();
    repo.branch().append(RELEASE, "  values: {service: false}\n").commit("Change");
    let run = Run::of(repo.command(&["check", "main..change", "--format", "json"]).env("PATH", ""));
    assert_eq!((run.rules(), run.status), (vec!["unverified".into()], 0));
    assert!(run.stdout.contains("`helm` is not on PATH"));
}
