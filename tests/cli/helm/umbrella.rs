//! Charts of which a part cannot be known: a dependency that is elsewhere, or the cluster's APIs.

use super::fixture::*;
use crate::support::Repo;

const METADATA: &str = "charts/wiki/Chart.yaml";
const DATABASE: &str =
    "- {name: db, version: ^1.0.0, repository: 'https://charts.example.com', condition: db.enabled}\n";
const CACHE: &str = "- {name: redis, alias: cache, version: '>2', repository: 'oci://registry.example.com'}\n";

fn umbrella() -> Repo {
    let repo = local();
    repo.append(METADATA, &format!("dependencies:\n{DATABASE}{CACHE}"));
    repo
}

#[test]
fn its_own_templates_are_judged() {
    assert_eq!(umbrella().branch().append(RELEASE, NO_PERSISTENCE).check().fates(), deleted(CLAIM));
}

#[test]
fn a_dependency_that_goes_takes_unknown_objects() {
    assert_eq!(
        umbrella().branch().edit(METADATA, CACHE, "").check().findings(),
        [format!("unverified-deletion {METADATA}:6")]
    );
    let run = umbrella().branch().append(RELEASE, "  values: {db: {enabled: false}}\n").check();
    assert_eq!(run.findings(), [format!("unverified-deletion {RELEASE}:13")]);
    for (old, new) in [("name: db", "name: mysql"), ("alias: cache", "alias: queue")] {
        assert_eq!(umbrella().branch().edit(METADATA, old, new).check().status, 1, "{new}");
    }
}

#[test]
fn one_that_is_new_or_updated_is_no_loss() {
    assert_eq!(
        local().branch().append(METADATA, &format!("dependencies:\n{DATABASE}")).check().rules(),
        ["unverified"]
    );
    assert_eq!(umbrella().branch().edit(METADATA, "^1.0.0", "2.0.0").check().rules(), ["unverified"]);
}

#[test]
fn a_dependencys_values_are_read_for_storage() {
    let repo = umbrella();
    repo.append("charts/wiki/values.yaml", "cache:\n  pvc: {enabled: true}\n").branch();
    let run = repo.edit("charts/wiki/values.yaml", "{enabled: true}", "{enabled: false}").check();
    assert_eq!(run.findings(), ["storage-risk charts/wiki/values.yaml:6"]);
    assert!(run.stdout.contains("may lose a volume"));
}

#[test]
fn an_api_that_a_chart_asks_about_is_taken_to_be_there() {
    let guard = |repo: &Repo| {
        let guarded = "and .Values.service (.Capabilities.APIVersions.Has \"mesh.example.com/v1\")";
        repo.edit("charts/wiki/templates/service.yaml", ".Values.service", guarded);
    };
    let repo = local();
    guard(repo.branch());
    assert!(repo.check().fates().is_empty());
    let repo = local();
    guard(&repo);
    assert_eq!(repo.branch().append(RELEASE, "  values: {service: false}\n").check().fates(), deleted(SERVICE));
}

#[test]
fn a_claim_in_a_template_is_fixed_by_a_post_renderer() {
    let repo = local();
    let run = repo.run(&["audit", "--fix"]);
    assert!(run.status == 0 && repo.read(RELEASE).contains("postRenderers"), "{}{}", run.stdout, run.stderr);
}
