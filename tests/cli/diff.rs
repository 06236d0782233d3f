//! `diff`.

use insta::assert_snapshot;
use serde_json::json;

use crate::support::{Repo, config_map};

fn settings(text: &str) -> String {
    config_map("docs", "settings")
        + "data:\n  site.conf: |\n"
        + &text.lines().map(|it| format!("    {it}\n")).collect::<String>()
}

#[test]
fn fields_are_named_and_a_loss_is_still_exit_0() {
    let repo = Repo::flux();
    repo.write("apps/docs/settings.yaml", settings("a\nb\nc\nd\ne\nf\ng")).branch();
    repo.write("apps/docs/settings.yaml", settings("a\nb\nc\nd\ne\nF\ng"));
    repo.write("apps/docs/theme.yaml", config_map("docs", "theme"));
    repo.edit("apps/store/api.yaml", "api:1.0.0", "api:1.1.0\n          args: [--quiet]");
    let run = repo.edit("apps/store/kustomization.yaml", "  - database.yaml\n", "").run(&["diff"]);
    assert_eq!(run.status, 0);
    assert_snapshot!(run.stdout);
}

#[test]
fn a_renamed_object_is_compared_with_its_successor() {
    let run = Repo::flux().branch().edit("apps/store/database.yaml", "name: orders", "name: sales").run(&["diff"]);
    assert_snapshot!(run.stdout);
}

#[test]
fn json_has_each_value_with_its_type() {
    let repo = Repo::flux();
    let run = repo
        .branch()
        .edit("apps/store/database.yaml", "instances: 2", "instances: 3")
        .run(&["diff", "--format", "json"]);
    assert_eq!(run.json()["changes"][0]["fields"], json!([{"path": "spec.instances", "before": 2, "after": 3}]));
}

#[test]
fn a_reformatted_file_is_no_difference() {
    let repo = Repo::flux();
    repo.branch().edit("apps/store/database.yaml", "storage:\n    size: 20Gi", "storage: {size: '20Gi'}");
    assert_eq!(repo.run(&["diff"]).stdout, "No rendered object differs.\n");
}

#[test]
fn an_owner_that_stops_building_is_not_passed_over() {
    let run = Repo::flux().branch().remove("apps/store/api.yaml").run(&["diff"]);
    assert!(run.stdout.contains("1 owner not building"), "{}", run.stdout);
}

#[test]
fn a_format_that_it_lacks_is_refused() {
    let run = Repo::flux().branch().run(&["diff", "--format", "sarif"]);
    assert_eq!((run.status, run.stdout.as_str()), (2, ""));
    assert!(run.stderr.contains("human, json, markdown"), "{}", run.stderr);
}

#[test]
fn a_long_text_shows_only_the_lines_around_its_changes() {
    let text = |changed: &[usize]| -> String {
        let lines = (0..16).map(|line| format!("    {}{line}\n", if changed.contains(&line) { "new" } else { "old" }));
        crate::support::config_map("docs", "notes") + "data:\n  text: |\n" + &String::from_iter(lines)
    };
    let repo = Repo::flux();
    repo.write("apps/docs/notes.yaml", text(&[])).branch().write("apps/docs/notes.yaml", text(&[3, 5, 12]));
    let shown = Vec::from_iter(repo.run(&["diff"]).stdout.split_whitespace()).join(" ");
    let expected =
        "data.text old1 old2 - old3 + new3 old4 - old5 + new5 old6 old7 … old10 old11 - old12 + new12 old13 old14";
    assert!(shown.contains(expected) && !shown.contains("old15"), "{shown}");
}
