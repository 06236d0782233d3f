//! A change that reaches an owner in parts: its files, its spec and its variables.

use crate::helm::fixture;
use crate::support::{Repo, config_map, kustomization};

const READER: &str = "clusters/prod/docs.yaml";
const SETTINGS: &str = "infrastructure/settings.yaml";
const NAMED: &str = "apps/docs/named.yaml";
const FROM: &str = "{kind: ConfigMap, name: settings}";
const ORDERED: &str = "  dependsOn: [name: infrastructure]\n";
const LOST: [&str; 1] = ["recreated? ConfigMap/docs/a-gold-b"];

fn settings(name: &str, data: &str) -> String {
    config_map("flux-system", name) + &format!("data:\n  ZONE: east\n  {data}\n")
}

/// `docs` renders a ConfigMap called `name`, with variables that `infrastructure` applies.
fn fleet(name: &str) -> Repo {
    let repo = Repo::flux();
    repo.write(SETTINGS, settings("settings", "OLD: gold")).write(NAMED, config_map("docs", name));
    repo.append(READER, &format!("  postBuild: {{substituteFrom: [{FROM}]}}\n"));
    repo
}

fn renamed(repo: &Repo) -> &Repo {
    repo.branch().edit(SETTINGS, "OLD", "NEW").edit(NAMED, "OLD", "NEW")
}

/// Gives `docs` a source of its own, for the same branch.
fn polled_apart(repo: &Repo) -> &Repo {
    let source =
        "apiVersion: source.toolkit.fluxcd.io/v1\nkind: GitRepository\nmetadata: {name: own, namespace: flux-system}";
    let spec = format!("spec: {{url: '{}', ref: {{branch: main}}}}", crate::support::ORIGIN);
    repo.write("infrastructure/source.yaml", format!("{source}\n{spec}\n"));
    repo.edit(READER, "    name: flux-system", "    name: own")
}

#[track_caller]
fn assert_quiet(repo: &Repo) {
    let run = repo.check();
    assert_eq!((run.status, run.fates()), (0, vec![]), "{}", run.stdout);
}

#[test]
fn a_renamed_variable_races_its_use() {
    let repo = fleet("a-${OLD}-b");
    let run = renamed(&repo).check();
    assert_eq!(run.fates(), LOST);
    assert_eq!(run.findings(), [format!("unexpected-deletion {SETTINGS}:8")]);
    assert!(run.stdout.contains("beside the old"), "{}", run.stdout);
}

#[test]
fn a_dependency_orders_them_if_it_is_live_and_shares_the_source() {
    assert_quiet(renamed(fleet("a-${OLD}-b").append(READER, ORDERED)));
    assert_eq!(renamed(&fleet("a-${OLD}-b")).append(READER, ORDERED).check().fates(), LOST);
    assert_eq!(renamed(polled_apart(&fleet("a-${OLD}-b")).append(READER, ORDERED)).check().fates(), LOST);
}

#[test]
fn a_name_that_is_refused_meanwhile_prunes_nothing() {
    for name in ["a-${OLD}", "${OLD}", "a.${OLD}.b"] {
        assert_quiet(renamed(&fleet(name)));
        // A variable that is about to come from Git is hardly in a source that only the cluster has.
        assert_quiet(renamed(fleet(name).edit(READER, FROM, &format!("{FROM}, {{kind: Secret, name: by-hand}}"))));
    }
    let role = fleet("a-${OLD}");
    role.edit(NAMED, "v1\nkind: ConfigMap", "rbac.authorization.k8s.io/v1\nkind: Role");
    assert_eq!(renamed(&role).check().fates(), ["recreated? Role/docs/a-gold"]);
}

#[test]
fn what_keeps_its_name_or_is_never_pruned_is_safe() {
    assert_quiet(renamed(fleet("a").append(NAMED, "data: {tier: '${OLD}'}\n")));
    assert_quiet(renamed(&fleet("a-${OLD:=gold}-b")));
    assert_quiet(renamed(fleet("a-${OLD}-b").edit(READER, "prune: true", "prune: false")));
    let protection = "  labels: {kustomize.toolkit.fluxcd.io/prune: disabled}\n";
    assert_quiet(renamed(fleet("a-${OLD}-b").append(NAMED, protection)));
    assert_quiet(fleet("a-${OLD}-b").append(SETTINGS, "  NEW: gold\n").branch().edit(NAMED, "OLD", "NEW"));
}

#[test]
fn old_files_meet_new_variables_only_from_another_source() {
    let inline = |repo: &Repo| _ = repo.branch().edit(SETTINGS, "OLD: gold", "").edit(NAMED, "${OLD}", "gold");
    let (together, apart) = (fleet("a-${OLD}-b"), fleet("a-${OLD}-b"));
    inline(&together);
    assert_quiet(&together);
    inline(polled_apart(&apart));
    assert_eq!(apart.check().fates(), LOST);
}

#[test]
fn a_variable_that_moves_is_unset_meanwhile_unless_one_owner_applies_both_places() {
    let into_the_spec = |file: &str| {
        let repo = fleet("a-${OLD}-b");
        repo.rename(SETTINGS, file).branch().edit(file, "OLD: gold", "");
        repo.edit(READER, "postBuild: {", "postBuild: {substitute: {OLD: gold}, ").check().fates()
    };
    assert_eq!(into_the_spec(SETTINGS), LOST);
    assert_eq!(into_the_spec("clusters/prod/settings.yaml"), [""; 0]);

    let into_another = |file: &str| {
        let repo = fleet("a-${OLD}-b");
        repo.write("clusters/prod/more.yaml", kustomization("more", "./more"));
        repo.write("more/anchor.yaml", config_map("docs", "anchor")).write(file, settings("more", ""));
        repo.edit(READER, FROM, &format!("{FROM}, {{kind: ConfigMap, name: more}}")).branch();
        repo.edit(SETTINGS, "OLD: gold", "").write(file, settings("more", "OLD: gold")).check().fates()
    };
    assert_eq!(into_another("more/more.yaml"), LOST);
    assert_eq!(into_another("infrastructure/more.yaml"), [""; 0]);
}

#[test]
fn a_new_source_is_waited_for_unless_it_is_optional() {
    for (is_optional, fates) in [(false, &[][..]), (true, &LOST)] {
        let repo = fleet("a-${OLD}-b");
        repo.rename(SETTINGS, "clusters/prod/settings.yaml").branch();
        repo.edit("clusters/prod/settings.yaml", "OLD: gold", "").write(SETTINGS, settings("more", "OLD: gold"));
        repo.edit(READER, FROM, &format!("{FROM}, {{kind: ConfigMap, name: more, optional: {is_optional}}}"));
        assert_eq!(repo.check().fates(), fates);
    }
}

#[test]
fn a_charts_values_race_its_templates() {
    let (values, template) = ("apps/wiki/values.yaml", "charts/wiki/templates/service.yaml");
    for (new_values, fates) in
        [("{served: true}", &["recreated? Service/wiki/wiki"][..]), ("{exposed: true, a: b}", &[])]
    {
        let repo = fixture::local();
        repo.write(values, config_map("wiki", "values") + "data:\n  values.yaml: '{exposed: true}'\n");
        repo.append(fixture::RELEASE, "  valuesFrom: [{kind: ConfigMap, name: values}]\n");
        repo.edit(template, ".service", ".exposed").branch().edit(values, "{exposed: true}", new_values);
        let condition = if fates.is_empty() { "or .Values.served .Values.exposed" } else { ".Values.served" };
        assert_eq!(repo.edit(template, ".Values.exposed", condition).check().fates(), fates);
    }
}

#[test]
fn a_renamed_variable_races_the_pin_that_brings_its_use() {
    let repo = fleet("a-${OLD}-b");
    polled_apart(&repo).edit("infrastructure/source.yaml", "branch: main", "tag: v1").commit("Pin").git(&["tag", "v1"]);
    repo.edit(NAMED, "OLD", "NEW").commit("Use the new name").git(&["tag", "v2"]);
    repo.branch().edit(SETTINGS, "OLD", "NEW").edit("infrastructure/source.yaml", "tag: v1", "tag: v2");
    assert_eq!(repo.check().fates(), LOST);
}

#[test]
fn a_late_variable_in_the_path_of_another_owner_prunes_what_that_applies() {
    let nested = |path: &str| {
        let repo = fleet("plain");
        repo.write("apps/docs/tier.yaml", kustomization("tier", path));
        repo.write("tiers/gold/a.yaml", config_map("docs", "tier"));
        repo.write("tiers/kustomization.yaml", "resources: []\n");
        repo.branch().edit(SETTINGS, "OLD", "NEW").edit("apps/docs/tier.yaml", "OLD", "NEW");
        repo
    };
    assert_eq!(nested("./tiers/${OLD}").check().fates(), ["recreated? ConfigMap/docs/tier"]);
    assert_quiet(&nested("./tiers/${OLD:=gold}"));
}
