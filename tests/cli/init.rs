//! `prunelint init`, `-v`, and each root's reason.

use crate::support::{Repo, application, config_map};

fn objects(repo: &Repo) -> String {
    repo.run(&["render"]).stdout
}

#[test]
fn the_config_pins_what_was_found_and_suggests_the_rest() {
    let repo = Repo::flux();
    repo.write("tenants/acme/a.yaml", config_map("acme", "a")).write("apps/store/spare.yaml", config_map("store", "b"));
    let (before, run) = (objects(&repo), repo.run(&["init"]));
    insta::assert_snapshot!(format!("{}\n{}", run.stdout, repo.read(".prunelint.yaml")));
    assert_eq!(objects(&repo), before);
}

#[test]
fn apps_that_are_applied_by_hand_stay_one_cluster() {
    let repo = Repo::empty();
    for name in ["a", "b"] {
        repo.write(&format!("apps/{name}/app.yaml"), application(name, &format!("path: apps/{name}/k8s")));
        repo.write(&format!("apps/{name}/k8s/settings.yaml"), config_map("shared", name));
    }
    assert_eq!(repo.branch().run(&["init"]).status, 0);
    let clusters = repo.run(&["tree", "--format", "json"]).json()["clusters"].clone();
    assert_eq!((clusters.as_array().unwrap().len(), &clusters[0]["objects"]), (1, &4.into()));
    let run = repo.check();
    assert_eq!((run.status, run.fates(), run.rules()), (0, vec![], vec![]));
}

#[test]
fn a_config_is_never_overwritten() {
    let repo = Repo::flux();
    let run = repo.write(".github/prunelint.yaml", "never: ['*']\n").run(&["init"]);
    assert!(run.stdout.ends_with(".github/prunelint.yaml exists, and is left as it is\n"), "{}", run.stdout);
    assert_eq!(repo.read(".github/prunelint.yaml"), "never: ['*']\n");
    assert!(!repo.path().join(".prunelint.yaml").exists());
}

#[test]
fn the_log_says_why_and_keeps_names_as_text() {
    let repo = Repo::flux();
    repo.write("clusters/a\u{1b}[2J/kustomization.yaml", "resources: [app.yaml, absent.yaml]\n");
    let run = repo.write("clusters/a\u{1b}[2J/app.yaml", application("a", "path: apps/docs")).run(&["tree", "-v"]);
    for words in ["evidence=Bootstrap", "rejection=DoesNotBuild", "it is this repository", "kind=Kustomization"] {
        assert!(run.stderr.contains(words), "{words}: {}", run.stderr);
    }
    assert!(!run.stderr.contains('\u{1b}'));
    assert!(run.stdout.contains("a root because it is a bootstrap"), "{}", run.stdout);
}

#[test]
fn a_mistake_in_a_root_names_its_key() {
    let run = Repo::flux().write(".prunelint.yaml", "roots:\n  - {path: apps, controler: flux}\n").run(&["tree"]);
    run.assert_gives_up(".prunelint.yaml:2: ");
    run.assert_gives_up("did you mean `controller`?");
}
