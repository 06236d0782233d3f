//! `tree` and `render`, which show one revision.

use insta::assert_snapshot;
use serde_json::json;

use crate::support::{Repo, kustomization};

fn fleet_with_gaps() -> Repo {
    let repo = Repo::flux();
    repo.write("clusters/prod/wiki.yaml", kustomization("wiki", "./apps/wiki"));
    repo.append("apps/store/kustomization.yaml", "  - https://git.example.com/other/base.git//app?ref=v1\n");
    repo.commit("Base");
    repo
}

#[test]
fn the_tree_shows_what_could_not_be_read() {
    assert_snapshot!(fleet_with_gaps().run(&["tree"]).stdout);
}

#[test]
fn the_tree_is_drawn_in_mermaid() {
    assert_snapshot!(fleet_with_gaps().run(&["tree", "--format", "mermaid"]).stdout);
}

#[test]
fn the_tree_in_json_names_parents() {
    let tree = fleet_with_gaps().run(&["tree", "HEAD", "--format", "json"]).json();
    let owners = tree["clusters"][0]["owners"].as_array().unwrap();
    let wiki = owners.iter().find(|owner| owner["path"] == "apps/wiki").unwrap();
    assert_eq!(
        [&wiki["parent"], &wiki["outcome"], &wiki["objects"]],
        [&json!("Kustomization/flux-system/flux-system"), &json!("missing-path"), &json!(0)]
    );
}

#[test]
fn one_owner_is_rendered_by_any_form_of_its_name() {
    let repo = fleet_with_gaps();
    let run = repo.run(&["render", "--owner", "infrastructure"]);
    assert_snapshot!(run.stdout);
    assert_eq!(repo.run(&["render", "--owner", "Kustomization/flux-system/infrastructure"]).stdout, run.stdout);
    let owner = &repo.run(&["render", "--owner", "flux-system/infrastructure", "--format", "json"]).json()["owners"][0];
    assert_eq!((&owner["outcome"], &owner["objects"][0]["kind"]), (&json!("rendered"), &json!("Namespace")));
}

#[test]
fn what_is_not_rendered_is_named_on_stderr() {
    let run = fleet_with_gaps().run(&["render"]);
    assert_eq!(run.status, 0);
    assert_snapshot!(run.stderr);
}

#[test]
fn a_misspelt_owner_gets_a_suggestion() {
    let run = fleet_with_gaps().run(&["render", "--owner", "stroe"]);
    assert_eq!(run.status, 2);
    assert_snapshot!(run.stderr);
}

#[test]
fn a_reason_that_many_inputs_share_is_given_once() {
    let repo = fleet_with_gaps();
    repo.append(
        "apps/store/kustomization.yaml",
        "  - https://git.example.com/a/b.git\n  - https://git.example.com/a/c.git\n",
    );
    let (tree, warnings) = (repo.run(&["tree"]).stdout, repo.run(&["render"]).stderr);
    assert!(tree.contains("remote base https://git.example.com/a/c.git not seen"), "{tree}");
    for text in [tree, warnings] {
        assert!(text.contains("not seen: 3 remote bases") && text.matches("`--fetch`").count() == 1, "{text}");
    }
}
