//! `--fetch`, against servers that each test starts.

mod charts;
mod hosts;
mod server;
mod sources;

use std::process::Command;

use crate::helm::fixture::packaged;
use crate::support::{Repo, Run};

/// A check of the committed change, with a cache and a home of the repository's own, and no proxy.
fn command(repo: &Repo) -> Command {
    let mut command = repo.command(&["check", "main..change", "--format", "json", "--fetch"]);
    command.env("PRUNELINT_CACHE_DIR", repo.path().join(".git/downloads"));
    command.env("HOME", repo.path().join(".git/home"));
    for name in ["DOCKER_CONFIG", "NETRC", "XDG_CONFIG_HOME", "SSH_AUTH_SOCK"] {
        command.env_remove(name);
    }
    for name in ["CONFIG_HOME", "REGISTRY_CONFIG", "REPOSITORY_CONFIG"] {
        command.env_remove(format!("HELM_{name}"));
    }
    for name in ["all_proxy", "http_proxy", "https_proxy"] {
        command.env_remove(name).env_remove(name.to_uppercase());
    }
    command
}

fn fetch(repo: &Repo) -> Run {
    Run::of(&mut command(repo.commit("Change")))
}

/// The second version has no claim.
fn versions() -> [(&'static str, Vec<u8>); 2] {
    [("1.0.0", packaged(&[])), ("2.0.0", packaged(&[("templates/claim.yaml", "")]))]
}

#[track_caller]
fn assert_unverified(run: &Run, reason: &str) {
    assert_eq!((run.rules(), run.fates(), run.status), (vec!["unverified".into()], vec![], 0), "{}", run.stdout);
    assert!(run.stdout.contains(reason), "{}", run.stdout);
}
