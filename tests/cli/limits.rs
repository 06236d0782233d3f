//! Small changes that ask for unbounded work are refused, and large ordinary ones are not.

use std::collections::BTreeSet;

use prunelint::limits;

use crate::support::{Repo, Run, config_map, kustomization};

fn repeated(count: usize, text: impl Fn(usize) -> String) -> String {
    (0..count).map(text).collect()
}

/// The work tree's change fails the gate, with a message about the limit that names `what`.
#[track_caller]
fn assert_refused(repo: &Repo, what: &str) {
    let run = repo.run(&["check", "--format", "json"]);
    assert_eq!(run.status, 1, "{}", run.stderr);
    assert!(run.rules().contains(&"render-failure".into()) && run.stdout.contains("limit"), "{}", run.stdout);
    assert!(run.stdout.contains(what), "{}", run.stdout);
}

#[test]
fn the_manual_states_every_limit() {
    let digits = |text: &str| text.replace(|it: char| !it.is_ascii_digit(), "");
    let constants = include_str!("../../src/limits.rs").lines().filter_map(|line| {
        let (name, value) = (line.strip_prefix("pub const ")?.split_once(':')?.0, line.split_once(" = ")?.1);
        Some((name, digits(value.split("<<").next()?), value.contains("<< 20")))
    });
    let rows = include_str!("../../docs/limits.md").lines().filter_map(|line| {
        let (name, rest) = line.strip_prefix("| `")?.split_once("` | ")?;
        let value = rest.split_once(" | ")?.0;
        Some((name, digits(value), value.ends_with(" MiB")))
    });
    let (constants, rows) = (BTreeSet::from_iter(constants), BTreeSet::from_iter(rows));
    assert!(!rows.is_empty() && constants == rows, "{:?}", Vec::from_iter(constants.symmetric_difference(&rows)));
}

#[test]
fn a_flat_file_is_refused_before_it_is_parsed() {
    let repo = Repo::flux();
    assert_refused(repo.branch().write("apps/docs/a.yaml", "[a,".repeat(limits::DOCUMENT_MARKS)), "document has more");
    assert_refused(repo.write("apps/docs/a.yaml", "---\n".repeat(limits::FILE_MARKS / 3)), "file has more");
}

#[test]
fn a_definition_of_several_megabytes_is_ordinary() {
    let fields =
        repeated(20_000, |n| format!("    f{n}:\n      type: string\n      description: {}\n", "word ".repeat(40)));
    let definition = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: a.b.c}\n";
    let repo = Repo::flux();
    let run = repo.branch().write("apps/docs/a.yaml", format!("{definition}spec:\n  properties:\n{fields}")).check();
    assert_eq!((run.status, run.rules()), (0, vec![]));
}

#[test]
fn owners_that_multiply_are_refused() {
    let copy = |n| {
        format!("---\n{}  kubeConfig: {{secretRef: {{name: c{n}}}}}\n", kustomization(&format!("k{n}"), "./copies"))
    };
    let repo = Repo::flux();
    repo.branch().write("clusters/prod/a.yaml", copy(0)).write("copies/a.yaml", repeated(250, copy));
    for command in ["check", "audit", "tree"] {
        repo.run(&[command]).assert_gives_up("limit of 50000 owners");
    }
}

#[test]
fn owners_that_never_end_are_refused() {
    let owner = kustomization("a", "./copies") + "  kubeConfig: {secretRef: {name: a}}\n";
    assert_refused(
        Repo::flux().branch().write("clusters/prod/a.yaml", &owner).write("copies/a.yaml", &owner),
        "levels",
    );
}

#[test]
fn many_owners_under_their_own_limit_are_refused_together() {
    let owners =
        repeated(limits::FLEET_OBJECTS / 1000, |n| format!("---\n{}", kustomization(&format!("k{n}"), "./many")));
    let objects = repeated(1000, |n| format!("---\n{}", config_map("docs", &format!("c{n}"))));
    let repo = Repo::flux();
    repo.branch().write("clusters/prod/a.yaml", owners).write("many/a.yaml", objects);
    repo.run(&["check"]).assert_gives_up("limit of 300000 objects");
}

#[test]
fn ignore_rules_that_cannot_all_be_read_are_not_passed_over() {
    let repo = Repo::flux();
    repo.branch().write(".sourceignore", "a\n".repeat(limits::IGNORE_RULES + 1));
    repo.run(&["check"]).assert_gives_up("ignore rules");
    repo.write(".sourceignore", format!("apps/store/\n{}", "#".repeat(limits::FILE_BYTES as usize)));
    repo.run(&["check"]).assert_gives_up("cannot read .sourceignore");
}

#[test]
#[cfg(target_os = "linux")]
fn a_run_is_stopped_at_its_own_limits() {
    let repo = Repo::flux();
    repo.branch();
    for (variable, unit) in
        [("PRUNELINT_MAX_MEMORY", "MiB of memory"), ("PRUNELINT_MAX_SECONDS", "s of processor time")]
    {
        // It waits for a config that never comes.
        let (reader, _writer) = std::io::pipe().unwrap();
        Run::of(repo.command(&["check", "--config", "/dev/stdin"]).stdin(reader).env(variable, "0"))
            .assert_gives_up(unit);
    }
}

#[test]
fn transformers_cannot_multiply_work_or_depth() {
    let patch = |target: &str| format!("{{target: {{{target}}}, patch: '- {{op: add, path: /a, value: b}}'}},");
    let repo = Repo::flux();
    repo.branch();
    for (text, what) in [
        (format!("patches: [{}]", patch("name: a+, kind: a+, group: a+, version: a+").repeat(600)), "steps"),
        (format!("patches: [{}]", patch(r"name: '\pL{100}'")), "regular expression"),
        (
            format!("labels: [{{pairs: {{a: b}}, fields: [{{create: true, path: {}a}}]}}]", "a/".repeat(100_000)),
            "field spec",
        ),
    ] {
        assert_refused(repo.write("apps/docs/kustomization.yaml", format!("resources: [site.yaml]\n{text}")), what);
    }
}

#[test]
fn templates_cannot_overflow_the_stack() {
    let chain = |length, last: &str| format!("<< if 0 >>{}<< else >>{last}<< end >>", "<< else if 0 >>".repeat(length));
    let recursion = r#"<< template "a" >>"#;
    let nested = format!("{}{recursion}{}", "<< if 1 >>".repeat(90), "<< end >>".repeat(90));
    let repo = Repo::flux();
    repo.branch();
    for template in
        ["<< if 1 >>".repeat(50_000), format!(r#"<< define "a" >>{}<< end >>{recursion}"#, chain(100, &nested))]
    {
        let set = "apiVersion: fluxcd.controlplane.io/v1\nkind: ResourceSet\nmetadata: {name: a, namespace: docs}\n";
        assert_refused(
            repo.write("apps/docs/a.yaml", format!("{set}spec: {{resourcesTemplate: '{template}'}}")),
            "template",
        );
    }
}

#[test]
fn yaml_within_yaml_is_searched_for_secrets_only_so_deep() {
    let levels = repeated(1000, |level| format!("{} stringDataOfSecret: |\n", " ".repeat(level)));
    let repo = Repo::flux();
    let run = repo.write("apps/docs/a.yaml", config_map("docs", "a") + "data:\n" + &levels).run(&["render"]);
    assert!(run.stdout.contains("stringDataOfSecret: \"***\""), "{}", run.stderr);
}

#[test]
fn variables_that_grow_at_each_level_are_refused() {
    let owner = |name: &str, value: &str| {
        let variables = format!("  postBuild: {{substitute: {{NAME: '{name}', VALUE: '{value}'}}}}\n");
        format!("---\n{}{variables}", kustomization(name, "./copies"))
    };
    let repo = Repo::flux();
    repo.branch().write("clusters/prod/a.yaml", owner("a", "b"));
    repo.write("copies/a.yaml", repeated(2, |n| owner(&format!("${{NAME}}{n}"), &"${VALUE}".repeat(4))));
    repo.run(&["check"]).assert_gives_up("MiB from variables");
}

#[test]
fn an_owner_s_own_settings_cannot_multiply_work() {
    let keys = |count| repeated(count, |n| format!("k{n}: value{n}, "));
    let objects = repeated(2000, |n| format!("---\n{}data:\n  a: ${{k{n}}}\n", config_map("docs", &format!("c{n}"))));
    let secret =
        config_map("flux-system", "a").replace("ConfigMap", "Secret") + &format!("stringData: {{{}}}", keys(2000));
    let repo = Repo::flux();
    repo.branch().write("apps/docs/a.yaml", objects).write("clusters/prod/a.yaml", secret);
    let with = |spec: &str| repo.write("clusters/prod/docs.yaml", kustomization("docs", "./apps/docs") + spec);
    let run = with("  postBuild: {substituteFrom: [{kind: Secret, name: a}]}\n").run(&["render"]);
    assert!(run.stdout.contains("name: c1999") && !run.stdout.contains("value1"), "{}", run.stderr);
    assert_refused(with(&format!("  commonMetadata: {{labels: {{{}}}}}\n", keys(5000))), "grows its objects");
}

#[test]
fn a_flood_of_acknowledgements_is_refused() {
    let lines: String = (0..=limits::ACKNOWLEDGEMENTS).map(|n| format!("Prune-Allow: ConfigMap/a/{n}\n")).collect();
    let run = Repo::flux().branch().commit(&format!("Flood\n\n{lines}")).check();
    assert_eq!(run.status, 2);
    assert!(run.stderr.contains("limit of 1000 patterns"), "{}", run.stderr);
}

const GENERATING_OWNERS: usize = 180;

/// Many owners, which each generate a ConfigMap from `source`.
fn write_generators<'a>(repo: &'a Repo, source: &str) -> &'a Repo {
    let owner = |n| format!("---\n{}  targetNamespace: n{n}\n", kustomization(&format!("k{n}"), "./many"));
    repo.write("many/kustomization.yaml", format!("configMapGenerator:\n- name: a\n  {source}\n"));
    repo.write("clusters/prod/a.yaml", repeated(GENERATING_OWNERS, owner))
}

/// Each owner makes a copy of its own.
fn literal(letter: &str) -> String {
    format!("options: {{disableNameSuffixHash: true}}\n  literals:\n  - k={}", letter.repeat(4 << 20))
}

#[test]
fn a_file_that_many_generators_share_counts_once() {
    let repo = Repo::flux();
    let run = write_generators(repo.branch(), "files: [text]").write("many/text", "x".repeat(4 << 20)).check();
    assert_eq!((run.status, run.rules()), (0, vec![]), "{}", run.stderr);
}

#[test]
fn a_change_is_limited_as_a_whole_and_what_is_merged_is_not() {
    let repo = Repo::flux();
    write_generators(repo.branch(), &literal("x")).commit("Change");
    let check = |variables: &[&str]| {
        Run::of(repo.command(&["check", "HEAD~1"]).envs(variables.iter().map(|name| (name, "2000"))))
    };
    if cfg!(target_os = "linux") {
        check(&["PRUNELINT_MAX_SECONDS"]).assert_gives_up("change reached the limit of 400 MiB");
    }
    assert_eq!(check(&["PRUNELINT_MAX_MEMORY", "PRUNELINT_MAX_SECONDS"]).status, 0);
    write_generators(&repo, &literal("y")).commit("Change every owner");
    let run = check(&[]);
    assert!(run.status == 0 && run.stdout.contains("180 changed"), "{}{}", run.stdout, run.stderr);
}

#[test]
#[cfg(target_os = "linux")]
fn memory_that_the_system_refuses_is_status_2() {
    let repo = Repo::flux();
    let mut shell = crate::support::isolated("sh");
    shell.args(["-c", "ulimit -v 300000 && exec \"$0\" tree", env!("CARGO_BIN_EXE_prunelint")]);
    assert_eq!(Run::of(shell.current_dir(repo.path()).env("RAYON_NUM_THREADS", "16")).status, 0);
    write_generators(&repo, &literal("x"));
    Run::of(&mut shell).assert_gives_up("memory allocation");
}

#[test]
fn what_base_held_past_a_limit_is_not_taken_for_nothing() {
    let deep = config_map("docs", "a") + &format!("x: {}{}\n", "[".repeat(200), "]".repeat(200));
    for (text, rules) in [(deep.as_str(), &["deletion", "unverified-deletion"][..]), ("[", &[])] {
        let repo = Repo::flux();
        let run = repo.write("apps/docs/a.yaml", text).branch().remove("apps/docs/a.yaml").check();
        assert_eq!(run.rules(), rules, "{}", run.stdout);
    }
}

#[test]
fn custom_rules_count_towards_the_limit_on_a_change() {
    let rule = |n| format!("- {{id: a{n}, severity: error, message: a, when: 'object.x.exists(i, i == 0)'}}\n");
    let object = |n| format!("---\n{}x: [{}]\n", config_map("docs", &format!("c{n}")), "1,".repeat(5000));
    let repo = Repo::flux();
    repo.write(".prunelint.yaml", format!("custom:\n{}", repeated(60, rule))).branch();
    repo.write("apps/docs/a.yaml", repeated(200, object)).check().assert_gives_up("s of processor time");
}
