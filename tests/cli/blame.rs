//! Each loss leads to the one changed line that causes it, among others that do not.

use crate::support::{Repo, config_map, kustomization};

const DOCS: &str = "clusters/prod/docs.yaml";
const LISTING: &str = "apps/store/kustomization.yaml";

#[track_caller]
fn assert_blames(repo: &Repo, place: &str) {
    // A bystander: an edit that is harmless, in a file that the same owners read.
    repo.edit("apps/docs/site.yaml", "1.0.0", "1.0.1");
    let findings = repo.check().findings();
    let unexpected: Vec<_> = findings.iter().filter_map(|it| it.strip_prefix("unexpected-deletion ")).collect();
    assert_eq!(unexpected, [place], "{findings:?}");
}

#[test]
fn a_line_dropped_from_a_reordered_list() {
    let repo = Repo::flux();
    repo.branch().edit(
        LISTING,
        "  - api.yaml\n  - database.yaml\n  - uploads.yaml\n",
        "  - uploads.yaml\n  - api.yaml\n",
    );
    assert_blames(&repo, "apps/store/kustomization.yaml:6");
}

#[test]
fn a_line_dropped_while_the_directory_moves() {
    let repo = Repo::flux();
    repo.branch().edit(LISTING, "  - api.yaml\n", "").rename("apps/store", "teams/store").edit(
        "clusters/prod/store.yaml",
        "./apps",
        "./teams",
    );
    assert_blames(&repo, "apps/store/kustomization.yaml:5");
}

#[test]
fn the_rule_of_an_ignore_file_that_matches() {
    let repo = Repo::flux();
    repo.write("apps/docs/theme.yaml", config_map("docs", "theme"))
        .branch()
        .write("apps/.sourceignore", "*.md\nthe*.yaml\n*.txt\n");
    assert_blames(&repo, "apps/.sourceignore:2");
}

#[test]
fn the_source_of_a_replacement() {
    let repo = Repo::flux();
    repo.write("apps/store/names.yaml", config_map("store", "names") + "data:\n  other: a\n  api: shop\n");
    repo.append(LISTING, "  - names.yaml\nreplacements:\n  - source: {name: names, fieldPath: data.api}\n    targets: [{select: {kind: Service}}]\n");
    repo.branch().edit("apps/store/names.yaml", "other: a", "other: b").edit("apps/store/names.yaml", "shop", "mall");
    assert_blames(&repo, "apps/store/names.yaml:8");
}

#[test]
fn a_parents_patch() {
    let repo = Repo::flux();
    let patch = "patches:\n  - target: {name: docs}\n    patch: |\n      - op: add\n        path: /spec/namePrefix\n        value: a-\n";
    repo.write(
        "clusters/prod/kustomization.yaml",
        format!("resources: [flux-system/gotk-sync.yaml, docs.yaml]\n{patch}"),
    );
    repo.branch().edit("clusters/prod/kustomization.yaml", "a-", "b-");
    assert_blames(&repo, "clusters/prod/kustomization.yaml:7");
}

#[test]
fn a_parents_variable_in_a_childs_path() {
    let repo = Repo::flux();
    repo.append(DOCS, "  postBuild:\n    substitute:\n      STAGE: blue\n")
        .write("apps/docs/wiki.yaml", kustomization("wiki", "./wiki/${STAGE}"));
    repo.write("wiki/blue/a.yaml", config_map("docs", "blue")).write("wiki/green/a.yaml", config_map("docs", "green"));
    repo.branch().edit(DOCS, "blue", "green");
    assert_blames(&repo, "clusters/prod/docs.yaml:15");
}

#[test]
fn a_component_dropped_from_the_spec() {
    let repo = Repo::flux();
    for name in ["one", "two"] {
        repo.write(
            &format!("parts/{name}/kustomization.yaml"),
            "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\nresources: [a.yaml]\n",
        );
        repo.write(&format!("parts/{name}/a.yaml"), config_map("docs", name));
    }
    repo.append(DOCS, "  components:\n    - ../../parts/one\n    - ../../parts/two\n").branch().edit(
        DOCS,
        "    - ../../parts/two\n",
        "",
    );
    assert_blames(&repo, "clusters/prod/docs.yaml:15");
}

#[test]
fn a_component_that_brings_a_delete_patch_is_no_plain_sight() {
    let repo = Repo::flux();
    let patch = "patches:\n  - patch: '{$patch: delete, apiVersion: v1, kind: Service, metadata: {name: api}}'\n";
    repo.write(
        "parts/lean/kustomization.yaml",
        format!("apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\n{patch}"),
    );
    repo.branch().append(LISTING, "components: [../../parts/lean]\n");
    assert_blames(&repo, "apps/store/kustomization.yaml:8");
}

#[test]
fn an_anchor_that_names_the_object() {
    let repo = Repo::flux();
    repo.write(
        "apps/docs/theme.yaml",
        "data: {app: &app theme}\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: *app, namespace: docs}\n",
    );
    repo.branch().edit("apps/docs/theme.yaml", "theme", "style");
    assert_blames(&repo, "apps/docs/theme.yaml:1");
}

#[test]
fn a_manifest_moved_to_where_nothing_reads_it() {
    let repo = Repo::flux();
    repo.write("apps/docs/theme.yaml", config_map("docs", "theme"))
        .branch()
        .rename("apps/docs/theme.yaml", "apps/theme.yaml");
    assert_blames(&repo, "apps/theme.yaml:1");
}

#[test]
fn a_setting_that_takes_the_path_out_of_the_artifact() {
    let root = "clusters/prod/flux-system/gotk-sync.yaml";
    let run = Repo::flux().branch().edit(root, "  ref:", "  ignore: /apps/docs\n  ref:").check();
    assert_eq!(run.findings(), [format!("missing-path {root}:9")]);
}
