//! What Helm itself deletes, keeps and renders.

use super::fixture::*;
use crate::support::config_map;

const KEEP: &str = "  values:\n    persistence:\n      annotations: {helm.sh/resource-policy: keep}\n";

#[test]
fn an_upgrade_deletes_what_the_chart_stops_rendering() {
    let run = local().branch().append(RELEASE, NO_PERSISTENCE).check();
    assert_eq!(run.fates(), deleted(CLAIM));
    assert_eq!(
        run.findings(),
        [format!("stateful-deletion {RELEASE}:15"), format!("unexpected-deletion {RELEASE}:15")]
    );
}

#[test]
fn a_removed_template_or_document_is_in_plain_sight() {
    let repo = local();
    let second = format!("---\n{}", config_map("wiki", "b-{{ .Release.Name }}"));
    repo.write("charts/wiki/templates/maps.yaml", config_map("wiki", "a-{{ .Release.Name }}") + &second).branch();
    let run =
        repo.remove("charts/wiki/templates/service.yaml").edit("charts/wiki/templates/maps.yaml", &second, "").check();
    assert_eq!(run.fates(), [deleted("ConfigMap/wiki/b-wiki"), deleted(SERVICE)].concat());
    assert_eq!(run.rules(), ["deletion"]);
}

#[test]
fn keep_protects_only_if_it_is_there_at_base() {
    let run = local().append(RELEASE, KEEP).branch().append(RELEASE, "      enabled: false\n").check();
    assert_eq!((run.fates(), run.status), (vec![format!("orphaned {CLAIM}")], 0));
    let run = local().branch().append(RELEASE, KEEP).append(RELEASE, "      enabled: false\n").check();
    assert_eq!(run.fates(), deleted(CLAIM));
}

#[test]
fn another_spelling_of_keep_stops_an_uninstall_and_no_upgrade() {
    let misspelt = KEEP.replace("keep", "Keep");
    let run = local().append(RELEASE, &misspelt).branch().append(RELEASE, "      enabled: false\n").check();
    assert_eq!(run.fates(), deleted(CLAIM));
    let run = local().append(RELEASE, &misspelt).branch().remove(RELEASE).check();
    assert!(run.fates().contains(&format!("orphaned {CLAIM}")));
    assert!(local().branch().append(RELEASE, &misspelt).check().rules().contains(&"protection-typo".into()));
}

#[test]
fn a_definition_that_moves_to_crds_is_deleted_and_one_that_leaves_it_is_not() {
    let (template, plain) = ("charts/wiki/templates/pages.yaml", "charts/wiki/crds/pages.yaml");
    let run = local().write(template, DEFINITION).branch().rename(template, plain).check();
    assert_eq!((run.fates(), run.status), (deleted("CustomResourceDefinition/pages.example.com"), 1));
    let run = local().write(plain, DEFINITION).branch().remove(plain).check();
    assert_eq!((run.fates(), run.status), (vec!["orphaned CustomResourceDefinition/pages.example.com".into()], 0));
    assert!(local().write(plain, DEFINITION).branch().rename(plain, template).check().fates().is_empty());
}

#[test]
fn a_hook_is_never_lost_but_an_object_that_becomes_one_is() {
    let (file, mark) = ("charts/wiki/templates/seed.yaml", "  annotations: {helm.sh/hook: pre-install}\n");
    let run = local().write(file, config_map("wiki", "seed") + mark).branch().remove(file).check();
    assert_eq!((run.fates(), run.rules()), (vec!["orphaned ConfigMap/wiki/seed".into()], vec![]));
    let run = local().write(file, config_map("wiki", "seed")).branch().append(file, mark).check();
    assert_eq!(run.fates(), deleted("ConfigMap/wiki/seed"));
}

#[test]
fn a_false_condition_drops_a_subchart_however_it_is_kept() {
    for is_packaged in [false, true] {
        let repo = local();
        let dependency = "{name: wiki, alias: main, version: 1.x, repository: 'file://../wiki', condition: main.on}";
        repo.write(
            "charts/site/Chart.yaml",
            format!("apiVersion: v2\nname: site\nversion: 1.0.0\ndependencies: [{dependency}]\n"),
        );
        if is_packaged {
            repo.remove("charts/wiki").write("charts/site/charts/wiki-1.0.0.tgz", packaged(&[]));
        }
        repo.edit(RELEASE, "charts/wiki", "charts/site").branch();
        let run = repo.append(RELEASE, "  values: {main: {'on': false}}\n").check();
        assert_eq!(run.fates(), [deleted(CLAIM), deleted(SERVICE)].concat());
    }
}

#[test]
fn an_edit_to_a_local_dependency_is_seen() {
    let repo = local();
    let chart = "apiVersion: v2\nname: site\nversion: 1.0.0\ndependencies: [{name: wiki, version: 1.x, repository: 'file://../wiki'}]\n";
    repo.write("charts/site/Chart.yaml", chart).edit(RELEASE, "charts/wiki", "charts/site").branch();
    let run = repo.edit("charts/wiki/values.yaml", "service: true", "service: false").check();
    assert_eq!(run.findings(), ["unexpected-deletion charts/wiki/values.yaml:4"]);
}

#[test]
fn chance_changes_nothing() {
    let repo = local();
    let data = "data:\n  a: {{ randAlphaNum 9 }} {{ uuidv4 }} {{ now | unixEpoch }}\n  b: {{ (genCA \"ca\" 1).Cert | quote }}\n";
    repo.write("charts/wiki/templates/map.yaml", config_map("wiki", "m-{{ randAlpha 5 | lower }}") + data).branch();
    let json = repo.append(RELEASE, "  values: {unused: 1}\n").check().json();
    let changed: Vec<_> = json["changes"].as_array().unwrap().iter().map(|it| &it["object"]).collect();
    assert_eq!(changed, ["HelmRelease/wiki/wiki"]);
    assert_eq!(repo.run(&["render"]).stdout, repo.run(&["render"]).stdout);
}

#[test]
fn a_failure_points_at_its_line() {
    let file = "charts/wiki/templates/service.yaml";
    for text in ["{{ .Values.a.b }}", "{{ fail \"no\" }}", "{{ nothing }}", "a: b: c"] {
        let run = local().branch().append(file, text).check();
        assert_eq!((run.findings(), run.fates()), (vec![format!("render-failure {file}:7")], vec![]), "{text}");
    }
    let run = local().branch().append("charts/wiki/values.yaml", "a: b: c\n").check();
    assert_eq!(run.findings(), ["render-failure charts/wiki/values.yaml:5"]);
    let schema = r#"{"properties": {"service": {"type": "boolean"}}}"#;
    let run = local()
        .write("charts/wiki/values.schema.json", schema)
        .branch()
        .append(RELEASE, "  values:\n    service: 1\n")
        .check();
    assert_eq!(run.findings(), [format!("render-failure {RELEASE}:14")]);
}

#[test]
fn a_chart_that_must_ask_the_cluster_is_unseen() {
    let repo = local();
    let guard = "{{ if not (lookup \"v1\" \"Namespace\" \"\" \"wiki\") }}\n{{ fail \"no\" }}\n{{ end }}\n";
    let run =
        repo.write("charts/wiki/templates/guard.yaml", guard).branch().append(RELEASE, "  values: {a: 1}\n").check();
    assert_eq!(run.rules(), ["unverified"]);
}

#[test]
fn a_kustomizations_own_chart_is_rendered() {
    let repo = crate::support::Repo::empty();
    CHART.iter().for_each(|(name, text)| _ = repo.write(&format!("app/charts/wiki/{name}"), text));
    repo.write("app/kustomization.yaml", "helmCharts:\n  - name: wiki\n").branch();
    let run = repo.append("app/kustomization.yaml", "    valuesInline: {service: false}\n").check();
    assert_eq!(run.fates(), deleted("Service/wiki"));
}

#[test]
fn a_definition_in_crds_stays_there_whatever_its_comments_say() {
    let (file, text) =
        ("charts/wiki/crds/pages.yaml", format!("---\n# Source: wiki/templates/service.yaml\n{DEFINITION}"));
    let run = local().write(file, text).branch().remove(file).check();
    assert_eq!(run.fates(), ["orphaned CustomResourceDefinition/pages.example.com"]);
}

#[test]
fn what_a_new_archive_lacks_is_not_in_plain_sight() {
    let repo = local();
    repo.write("charts/site/Chart.yaml", "apiVersion: v2\nname: site\nversion: 1.0.0\n").edit(
        RELEASE,
        "charts/wiki",
        "charts/site",
    );
    repo.write("charts/site/charts/wiki-1.tgz", packaged(&[])).branch().remove("charts/site/charts/wiki-1.tgz");
    let run = repo.write("charts/site/charts/wiki-2.tgz", packaged(&[("templates/service.yaml", "")])).check();
    assert_eq!((run.fates(), run.rules()), (deleted(SERVICE), vec!["unexpected-deletion".into()]));
}

#[test]
fn a_chart_that_is_gone_loses_nothing() {
    let run = local().branch().remove("charts/wiki").check();
    assert_eq!((run.findings(), run.fates()), (vec![format!("missing-path {RELEASE}:10")], vec![]));
}

#[test]
fn charts_that_include_each_other_are_refused() {
    let repo = local();
    repo.branch().append("charts/wiki/Chart.yaml", "dependencies: [{name: a, repository: 'file://.'}]\n");
    let run = repo.check();
    assert!(run.stdout.contains("charts nest deeper than the limit") && run.status == 1);
}

#[test]
fn a_comment_in_a_template_is_blamed_only_if_nothing_else_is_edited() {
    let (file, helpers) = ("charts/wiki/templates/a.yaml", "charts/wiki/templates/_a.tpl");
    let fixture = |start: &str| {
        let repo = local();
        repo.write(helpers, "{{ define \"name\" }}a{{ end }}\n");
        let object = "apiVersion: example.com/v1\nkind: Page\nmetadata:\n  name: {{ include \"name\" . }}\n";
        repo.write(file, format!("{start}\n{object}{{{{ end }}}}\n")).branch();
        for file in [file, RELEASE] {
            repo.write(file, format!("# licence\n{}", repo.read(file)));
        }
        repo
    };
    // The comment swallows the line that follows the action.
    assert_eq!(fixture("{{- if true -}}").check().findings(), [format!("unexpected-deletion {file}:1")]);
    assert_eq!(fixture("{{- if true }}").check().findings(), [""; 0]);
    let run = fixture("{{- if true }}").edit(helpers, "}}a", "}}b").check();
    assert_eq!(run.findings(), [format!("unexpected-deletion {helpers}:1")]);
}

#[test]
fn a_kept_claim_that_becomes_a_hook_is_orphaned() {
    let kept = |more: &str| {
        let repo = local();
        repo.edit("charts/wiki/values.yaml", "{}", "{helm.sh/resource-policy: keep}").branch();
        let run = repo.edit("charts/wiki/values.yaml", "keep", &format!("keep, {more}")).check();
        (run.fates(), run.rules())
    };
    for hook in ["helm.sh/hook: pre-install", "helm.sh/hook: pre-upgrade, helm.sh/hook-delete-policy: hook-failed"] {
        assert_eq!(kept(hook), (vec![format!("orphaned {CLAIM}")], vec![]));
    }
    assert_eq!(kept("team: wiki"), (vec![], vec![]));
}
