//! What helm-controller does with a HelmRelease.

use super::fixture::*;
use crate::support::{Repo, kustomization};

fn both(fate: &str) -> Vec<String> {
    vec![format!("{fate} {CLAIM}"), format!("{fate} {SERVICE}")]
}

#[test]
fn deleting_it_uninstalls_unless_it_was_suspended() {
    let own = deleted("HelmRelease/wiki/wiki");
    assert_eq!(local().branch().remove(RELEASE).check().fates(), [own.clone(), both("deleted")].concat());
    let run = local().append(RELEASE, "  suspend: true\n").branch().remove(RELEASE).check();
    assert_eq!(run.fates(), [own, both("orphaned")].concat());
}

#[test]
fn protecting_it_keeps_the_release_and_stops_no_upgrade() {
    let protected = || {
        let repo = local();
        repo.edit(RELEASE, "spec:\n", "  annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}\nspec:\n").branch();
        repo
    };
    assert_eq!(protected().remove(RELEASE).check().status, 0);
    assert_eq!(protected().append(RELEASE, NO_PERSISTENCE).check().fates(), deleted(CLAIM));
}

#[test]
fn a_suspended_release_loses_later() {
    let run = local().append(RELEASE, "  suspend: true\n").branch().append(RELEASE, NO_PERSISTENCE).check();
    assert_eq!(run.fates(), [format!("deferred {CLAIM}")]);
}

#[test]
fn the_release_is_named_as_the_controller_names_it() {
    let repo = local();
    repo.write("charts/wiki/templates/name.yaml", crate::support::config_map("wiki", "is-{{ .Release.Name }}"));
    assert!(repo.append(RELEASE, "  targetNamespace: wiki\n").run(&["render"]).stdout.contains("is-wiki-wiki\n"));
    repo.edit(RELEASE, "name: wiki", &format!("name: {}", "a".repeat(50)));
    let rendered = repo.run(&["render"]).stdout;
    let name = rendered.lines().find_map(|line| line.trim().strip_prefix("name: is-")).unwrap();
    assert_eq!((name.len(), &name[..41]), (53, &*format!("wiki-{}-", "a".repeat(35))));
}

#[test]
fn a_new_name_or_place_reinstalls() {
    for line in ["  releaseName: other\n", "  targetNamespace: wiki\n", "  storageNamespace: other\n"] {
        let run = local().branch().append(RELEASE, line).check();
        assert_eq!(run.fates(), both("recreated"), "{line}");
        assert!(run.findings().contains(&format!("stateful-deletion {RELEASE}:13")), "{line}");
    }
    assert!(
        local().branch().append(RELEASE, "  releaseName: wiki\n  storageNamespace: wiki\n").check().fates().is_empty()
    );
}

#[test]
fn a_new_chart_name_reinstalls_and_a_new_path_does_not() {
    let renamed =
        |spec| local().branch().edit("charts/wiki/Chart.yaml", "wiki", "notes").append(RELEASE, spec).check().fates();
    assert_eq!(renamed(""), both("recreated"));
    assert!(renamed("  upgrade: {chartNameChangeStrategy: InPlaceUpdate}\n").is_empty());
    let run =
        local().branch().rename("charts/wiki", "charts/moved").edit(RELEASE, "charts/wiki", "charts/moved").check();
    assert_eq!((run.fates(), run.status), (vec![], 0));
}

#[test]
fn renaming_it_races_even_if_the_release_keeps_its_name() {
    let run =
        local().append(RELEASE, "  releaseName: wiki\n").branch().edit(RELEASE, "name: wiki", "name: pages").check();
    assert_eq!(run.fates()[1..], both("recreated?"));
}

#[test]
fn an_untouched_release_goes_with_its_owner_or_its_namespace() {
    let run = local().branch().edit("clusters/prod/wiki.yaml", "name: wiki", "name: pages").check();
    assert!(run.fates().contains(&format!("recreated? {CLAIM}")), "{:?}", run.fates());
    let repo = local();
    repo.write("infrastructure/wiki.yaml", "apiVersion: v1\nkind: Namespace\nmetadata: {name: wiki}\n").branch();
    assert!(repo.remove("infrastructure/wiki.yaml").check().fates().contains(&format!("deleted {CLAIM}")));
}

#[test]
fn post_renderers_can_delete_and_protect() {
    let patch = "{patch: '{kind: Service, apiVersion: v1, metadata: {name: wiki}, $patch: delete}'}";
    let run = local()
        .branch()
        .append(RELEASE, &format!("  postRenderers:\n    - kustomize: {{patches: [{patch}]}}\n"))
        .check();
    assert_eq!((run.fates(), run.rules()), (deleted(SERVICE), vec!["deletion".into()]));
    let keep = "  commonMetadata: {annotations: {helm.sh/resource-policy: keep}}\n";
    let run = local().append(RELEASE, keep).branch().append(RELEASE, NO_PERSISTENCE).check();
    assert_eq!(run.fates(), [format!("orphaned {CLAIM}")]);
}

fn by_version_without_a_service() -> Repo {
    let repo = local();
    repo.edit(RELEASE, "      reconcileStrategy: Revision\n", "").branch().remove("charts/wiki/templates/service.yaml");
    repo
}

#[test]
fn an_edit_to_the_chart_waits_for_its_version_and_values_do_not() {
    let run = by_version_without_a_service().append(RELEASE, NO_PERSISTENCE).check();
    assert_eq!(run.fates(), [format!("deleted {CLAIM}"), format!("deferred {SERVICE}")]);
    let run = by_version_without_a_service().edit("charts/wiki/Chart.yaml", "1.0.0", "1.0.1").check();
    assert_eq!(run.fates(), deleted(SERVICE));
    let run = by_version_without_a_service().append(RELEASE, "      valuesFiles: [charts/wiki/values.yaml]\n").check();
    assert_eq!(run.fates(), deleted(SERVICE));
}

#[test]
fn a_new_version_applies_the_edits_of_earlier_commits() {
    let edited_earlier = || {
        let repo = local();
        repo.edit(RELEASE, "      reconcileStrategy: Revision\n", "").commit("Install");
        repo.remove("charts/wiki/templates/service.yaml").branch();
        repo
    };
    assert_eq!(edited_earlier().edit("charts/wiki/Chart.yaml", "1.0.0", "1.0.1").check().fates(), deleted(SERVICE));
    assert_eq!(edited_earlier().append(RELEASE, NO_PERSISTENCE).check().fates(), deleted(CLAIM));
}

#[test]
fn a_refused_update_reinstalls_only_under_that_remedy() {
    let run = |spec| {
        local().append(RELEASE, spec).branch().append(RELEASE, "  values: {persistence: {class: fast}}\n").check()
    };
    assert_eq!(run("  upgrade: {remediation: {retries: 3, strategy: uninstall}}\n").fates(), both("recreated"));
    for spec in
        ["  upgrade: {force: true, remediation: {retries: 3}}\n", "  upgrade: {remediation: {strategy: uninstall}}\n"]
    {
        assert_eq!(run(spec).rules(), ["immutable-change"], "{spec}");
    }
}

#[test]
fn owners_in_an_untouched_chart_are_followed() {
    let repo = local();
    repo.write("charts/wiki/templates/owner.yaml", kustomization("extra", "./apps/extra"));
    ["a", "b"]
        .iter()
        .for_each(|it| _ = repo.write(&format!("apps/extra/{it}.yaml"), crate::support::config_map("wiki", it)));
    assert_eq!(repo.branch().remove("apps/extra/b.yaml").check().fates(), deleted("ConfigMap/wiki/b"));
}
