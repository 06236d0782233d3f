//! What kustomize-controller deletes, orphans or hands over.

use crate::support::{Repo, config_map, kustomization};

const DOCS: &str = "clusters/prod/docs.yaml";
const STORE: &str = "clusters/prod/store.yaml";
const LISTING: &str = "apps/store/kustomization.yaml";
const ROOT: &str = "clusters/prod/flux-system/gotk-sync.yaml";
const NOTHING: [&str; 0] = [];

/// With one more object, `ConfigMap/docs/theme`, under the owner `docs`.
fn themed() -> Repo {
    let repo = Repo::flux();
    repo.write("apps/docs/theme.yaml", config_map("docs", "theme"));
    repo
}

#[test]
fn each_mark_on_the_live_object_stops_a_prune() {
    for (section, mark, fate) in [
        ("annotations", "prune: disabled", "orphaned"),
        ("labels", "prune: DISABLED", "orphaned"),
        ("annotations", "reconcile: disabled", "orphaned"),
        ("annotations", "ssa: Ignore", "orphaned"),
        ("annotations", "ssa: IfNotPresent", "deleted"),
        ("annotations", "Prune: disabled", "deleted"),
    ] {
        let repo = themed();
        repo.append("apps/docs/theme.yaml", &format!("  {section}:\n    kustomize.toolkit.fluxcd.io/{mark}\n"));
        let run = repo.branch().remove("apps/docs/theme.yaml").check();
        assert_eq!(run.fates(), [format!("{fate} ConfigMap/docs/theme")], "{mark}");
    }
}

#[test]
fn a_deleted_owner_cascades_by_its_live_spec() {
    for (prune, more, fate) in [
        ("true", "", "deleted"),
        ("false", "", "orphaned"),
        ("false", "  deletionPolicy: WaitForTermination\n", "deleted"),
        ("true", "  deletionPolicy: Orphan\n", "orphaned"),
        ("true", "  deletionPolicy: Delete\n  suspend: true\n", "orphaned"),
    ] {
        let repo = Repo::flux();
        repo.edit(DOCS, "prune: true", &format!("prune: {prune}")).append(DOCS, more);
        let fates = repo.branch().remove(DOCS).check().fates();
        assert_eq!(fates[0], format!("{fate} Deployment/docs/site"), "{prune} {more}");
    }
}

#[test]
fn a_cascade_reaches_grandchildren() {
    let repo = Repo::flux();
    repo.write("apps/docs/wiki.yaml", kustomization("wiki", "./apps/wiki"))
        .write("apps/wiki/a.yaml", config_map("docs", "wiki"));
    let run = repo.branch().remove(DOCS).check();
    assert!(run.fates().contains(&"deleted ConfigMap/docs/wiki".into()));
    assert_eq!(run.findings(), ["deletion clusters/prod/docs.yaml:1", "unexpected-deletion clusters/prod/docs.yaml:1"]);
}

#[test]
fn a_root_that_drops_its_own_manifest_deletes_the_cluster() {
    let run = Repo::flux().branch().remove(ROOT).check();
    assert!(run.fates().contains(&"deleted Cluster/store/orders".into()), "{:?}", run.fates());
    assert!(run.fates().contains(&"orphaned PersistentVolumeClaim/store/uploads".into()));
}

#[test]
fn a_root_whose_new_path_is_missing_deletes_nothing() {
    let run = Repo::flux().branch().edit(ROOT, "./clusters/prod", "./clusters/prd").check();
    assert_eq!(run.fates(), NOTHING);
    assert_eq!(run.findings(), [format!("missing-path {ROOT}:19")]);
}

#[test]
fn children_of_a_broken_owner_still_prune() {
    let repo = Repo::flux();
    repo.commit("Sound").write("clusters/prod/notes.yaml", "not: a manifest\n");
    let run = repo.branch().edit(LISTING, "  - database.yaml\n", "").check();
    assert_eq!(run.fates(), ["deleted Cluster/store/orders"]);
}

#[test]
fn mending_a_path_prunes_what_went_meanwhile() {
    let repo = themed();
    repo.commit("Sound").edit(DOCS, "./apps/docs", "./apps/dcos").commit("Typo").remove("apps/docs/theme.yaml");
    assert_eq!(repo.branch().edit(DOCS, "dcos", "docs").check().fates(), ["deleted ConfigMap/docs/theme"]);
}

#[test]
fn an_orphaned_owner_keeps_pruning() {
    let repo = themed();
    repo.edit(DOCS, "spec:", "  labels:\n    kustomize.toolkit.fluxcd.io/prune: disabled\nspec:");
    let fates = repo.branch().remove(DOCS).remove("apps/docs/theme.yaml").check().fates();
    assert_eq!(
        fates[..3],
        ["deleted ConfigMap/docs/theme", "orphaned Deployment/docs/site", "orphaned Kustomization/flux-system/docs"]
    );
}

#[test]
fn a_move_is_ordered_by_dependencies() {
    let moved = |prepare: fn(&Repo)| {
        let repo = themed();
        prepare(&repo);
        repo.branch().rename("apps/docs/theme.yaml", "infrastructure/theme.yaml").check().fates()
    };
    assert_eq!(moved(|_| ()), ["moved? ConfigMap/docs/theme"]);
    assert_eq!(moved(|repo| _ = repo.append(DOCS, "  dependsOn: [{name: store}]\n")), ["moved ConfigMap/docs/theme"]);
    assert_eq!(
        moved(|repo| _ = repo.append(DOCS, "  dependsOn: [{name: infrastructure, readyExpr: 'true'}]\n")),
        ["moved? ConfigMap/docs/theme"]
    );
    assert_eq!(
        moved(|repo| _ = repo.append("clusters/prod/infrastructure.yaml", "  dependsOn: [{name: docs}]\n")),
        ["recreated ConfigMap/docs/theme"]
    );
}

#[test]
fn a_dependency_added_with_the_move_may_come_too_late() {
    let repo = themed();
    repo.branch()
        .rename("apps/docs/theme.yaml", "infrastructure/theme.yaml")
        .append(DOCS, "  dependsOn: [{name: infrastructure}]\n");
    assert_eq!(repo.check().fates(), ["moved? ConfigMap/docs/theme"]);
}

#[test]
fn suspending_in_the_same_change_may_come_too_late() {
    let run = themed().branch().append(DOCS, "  suspend: true\n").remove("apps/docs/theme.yaml").check();
    assert_eq!(run.fates(), ["deleted? ConfigMap/docs/theme"]);
}

#[test]
fn a_variable_introduced_with_its_use_is_harmless() {
    let repo = themed();
    repo.branch().append(DOCS, "  postBuild:\n    substitute: {NAME: theme}\n").edit(
        "apps/docs/theme.yaml",
        "name: theme",
        "name: ${NAME}",
    );
    assert_eq!(repo.check().fates(), NOTHING);
}

#[test]
fn force_recreates_and_a_job_that_asks_for_it_is_routine() {
    let job = "apiVersion: batch/v1\nkind: Job\nmetadata:\n  name: migrate\n  namespace: docs\n  annotations:\n    \
               kustomize.toolkit.fluxcd.io/force: enabled\nspec:\n  template: {spec: {containers: [{name: a, image: 'a:1'}]}}\n";
    let repo = Repo::flux();
    repo.write("apps/docs/job.yaml", job).append(DOCS, "  force: true\n").branch();
    repo.edit("apps/docs/site.yaml", "app: site", "app: web").edit("apps/docs/site.yaml", "app: site", "app: web");
    let run = repo.edit("apps/docs/job.yaml", "a:1", "a:2").check();
    assert_eq!(run.fates(), ["recreated Deployment/docs/site"]);
    assert_eq!(run.findings(), ["unexpected-deletion apps/docs/site.yaml:9"]);
}

#[test]
fn a_frozen_object_is_not_forced() {
    let repo = Repo::flux();
    repo.edit("apps/store/uploads.yaml", "prune: disabled", "ssa: IfNotPresent").append(STORE, "  force: true\n");
    assert_eq!(repo.branch().edit("apps/store/uploads.yaml", "5Gi", "1Gi").check().fates(), NOTHING);
}

#[test]
fn an_encrypted_secret_needs_decryption() {
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: key, namespace: docs}\ndata: {a: 'ENC[x]'}\nsops: {mac: 'ENC[y]'}\n";
    let repo = Repo::flux();
    assert_eq!(repo.branch().write("apps/docs/key.yaml", secret).check().rules(), ["render-failure"]);
    assert_eq!(repo.append(DOCS, "  decryption: {provider: sops}\n").check().rules(), NOTHING);
}

#[test]
fn the_specs_transforms_replace_the_kustomizations() {
    let repo = Repo::flux();
    repo.append(LISTING, "namePrefix: a-\n").append(STORE, "  namePrefix: b-\n  targetNamespace: store\n");
    let run = repo.branch().edit(LISTING, "a-", "c-").edit(LISTING, "namespace: store", "namespace: other").check();
    assert_eq!((run.status, run.fates()), (0, vec![]));
}

#[test]
fn common_metadata_protects() {
    let repo = themed();
    repo.append(DOCS, "  commonMetadata:\n    annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}\n");
    assert_eq!(repo.branch().remove("apps/docs/theme.yaml").check().fates(), ["orphaned ConfigMap/docs/theme"]);
}

#[test]
fn a_missing_component_fails_unless_ignored() {
    let repo = Repo::flux();
    assert_eq!(
        repo.branch().append(DOCS, "  components: [../absent]\n").check().findings(),
        [format!("render-failure {DOCS}:13")]
    );
    assert_eq!(repo.append(DOCS, "  ignoreMissingComponents: true\n").check().rules(), NOTHING);
}

#[test]
fn yes_is_no_boolean() {
    assert_eq!(
        Repo::flux().branch().edit(DOCS, "prune: true", "prune: yes").check().findings(),
        [format!("invalid-spec {DOCS}:9")]
    );
}

#[cfg(unix)]
#[test]
fn a_symlink_never_reaches_the_controller() {
    let repo = themed();
    repo.branch().rename("apps/docs/theme.yaml", "shared/theme.yaml");
    std::os::unix::fs::symlink("../../shared/theme.yaml", repo.path().join("apps/docs/theme.yaml")).unwrap();
    let run = repo.check();
    assert_eq!((run.status, run.fates()), (1, vec!["deleted ConfigMap/docs/theme".into()]));
}

#[test]
fn a_kube_config_is_a_cluster_of_its_own() {
    let repo = Repo::flux();
    repo.write(
        "clusters/prod/edge.yaml",
        kustomization("edge", "./apps/docs") + "  kubeConfig: {secretRef: {name: edge}}\n",
    );
    let run = repo.branch().remove("clusters/prod/edge.yaml").check();
    let json = run.json();
    let site = json["changes"].as_array().unwrap().iter().find(|it| it["object"] == "Deployment/docs/site").unwrap();
    assert_eq!(
        (site["cluster"].as_str(), site["fate"].as_str()),
        (Some("clusters/prod/flux-system/edge"), Some("deleted"))
    );
}

/// `docs` reads a second GitRepository, which has `reference`.
fn pinned(reference: &str) -> Repo {
    let repo = themed();
    let source = repo.read(ROOT).split("---").next().unwrap().replace("name: flux-system", "name: release");
    repo.write("clusters/prod/release.yaml", source.replace("branch: main", reference)).edit(
        DOCS,
        "    name: flux-system",
        "    name: release",
    );
    repo
}

#[test]
fn a_wider_semver_range_applies_the_newer_tag() {
    let repo = pinned("semver: 1.x");
    repo.commit("One").git(&["tag", "v1.4.0"]);
    repo.remove("apps/docs/theme.yaml").commit("Two").git(&["tag", "v2.0.0"]);
    let run = repo.branch().edit("clusters/prod/release.yaml", "1.x", "'>=1.0.0'").check();
    assert_eq!(run.fates(), ["deleted ConfigMap/docs/theme"]);
    assert_eq!(run.findings(), ["unexpected-deletion clusters/prod/release.yaml:10"]);
}

#[test]
fn a_removal_behind_another_branch_is_deferred_even_if_that_is_not_here() {
    for is_here in [true, false] {
        let repo = pinned("branch: stable");
        repo.branch();
        if is_here {
            repo.git(&["branch", "stable"]);
        }
        assert_eq!(repo.remove("apps/docs/theme.yaml").check().fates(), ["deferred ConfigMap/docs/theme"]);
    }
}

#[test]
fn a_crd_in_the_fleet_decides_the_scope() {
    let repo = Repo::flux();
    let definition = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: zones.example.com}, \
                      spec: {group: example.com, scope: Cluster, names: {kind: Zone}}}";
    repo.write("apps/docs/zone.yaml", "{apiVersion: example.com/v1, kind: Zone, metadata: {name: a, namespace: docs}}")
        .branch();
    let run = repo.write("infrastructure/crd.yaml", definition).edit("apps/docs/zone.yaml", "docs", "store").check();
    assert_eq!((run.status, run.fates()), (0, vec![]));
}

#[test]
fn the_remedy_names_every_owner_that_must_let_go() {
    let repo = Repo::flux();
    let listing = "clusters/prod/kustomization.yaml";
    repo.write("clusters/prod/apps/kustomization.yaml", "resources: [../docs.yaml, ../store.yaml]\n");
    repo.write(listing, "resources: [flux-system/gotk-sync.yaml, infrastructure.yaml, apps]\n").branch();
    let run = repo.edit(listing, ", apps]", "]").check();
    assert!(run.stdout.contains("go to `Kustomization/flux-system/docs` and "), "{}", run.stdout);
    assert!(!run.stdout.contains("`Kustomization/flux-system/docs` and set"), "{}", run.stdout);
}

#[test]
fn another_api_group_is_another_object() {
    let run = Repo::flux().branch().edit("apps/store/database.yaml", "postgresql.cnpg.io", "example.com").check();
    assert_eq!((run.status, run.fates()), (1, vec!["deleted Cluster/store/orders".into()]));
}

#[test]
fn a_layout_that_the_change_adds_cannot_blind_the_gate() {
    let repo = Repo::flux();
    repo.branch().write(".prunelint.yaml", "sources: {GitRepository/flux-system/flux-system: apps}\n");
    assert!(repo.check().rules().contains(&"missing-path".into()));
}

#[test]
fn rolling_the_root_back_to_a_tag_prunes_what_came_since() {
    let repo = Repo::flux();
    repo.commit("One").git(&["tag", "v1"]);
    let run = repo
        .write("apps/docs/theme.yaml", config_map("docs", "theme"))
        .branch()
        .edit(ROOT, "branch: main", "tag: v1")
        .check();
    assert_eq!(run.fates(), ["deleted ConfigMap/docs/theme"]);
    assert_eq!(run.findings(), [format!("unexpected-deletion {ROOT}:10")]);
}

#[test]
fn pointing_the_root_at_another_repository_is_unverified() {
    let run = Repo::flux().branch().edit(ROOT, "example/fleet", "someone/else").check();
    assert_eq!(run.rules(), ["unverified-deletion"]);
}

#[test]
fn a_repository_that_moves_to_another_owner_is_still_this_one() {
    assert_eq!(Repo::flux().branch().edit(ROOT, "example/fleet", "platform/fleet").check().rules(), NOTHING);
}

#[test]
fn a_source_that_is_misspelt_or_removed_is_reported() {
    let run = Repo::flux().branch().edit(DOCS, "    name: flux-system", "    name: flux-sytem").check();
    assert_eq!(run.rules(), ["broken-reference", "unverified-deletion"]);
    let run = pinned("branch: main").branch().remove("clusters/prod/release.yaml").check();
    assert_eq!(run.rules(), ["deletion", "render-failure"]);
}

#[test]
fn protection_added_while_suspended_never_reached_the_cluster() {
    let repo = themed();
    repo.commit("Start").append(DOCS, "  suspend: true\n").commit("Suspend");
    repo.append("apps/docs/theme.yaml", "  labels: {kustomize.toolkit.fluxcd.io/prune: disabled}\n").branch();
    let run = repo.edit(DOCS, "  suspend: true\n", "").remove("apps/docs/theme.yaml").check();
    assert_eq!(run.fates(), ["deleted ConfigMap/docs/theme"]);
}

#[test]
fn a_claim_renamed_with_its_file_is_abandoned() {
    let repo = Repo::flux();
    repo.branch().rename("apps/store/uploads.yaml", "apps/store/media.yaml").edit(LISTING, "uploads", "media");
    assert_eq!(repo.edit("apps/store/media.yaml", "uploads", "media").check().rules(), ["abandoned-claim"]);
}

#[test]
fn taking_force_away_in_the_same_change_may_come_too_late() {
    let repo = Repo::flux();
    repo.append(STORE, "  force: true\n").branch().edit(STORE, "  force: true\n", "").edit(
        "apps/store/uploads.yaml",
        "5Gi",
        "1Gi",
    );
    assert_eq!(repo.check().fates(), ["recreated? PersistentVolumeClaim/store/uploads"]);
}

#[test]
fn claim_templates_are_compared_as_claims() {
    let set = "apiVersion: apps/v1\nkind: StatefulSet\nmetadata: {name: db, namespace: docs}\nspec:\n  volumeClaimTemplates:\n    \
               - {metadata: {name: data}, spec: {resources: {requests: {storage: 1Gi}}}}\n";
    let repo = Repo::flux();
    assert_eq!(
        repo.write("apps/docs/db.yaml", set).branch().edit("apps/docs/db.yaml", "1Gi", "1024Mi").check().rules(),
        NOTHING
    );
    assert_eq!(repo.edit("apps/docs/db.yaml", "1024Mi", "2Gi").check().rules(), ["immutable-change"]);
}

#[test]
fn moving_the_namespace_into_the_spec_is_harmless() {
    let repo = Repo::flux();
    repo.branch().edit(LISTING, "namespace: store\n", "").append(STORE, "  targetNamespace: store\n");
    assert_eq!(repo.check().fates(), NOTHING);
}
