//! The README and `docs/` show what the product does.

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

use crate::support::{Repo, Run, isolated};

const PROJECT: &str = env!("CARGO_MANIFEST_DIR");
const STORE: &str = "clusters/prod/store.yaml";

fn pages() -> Vec<(PathBuf, String)> {
    let files = ["", "docs"].into_iter().flat_map(|folder| fs::read_dir(Path::new(PROJECT).join(folder)).unwrap());
    let pages = files.map(|entry| entry.unwrap().path()).filter(|path| path.extension().is_some_and(|it| it == "md"));
    pages.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

fn page(name: &str) -> String {
    fs::read_to_string(Path::new(PROJECT).join(name)).unwrap()
}

#[cfg(unix)]
#[test]
fn the_readme_shows_what_the_demo_prints() {
    let run = Run::of(
        isolated(Path::new(PROJECT).join("examples/demo.sh")).env("PRUNELINT", env!("CARGO_BIN_EXE_prunelint")),
    );
    assert_eq!(run.status, 1);
    assert!(page("README.md").contains(&format!("$ examples/demo.sh\n{}```", run.stdout)), "{}", run.stdout);
}

#[test]
fn every_link_leads_somewhere() {
    let link = Regex::new(r"\]\(([^):#]+)[^):]*\)").unwrap();
    for (path, text) in pages() {
        for target in link.captures_iter(&text) {
            assert!(path.with_file_name(&target[1]).exists(), "{} links to {}", path.display(), &target[1]);
        }
    }
}

#[test]
fn a_module_uses_only_those_above_it_in_the_architecture() {
    let architecture = page("docs/architecture.md");
    let row = Regex::new(r"(?m)^\| `((\w+)(?:/|\.rs))` \|").unwrap();
    let modules: Vec<_> = row.captures_iter(&architecture).map(|it| it.extract::<2>().1).collect();
    let declared = page("src/lib.rs");
    let declared = declared.lines().filter_map(|line| line.strip_prefix("pub mod ")?.strip_suffix(';'));
    assert_eq!(declared.collect::<Vec<_>>(), modules.iter().map(|[_, name]| *name).collect::<Vec<_>>());
    for (index, [path, _]) in modules.iter().enumerate() {
        let files = walkdir::WalkDir::new(Path::new(PROJECT).join("src").join(path)).into_iter().map(Result::unwrap);
        for file in files.filter(|it| it.path().extension().is_some_and(|it| it == "rs")) {
            let text = fs::read_to_string(file.path()).unwrap();
            for [_, later] in &modules[index + 1..] {
                assert!(!text.contains(&format!("crate::{later}::")), "{} uses {later}", file.path().display());
            }
        }
    }
}

#[test]
fn every_command_shown_runs() {
    let repo = Repo::flux();
    repo.commit("Start").branch().git(&["update-ref", "refs/remotes/origin/main", "main"]);
    let command = Regex::new(
        r"(?m)(?:^|`|\$ )prunelint ((?:check|audit|history|diff|render|tree|explain|completions)\b[^`#>|\n]*)",
    )
    .unwrap();
    let placeholder = Regex::new(r"\[[A-Z]+\]|\b[A-Z]{3,}\b").unwrap();
    let mut ran = 0;
    for (path, text) in pages() {
        // Those that need a second clone run in `repositories.rs`.
        let can_run = |shown: &str| !placeholder.is_match(&shown.replace("HEAD", "")) && !shown.contains("../");
        for shown in command.captures_iter(&text).filter(|it| can_run(&it[1])) {
            let arguments: Vec<_> = shown[1].split_whitespace().map(|word| word.trim_matches('\'')).collect();
            let run = repo.run(&arguments);
            assert!(run.status < 2, "{}: prunelint {}: {}", path.display(), &shown[1], run.stderr);
            ran += 1;
        }
    }
    assert!(ran > 20, "only {ran} commands were found");
}

#[test]
fn every_command_and_option_is_in_the_manual() {
    let (help, manual) = (Repo::empty().run(&["--help"]).stdout, page("docs/commands.md"));
    let listed = Regex::new(r"(?m)^  ([a-z]+)  |^ {6}(--[a-z-]+)").unwrap();
    let names: Vec<_> =
        listed.captures_iter(&help).map(|it| it[0].trim().to_owned()).filter(|name| name != "help").collect();
    assert!(names.len() > 15, "{names:?}");
    for name in names {
        assert!(manual.contains(&format!("`prunelint {name}")) || manual.contains(&format!("`{name}")), "{name}");
    }
}

#[test]
fn the_recipe_for_renaming_an_owner_loses_only_the_owner() {
    let (repo, policy) = (Repo::flux(), "  deletionPolicy: Orphan\n");
    let run =
        repo.append(STORE, policy).branch().edit(STORE, policy, "").edit(STORE, "name: store", "name: shop").check();
    assert_eq!((run.status, run.rules()), (0, vec!["deletion".into()]));
    let others: Vec<_> = run.fates().into_iter().filter(|fate| !fate.starts_with("moved ")).collect();
    assert_eq!(others, ["deleted Kustomization/flux-system/store"]);
}

#[test]
fn the_recipe_for_moving_a_claim_is_quiet() {
    let repo = Repo::flux();
    repo.branch().rename("apps/store/uploads.yaml", "apps/docs/uploads.yaml").edit(
        "apps/store/kustomization.yaml",
        "  - uploads.yaml\n",
        "",
    );
    let run = repo.edit("apps/docs/uploads.yaml", "name: uploads", "name: uploads\n  namespace: store").check();
    assert_eq!((run.fates(), run.rules()), (vec!["moved PersistentVolumeClaim/store/uploads".into()], vec![]));
}

#[test]
fn the_recipe_for_retiring_an_app_passes() {
    let recipes = page("docs/recipes.md");
    let message = recipes.split("```text\n").nth(1).and_then(|rest| rest.split("```").next()).unwrap();
    let run = Repo::flux().branch().remove(STORE).remove("apps/store").commit(message).check();
    assert_eq!((run.status, run.rules()), (0, vec!["deletion".into()]));
}

#[test]
fn help_offers_only_the_options_that_apply() {
    let repo = Repo::empty();
    let offers = |command, text| repo.run(&[command, "--help"]).stdout.contains(text);
    assert!(
        offers("check", "--allow <")
            && offers("check", "sarif")
            && offers("tree", "--cluster <")
            && offers("build", "-C <")
    );
    assert!(!offers("build", "--format") && !offers("build", "--fetch") && !offers("tree", "--fail-on"));
    assert!(offers("explain", "--format") && !offers("explain", "--allow") && !offers("explain", "sarif"));
}

#[test]
fn build_names_paths_from_the_root_of_a_clone() {
    let repo = Repo::flux();
    let run = repo.run(&["build", "apps"]);
    assert_eq!((run.status, run.stderr.as_str()), (1, "error: the directory apps has no kustomization.yaml\n"));
    let run = repo.remove("apps/store/api.yaml").run(&["build", "apps/store"]);
    assert!(run.stderr.starts_with("error: apps/store/kustomization.yaml:"), "{}", run.stderr);
}
