//! `--fetch`, against servers that each test starts.

mod acknowledging;
mod artifacts;
mod charts;
mod credentials;
mod distribution;
mod failures;
mod hosts;
mod indexes;
#[cfg(unix)]
mod interrupts;
mod server;
mod sources;
mod tls;
mod traffic;

use std::process::Command;

use self::server::Server;
use crate::helm::fixture::{CLAIM, RELEASE, deleted, packaged, remote};
use crate::support::{Repo, Run};

const HOME: &str = ".git/home";

/// A check of the committed change.
fn command(repo: &Repo) -> Command {
    downloading(repo, &["check", "main..change", "--format", "json"])
}

/// With a cache and a home of the repository's own, and no proxy.
fn downloading(repo: &Repo, arguments: &[&str]) -> Command {
    let mut command = repo.command(arguments);
    command.arg("--fetch").env("PRUNELINT_CACHE_DIR", repo.path().join(".git/downloads"));
    command.env("HOME", repo.path().join(HOME));
    for name in ["DOCKER_CONFIG", "NETRC", "XDG_CONFIG_HOME", "SSH_AUTH_SOCK"] {
        command.env_remove(name);
    }
    for name in ["CONFIG_HOME", "REGISTRY_CONFIG", "REPOSITORY_CONFIG"] {
        command.env_remove(format!("HELM_{name}"));
    }
    for name in ["all_proxy", "http_proxy", "https_proxy", "no_proxy"] {
        command.env_remove(name).env_remove(name.to_uppercase());
    }
    command
}

fn fetch(repo: &Repo) -> Run {
    Run::of(&mut command(repo.commit("Change")))
}

const SOURCE: &str = "apps/wiki/source.yaml";

/// A change that updates a release from the repository at `url` to the second of [`versions`].
fn updated(url: &str) -> Repo {
    let repo = remote(url);
    repo.branch().edit(RELEASE, "1.0.0", "2.0.0");
    repo
}

/// The address of the charts in a [`Server::registry`].
fn oci(server: &Server) -> String {
    format!("oci://{}/charts", server.host)
}

#[track_caller]
fn assert_drops_the_claim(run: &Run) {
    assert_eq!((run.fates(), run.status), (deleted(CLAIM), 1), "{}", run.stdout);
}

#[track_caller]
fn assert_does_not_build(run: &Run, reason: &str) {
    assert_eq!((run.rules(), run.fates(), run.status), (vec!["render-failure".into()], vec![], 1), "{}", run.stdout);
    assert!(run.stdout.contains(reason), "{}", run.stdout);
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
