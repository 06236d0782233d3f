//! Acknowledgements, ignore comments and the config.

use std::fs;

use prunelint::rules::Config;

use crate::rules::{DOCS, PROTECTION, UPLOADS, add_staging, of, only, project, with_offered_patterns};
use crate::support::{Repo, Run, config_map, kustomization};

const CONFIG: &str = ".prunelint.yaml";

/// A branch that drops a line of the store's `resources`, under `config`.
fn dropping(entry: &str, config: &str) -> Repo {
    let repo = Repo::flux();
    repo.write(CONFIG, config)
        .branch()
        .edit("apps/store/kustomization.yaml", &format!("  - {entry}\n"), "")
        .commit("Drop");
    repo
}

fn allowing(repo: &Repo, pattern: &str) -> Run {
    repo.run(&["check", "main..change", "--allow", pattern])
}

fn complaint(config: &str) -> String {
    Config::parse(config.as_bytes(), "c").err().unwrap_or_else(|| panic!("accepted: {config}")).to_string()
}

fn custom(when: &str) -> String {
    format!("custom:\n  - id: own\n    message: It matters\n    when: |\n      {when}\n")
}

#[test]
fn a_finding_is_allowed_only_when_all_its_objects_are() {
    let repo = dropping("api.yaml", "");
    assert_eq!(allowing(&repo, "Service/store/api").status, 1);
    assert_eq!(allowing(&repo, "clusters/staging:*").status, 1);
    assert_eq!(allowing(&repo, "clusters/prod:*/store/api").status, 0);
    let run = repo.commit("Retire\r\n\r\nprune-allow: Service/store/api").check();
    assert_eq!(only(&run, "unexpected-deletion")["acknowledge"], serde_json::json!(["Deployment/store/api"]));
}

#[test]
fn data_needs_its_kind_spelt_out() {
    let repo = dropping("database.yaml", "allow: [{object: '*/store/*', reason: churn}]");
    let run = allowing(&repo, "*");
    assert!(run.status == 1 && run.stdout.contains("does not cover"), "{}", run.stdout);
    assert_eq!(allowing(&repo, "Cluster/*").status, 0);
}

#[test]
fn a_pattern_that_matches_nothing_is_mentioned() {
    let run = allowing(&dropping("api.yaml", ""), "*/store/api,Secret/store/tpyo");
    assert!(run.status == 0 && run.stdout.contains("`Secret/store/tpyo` matches nothing"), "{}", run.stdout);
}

#[test]
fn a_share_of_the_fleet_is_silent_about_the_rest() {
    let repo = Repo::flux();
    add_staging(&repo);
    repo.branch().remove("clusters/staging/docs.yaml").edit("clusters/staging/store.yaml", "10m", "5s");
    repo.commit("Retire\n\nPrune-Allow: clusters/staging:Service/docs/site");
    let run = |cluster| repo.run(&["check", "main..change", "--cluster", cluster]);
    assert_eq!((run("*/prod").stdout.lines().count(), run("*/prod").status, run("*/staging").status), (1, 0, 1));
}

#[test]
fn offered_patterns_survive_odd_names() {
    let repo = Repo::flux();
    let role = "apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata: {name: 'system:a,b <!--'}\n";
    add_staging(repo.write("apps/docs/role.yaml", role));
    let run = repo.branch().remove(DOCS).check();
    assert_eq!((run.status, with_offered_patterns(&repo, &run).status), (1, 0));
}

#[test]
fn never_outranks_every_acknowledgement_and_offers_none() {
    let repo = dropping("database.yaml", "never: ['*/store/orders']\nallow: [{object: Cluster/*}]");
    assert_eq!(allowing(&repo, "Cluster/store/orders").status, 1);
    let finding = only(&repo.check(), "stateful-deletion");
    assert!(finding["acknowledge"] == serde_json::json!([]) && finding.to_string().contains("`never`"), "{finding}");
}

#[test]
fn never_holds_when_objects_go_out_of_sight() {
    let repo = Repo::flux();
    let source = "apiVersion: source.toolkit.fluxcd.io/v1\nkind: GitRepository\nmetadata: {name: other, namespace: flux-system}\n\
                  spec: {interval: 1m, url: 'https://git.example.com/vendor/other'}\n";
    repo.write(CONFIG, "never: [Service/docs/*]").branch().write("clusters/prod/other.yaml", source);
    repo.edit(DOCS, "    name: flux-system", "    name: other").edit(DOCS, "./apps/docs", "./deploy");
    assert_eq!(with_offered_patterns(&repo, &repo.check()).rules(), ["unverified-deletion"]);
}

#[test]
fn the_policy_is_that_of_the_base() {
    let repo = dropping("api.yaml", "");
    repo.write(CONFIG, "rules: {unexpected-deletion: {severity: off}}").commit("Switch off");
    let run = repo.run(&["check", "main..change"]);
    assert!(run.status == 1 && run.stdout.contains("edits the policy"), "{}", run.stdout);
    assert_eq!(repo.run(&["check", "main..change", "--config", CONFIG]).status, 0);
}

#[test]
fn moving_the_config_or_adding_a_value_edits_no_policy() {
    let repo = Repo::flux();
    repo.write(CONFIG, "never: [Namespace/*]\n").branch().remove(CONFIG);
    repo.write(".github/prunelint.yaml", "# Ours\nvariables: {REPLICAS: 3}\nnever:\n  - Namespace/*\n").commit("Move");
    assert_eq!(repo.run(&["check", "main..change"]).stdout.lines().count(), 1);
    assert!(repo.write(CONFIG, "").check().stderr.contains("a second config"));
}

#[test]
fn a_bad_config_stops_the_check_unless_the_change_mends_it() {
    let repo = Repo::flux();
    assert_eq!(repo.write(CONFIG, "nevre: []\n").branch().check().status, 2);
    let run = repo.write(CONFIG, "never: []\n").check();
    assert!(run.status == 0 && run.stdout.contains("default policy"), "{}", run.stdout);
}

#[test]
fn a_set_severity_covers_every_case_of_its_rule() {
    let repo = Repo::flux();
    repo.write(CONFIG, "rules: {unsafe-move: {severity: warning}, long-interval: {max: 5m, severity: error}}").branch();
    let run = repo.rename("clusters/prod/store.yaml", "apps/docs/store.yaml").edit(DOCS, "10m", "11m").check();
    assert_eq!(
        [&only(&run, "unsafe-move")["severity"], &only(&run, "long-interval")["severity"]],
        ["warning", "error"]
    );
}

#[test]
fn config_errors_give_the_line_and_the_near_miss() {
    for (config, expected) in [
        ("roots: []\nrulse: {}", "c:2: unknown key `rulse`; did you mean `rules`?"),
        ("rules:\n  orphan: {}\n  no-prun: {}", "c:3: there is no rule `no-prun`; did you mean `no-prune`?"),
        (
            "rules:\n  orphan:\n    severity: warn",
            "c:3: rules.orphan.severity: unknown value `warn`; did you mean `warning`?",
        ),
        ("rules:\n  orphan:\n    max: 3", "c:3: `orphan` has no parameter `max`"),
        ("rules:\n  long-interval:\n    max: 1d", "c:3: `max` must be a duration"),
        ("rules:\n  mass-deletion: {max: -1}", "c:2: `max` must be a whole number"),
        ("rules:\n  orphan: off", "such as `{severity: warning}`"),
        ("stateful:\n- Feed.example.com\n- example.com/Feed", "c:3: write a kind as"),
        ("never: [PersistentVolumeClaim]", "c:1: write a pattern as"),
        ("custom: [{id: orphan, message: m, when: 'true'}]", "already is a rule `orphan`"),
        ("- a", "expected a mapping of settings"),
        (&custom("change.fate =="), "c:4: the condition of `own` is invalid"),
        (&custom("chnage.fate == 'x'"), "there is no `chnage`"),
        (&custom("[1].exists(x, change.fat == 'x')"), "did you mean `fate`?"),
        (&custom("['ab'].map(x, x + x).map(x, x + x).size() > 0"), "a loop may only run over"),
        (&custom(&"true || ".repeat(300)), "longer than the limit"),
        (&custom(&format!("{}true{}", "(".repeat(900), ")".repeat(900))), "is invalid"),
    ] {
        assert!(complaint(config).contains(expected), "{config}: {}", complaint(config));
    }
}

#[test]
fn an_empty_config_or_key_is_the_default() {
    for config in ["", "# Nothing yet\n", "\u{feff}---\r\nrules:\r\nallow:\r\n"] {
        assert!(Config::parse(config.as_bytes(), "c").is_ok(), "{config:?}");
    }
}

#[test]
fn a_pattern_that_nearly_matches_is_offered_its_object() {
    let repo = dropping("database.yaml", "");
    for slip in [
        "Cluster/orders",
        "cluster/store/orders",
        "Cluster/store/orders because backed up",
        "Cluster/store/order",
        "orders",
    ] {
        let run = repo.run(&["check", "main..change", "--allow", slip, "--format", "json"]);
        assert!(
            run.status == 1 && run.stdout.contains("did you mean `Cluster/store/orders`?"),
            "{slip}: {}",
            run.stdout
        );
    }
    let run = repo.run(&["check", "main..change", "--allow", "clusters/prod:Cluster/orders", "--format", "json"]);
    assert!(run.stdout.contains("did you mean `clusters/prod:Cluster/store/orders`?"), "{}", run.stdout);
    assert!(!allowing(&repo, "Secret/mail/key").stdout.contains("mean"));
}

#[test]
fn a_line_that_was_not_read_is_mentioned_while_it_matters() {
    let repo = dropping("database.yaml", "");
    let pasted = format!("Help\n\n```\n{}```", repo.run(&["check", "main..change"]).stdout);
    let run = repo.commit(&pasted).check();
    assert!(run.status == 1 && run.stdout.contains("not read, as it is in a code fence"), "{}", run.stdout);
    let run = repo.commit("Retire\n\n```text\nPrune-Allow: Cluster/store/orders\n```").check();
    assert!(run.status == 0 && !run.stdout.contains("not read"), "{}", run.stdout);
}

#[test]
fn a_misnamed_config_is_refused_and_the_binary_describes_the_keys() {
    let repo = Repo::flux();
    let run = repo.write(".prunelint.yml", "roots: []").run(&["audit"]);
    run.assert_gives_up("rename it to `.prunelint.yaml`");
    run.assert_gives_up("`prunelint explain config`");
    assert!(repo.run(&["explain", "config"]).stdout.contains("`roots`"));
    assert!(repo.run(&["explain", "config", "--format", "json"]).json()["properties"]["roots"].is_object());
    assert_eq!(repo.branch().rename(".prunelint.yml", CONFIG).check().status, 0);
}

#[test]
fn a_root_that_does_not_exist_is_traced_to_the_config() {
    let (repo, complaint) = (Repo::flux(), ".prunelint.yaml:3: `roots` names `clusters/nope`");
    repo.write(CONFIG, "# Clusters\nroots:\n- clusters/nope\n").branch();
    repo.run(&["audit"]).assert_gives_up(complaint);
    repo.check().assert_gives_up(complaint);
    repo.write(CONFIG, "roots:\n- clusters/prod\n- clusters/nope\n");
    assert!(repo.run(&["tree"]).stderr.contains(complaint) && repo.check().stdout.contains(complaint));
}

#[test]
fn a_failing_state_finding_offers_the_comment_that_silences_it() {
    let (repo, comment) = (Repo::flux(), "# prunelint: ignore short-interval");
    let run = repo.branch().edit(DOCS, "10m", "5s").check();
    assert!(run.status == 1 && run.stdout.contains(comment), "{}", run.stdout);
    assert_eq!(repo.edit(DOCS, "5s", &format!("5s {comment}")).check().status, 0);
}

#[test]
fn claims_of_several_owners_are_not_put_down_to_one() {
    let repo = Repo::flux();
    repo.write("apps/cache/claim.yaml", "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: cache}\n");
    for name in ["one", "two"] {
        let owner = kustomization(name, "./apps/cache") + &format!("  targetNamespace: {name}\n");
        repo.write(&format!("clusters/prod/{name}.yaml"), owner);
    }
    assert_eq!(
        only(&repo.run(&["audit", "--format", "json"]), "unprotected-pvc")["message"],
        "One slip in Git would delete `PersistentVolumeClaim/one/cache` and 1 more, and the data with them"
    );
}

#[test]
fn every_config_in_the_manual_is_valid() {
    let manual = fs::read_to_string(project("docs/config.md")).unwrap();
    let samples: Vec<_> = manual.split("```yaml\n").skip(1).filter_map(|rest| rest.split("```").next()).collect();
    assert!(!samples.is_empty());
    for sample in samples {
        assert_eq!(Config::parse(sample.as_bytes(), "docs/config.md").err(), None, "{sample}");
    }
}

#[test]
fn a_custom_rule_reads_the_change_the_object_and_the_owner() {
    let when =
        "change.fate == 'deleted' && owner.metadata.name == 'store' && object.spec.ports.exists(it, it.port + 1 == 81)";
    let repo = dropping("api.yaml", &custom(when));
    let finding = only(&repo.check(), "own");
    assert_eq!(
        (&finding["objects"], &finding["message"]),
        (&serde_json::json!(["Service/store/api"]), &"It matters".into())
    );
    assert_eq!(allowing(&repo, "*/store/api").status, 0);
}

#[test]
fn a_custom_rule_that_cannot_be_evaluated_fails_and_quotes_no_value() {
    let numbers = format!("{:?}", (0..30).collect::<Vec<_>>());
    let endless = format!("{numbers}.exists(a, {numbers}.exists(b, {numbers}.exists(c, a + b + c < 0)))");
    for when in [
        "object.stringData.password > 1",
        "object.stringData.password",
        "int(object.stringData.password) > 1",
        &endless,
    ] {
        let repo = Repo::flux();
        let secret = config_map("docs", "login").replace("ConfigMap", "Secret") + "stringData: {password: hunter2}\n";
        let run = repo.write(CONFIG, custom(when)).branch().write("apps/docs/login.yaml", secret).check();
        assert!(
            run.status == 1 && run.stdout.contains("cannot be evaluated") && !run.stdout.contains("hunter2"),
            "{when}"
        );
    }
}

#[test]
fn a_comment_silences_its_own_document_until_it_is_taken_away() {
    let repo = Repo::flux();
    let claim = repo.read(UPLOADS).replace(PROTECTION, "");
    let comment = "# prunelint: ignore unprotected-pvc because it is a cache\n";
    repo.write(UPLOADS, [comment, &claim].concat()).branch();
    let run = repo.append(UPLOADS, &format!("---\n{}", claim.replace("uploads", "more"))).check();
    assert_eq!(only(&run, "unprotected-pvc")["objects"], serde_json::json!(["PersistentVolumeClaim/store/more"]));
    assert_eq!(of(&repo.edit(UPLOADS, comment, "").check(), "unprotected-pvc").len(), 2);
}

#[test]
fn a_comment_that_silences_nothing_is_reported_once() {
    let repo = Repo::flux();
    repo.append(DOCS, "# prunelint: ignore no-prun\n").branch();
    let run = repo.append(DOCS, "# prunelint: ignore deletion\n").check();
    assert!(only(&run, "invalid-ignore")["message"].as_str().unwrap().contains("`deletion`"));
    assert_eq!(of(&repo.run(&["audit", "--format", "json"]), "invalid-ignore").len(), 2);
}
