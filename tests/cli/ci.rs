//! `prunelint ci`, in a clone of depth 1.

use serde_json::{Value, json};

use crate::hub::{ALLOW, API, Hub, Job, TOKEN, drop_database, exits};
use crate::support::{Repo, config_map};

const ZEROS: &str = "0000000000000000000000000000000000000000";
const LOSS: [&str; 1] = ["deleted Cluster/store/orders"];
const JSON: [&str; 2] = ["--format", "json"];

/// Lands a commit on `main` while `change` is open.
fn land(hub: &Hub, edit: impl FnOnce(&Repo)) {
    hub.origin.git(&["checkout", "-q", "main"]);
    edit(&hub.origin);
    hub.origin.commit("Land").git(&["checkout", "-q", "change"]);
}

fn harmless() -> Hub {
    let hub = Hub::new();
    hub.origin.write("apps/docs/theme.yaml", config_map("docs", "theme")).commit("Add a theme");
    hub
}

#[test]
fn a_loss_is_annotated_summarised_and_commented_on() {
    let hub = Hub::with_loss();
    let job = hub.pull_request(None);
    let run = job.run(&JSON);
    assert_eq!(run.fates(), LOSS);
    assert!(exits(1, run).contains("::error file=apps/store/kustomization.yaml"));
    assert_eq!(job.file("output"), "result=failed\nerrors=2\nwarnings=0\nlost=1\n");
    assert!(job.file("summary").contains(ALLOW));
    assert_eq!(hub.comments().len(), 1);
    assert!(hub.comments()[0].ends_with(&job.file("summary")));
    assert!(hub.state().requests.iter().all(|(_, token)| *token == Some(format!("Bearer {TOKEN}"))));
}

#[test]
fn the_base_is_the_first_parent_and_not_the_payloads() {
    let hub = harmless();
    let stale = hub.commit("main");
    land(&hub, |main| _ = drop_database(main));
    let run = hub.pull_request(None).with_field("/pull_request/base/sha", json!(stale)).run(&JSON);
    assert_eq!(run.json()["base"], hub.commit("main"));
    exits(0, run);
    assert_eq!(hub.comments(), [""; 0]);
}

#[test]
fn the_clone_is_deepened_to_the_oldest_commit_of_the_change() {
    let hub = Hub::new();
    drop_database(&hub.origin).commit(&format!("Retire the database\n\n{ALLOW}"));
    (0..60).for_each(|_| _ = hub.origin.git(&["commit", "-q", "--allow-empty", "-m", "More"]));
    assert!(!exits(0, hub.pull_request(None).run(&[])).contains("warning:"));
}

#[test]
fn a_long_history_is_not_fetched_and_its_old_acknowledgements_do_not_count() {
    let hub = Hub::new();
    land(&hub, |main| (0..70).for_each(|_| _ = main.git(&["commit", "-q", "--allow-empty", "-m", ALLOW])));
    hub.origin.git(&["reset", "-q", "--hard", "main~3"]);
    drop_database(&hub.origin).commit("Tidy");
    let job = hub.pull_request(None);
    exits(1, job.run(&[]));
    assert_eq!(job.clone.git(&["rev-parse", "--is-shallow-repository"]), "true");
}

#[test]
fn a_checkout_of_the_branch_itself_gives_the_same_verdict() {
    let hub = Hub::with_loss();
    land(&hub, |main| _ = main.write("apps/docs/theme.yaml", config_map("docs", "theme")));
    let job = Job { clone: hub.shallow_clone("change"), ..hub.pull_request(None) };
    assert_eq!(job.run(&JSON).fates(), LOSS);
    // As on a forge that makes no test merge.
    let job = Job { clone: hub.shallow_clone("change"), ..job }.with("GITHUB_SHA", &hub.commit("change"));
    assert_eq!(job.run(&JSON).fates(), LOSS);
}

#[test]
fn a_remote_out_of_reach_is_no_pass_and_a_whole_clone_needs_none() {
    let hub = Hub::with_loss();
    let run_at = |depth: &str| {
        let job = hub.pull_request(None);
        job.clone.git(&["fetch", "-q", depth, "origin", "refs/pull/7/merge"]);
        job.clone.git(&["remote", "set-url", "origin", "./gone"]);
        (job.run(&[]), job.file("output"))
    };
    let (run, output) = run_at("--depth=1");
    assert!(exits(2, run).contains("fetch-depth: 0"));
    assert_eq!(output, "result=error\n");
    assert!(exits(1, run_at("--depth=2").0).contains("some commit messages were not read"));
    assert!(!exits(1, run_at("--unshallow").0).contains("were not read"));
}

#[test]
fn the_body_is_read_as_it_is_now_and_else_from_the_event() {
    let hub = Hub::with_loss();
    let job = hub.pull_request(Some(&format!("Why\r\n\r\n{ALLOW}\r\n")));
    exits(0, job.run(&[]));
    hub.answer("pulls/7", hub.pull(Some("On second thoughts, no")));
    exits(1, job.run(&[]));
    hub.state().routes.insert(format!("{API}/pulls/7"), (500, TOKEN.into()));
    assert!(exits(0, job.run(&[])).contains("500"));
}

#[test]
fn an_empty_payload_is_enough() {
    let hub = Hub::with_loss();
    exits(0, hub.pull_request(Some(ALLOW)).with_field("/pull_request", Value::Null).run(&[]));
}

#[test]
fn one_comment_is_kept_up_to_date_among_many() {
    let hub = Hub::with_loss();
    exits(1, hub.pull_request(None).run(&[]));
    let own = hub.comments().remove(0);
    hub.state().comments.clear();
    hub.state().add_comment("passer-by", &own);
    hub.state().add_comment("other[bot]", &format!("Quoting:\n{own}"));
    (0..120).for_each(|_| _ = hub.state().add_comment("passer-by", "Looks good"));
    let job = hub.pull_request(None);
    exits(1, job.run(&[]));
    exits(1, job.run(&[]));
    assert_eq!(hub.comments().len(), 123);
    assert!(!hub.state().requests.iter().any(|(request, _)| request.starts_with("PATCH")));

    hub.origin.git(&["revert", "--no-edit", "HEAD"]);
    exits(0, hub.pull_request(None).run(&[]));
    let comments = hub.comments();
    assert_eq!((comments.len(), &comments[0]), (123, &own));
    assert!(!comments[122].contains("orders"), "{}", comments[122]);
}

#[test]
fn a_personal_token_finds_its_owners_comment() {
    let hub = Hub::with_loss();
    let job = hub.pull_request(None);
    exits(1, job.run(&[]));
    let bots = hub.comments().remove(0);
    hub.state().add_comment("deployer", bots.lines().next().unwrap());
    hub.state().routes.insert("/user".into(), (200, br#"{"login": "deployer", "type": "User"}"#.into()));
    exits(1, job.run(&[]));
    assert_eq!(hub.comments(), [bots.clone(), bots]);
}

#[test]
fn each_job_and_shard_has_its_own_comment() {
    let hub = Hub::with_loss();
    let job = hub.pull_request(None);
    let count = |job: &Job, arguments: &[&str]| {
        exits(1, job.run(arguments));
        hub.comments().len()
    };
    let shard = ["--cluster", "clusters/*"];
    let runs: [&[&str]; 5] = [&["--no-comment"], &[], &shard, &shard, &["--comment-key=--> x"]];
    assert_eq!(runs.map(|arguments| count(&job, arguments)), [0, 1, 2, 2, 3]);
    assert_eq!(count(&job.with("GITHUB_JOB", "other"), &[]), 4);
}

#[test]
fn a_run_that_a_newer_push_overtook_leaves_the_comment_alone() {
    let hub = Hub::with_loss();
    let job = hub.pull_request(None);
    hub.origin.commit("Newer");
    hub.answer("pulls/7", hub.pull(None));
    exits(1, job.run(&[]));
    assert_eq!(hub.comments(), [""; 0]);
}

#[test]
fn a_comment_does_not_outlive_a_change_that_cannot_be_checked() {
    let hub = Hub::with_loss();
    exits(0, hub.pull_request(Some(ALLOW)).run(&[]));
    hub.origin.write(".prunelint.yaml", "rulez: {}\n").commit("Configure");
    assert!(exits(2, hub.pull_request(None).run(&[])).contains("::error title=prunelint::"));
    assert!(hub.comments()[0].contains("could not check"));
}

#[test]
fn no_failure_of_the_api_costs_the_verdict() {
    let (hub, elsewhere) = (Hub::with_loss(), Hub::new());
    let job = hub.pull_request(None);
    for answer in [(500, TOKEN.into()), (200, format!("\"{TOKEN}\"").into()), (302, elsewhere.url.clone().into())] {
        for path in ["pulls/7", "issues/7/comments"] {
            hub.state().routes.insert(format!("{API}/{path}"), answer.clone());
        }
        assert!(exits(1, job.run(&[])).contains("not in a comment"));
    }
    assert!(elsewhere.state().requests.is_empty());
    assert!(exits(1, job.with("GITHUB_API_URL", "no address").run(&[])).contains("malformed"));
}

#[test]
fn acknowledgements_hold_in_the_queue_and_after_a_squash() {
    for event in [Hub::merge_group, Hub::squash_merge] {
        for (message, body, status) in [("Tidy", None, 1), ("Tidy", Some(ALLOW), 0), (ALLOW, None, 0)] {
            let hub = Hub::new();
            drop_database(&hub.origin).commit(message);
            exits(status, event(&hub, body).run(&[]));
            assert_eq!(hub.comments(), [""; 0]);
        }
    }
}

#[test]
fn a_strangers_pull_request_acknowledges_nothing() {
    let hub = Hub::with_loss();
    let mut pull = hub.pull(Some(ALLOW));
    let (job, path) = (hub.push("change", ZEROS), format!("commits/{}/pulls", hub.commit("change")));
    hub.answer(&path, json!([pull]));
    exits(0, job.run(&[]));
    pull["head"]["repo"]["full_name"] = json!("stranger/fleet");
    hub.answer(&path, json!([pull]));
    exits(1, job.run(&[]));
}

#[test]
fn a_forced_push_deletes_only_on_a_branch_that_is_deployed() {
    let hub = harmless();
    let before = hub.commit("change");
    hub.origin.git(&["reset", "-q", "--hard", "main"]);
    hub.origin.commit("Start again");
    let fates = |job: Job, arguments: &[&str]| job.run(&[&JSON, arguments].concat()).fates();
    let theme = ["deleted ConfigMap/docs/theme"];
    assert_eq!(fates(hub.push("change", &before), &[]), [""; 0]);
    assert_eq!(fates(hub.push("change", &before), &["--deployed", "ch*"]), theme);
    assert_eq!(fates(hub.push("change", &before).with("GITHUB_REF_PROTECTED", "true"), &[]), [""; 0]);
    assert_eq!(fates(hub.push("main", &before), &[]), theme);
}

#[test]
fn what_cannot_be_judged_is_no_pass() {
    let hub = Hub::with_loss();
    hub.origin.git(&["tag", "v1"]);
    let bad_base = json!({"merge_group": {"base_sha": "--all", "head_sha": hub.commit("change")}});
    for (job, remedy) in [
        (
            hub.job("pull_request_target", "refs/heads/main", json!({"pull_request": hub.pull(None)})),
            "on `pull_request`",
        ),
        (hub.job("schedule", "refs/heads/main", json!({})), "prunelint audit"),
        (hub.job("push", "refs/tags/v1", json!({"before": ZEROS, "after": hub.commit("v1")})), "branches: [main]"),
        (hub.job("merge_group", "refs/heads/change", bad_base), "base_sha"),
        (hub.push("main", ZEROS), "the next push"),
        (hub.push("main", &"1".repeat(40)), "cannot fetch commit 1111"),
        (hub.push("main", ZEROS).with("GITHUB_EVENT_PATH", "gone"), "GITHUB_EVENT_PATH"),
        (hub.push("main", ZEROS).with("GITHUB_ACTIONS", ""), "prunelint check"),
    ] {
        let said = exits(2, job.run(&[]));
        assert!(said.contains(remedy), "{said}");
    }
}

pub fn merge_request(hub: &Hub, description: &str) -> Job {
    let job = hub.job("", "refs/heads/change", json!({}));
    let variables = [
        ("GITLAB_CI", "true".to_owned()),
        ("CI_PIPELINE_SOURCE", "merge_request_event".into()),
        ("CI_COMMIT_SHA", hub.commit("change")),
        ("CI_MERGE_REQUEST_IID", "7".into()),
        ("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "main".into()),
        ("CI_MERGE_REQUEST_DIFF_BASE_SHA", hub.origin.git(&["merge-base", "main", "change"])),
        ("CI_MERGE_REQUEST_DESCRIPTION", description.into()),
    ];
    Job { variables: variables.into(), ..job }
}

#[test]
fn gitlab_gets_a_code_quality_report_that_follows_no_symlink() {
    let hub = Hub::with_loss();
    land(&hub, |main| _ = main.write("apps/docs/theme.yaml", config_map("docs", "theme")));
    let job = merge_request(&hub, "");
    // The runner has kept an old tip of the target.
    job.clone.git(&["fetch", "-q", "--unshallow", "origin", "change"]);
    job.clone.git(&["update-ref", "refs/remotes/origin/main", &hub.commit("main~")]);
    std::os::unix::fs::symlink(job.temp.path().join("summary"), job.clone.path().join("gl-code-quality-report.json"))
        .unwrap();
    let run = job.run(&[&JSON[..], &["--save", "junit=junit.xml"]].concat());
    assert_eq!(run.fates(), LOSS);
    assert_eq!(run.json()["base"], hub.commit("main"));
    assert!(job.clone.read("gl-code-quality-report.json").contains("stateful-deletion"));
    assert!(job.clone.read("junit.xml").contains("<failure"));
    assert_eq!(job.file("summary"), "");
}

#[test]
fn gitlabs_description_counts_as_far_as_it_is_whole() {
    let hub = Hub::with_loss();
    let truncated = |text: &str| merge_request(&hub, text).with("CI_MERGE_REQUEST_DESCRIPTION_IS_TRUNCATED", "true");
    exits(0, merge_request(&hub, ALLOW).run(&[]));
    exits(0, truncated(&format!("{ALLOW}\nAnd so o")).run(&[]));
    assert!(exits(1, truncated(&format!("Why\n{ALLOW}")).run(&[])).contains("truncated the description"));
}

#[test]
fn gitlabs_other_pipelines_find_their_base() {
    let hub = Hub::with_loss();
    let fork_point = hub.commit("main");
    land(&hub, |_| ());
    hub.pull_request(None);
    let base = |job: Job| job.run(&JSON).json()["base"].clone();
    let merged = merge_request(&hub, "").with("CI_COMMIT_SHA", &hub.commit("refs/pull/7/merge"));
    assert_eq!(base(merged.with("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA", &hub.commit("change"))), hub.commit("main"));
    assert_eq!(base(merge_request(&hub, "").with("CI_MERGE_REQUEST_PROJECT_ID", "2")), fork_point);

    let other = |source| merge_request(&hub, "").with("CI_MERGE_REQUEST_IID", "").with("CI_PIPELINE_SOURCE", source);
    let push = other("push").with("CI_COMMIT_BRANCH", "trunk").with("CI_DEFAULT_BRANCH", "trunk");
    assert_eq!(base(push.with("CI_COMMIT_BEFORE_SHA", &fork_point)), fork_point);
    assert!(exits(2, other("schedule").run(&[])).contains("merge_request_event"));
}

#[test]
fn only_a_denial_is_blamed_on_permissions() {
    let hub = Hub::with_loss();
    let job = hub.pull_request(None);
    for (status, is_denial) in [(403, true), (404, true), (500, false)] {
        hub.state().routes.insert(format!("{API}/issues/7/comments"), (status, Vec::new()));
        assert_eq!(exits(1, job.run(&[])).contains("pull-requests: write"), is_denial, "{status}");
    }
}

#[test]
fn a_rate_limit_or_an_outage_is_waited_out() {
    let spent = |reset: u64| vec![("x-ratelimit-remaining", "0".into()), ("x-ratelimit-reset", reset.to_string())];
    let soon = || vec![("retry-after", "1".to_owned())];
    for hitch in [(403, soon(), ""), (403, spent(0), ""), (429, vec![], ""), (502, vec![], "")] {
        let hub = Hub::with_loss();
        let job = hub.pull_request(Some(ALLOW)).with_field("/pull_request/body", Value::Null);
        hub.state().hitches.push(hitch);
        exits(0, job.run(&[]));
    }

    let hub = Hub::with_loss();
    let job = hub.pull_request(None);
    hub.state().hitches = vec![(403, spent(u32::MAX.into()), "API rate limit exceeded"); 2];
    let log = exits(1, job.run(&[]));
    assert!(log.contains("rate limit is reached") && !log.contains("pull-requests: write"), "{log}");
    assert_eq!(hub.state().requests.len(), 2);
}

#[test]
fn an_acknowledged_finding_opens_no_alert() {
    let hub = Hub::with_loss();
    let results = |body| hub.pull_request(body).run(&["--format", "sarif"]).json()["runs"][0]["results"].clone();
    assert_eq!((results(None).as_array().unwrap().len(), results(Some(ALLOW))), (2, json!([])));
}

#[test]
fn a_saved_report_gets_its_directory_and_follows_no_link() {
    let hub = Hub::with_loss();
    let job = hub.pull_request(None);
    exits(1, job.run(&["--save", "sarif=out/new/p.sarif"]));
    assert!(job.clone.read("out/new/p.sarif").contains("stateful-deletion"));
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("out", job.clone.path().join("link")).unwrap();
        assert!(exits(1, job.run(&["--save", "sarif=link/q.sarif"])).contains("link is a symbolic link"));
        assert!(!job.clone.path().join("out/q.sarif").exists());
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_run_that_is_stopped_at_a_limit_says_so_on_the_forge() {
    let hub = harmless();
    let job = hub.pull_request(None).with("PRUNELINT_MAX_MEMORY", "0");
    let log = exits(2, job.run(&[]));
    assert!(log.lines().any(|line| line.starts_with("::error") && line.contains("limit of 0 MiB")), "{log}");
    assert_eq!(job.file("output"), "result=error\n");
}
