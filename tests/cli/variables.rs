//! Flux's `postBuild` substitution.

use crate::support::{Repo, config_map, kustomization};

const DOCS: &str = "clusters/prod/docs.yaml";

fn source(kind: &str, name: &str, data: &str) -> String {
    format!("apiVersion: v1\nkind: {kind}\nmetadata: {{name: {name}, namespace: flux-system}}\ndata:\n  {data}\n")
}

/// The owner `docs` renders `ConfigMap/docs/{name}` with this `postBuild`.
fn named(name: &str, post_build: &str) -> Repo {
    let repo = Repo::flux();
    repo.write("apps/docs/named.yaml", config_map("docs", name)).append(DOCS, &format!("  postBuild: {post_build}\n"));
    repo
}

fn rendered_name(repo: &Repo) -> String {
    let fates = repo.branch().remove("apps/docs/named.yaml").check().fates();
    fates[0].trim_start_matches("deleted ConfigMap/docs/").to_owned()
}

#[test]
fn later_sources_win_and_inline_values_beat_them() {
    let repo = named(
        "${A}-${B}-${C}",
        "{substitute: {C: inline}, substituteFrom: [{kind: ConfigMap, name: one}, {kind: ConfigMap, name: two}]}",
    );
    repo.write("infrastructure/one.yaml", source("ConfigMap", "one", "{A: \"fir\\nst\", B: first, C: first}"));
    repo.write("infrastructure/two.yaml", source("ConfigMap", "two", "{B: second, C: second}"));
    assert_eq!(rendered_name(&repo), "first-second-inline");
}

#[test]
fn a_secrets_value_is_substituted_and_never_shown() {
    let repo = named("a-${A}", "{substituteFrom: [{kind: Secret, name: one}]}");
    repo.write("infrastructure/one.yaml", source("Secret", "one", "A: c2Vjb25k"));
    let run = repo.branch().edit("infrastructure/one.yaml", "c2Vjb25k", "YW5vdGhlcg==").check();
    assert_eq!(run.findings(), ["unexpected-deletion infrastructure/one.yaml:5"]);
    assert_eq!(run.fates(), ["deleted ConfigMap/docs/a-***"]);
}

#[test]
fn nothing_is_substituted_without_a_variable() {
    assert!(named("a${X:=b}", "{}").run(&["render"]).stdout.contains("a${X:=b}"));
    assert_eq!(rendered_name(&named("a${X:=b}", "{substituteStrategy: Always}")), "ab");
}

#[test]
fn an_object_can_opt_out() {
    let repo = named("a${X}", "{substitute: {X: b}}");
    repo.append("apps/docs/named.yaml", "  labels: {kustomize.toolkit.fluxcd.io/substitute: disabled}\n");
    assert_eq!(rendered_name(&repo), "a${X}");
}

#[test]
fn an_owner_may_read_what_it_renders_itself() {
    let repo = named("${X}", "{substituteFrom: [{kind: ConfigMap, name: own, optional: true}]}");
    repo.write("apps/docs/own.yaml", source("ConfigMap", "own", "X: settled"));
    assert_eq!(rendered_name(&repo), "settled");
}

#[test]
fn deleting_a_required_source_stalls_its_reader() {
    let repo = named("a-${X}", "{substituteFrom: [{kind: ConfigMap, name: one}]}");
    let run = repo
        .write("infrastructure/one.yaml", source("ConfigMap", "one", "X: b"))
        .branch()
        .remove("infrastructure/one.yaml")
        .check();
    assert_eq!(run.fates(), ["deleted ConfigMap/flux-system/one"]);
    assert_eq!(run.rules(), ["deletion", "render-failure"]);
}

#[test]
fn deleting_an_optional_source_brings_the_default_back() {
    let repo =
        named("${X:=plain}", "{substitute: {Y: y1}, substituteFrom: [{kind: ConfigMap, name: one, optional: true}]}");
    let run = repo
        .write("infrastructure/one.yaml", source("ConfigMap", "one", "X: gold"))
        .branch()
        .remove("infrastructure/one.yaml")
        .check();
    assert_eq!(run.fates(), ["deleted ConfigMap/docs/gold", "deleted ConfigMap/flux-system/one"]);
    assert!(run.findings().contains(&"unexpected-deletion infrastructure/one.yaml:5".into()), "{:?}", run.findings());
}

#[test]
fn a_substituted_value_takes_its_type() {
    let repo = named("a", "{substitute: {PRUNE: 'false'}}");
    repo.write("apps/docs/wiki.yaml", kustomization("wiki", "./apps/wiki").replace("true", "${PRUNE}"));
    repo.write("apps/wiki/a.yaml", config_map("docs", "one")).write("apps/wiki/b.yaml", config_map("docs", "two"));
    assert_eq!(repo.branch().remove("apps/wiki/b.yaml").check().fates(), ["orphaned ConfigMap/docs/two"]);
}

#[test]
fn a_path_that_only_the_cluster_knows_is_not_missing() {
    let repo = named("a", "{substituteFrom: [{kind: ConfigMap, name: in-the-cluster}]}");
    let run = repo.branch().write("apps/docs/wiki.yaml", kustomization("wiki", "./apps/${STAGE}")).check();
    assert_eq!((run.status, run.rules()), (0, vec!["unverified".into()]));
}

#[test]
fn shell_syntax_that_flux_cannot_read_fails_the_build() {
    let repo = named("a", "{substitute: {X: b}}");
    let run = repo.branch().append("apps/docs/named.yaml", "data:\n  run.sh: echo ${files[@]}\n").check();
    assert_eq!(run.findings(), ["render-failure apps/docs/named.yaml:7"]);
}
