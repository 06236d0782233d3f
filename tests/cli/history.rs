//! `prunelint history`.

use crate::support::Repo;

const LISTING: &str = "apps/store/kustomization.yaml";

fn eventful() -> Repo {
    let repo = Repo::flux();
    repo.commit("Start").edit("apps/store/api.yaml", "1.0.0", "1.1.0").commit("Update the API");
    repo.edit(LISTING, "  - database.yaml\n", "").commit("Tidy up");
    repo.edit(LISTING, "api.yaml", "apl.yaml").commit("Slip").edit(LISTING, "apl.yaml", "api.yaml").commit("Mend");
    repo.remove("clusters/prod/docs.yaml").commit("Retire the docs\n\nPrune-Allow: */docs/*, Kustomization/*");
    repo
}

#[test]
fn it_lists_the_stopped_commits_and_sums_up() {
    let run = eventful().run(&["history"]);
    assert_eq!(run.status, 0);
    insta::assert_snapshot!(run.stdout);
}

#[test]
fn its_verdicts_are_those_of_check() {
    let repo = eventful();
    let history = repo.run(&["history", "--format", "json"]).json();
    let commits = history["commits"].as_array().unwrap();
    assert_eq!(commits.iter().map(|commit| commit["status"].as_i64().unwrap()).collect::<Vec<_>>(), [0, 1, 1, 0, 0]);
    for commit in commits {
        let id = commit["commit"].as_str().unwrap();
        let check = repo.run(&["check", &format!("{id}^..{id}"), "--format", "json"]);
        let messages = |report: &serde_json::Value| -> Vec<_> {
            report["findings"].as_array().unwrap().iter().map(|it| it["message"].clone()).collect()
        };
        assert_eq!((commit["status"].clone(), messages(commit)), (check.status.into(), messages(&check.json())));
    }
}

#[test]
fn a_long_subject_ends_in_an_ellipsis() {
    let repo = Repo::flux();
    repo.commit("Start").edit(LISTING, "  - database.yaml\n", "").commit(&"x".repeat(70));
    assert!(repo.run(&["history"]).stdout.contains("x… ["));
}
