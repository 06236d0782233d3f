//! Jsonnet in Argo CD's directory sources.

use serde_json::{Value, json};

use crate::support::{Repo, Run, application};

const MAIN: &str = "shop/main.jsonnet";

fn shop(settings: &str, program: &str) -> Repo {
    let repo = Repo::empty();
    repo.write("argo/shop.yaml", application("shop", &format!("path: shop, directory: {{jsonnet: {{{settings}}}}}")));
    repo.write(MAIN, program);
    repo
}

fn with_data(data: &str) -> String {
    format!("{{apiVersion: 'v1', kind: 'ConfigMap', metadata: {{name: 'a'}}, data: {data}}}")
}

#[track_caller]
fn data(repo: &Repo) -> Value {
    let run = repo.commit("Any").run(&["render", "--owner", "Application/argocd/shop"]);
    let object: serde_yaml::Value = serde_yaml::from_str(&run.stdout).unwrap();
    assert!(run.stderr.is_empty(), "{}", run.stderr);
    serde_json::to_value(&object["data"]).unwrap()
}

/// The place and the words of the failure that `program` brings.
#[track_caller]
fn failure(program: &str) -> String {
    let repo = shop("", &with_data("{}"));
    repo.branch().write(MAIN, program).write("shop/lib.libsonnet", "{\n  a: error 'no ' + 'way',\n}\n");
    let mut command = repo.commit("Change").command(&["check", "main", "--format", "json"]);
    let run = Run::of(command.env("PRUNELINT_MAX_SECONDS", "2").env("PRUNELINT_MAX_MEMORY", "150"));
    assert_eq!((run.status, run.rules()), (1, vec!["render-failure".to_owned()]), "{}", run.stdout);
    run.json()["findings"][0].to_string()
}

#[test]
fn arguments_and_variables_are_strings_or_code() {
    let settings = "tlas: [{name: a, value: '1 + 1'}, {name: b, value: '{n: 2, m: $$.n}.m', code: true}], \
        extVars: [{name: c, value: old}, {name: c, value: $ARGOCD_APP_NAME}, {name: d, value: '[3]', code: true}]";
    let body = with_data("{a: a, b: '' + b, c: std.extVar('c'), d: '' + std.extVar('d')[0], e: e}");
    let repo = shop(settings, &format!("function(a, b, e='on') {body}"));
    assert_eq!(data(&repo), json!({"a": "1 + 1", "b": "2", "c": "shop", "d": "3", "e": "on"}));
}

#[test]
fn an_import_is_sought_beside_its_file_then_in_the_last_library_then_in_the_path() {
    let repo = shop("libs: [one, /two]", "import 'deep/all.libsonnet'");
    repo.write("shop/deep/all.libsonnet", with_data("{a: importstr 'a', b: importstr 'b', c: importstr 'c'}"));
    for file in ["shop/deep/a", "two/a", "two/b", "one/b", "shop/b", "shop/c"] {
        repo.write(file, file);
    }
    assert_eq!(data(&repo), json!({"a": "shop/deep/a", "b": "two/b", "c": "shop/c"}));
}

#[test]
fn deleting_the_line_of_an_object_is_in_plain_sight_and_a_switch_is_not() {
    let line = |name| format!("  {{apiVersion: 'v1', kind: 'ConfigMap', metadata: {{name: '{name}'}}}},\n");
    let items = format!("[\n{}{}  if on then\n{}]", line("a"), line("b"), line("c"));
    let repo = shop("", &format!("local on = true;\n[{{kind: 'List', items: {items}}}, null]"));
    assert_eq!(repo.branch().edit(MAIN, &line("b"), "").check().findings(), ["deletion shop/main.jsonnet:4"]);
    let findings = repo.edit(MAIN, "true", "false").check().findings();
    assert!(findings.contains(&"unexpected-deletion shop/main.jsonnet:1".to_owned()), "{findings:?}");
}

#[test]
fn a_failure_gives_its_line_and_its_cause() {
    for (program, expected) in [
        ("(import 'lib.libsonnet').a", ["no way", "shop/lib.libsonnet"]),
        ("{\n a: 1\n b: 2}", ["a syntax error", "\"line\":3"]),
        ("\nstd.extVar('x')", ["no external variable `x`", "\"line\":2"]),
        ("import '../../x'", ["outside the repository", MAIN]),
        ("importstr '/x'", ["outside the repository", MAIN]),
        ("import 'absent.libsonnet'", ["neither beside the file nor in `libs`", MAIN]),
        ("function(a) a", ["no argument `a`", MAIN]),
        ("{a: {kind: 'ConfigMap'}}", ["has no `kind`", MAIN]),
        ("[[]]", ["has no `kind`", MAIN]),
        ("import 'main.jsonnet'", ["infinite recursion", MAIN]),
        ("local f(n) = 1 + f(n); f(0)", ["stack overflow", MAIN]),
    ] {
        let finding = failure(program);
        assert!(expected.iter().all(|it| finding.contains(it)), "{program}: {finding}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_program_that_takes_too_much_fails_alone() {
    let doubled = |first| format!("std.foldl(function(a, _) a + a, std.range(0, 60), {first})");
    assert!(failure("local f(n) = if n == 0 then 1 else f(n - 1) + f(n - 1); f(90)").contains("limit of 2 s"));
    assert!(failure(&doubled("'x'")).contains("limit of 150 MiB"));
    assert!(failure(&"[".repeat(200_000)).contains("Jsonnet"));
}

#[test]
fn what_imports_from_a_submodule_is_unseen_and_its_neighbours_are_not() {
    let repo = shop("libs: [vendor]", "import 'kit/all.libsonnet'");
    repo.write("shop/other.jsonnet", with_data("{}")).commit("Files");
    std::fs::create_dir_all(repo.path().join("vendor/kit")).unwrap();
    repo.git(&["update-index", "--add", "--cacheinfo", &format!("160000,{},vendor/kit", "1".repeat(40))]);
    let run = repo.branch().append(MAIN, " // edited").write("shop/other.jsonnet", "[]").check();
    assert_eq!(run.fates(), ["deleted ConfigMap/a"], "{}", run.stdout);
    assert!(run.stdout.contains("it is in another repository"), "{}", run.stdout);
}
