//! The rendered diff that reviewers see: in a job's summary, a comment and a merge request's note.

use serde_json::json;

use crate::ci::merge_request;
use crate::hub::{ALLOW, Hub, Job, PROJECT_API, TOKEN, drop_database, exits};
use crate::support::{Repo, config_map};

const WEB: &str = "apps/docs/web.yaml";

fn web(name: &str, tag: &str, chart: &str) -> String {
    format!(
        "---\napiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: {name}\n  namespace: docs\n  \
         labels: {{helm.sh/chart: web-{chart}}}\nspec:\n  template:\n    metadata:\n      \
         annotations: {{checksum/config: sum-{chart}}}\n    spec:\n      containers:\n      \
         - {{name: web, image: 'registry.example.com:5000/web:{tag}'}}\n"
    )
}

/// A harmless change: an image, a password, and the chart's version on two objects.
fn bump() -> Hub {
    let hub = Hub::new();
    let files = |tag, chart, password| {
        let secret = config_map("docs", "login").replace("ConfigMap", "Secret") + "stringData: {a: " + password + "}\n";
        secret + &web("web", tag, chart) + &web("worker", "7", chart)
    };
    hub.origin.write(WEB, files("1.0", "1", "hunter2")).commit("Add").git(&["branch", "-f", "main"]);
    hub.origin.write(WEB, files("1.1", "2", "hunter3")).commit("Bump");
    hub
}

#[test]
fn the_summary_always_has_the_diff_and_a_comment_only_if_asked() {
    let hub = bump();
    let job = hub.pull_request(None);
    exits(0, job.run(&[]));
    let summary = job.file("summary");
    insta::assert_snapshot!(summary);
    assert_eq!(hub.comments(), [""; 0]);

    exits(0, job.run(&["--diff"]));
    assert!(hub.comments()[0].ends_with(&summary));
    exits(0, job.run(&[]));
    assert_eq!(hub.comments()[0].lines().count(), 2);
}

#[test]
fn a_change_to_no_object_gets_no_comment() {
    let hub = Hub::new();
    hub.origin.write("README.md", "Hello").commit("Greet");
    exits(0, hub.pull_request(None).run(&["--diff"]));
    assert_eq!(hub.comments(), [""; 0]);
}

#[test]
fn json_lists_the_images() {
    let hub = bump();
    let values =
        |tag| format!("{}spec: {{values: {{image: {{repository: db, tag: {tag}}}}}}}\n", config_map("docs", "v"));
    hub.origin.write("apps/docs/values.yaml", values("v9")).commit("Add values");
    let row = |object, container: Option<&str>, before: Option<&str>, after| json!({"cluster": "clusters/prod", "object": object, "container": container, "before": before, "after": after});
    let (old, new) = ("registry.example.com:5000/web:1.0", "registry.example.com:5000/web:1.1");
    let expected =
        json!([row("ConfigMap/docs/v", None, None, "db:v9"), row("Deployment/docs/web", Some("web"), Some(old), new)]);
    for command in ["check", "diff"] {
        assert_eq!(hub.origin.run(&[command, "main..change", "--format", "json"]).json()["images"], expected);
    }
}

#[test]
fn a_diff_that_is_too_long_keeps_the_verdict_the_images_and_the_losses() {
    let hub = bump();
    let long = (0..60).map(|line| format!("  key{line}: {}\n", "é".repeat(300))).collect::<String>();
    let many = (0..300).map(|n| format!("---\n{}data:\n{long}", config_map("docs", &format!("a{n}"))));
    drop_database(&hub.origin).write("apps/docs/many.yaml", many.collect::<String>()).commit("More");
    let job = hub.pull_request(None);
    exits(1, job.run(&[]));
    let (comment, summary) = (hub.comments().remove(0), job.file("summary"));
    assert!(comment.len() <= 65_536 && (comment.len()..=1 << 20).contains(&summary.len()));
    let at = |text| comment.find(text).unwrap_or_else(|| panic!("{text}"));
    let order =
        [ALLOW, "| `1.0` | `1.1` |", "orders</code> deleted", "web</code> changed", "a0</code>", "lack of room"];
    assert!(order.map(at).is_sorted());
    assert_eq!(comment.matches("<details>").count(), comment.matches("</details>").count());
}

#[test]
fn one_change_in_several_clusters_is_told_once() {
    let repo = Repo::flux();
    for file in ["flux-system/gotk-sync.yaml", "docs.yaml"] {
        let text = repo.read(&format!("clusters/prod/{file}")).replace("clusters/prod", "clusters/test");
        repo.write(&format!("clusters/test/{file}"), text);
    }
    drop_database(repo.write(WEB, web("web", "1", "1")).branch()).write(WEB, web("web", "2", "1")).commit("Bump");
    let comment = repo.run(&["check", "main", "--format", "markdown"]).stdout;
    assert_eq!(comment.matches("web</code> changed in <code>clusters/prod</code>, <code>clusters/test").count(), 1);
}

fn with_token(hub: &Hub, description: &str) -> Job {
    let request = json!({"iid": 7, "description": description, "sha": hub.commit("change")});
    for (path, body) in
        [(format!("{PROJECT_API}/merge_requests/7"), request), ("/user".into(), json!({"username": "gate"}))]
    {
        hub.state().routes.insert(path, (200, body.to_string().into()));
    }
    (merge_request(hub, "").with("GITLAB_TOKEN", TOKEN).with("CI_API_V4_URL", &hub.url))
        .with("CI_MERGE_REQUEST_PROJECT_ID", "5")
        .with("CI_PROJECT_ID", "5")
        .with("NO_PROXY", "127.0.0.1")
}

#[test]
fn gitlab_keeps_one_note_if_it_has_a_token() {
    let hub = bump();
    drop_database(&hub.origin)
        .append(WEB, &format!("---\n{}data:\n  a: |\n    ```\n    /merge\n", config_map("docs", "x")));
    hub.origin.commit("Tidy");
    exits(1, with_token(&hub, "").with("GITLAB_TOKEN", "").run(&[]));
    exits(1, with_token(&hub, "").run(&["--no-comment"]));
    assert_eq!(hub.comments(), [""; 0]);

    exits(1, with_token(&hub, "").run(&[]));
    let note = hub.comments().remove(0);
    assert!(note.contains(ALLOW) && note.contains("| `1.0` | `1.1` |") && !note.contains("hunter"), "{note}");
    // GitLab would run such a line as a quick action.
    assert!(note.contains("/merge") && !note.lines().any(|line| line.starts_with('/')), "{note}");

    // Somebody has pasted it, and the description has gained its line since the pipeline began.
    hub.state().comments[0]["author"] = json!({"username": "passer-by"});
    exits(1, with_token(&hub, "").run(&[]));
    exits(0, with_token(&hub, &format!("{}\n{ALLOW}", "Why. ".repeat(1000))).run(&[]));
    let notes = hub.comments();
    assert!(notes.len() == 2 && notes[0] == note && notes[1].contains("prunelint passed"), "{notes:?}");
}

#[test]
fn gitlabs_note_is_left_to_the_newest_pipeline_and_never_costs_the_verdict() {
    let hub = Hub::with_loss();
    let job = with_token(&hub, "");
    hub.state().is_read_only = true;
    assert!(exits(1, job.run(&[])).contains("takes the scope `api`"));
    hub.state().is_read_only = false;
    hub.origin.commit("Newer");
    with_token(&hub, "");
    exits(1, job.run(&[]));
    assert_eq!(hub.comments(), [""; 0]);
}
