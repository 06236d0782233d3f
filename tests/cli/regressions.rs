//! One test for each kind of false alarm or miss that real repositories have shown.

use crate::argocd::{NOTHING, object, rooted};
use crate::support::{ORIGIN, Repo, config_map, kustomization};

const DOCS: &str = "clusters/prod/docs.yaml";
const LIST: &str = "apps/docs/kustomization.yaml";
const SET: &str = "argo/set.yaml";
const REMOTE: &str = "resources:\n  - https://example.com/operator.yaml\n";

#[test]
fn another_namespace_or_affix_prunes_a_remote_base() {
    for (before, after) in
        [("namespace: a\n", "namespace: b\n"), ("", "namePrefix: b-\n"), ("nameSuffix: -a\n", "# none\n")]
    {
        let repo = Repo::flux();
        repo.write(LIST, format!("{REMOTE}{before}")).branch().write(LIST, format!("{REMOTE}{after}"));
        assert_eq!(repo.check().findings(), [format!("unverified-deletion {LIST}:3")], "{after}");
    }
}

#[test]
fn the_same_namespace_from_another_line_leaves_a_remote_base_alone() {
    let repo = Repo::flux();
    repo.write(LIST, format!("{REMOTE}namespace: a\n")).branch();
    repo.write(LIST, REMOTE).append(DOCS, "  targetNamespace: a\n");
    assert_eq!(repo.check().findings(), NOTHING);
}

#[test]
fn another_target_namespace_prunes_an_unseen_source() {
    let repo = Repo::flux();
    let source = "apiVersion: source.toolkit.fluxcd.io/v1\nkind: GitRepository\n\
                  metadata: {name: theirs, namespace: flux-system}\nspec: {url: 'https://example.com/theirs'}\n";
    repo.write("clusters/prod/theirs.yaml", source);
    repo.edit(DOCS, "    name: flux-system", "    name: theirs").edit(DOCS, "./apps/docs", "./deploy");
    repo.append(DOCS, "  targetNamespace: a\n").branch().edit(DOCS, "Namespace: a", "Namespace: b");
    assert_eq!(repo.check().findings(), [format!("unverified-deletion {DOCS}:13")]);
}

/// A set that makes an Application for `teams/ELEMENT`.
fn teams() -> Repo {
    let repo = rooted();
    let set = format!(
        "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {{name: teams, namespace: argocd}}\nspec:\n  \
         template:\n    metadata: {{name: '{{{{team}}}}'}}\n    spec:\n      project: default\n      \
         source: {{repoURL: '{ORIGIN}', path: 'teams/{{{{team}}}}'}}\n      \
         destination: {{name: in-cluster, namespace: web}}\n      syncPolicy: {{automated: {{prune: true}}}}\n  \
         generators:\n  - list:\n      elements:\n      - team: red\n"
    );
    repo.write(SET, set).write("teams/red/map.yaml", object("ConfigMap", "red"));
    repo
}

#[test]
fn another_destination_or_release_prunes_what_argo_cd_does_not_show() {
    let list = "teams/red/kustomization.yaml";
    let repo = teams();
    repo.write(list, REMOTE).branch().edit(SET, "namespace: web", "namespace: www");
    assert_eq!(repo.check().findings(), [format!("unverified-deletion {SET}:10")]);

    let repo = teams();
    repo.edit(SET, "source: {", "source: {plugin: {name: kustomize}, ");
    repo.write(list, "helmCharts:\n- name: db\n  repo: https://example.com\n  releaseName: a\n").branch();
    let findings = repo.edit(list, "releaseName: a", "releaseName: b").check().findings();
    assert!(findings.contains(&format!("unverified-deletion {list}:4")), "{findings:?}");
}

#[test]
fn a_new_delete_patch_is_not_where_a_removed_manifest_went() {
    let repo = Repo::flux();
    repo.write("apps/docs/map.yaml", config_map("docs", "old")).branch().remove("apps/docs/map.yaml");
    repo.write("sources/drop.yaml", format!("$patch: delete\n{}", config_map("docs", "old")));
    assert_eq!(repo.check().rules(), ["deletion"]);
}

#[test]
fn an_application_goes_in_plain_sight_with_its_set() {
    let repo = teams();
    repo.edit(
        SET,
        "list:\n      elements:\n      - team: red",
        &format!("git: {{repoURL: '{ORIGIN}', directories: [{{path: teams/*}}]}}"),
    );
    repo.edit(SET, "{{team}}", "{{path.basename}}").edit(SET, "{{team}}", "{{path.basename}}");
    repo.write("teams/red/notes.txt", "stays").branch().remove(SET).remove("teams/red/map.yaml");
    assert_eq!(repo.check().rules(), ["deletion"]);
}

#[test]
fn a_name_that_was_never_substituted_is_stopped_when_it_comes_and_not_when_it_is_mended() {
    let map = config_map("docs", "${APP}");
    let repo = Repo::flux();
    repo.branch().write("apps/docs/map.yaml", &map);
    assert_eq!(repo.check().findings(), ["unresolved-variable apps/docs/map.yaml:4"]);

    let repo = Repo::flux();
    repo.write("apps/docs/map.yaml", &map).branch().append(DOCS, "  postBuild: {substitute: {APP: docs}}\n");
    assert_eq!(repo.check().findings(), NOTHING);
}

#[test]
fn an_object_that_two_owners_shared_is_said_to_be_that() {
    let (repo, map) = (Repo::flux(), config_map("docs", "both"));
    repo.write("clusters/prod/wiki.yaml", kustomization("wiki", "./apps/wiki")).write("apps/wiki/map.yaml", &map);
    repo.write("apps/docs/map.yaml", &map).branch().remove("apps/docs/map.yaml");
    assert_eq!(repo.check().rules(), ["unsafe-move"]);
    let report = repo.run(&["check", "main..change", "--fail-on", "warning"]).stdout;
    assert!(report.split_whitespace().collect::<Vec<_>>().join(" ").contains("both apply it"), "{report}");
}

#[test]
fn a_renamed_owner_keeps_its_old_settings_to_itself() {
    let repo = Repo::flux();
    repo.edit(DOCS, "10m", "30m").branch().edit(DOCS, "name: docs", "name: manual");
    assert_eq!(repo.check().rules(), ["unexpected-deletion"]);
}

#[test]
fn a_cluster_that_is_newly_listed_brings_in_no_old_problem() {
    let repo = teams();
    let merge = "merge:\n      mergeKeys: [name]\n      generators:\n      - clusters: {selector: {matchLabels: {a: b}}}\n      \
                 - list:\n          elements:\n          - {name: east}";
    repo.edit(SET, "list:\n      elements:\n      - team: red", merge);
    repo.edit(SET, "{{team}}", "app-{{name}}").edit(SET, "{{team}}", "red");
    repo.edit(SET, "name: in-cluster", "server: '{{server}}'");
    repo.write("teams/red/claim.yaml", object("PersistentVolumeClaim", "data")).branch();
    let run = repo.append(SET, "          - {name: west}\n").check();
    assert!(run.stdout.contains("app-west"), "{}", run.stdout);
    assert_eq!(run.status, 0, "{:?}", run.findings());
}

#[test]
fn a_generated_application_may_start_out_empty_but_not_become_so() {
    let repo = teams();
    repo.branch().append(SET, "      - team: idle\n").write("teams/idle/kustomization.yaml", "resources: []\n");
    assert_eq!(repo.check().findings(), NOTHING);
    repo.write("teams/red/kustomization.yaml", "resources: []\n");
    assert!(repo.check().rules().contains(&"empty-render".into()));
}

#[test]
fn an_external_secret_does_not_stand_in_for_a_config_map_of_its_name() {
    let (repo, settings) = (Repo::flux(), "clusters/prod/settings.yaml");
    let secret = "apiVersion: external-secrets.io/v1\nkind: ExternalSecret\n\
                  metadata: {name: settings, namespace: flux-system}\n";
    repo.write("clusters/prod/secret.yaml", secret).write(settings, config_map("flux-system", "settings"));
    repo.append(DOCS, "  postBuild: {substituteFrom: [{kind: ConfigMap, name: settings}]}\n").branch();
    let findings = repo.remove(settings).check().findings();
    assert!(findings.contains(&format!("render-failure {DOCS}:13")), "{findings:?}");
}

#[test]
fn an_unowned_generator_that_drops_its_hash_loses_nothing() {
    let (repo, list) = (Repo::flux(), "tenants/acme/kustomization.yaml");
    repo.write(list, "namespace: acme\nconfigMapGenerator:\n- name: settings\n  literals: [a=b]\n").branch();
    repo.append(list, "generatorOptions: {disableNameSuffixHash: true}\n");
    assert_eq!(repo.check().findings(), NOTHING);
}
