//! When and how `helm` is run, seen by a stand-in for it.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};

use super::fixture::*;
use crate::support::{Repo, Run};

/// A `helm` that is a shell script, in which `note` appends to a log.
struct StandIn(tempfile::TempDir);

impl StandIn {
    fn new(script: &str) -> Self {
        let bin = tempfile::tempdir().unwrap();
        let (program, log) = (bin.path().join("helm"), bin.path().join("log"));
        fs::write(&program, format!("#!/bin/sh\nnote() {{ echo \"$*\" >> '{}'; }}\n{script}\n", log.display()))
            .unwrap();
        fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
        Self(bin)
    }

    fn check(&self, repo: &Repo) -> Command {
        let mut command = repo.commit("Change").command(&["check", "main..change", "--format", "json"]);
        command.env("PATH", self.0.path());
        command
    }

    fn notes(&self) -> Vec<String> {
        fs::read_to_string(self.0.path().join("log")).unwrap_or_default().lines().map(String::from).collect()
    }
}

/// Checks the change with a `helm` that prints nothing, and gives what that saw on each run.
fn runs(repo: &Repo) -> Vec<String> {
    let helm = StandIn::new(r#"note "$* [$TOKEN] $PWD""#);
    Run::of(helm.check(repo).env("TOKEN", "word"));
    helm.notes()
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

/// Stuck with values that say so. It notes its directory and its process.
const RUNAWAY: &str = r#"read -r values < values.json
case $values in *spin*) note "$PWD"; note "/proc/$$"; exec /bin/sleep 60 ;; esac"#;

#[track_caller]
fn assert_left_nothing(helm: &StandIn) {
    let traces = helm.notes();
    assert!(!traces.is_empty() && !traces.iter().any(|it| fs::exists(it).unwrap()), "{traces:?}");
}

#[test]
fn one_runaway_chart_is_a_failure_and_more_end_the_run() {
    let (repo, helm) = (two_releases(), StandIn::new(RUNAWAY));
    let check = || Run::of(helm.check(&repo).envs([("PRUNELINT_MAX_SECONDS", "2"), ("RAYON_NUM_THREADS", "4")]));
    repo.append(RELEASE, "  values: {spin: 1}\n");
    let run = check();
    assert_eq!(run.rules(), ["render-failure"]);
    assert!(run.stdout.contains("limit of 2 s, which PRUNELINT_MAX_SECONDS"), "{}", run.stdout);
    for number in 0..12 {
        let release = MANIFEST.replacen("name: wiki", &format!("name: r{number}"), 1);
        repo.write(&format!("apps/wiki/{number}.yaml"), format!("{release}  values: {{spin: {number}}}\n"));
    }
    check().assert_gives_up("4 runs of `helm` that had to be stopped");
    assert_left_nothing(&helm);
}

#[test]
fn a_crash_is_no_pass() {
    for script in ["echo 'fatal error: out of memory' >&2; exit 2", "kill -KILL $$"] {
        let run = Run::of(&mut StandIn::new(script).check(two_releases().append(RELEASE, NO_PERSISTENCE)));
        assert_eq!((run.status, run.rules()), (1, vec!["render-failure".into()]), "{script}");
    }
}

#[test]
fn an_interrupt_gives_no_verdict_and_leaves_nothing_behind() {
    for (signal, number) in [("HUP", 1), ("INT", 2), ("TERM", 15)] {
        // A job in the background, or under `nohup`, passes that on.
        if prunelint::system::ignores(number) == Some(true) {
            continue;
        }
        let (repo, helm) = (two_releases(), StandIn::new(RUNAWAY));
        let child = helm.check(repo.append(RELEASE, "  values: {spin: 1}\n")).stdout(Stdio::piped()).spawn();
        let mut child = child.unwrap();
        while helm.notes().len() < 2 && child.try_wait().unwrap().is_none() {
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
        Command::new("sh").args(["-c", &format!("kill -{signal} {}", child.id())]).status().unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.signal(), output.stdout), (Some(number), vec![]));
        assert_left_nothing(&helm);
    }
}
