//! Where a HelmRelease's values come from.

use super::fixture::*;
use crate::support::{Repo, config_map};

const MAP: &str = "apps/wiki/values.yaml";
const FROM_MAP: &str = "  valuesFrom:\n    - {kind: ConfigMap, name: values}\n";
const FROM_SECRET: &str = "  valuesFrom:\n    - {kind: Secret, name: values}\n";

fn with_map(values: &str) -> Repo {
    let repo = local();
    repo.write(MAP, config_map("wiki", "values") + "data:\n  values.yaml: |\n" + values).append(RELEASE, FROM_MAP);
    repo
}

#[test]
fn an_edit_to_a_config_map_is_an_upgrade() {
    let repo = with_map("    tag: a\n    service: true\n");
    let run = repo.branch().edit(MAP, "tag: a", "tag: b").edit(MAP, "true", "false").check();
    assert_eq!(run.findings(), [format!("unexpected-deletion {MAP}:9")]);
}

#[test]
fn a_generated_config_map_leads_to_its_file() {
    let repo = local();
    let generator = "configMapGenerator: [{name: values, namespace: wiki, files: [values.yaml], options: {disableNameSuffixHash: true}}]";
    repo.write("apps/wiki/kustomization.yaml", format!("resources: [release.yaml]\n{generator}\n"));
    repo.write(MAP, "tag: a\nservice: true\n").append(RELEASE, FROM_MAP).branch();
    assert_eq!(repo.edit(MAP, "true", "false").check().findings(), [format!("unexpected-deletion {MAP}:2")]);
}

#[test]
fn inline_values_are_strongest_and_null_removes_a_default() {
    let repo = with_map("    service: true\n");
    assert!(
        repo.append(RELEASE, "  values: {service: true}\n")
            .branch()
            .edit(MAP, "true", "false")
            .check()
            .fates()
            .is_empty()
    );
    assert_eq!(local().branch().append(RELEASE, "  values: {service: null}\n").check().fates(), deleted(SERVICE));
}

#[test]
fn a_target_path_sets_one_typed_value() {
    let repo = local();
    repo.write(MAP, config_map("wiki", "values") + "data: {keep: 'true'}\n");
    repo.append(RELEASE, &FROM_MAP.replace('}', ", valuesKey: keep, targetPath: persistence.enabled}")).branch();
    assert_eq!(repo.edit(MAP, "true", "false").check().fates(), deleted(CLAIM));
}

#[test]
fn values_files_take_the_place_of_the_defaults() {
    let repo = local();
    repo.write("overrides.yaml", "persistence: {enabled: true, annotations: {}}\n").branch();
    assert_eq!(repo.append(RELEASE, "      valuesFiles: [./overrides.yaml]\n").check().fates(), deleted(SERVICE));
    assert_eq!(repo.remove("overrides.yaml").check().findings(), [format!("render-failure {RELEASE}:13")]);
}

#[test]
fn a_source_that_goes_fails_the_release_unless_it_is_optional() {
    let run = with_map("    service: true\n").branch().remove(MAP).check();
    assert!(run.rules().contains(&"render-failure".into()));
    let repo = with_map("    service: true\n");
    repo.edit("charts/wiki/values.yaml", "service: true", "service: false").edit(
        RELEASE,
        "values}",
        "values, optional: true}",
    );
    assert!(repo.branch().remove(MAP).check().fates().contains(&format!("deleted {SERVICE}")));
}

#[test]
fn old_values_are_dropped_unless_preserved() {
    let fates = |upgrade| {
        let (repo, values) = (local(), "  values: {service: true}\n");
        repo.edit("charts/wiki/values.yaml", "service: true", "service: false").append(RELEASE, upgrade);
        repo.append(RELEASE, values).branch().edit(RELEASE, values, "").check().fates()
    };
    assert_eq!(fates(""), deleted(SERVICE));
    assert!(fates("  upgrade: {preserveValues: true}\n").is_empty());
}

#[test]
fn values_that_are_only_in_the_cluster_leave_the_release_unseen() {
    let run = local().append(RELEASE, FROM_SECRET).branch().append(RELEASE, "  values: {service: false}\n").check();
    assert_eq!((run.rules(), run.fates(), run.status), (vec!["unverified".into()], vec![], 0));
    assert!(run.stdout.contains("Secret/wiki/values"));
}

#[test]
fn a_secrets_values_reach_no_output() {
    let (repo, template) = (local(), "charts/wiki/templates/map.yaml");
    let secret = config_map("wiki", "values").replace("ConfigMap", "Secret");
    repo.write(MAP, secret + "stringData:\n  values.yaml: 'word: swordfish'\n").append(RELEASE, FROM_SECRET).branch();
    repo.write(template, config_map("wiki", "m") + "data: {a: {{ .Values.word }}, b: {{ b64enc .Values.word }} }\n");
    let rendered = repo.run(&["render"]).stdout;
    assert!(rendered.contains("name: m\n") && !rendered.contains("swordfish") && !rendered.contains("c3dvcmRmaXNo"));
    let run = repo.write(template, "{{ fail (upper .Values.word) }}").check();
    assert_eq!(run.rules(), ["render-failure"]);
    assert!(!run.stdout.to_lowercase().contains("swordfish"));
}
