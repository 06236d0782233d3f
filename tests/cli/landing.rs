//! What lands in one push is one change, in a merge queue and in a merge train.

use serde_json::json;

use crate::ci::merge_request;
use crate::hub::{ALLOW, Hub, Job, drop_database, exits};
use crate::support::{Repo, config_map};

const DATABASE: &str = "apps/store/database.yaml";
const MARK: &str = "  annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}\n";

pub fn protect(repo: &Repo) -> &Repo {
    repo.edit(DATABASE, "metadata:\n", &format!("metadata:\n{MARK}"))
}

fn unprotect(repo: &Repo) -> &Repo {
    repo.edit(DATABASE, MARK, "")
}

fn add_theme(repo: &Repo) -> &Repo {
    repo.write("apps/docs/theme.yaml", config_map("docs", "theme"))
}

type Edit = fn(&Repo) -> &Repo;

/// The job of the last entry. Each has an edit, the subject of its commit and the body of its pull request.
fn queue(hub: &Hub, entries: &[(Edit, &str, &str)]) -> Job {
    hub.origin.git(&["checkout", "-q", "--detach", "main"]);
    for (number, (edit, subject, body)) in (1..).zip(entries) {
        edit(&hub.origin).commit(&subject.replace('N', &number.to_string()));
        hub.answer(&format!("pulls/{number}"), json!({"number": number, "body": body}));
        hub.answer(&format!("pulls/{number}/commits"), json!([]));
    }
    let reference = format!("refs/heads/gh-readonly-queue/main/pr-{}-{}", entries.len(), hub.commit("HEAD~"));
    hub.origin.git(&["update-ref", &reference, "HEAD"]);
    let group = json!({"head_sha": hub.commit("HEAD"), "head_ref": reference,
                       "base_sha": hub.commit("HEAD~"), "base_ref": "refs/heads/main"});
    hub.job("merge_group", &reference, json!({"merge_group": group}))
}

fn with_protection_on_main() -> Hub {
    let hub = Hub::new();
    hub.origin.git(&["checkout", "-q", "main"]);
    protect(&hub.origin).commit("Protect");
    hub
}

/// As a squash, a merge and a rebase word it.
const SUBJECTS: [&str; 3] = ["Edit (#N)", "Merge pull request #N from example/edit", "Edit"];

#[test]
fn a_protection_that_is_only_queued_protects_nothing() {
    for subject in SUBJECTS {
        let hub = Hub::new();
        let job = queue(&hub, &[(protect, subject, ""), (drop_database, subject, "")]);
        let log = exits(1, job.run(&[]));
        assert!(log.contains("stateful-deletion") && log.contains("entries ahead of it"), "{log}");

        // The first entry has landed since.
        hub.origin.git(&["branch", "-f", "main", "HEAD~"]);
        exits(0, job.run(&[]));
    }
}

#[test]
fn an_entry_must_also_be_safe_if_those_ahead_land_first() {
    let hub = with_protection_on_main();
    exits(1, queue(&hub, &[(unprotect, SUBJECTS[0], ""), (drop_database, SUBJECTS[0], "")]).run(&[]));
}

#[test]
fn a_loss_that_an_entry_ahead_acknowledges_stops_no_later_one() {
    for subject in SUBJECTS {
        let hub = Hub::new();
        exits(0, queue(&hub, &[(drop_database, subject, ALLOW), (add_theme, subject, "")]).run(&[]));
    }
}

#[test]
fn a_harmless_last_entry_does_not_carry_a_loss_in() {
    let (hub, subject) = (Hub::new(), SUBJECTS[0]);
    exits(1, queue(&hub, &[(protect, subject, ""), (drop_database, subject, ""), (add_theme, subject, "")]).run(&[]));
}

#[test]
fn a_merge_train_is_a_queue() {
    let train = |ahead: Edit, own: Edit| {
        let hub = Hub::new();
        own(&hub.origin).commit("Own").git(&["checkout", "-q", "--detach", "main"]);
        ahead(&hub.origin).commit("Ahead").git(&["merge", "-q", "--no-ff", "-m", "Car", "change"]);
        hub.origin.git(&["update-ref", "refs/merge-requests/7/train", "HEAD"]);
        let job = merge_request(&hub, "")
            .with("CI_MERGE_REQUEST_EVENT_TYPE", "merge_train")
            .with("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA", &hub.commit("change"))
            .with("CI_COMMIT_SHA", &hub.commit("HEAD"));
        job.run(&[])
    };
    exits(1, train(protect, drop_database));
    exits(0, train(drop_database, add_theme));
}
