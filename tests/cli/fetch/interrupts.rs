//! A run that is ended while `git` is at work.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};

use super::command;
use super::sources::{LIST, listing, upstream};

#[test]
fn an_interrupt_gives_no_verdict_and_leaves_nothing_behind() {
    let (_upstream, server) = upstream();
    for (signal, number) in [("HUP", 1), ("INT", 2), ("TERM", 15)] {
        // A job in the background, or under `nohup`, passes that on.
        if prunelint::system::ignores(number) == Some(true) {
            continue;
        }
        // A `git` that notes its directory and its process, and is then stuck.
        let bin = tempfile::tempdir().unwrap();
        let (git, log) = (bin.path().join("git"), bin.path().join("log"));
        let script =
            format!("#!/bin/sh\nprintf '%s\\n' \"$PWD\" /proc/$$ >> '{}'\nexec /bin/sleep 60\n", log.display());
        fs::write(&git, script).unwrap();
        fs::set_permissions(&git, fs::Permissions::from_mode(0o755)).unwrap();
        let traces = || fs::read_to_string(&log).unwrap_or_default();

        let repo = listing(&format!("{}/team/app//deploy?ref=v1", server.url()));
        let mut check = command(repo.edit(LIST, "v1", "v2").commit("Change"));
        let mut child = check.env("PATH", bin.path()).stdout(Stdio::piped()).spawn().unwrap();
        while traces().is_empty() && child.try_wait().unwrap().is_none() {
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
        Command::new("sh").args(["-c", &format!("kill -{signal} {}", child.id())]).status().unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.signal(), output.stdout), (Some(number), vec![]));
        assert!(!traces().lines().any(|trace| fs::exists(trace).unwrap()), "{}", traces());
    }
}
