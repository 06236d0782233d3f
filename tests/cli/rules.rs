//! The catalogue, its examples, and what single rules say.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use prunelint::rules::catalogue::{ExampleChange, ExampleEdit, RULES, Rule};
use rayon::prelude::*;
use serde_json::Value;

use crate::support::{Repo, Run, config_map, kustomization};

pub const PROTECTION: &str = "  annotations:\n    kustomize.toolkit.fluxcd.io/prune: disabled\n";
pub const DOCS: &str = "clusters/prod/docs.yaml";
pub const UPLOADS: &str = "apps/store/uploads.yaml";

pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Compares a generated file with its source, or with `UPDATE_DOCS` set writes it.
#[track_caller]
fn assert_current(path: &str, expected: &str) {
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(project(path), expected).unwrap();
    }
    assert!(fs::read_to_string(project(path)).unwrap() == expected, "{path} is stale: run `UPDATE_DOCS=1 cargo test`");
}

/// The findings of one rule.
#[track_caller]
pub fn of(run: &Run, rule: &str) -> Vec<Value> {
    run.json()["findings"].as_array().unwrap().iter().filter(|it| it["rule"] == rule).cloned().collect()
}

/// The one finding of a rule.
#[track_caller]
pub fn only(run: &Run, rule: &str) -> Value {
    let mut findings = of(run, rule);
    assert_eq!(findings.len(), 1, "{rule}: {}", run.stdout);
    findings.remove(0)
}

/// Adds the cluster `clusters/staging`, a copy of `clusters/prod`.
pub fn add_staging(repo: &Repo) {
    for file in ["flux-system/gotk-sync.yaml", "docs.yaml", "store.yaml", "infrastructure.yaml"] {
        let text = repo.read(&format!("clusters/prod/{file}")).replace("clusters/prod", "clusters/staging");
        repo.write(&format!("clusters/staging/{file}"), text);
    }
}

/// Checks again, with just the patterns that the findings of `run` offer.
pub fn with_offered_patterns(repo: &Repo, run: &Run) -> Run {
    let json = run.json();
    let patterns = json["findings"].as_array().unwrap().iter().flat_map(|it| it["acknowledge"].as_array().unwrap());
    let lines: String = patterns.map(|pattern| format!("Prune-Allow: {}\n", pattern.as_str().unwrap())).collect();
    repo.commit(&format!("Acknowledge\n\n{lines}")).check()
}

fn apply(repo: &Repo, edits: &[ExampleEdit]) {
    let lines = |text: &str| text.lines().map(|line| format!("{line}\n")).collect::<String>();
    for ExampleEdit { file, old, new } in edits {
        match (old.is_empty(), new.is_empty()) {
            (true, true) => repo.remove(file),
            (true, false) if repo.path().join(file).exists() => repo.append(file, &lines(new)),
            (true, false) => repo.write(file, lines(new)),
            (false, _) => repo.edit(file, &lines(old), &lines(new)),
        };
    }
}

fn attempt(rule: &Rule, attempt: &ExampleChange) -> (Repo, Run) {
    let (repo, example) = (Repo::empty(), &rule.page().example);
    repo.copy(&project("rules/examples").join(&example.from));
    apply(&repo, &example.base);
    apply(&repo, &attempt.first);
    apply(repo.branch(), &attempt.edits);
    if let Some(pattern) = &attempt.allow {
        repo.commit(&format!("Change\n\nPrune-Allow: {pattern}"));
    }
    let run = repo.check();
    (repo, run)
}

fn fires(run: &Run, rule: &Rule) -> bool {
    run.rules().iter().any(|id| id == rule.id)
}

#[test]
fn bad_examples_fire_and_the_offered_patterns_acknowledge_them() {
    RULES.par_iter().for_each(|rule| {
        let (repo, run) = attempt(rule, &rule.page().example.bad);
        assert!(fires(&run, rule), "{}: {}", rule.id, run.stdout);
        if rule.judges_changes() {
            let run = with_offered_patterns(&repo, &run);
            assert!(!fires(&run, rule) && !run.stdout.contains("matches nothing"), "{}: {}", rule.id, run.stdout);
        } else {
            assert!(fires(&repo.run(&["audit", "--format", "json"]), rule), "{} in an audit", rule.id);
        }
    });
}

#[test]
fn good_examples_pass() {
    RULES.par_iter().for_each(|rule| {
        let (_, run) = attempt(rule, &rule.page().example.good);
        assert!(run.status == 0 && !fires(&run, rule), "{}: {}", rule.id, run.stdout);
    });
}

#[test]
fn the_example_repositories_have_no_findings() {
    for name in ["flux", "argocd"] {
        let run = Repo::empty().copy(&project("rules/examples").join(name)).commit("Base").run(&[
            "audit",
            "--fail-on",
            "warning",
        ]);
        assert_eq!(run.status, 0, "{}{}", run.stdout, run.stderr);
    }
}

#[test]
fn each_rule_has_its_data_its_code_and_its_registration() {
    let files = |directory: &str, extension: &str| -> Vec<(String, String)> {
        let paths = fs::read_dir(project(directory)).unwrap().map(|entry| entry.unwrap().path());
        let named = |path: PathBuf| {
            (path.file_stem().unwrap().to_str().unwrap().replace('_', "-"), fs::read_to_string(path).unwrap())
        };
        paths.filter(|path| path.extension().is_some_and(|it| it == extension)).map(named).collect()
    };
    let code = [files("src/rules/change", "rs"), files("src/rules/state", "rs")].concat();
    let coded: BTreeSet<_> =
        code.into_iter().filter(|(_, text)| text.contains("\npub fn check")).map(|(id, _)| id).collect();
    let described: BTreeSet<_> = files("rules", "yaml").into_iter().map(|(id, _)| id).collect();
    let registered: BTreeSet<_> = RULES.iter().map(|rule| rule.id.to_owned()).collect();
    assert_eq!((&coded, &described, registered.len()), (&registered, &registered, RULES.len()));
    assert!(RULES.iter().all(|rule| rule.defaults().id == rule.id));
}

#[test]
fn the_reference_is_current() {
    assert_current("docs/rules.md", &Repo::empty().run(&["explain", "--format", "markdown"]).stdout);
}

#[test]
fn explain_lists_explains_and_corrects() {
    let repo = Repo::empty();
    let list = repo.run(&["explain"]).stdout;
    assert!(RULES.iter().all(|rule| list.contains(rule.id)) && list.lines().all(|line| line.len() <= 80), "{list}");
    let page = repo.run(&["explain", "short-interval"]).stdout;
    assert!(page.contains("Default: error, `min: 1m`.") && page.contains("+  interval: 10s"), "{page}");
    assert_eq!(repo.run(&["explain", "orphan", "--format", "json"]).json()["rules"][0]["severity"], "warning");
    let slip = repo.run(&["explain", "orhpan"]);
    assert!(slip.status == 2 && slip.stderr.contains("did you mean `orphan`?"), "{}", slip.stderr);
}

#[test]
fn one_cause_is_one_finding_across_clusters() {
    let repo = Repo::flux();
    add_staging(&repo);
    let run = repo.branch().edit("apps/store/kustomization.yaml", "  - api.yaml\n", "").check();
    let finding = only(&run, "unexpected-deletion");
    assert_eq!(finding["clusters"], serde_json::json!(["clusters/prod", "clusters/staging"]));
    assert_eq!(finding["acknowledge"][1], "clusters/staging:Deployment/store/api");
    assert_eq!(with_offered_patterns(&repo, &run).status, 0);
}

#[test]
fn manifests_removed_together_are_one_warning() {
    let repo = Repo::flux();
    (0..12).for_each(|index| {
        _ = repo.write(&format!("apps/docs/pages/{index}.yaml"), config_map("docs", &format!("page-{index}")))
    });
    let finding = only(&repo.branch().remove("apps/docs").remove(DOCS).check(), "deletion");
    assert_eq!(finding["objects"].as_array().unwrap().len(), 15);
    assert_eq!(finding["acknowledge"], serde_json::json!(["*/docs/*", "Kustomization/flux-system/docs"]));
}

#[test]
fn a_loss_in_many_namespaces_takes_few_lines_to_acknowledge() {
    let repo = Repo::flux();
    let both = |index| {
        let settings = config_map(&format!("team-{index}"), "own");
        [settings.replace("ConfigMap", "PersistentVolumeClaim"), settings]
    };
    let run = repo
        .write("apps/docs/teams.yaml", (0..50).flat_map(both).collect::<Vec<_>>().join("---\n"))
        .branch()
        .remove("apps/docs/teams.yaml")
        .check();
    assert_eq!(
        only(&run, "mass-deletion")["acknowledge"],
        serde_json::json!(["PersistentVolumeClaim/*", "ConfigMap/*"])
    );
    assert_eq!(with_offered_patterns(&repo, &run).status, 0);
}

#[test]
fn no_wildcard_is_offered_that_would_cover_another_finding() {
    let repo = Repo::flux();
    let pages: Vec<_> = (0..6).map(|index| config_map("docs", &format!("page-{index}"))).collect();
    repo.write("apps/docs/pages.yaml", pages.join("---\n")).write("apps/docs/theme.yaml", config_map("docs", "theme"));
    let run =
        repo.branch().remove("apps/docs/pages.yaml").edit("apps/docs/theme.yaml", "name: theme", "name: skin").check();
    assert!(!only(&run, "deletion")["acknowledge"].to_string().contains('*'));
}

#[test]
fn one_broken_line_is_one_finding_for_all_its_owners() {
    let repo = Repo::flux();
    add_staging(&repo);
    let run = repo.branch().remove("apps/store/api.yaml").rename("apps/docs", "sites/manual").check();
    assert_eq!(only(&run, "render-failure")["clusters"].as_array().unwrap().len(), 2);
    assert!(only(&run, "missing-path").to_string().contains("now in `sites/manual`"), "{}", run.stdout);
}

#[test]
fn a_removed_directory_is_not_mistaken_for_its_neighbour() {
    let repo = Repo::flux();
    repo.write("apps/docks/site.yaml", config_map("docs", "docks"));
    assert!(!only(&repo.branch().remove("apps/docs").check(), "missing-path").to_string().contains("docks"));
}

#[test]
fn an_audit_passes_over_no_owner_in_silence() {
    let repo = Repo::flux();
    repo.write("clusters/prod/idle.yaml", kustomization("idle", "./apps/idle")).write("apps/idle/README.md", "Soon\n");
    let run = repo.remove("apps/docs").remove("apps/store/api.yaml").commit("Base").run(&["audit", "--format", "json"]);
    assert_eq!(run.rules(), ["empty-render", "missing-path", "render-failure"]);
    assert_eq!(Repo::flux().remove("apps/store/api.yaml").commit("Base").run(&["audit"]).status, 1);
}

#[test]
fn an_audit_tells_a_common_setting_once_and_after_what_risks_data() {
    let repo = Repo::flux();
    for (number, interval) in ["1h", "1h", "1h", "1h", "1h", "45m"].into_iter().enumerate() {
        let owner = kustomization(&format!("app-{number}"), &format!("./apps/{number}"));
        let lines = owner.lines().filter(|line| !line.contains("nterval:"));
        let text = String::from_iter(lines.map(|line| format!("{line}\n"))) + &format!("  interval: {interval}\n");
        repo.write(&format!("clusters/prod/{number}.yaml"), text);
        repo.write(&format!("apps/{number}/map.yaml"), crate::support::config_map("a", &format!("map-{number}")));
    }
    repo.append("clusters/prod/0.yaml", "  force: true\n")
        .write("apps/0/claim.yaml", "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: a, namespace: a}\n");
    let report = repo.commit("Base").run(&["audit", "--format", "json"]).json();
    let told = |it: &serde_json::Value| format!("{} {}", it["rule"], it["objects"].as_array().unwrap().len());
    let findings = Vec::from_iter(report["findings"].as_array().unwrap().iter().map(told));
    assert_eq!(
        findings,
        [
            "\"unprotected-pvc\" 1",
            "\"force-stateful\" 1",
            "\"unprotected-data\" 1",
            "\"slow-retry\" 1",
            "\"slow-retry\" 5"
        ]
    );
}

#[test]
fn moving_an_owner_risks_the_data_below_it() {
    let repo = Repo::flux();
    repo.branch().rename("clusters/prod/store.yaml", "apps/docs/store.yaml");
    assert_eq!(only(&repo.check(), "unsafe-move")["severity"], "error");
    assert_eq!(repo.run(&["check", "main..change", "--allow", "*"]).status, 1);
    assert_eq!(repo.run(&["check", "main..change", "--allow", "Kustomization/*/store"]).status, 0);
}

#[test]
fn the_remedy_for_a_generated_owner_names_its_generator() {
    let set = "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {name: shops, namespace: argocd}\nspec:\n  \
               generators: [{list: {elements: [{name: east}, {name: west}]}}]\n  template:\n    metadata: {name: '{{name}}'}\n";
    let repo = Repo::empty();
    repo.copy(&project("rules/examples/argocd")).edit("store/settings.yaml", "  namespace: store\n", "");
    let application = repo.read("apps/store.yaml").replace("namespace: store", "namespace: '{{name}}'");
    let spec = application.lines().skip_while(|line| *line != "spec:").map(|line| format!("    {line}\n"));
    repo.write("apps/store.yaml", set.to_owned() + &spec.collect::<String>()).branch();
    let finding = only(&repo.edit("apps/store.yaml", ", {name: west}", "").check(), "unexpected-deletion");
    assert!(finding.to_string().contains("`ApplicationSet/argocd/shops` and set"), "{finding}");
}

#[test]
fn an_old_problem_stays_old_when_it_moves() {
    let repo = Repo::flux();
    repo.edit(UPLOADS, PROTECTION, "").edit(DOCS, "interval: 10m", "interval: 10s").branch();
    repo.rename(DOCS, "clusters/prod/sites/docs.yaml").rename(UPLOADS, "apps/docs/uploads.yaml");
    repo.edit("apps/docs/uploads.yaml", "name: uploads\n", "name: uploads\n  namespace: store\n");
    let run = repo.edit("apps/store/kustomization.yaml", "  - uploads.yaml\n", "").check();
    assert_eq!(run.rules(), ["unsafe-move"]);
    assert!(repo.run(&["check", "main..change"]).stdout.contains("3 older findings"));
}

#[test]
fn a_setting_made_worse_is_new_and_one_made_better_is_not() {
    for (interval, expected) in [("5s", vec!["short-interval"]), ("40s", vec![])] {
        let repo = Repo::flux();
        repo.edit(DOCS, "interval: 10m", "interval: 20s").branch();
        assert_eq!(repo.edit(DOCS, "20s", interval).check().rules(), expected);
    }
}

#[test]
fn owners_that_share_a_patched_line_are_one_finding() {
    let repo = Repo::flux();
    let list = "resources: [flux-system/gotk-sync.yaml, docs.yaml, store.yaml, infrastructure.yaml]\n";
    let patch =
        "patches:\n- target: {kind: Kustomization}\n  patch: |\n    - {op: replace, path: /spec/interval, value: 5s}\n";
    let run = repo.branch().write("clusters/prod/kustomization.yaml", [list, patch].concat()).check();
    assert_eq!(run.findings(), ["short-interval clusters/prod/kustomization.yaml:5"]);
    assert_eq!(only(&run, "short-interval")["objects"].as_array().unwrap().len(), 4);
}

#[test]
fn a_cycle_is_one_finding_and_leaves_out_those_who_only_wait_for_it() {
    let repo = Repo::flux();
    repo.branch().append("clusters/prod/infrastructure.yaml", "  dependsOn: [{name: store}]\n");
    let finding = only(&repo.append(DOCS, "  dependsOn: [{name: store}]\n").check(), "broken-dependency");
    assert_eq!(
        finding["objects"],
        serde_json::json!(["Kustomization/flux-system/infrastructure", "Kustomization/flux-system/store"])
    );
}

#[test]
fn a_dependency_may_live_elsewhere_unless_the_change_removes_it() {
    let repo = Repo::flux();
    repo.remove("clusters/prod/flux-system").branch();
    let run = repo.append(DOCS, "  dependsOn: [{name: vault}]\n").check();
    assert_eq!(only(&run, "broken-dependency")["severity"], "warning");
    let run = repo.edit(DOCS, "vault", "infrastructure").remove("clusters/prod/infrastructure.yaml").check();
    let finding = only(&run, "broken-dependency");
    assert!(finding["severity"] == "error" && finding["objects"].as_array().unwrap().len() == 2, "{finding}");
}

#[test]
fn a_volume_that_is_known_to_be_retained_makes_a_bare_claim_a_warning() {
    let volume = "apiVersion: v1\nkind: PersistentVolume\nmetadata: {name: disk}\nspec: {capacity: {storage: 5Gi}}\n";
    let class = "apiVersion: storage.k8s.io/v1\nkind: StorageClass\nreclaimPolicy: Retain\nmetadata:\n  name: keep\n  \
                 annotations: {storageclass.kubernetes.io/is-default-class: 'true'}\n";
    for (storage, spec, severity) in [
        (volume, "  volumeName: disk\n", "warning"),
        (class, "", "warning"),
        (class, "  storageClassName: other\n", "error"),
    ] {
        let repo = Repo::flux();
        repo.write("infrastructure/storage.yaml", storage).append(UPLOADS, spec).branch();
        assert_eq!(
            only(&repo.edit(UPLOADS, PROTECTION, "").check(), "unprotected-pvc")["severity"],
            severity,
            "{spec}"
        );
    }
}
