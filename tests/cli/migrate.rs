//! `migrate`: its branches, its patches and its commands. The routes themselves are in `tests/scenarios/routes.yaml`.

use std::process::Command;

use serde_json::Value;

use crate::support::{Repo, Run};

const STORE: &str = "clusters/prod/store.yaml";

fn renamed() -> Repo {
    let repo = Repo::flux();
    repo.branch().edit(STORE, "name: store", "name: shop");
    repo
}

fn route(repo: &Repo) -> Run {
    repo.commit("Change").run(&["migrate", "main..change", "--format", "json"])
}

/// The tree that the patches of `run` make of `main`.
fn patched(repo: &Repo, run: &Run) -> String {
    repo.git(&["checkout", "-q", "--detach", "main"]);
    for step in run.json()["steps"].as_array().unwrap() {
        repo.write(".git/step.patch", step["patch"].as_str().unwrap()).git(&["apply", "--index", ".git/step.patch"]);
    }
    repo.git(&["write-tree"])
}

#[test]
fn branches_hold_the_steps_and_nothing_else_is_touched() {
    let repo = renamed();
    repo.write("notes/key.txt", "not for Git").write("apps/store/flags.env", "A=b");
    repo.append("apps/store/kustomization.yaml", "configMapGenerator: [{name: flags, envs: [flags.env]}]\n");
    let before = (repo.git(&["status", "--porcelain"]), repo.git(&["rev-parse", "HEAD"]));
    assert_eq!(repo.run(&["migrate", "--branch", "shop"]).status, 0);
    assert_eq!((repo.git(&["status", "--porcelain"]), repo.git(&["rev-parse", "HEAD"])), before);
    assert_eq!(repo.git(&["rev-parse", "shop/2~2"]), repo.git(&["rev-parse", "main"]));
    assert_eq!(repo.git(&["show", "shop/2:apps/store/flags.env"]), "A=b");
    assert_eq!(repo.git(&["ls-tree", "shop/2", "notes"]), "");
    for range in ["main..shop/1", "shop/1..shop/2"] {
        assert_eq!(repo.run(&["check", range]).status, 0, "{range}");
    }
    assert_eq!(repo.run(&["check", "main..shop/2"]).status, 1);
    repo.git(&["fsck", "--strict"]);
}

#[test]
fn no_branch_is_overwritten_and_none_is_made_unless_all_are() {
    let repo = renamed();
    repo.commit("Rename").git(&["branch", "shop/2"]);
    let branches = repo.git(&["branch", "-v"]);
    for (name, cause) in
        [("shop", "`shop/2`"), ("change", "there is a branch `change`"), ("a..b", "cannot be the name")]
    {
        repo.run(&["migrate", "--branch", name]).assert_gives_up(cause);
    }
    assert_eq!(repo.git(&["branch", "-v"]), branches);
}

#[test]
fn a_step_carries_the_acknowledgements_that_it_needs() {
    let repo = Repo::flux();
    repo.branch().remove(STORE).commit("Retire the store\n\nPrune-Allow: Cluster/store/orders");
    assert_eq!(repo.run(&["migrate", "--branch", "retire"]).status, 0);
    assert_eq!(repo.git(&["log", "-1", "--format=%s", "retire/1"]), "Retire the store");
    assert_eq!(repo.run(&["check", "main..retire/1"]).status, 0);
}

#[cfg(unix)]
#[test]
fn the_patches_carry_every_sort_of_file() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let repo = Repo::flux();
    repo.write("run", "a\n").write("link", "a\n").write("empty", "").write("dos", "a\r\nb").branch();
    repo.edit(STORE, "name: store", "name: shop").remove("link").remove("empty").write("dos", "a\r\nc");
    repo.write("logo.png", [0, 255, 1]).write("a \"b\" é.txt", "x").write("new-empty", "");
    symlink("run", repo.path().join("link")).unwrap();
    std::fs::set_permissions(repo.path().join("run"), std::fs::Permissions::from_mode(0o755)).unwrap();
    let run = route(&repo);
    assert_eq!(patched(&repo, &run), repo.git(&["rev-parse", "change^{tree}"]));
}

#[test]
fn no_secret_is_printed_and_the_patches_still_apply() {
    let secret = |value| {
        format!("apiVersion: v1\nkind: Secret\nmetadata: {{name: a, namespace: docs}}\nstringData:\n  a: {value}\n")
    };
    let repo = Repo::flux();
    repo.write("apps/docs/secret.yaml", secret("hunter-one")).branch().edit(STORE, "name: store", "name: shop");
    repo.write("apps/docs/secret.yaml", secret("hunter-two")).write("values.yaml", "db:\n  password: hunter-three\n");
    let run = route(&repo);
    for text in [&run.stdout, &repo.run(&["migrate", "main..change"]).stdout] {
        assert!(!text.contains("hunter"), "{text}");
    }
    assert_eq!(patched(&repo, &run), repo.git(&["rev-parse", "change^{tree}"]));
}

#[test]
fn a_name_stays_one_word_of_a_command() {
    let name = "a'; echo $(b) \"";
    let claim = |name: &str| {
        format!(
            "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {{name: {}, namespace: docs}}\n",
            Value::from(name)
        )
    };
    let repo = Repo::flux();
    let run =
        route(repo.write("apps/docs/claim.yaml", claim("old")).branch().write("apps/docs/claim.yaml", claim(name)));
    assert_eq!(run.status, 1);
    let json = run.json();
    let command = json["by_hand"].as_array().unwrap().last().unwrap()["commands"][0].as_str().unwrap();
    let words = Run::of(Command::new("sh").arg("-c").arg(format!("kubectl() {{ printf '%s\\n' \"$@\"; }}; {command}")));
    assert_eq!(words.stdout, format!("get\npvc/{name}\n--namespace=docs\n"));
}

#[test]
fn what_is_done_by_hand_is_acknowledged_and_the_rest_gets_a_route() {
    let repo = renamed();
    let run = route(repo.edit("apps/store/uploads.yaml", "name: uploads", "name: files"));
    assert!(
        run.status == 1 && run.stdout.contains("Prune-Allow: PersistentVolumeClaim/store/uploads"),
        "{}",
        run.stdout
    );
    let run = repo.run(&["migrate", "main..change", "--allow", "PersistentVolumeClaim/store/uploads"]);
    assert!(run.status == 0 && run.stdout.contains("Step 2 of"), "{}", run.stdout);
}
