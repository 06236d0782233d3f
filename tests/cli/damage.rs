//! Broken or unusual surroundings end in the right answer or a clear message, and never in a pass by accident.
#![cfg(unix)]

use std::ffi::OsStr;
use std::fs::{self, File, Permissions};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use crate::support::{Repo, Run, application, config_map, kustomization};

const LISTING: &str = "apps/store/kustomization.yaml";

/// With a committed change that fails the gate.
fn failing() -> Repo {
    let repo = Repo::flux();
    repo.branch().edit(LISTING, "  - database.yaml\n", "").commit("Change");
    repo
}

#[test]
fn a_closed_pipe_leaves_the_verdict() {
    let repo = failing();
    for (arguments, status) in [(&["check", "main"][..], 1), (&["render"], 0), (&["check", "nowhere"], 2)] {
        let (_, writer) = std::io::pipe().unwrap();
        let mut command = repo.command(arguments);
        assert_eq!(command.stdout(writer.try_clone().unwrap()).stderr(writer).status().unwrap().code(), Some(status));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_no_pass() {
    let full = File::options().write(true).open("/dev/full").unwrap();
    Run::of(failing().command(&["render"]).stdout(full)).assert_gives_up("cannot write the report");
}

#[test]
fn an_unreadable_file_is_named() {
    let repo = failing();
    let file = repo.append("apps/docs/site.yaml", "\n").path().join("apps/docs/site.yaml");
    fs::set_permissions(&file, Permissions::from_mode(0o000)).unwrap();
    if File::open(file).is_ok() {
        return eprintln!("skipped: this user may read any file");
    }
    repo.run(&["check"]).assert_gives_up("site.yaml");
}

#[test]
fn a_corrupt_or_missing_object_stops_every_command() {
    for spec in ["change", "change^{tree}", "change:apps/store", "change:apps/store/kustomization.yaml"] {
        for is_missing in [false, true] {
            let repo = failing();
            let id = repo.git(&["rev-parse", spec]);
            let file = format!(".git/objects/{}/{}", &id[..2], &id[2..]);
            repo.remove(&file);
            if !is_missing {
                repo.write(&file, "not what Git wrote");
            }
            for command in ["check main", "diff main", "history main", "audit HEAD", "render HEAD", "tree HEAD"] {
                let run = repo.run(&command.split(' ').collect::<Vec<_>>());
                assert!(
                    run.status == 2 && run.stderr.contains("help: "),
                    "{spec}, {command}: {}{}",
                    run.stdout,
                    run.stderr
                );
            }
        }
    }
}

/// Commits what there is, with a submodule that is not checked out.
fn commit_submodule(repo: &Repo, path: &str, digit: &str) {
    fs::create_dir_all(repo.path().join(path)).unwrap();
    repo.git(&["update-index", "--add", "--cacheinfo", &format!("160000,{},{path}", digit.repeat(40))]);
    repo.commit("Change");
}

#[test]
fn a_submodule_is_unseen_and_no_failure() {
    type Refer = fn(&Repo) -> &Repo;
    let uses: [(&str, Refer); 5] = [
        ("vendor", |repo| repo.append(LISTING, "  - ../../vendor\n")),
        ("vendor", |repo| repo.append(LISTING, "  - ../../vendor/deploy/a.yaml\n")),
        ("vendor", |repo| repo.write("clusters/prod/vendor.yaml", kustomization("vendor", "./vendor/deploy"))),
        ("apps/docs/vendor", |repo| repo),
        ("vendor", |repo| repo.write("clusters/prod/vendor.yaml", application("vendor", "path: vendor/deploy"))),
    ];
    for (number, (path, refer)) in uses.into_iter().enumerate() {
        let repo = Repo::flux();
        commit_submodule(refer(repo.branch()), path, "1");
        for range in [&["main"][..], &[]] {
            let run = repo.run(&[&["check", "--format", "json"], range].concat());
            assert_eq!((run.status, run.rules()), (0, vec!["unverified".into()]), "use {number}");
        }
        commit_submodule(&repo, path, "2");
        assert_eq!(repo.run(&["check", "HEAD~1", "--format", "json"]).rules(), ["unverified"], "use {number}");
        repo.git(&["checkout", "-q", "main"]);
        let removal = repo.run(&["check", "--exact", "change..main", "--format", "json"]);
        assert!(removal.rules().contains(&"unverified-deletion".into()), "use {number}: {}", removal.stdout);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_path_that_is_not_utf8_is_followed() {
    let repo = Repo::flux();
    let file = repo.path().join(OsStr::from_bytes(b"apps/docs/caf\xe9.yaml"));
    fs::write(&file, config_map("docs", "menu")).unwrap();
    repo.branch();
    fs::write(&file, config_map("docs", "card")).unwrap();
    assert_eq!(repo.run(&["check", "--format", "json"]).fates(), ["deleted ConfigMap/docs/menu"]);
    assert_eq!(repo.check().findings(), [r"unexpected-deletion apps/docs/caf\xe9.yaml:4"]);
}

#[test]
fn an_unborn_branch_is_compared_with_nothing() {
    Repo::empty().run(&["check"]).assert_gives_up("nothing to check");
    let repo = Repo::flux();
    repo.run(&["check", "--staged"]).assert_gives_up("nothing to check");
    repo.run(&["check", "HEAD"]).assert_gives_up("no commits yet");
    repo.run(&["history"]).assert_gives_up("no commits yet");
    let run = repo.run(&["check", "--format", "json"]);
    assert_eq!((run.status, &run.json()["base"]), (0, &"empty".into()));
}

#[test]
fn an_interrupt_is_no_pass() {
    let repo = failing();
    let pipe = repo.path().join(".git/pipe");
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let mut child = repo.command(&["check", "main", "--config", ".git/pipe"]).spawn().unwrap();
    // This waits until the run has opened the pipe, and then keeps the run waiting.
    let writer = File::options().write(true).open(pipe).unwrap();
    assert!(Command::new("sh").args(["-c", &format!("kill -TERM {}", child.id())]).status().unwrap().success());
    drop(writer);
    assert_eq!(child.wait().unwrap().signal(), Some(15));
}
