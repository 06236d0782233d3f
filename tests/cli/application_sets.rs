//! What an ApplicationSet generates, and what goes when it no longer does.

use crate::argocd::{NOTHING, object, rendered, rooted};
use crate::support::{ORIGIN, Repo};

const SET: &str = "argo/set.yaml";
const TEAMS: &str = "  - git: {repoURL: ORIGIN, revision: HEAD, directories: [{path: teams/*}]}\n";
const MEMBERS: &str = "  - merge:\n      mergeKeys: [name]\n      generators:\n\
                       \x20     - clusters: {selector: {matchLabels: {role: member}}, values: {team: red}}\n\
                       \x20     - list:\n          elements:\n          - {name: east, values.team: blue}\n\
                       \x20         - {name: west, values.team: never-made}\n";

/// A set over `teams/red` and `teams/blue`, each with a ConfigMap. Its generators start on line 13.
fn set(name: &str, path: &str, generators: &str) -> Repo {
    let repo = rooted();
    let text = format!(
        "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {{name: teams, namespace: argocd}}\nspec:\n  \
         template:\n    metadata: {{name: '{name}'}}\n    spec:\n      source: {{repoURL: ORIGIN, path: '{path}'}}\n      \
         destination: {{name: in-cluster, namespace: web}}\n      syncPolicy: {{automated: {{prune: true}}}}\n  \
         generators:\n{generators}"
    );
    repo.write(SET, text.replace("ORIGIN", &format!("'{ORIGIN}'")));
    repo.edit(SET, "      source:", "      project: default\n      source:");
    for team in ["red", "blue"] {
        repo.write(&format!("teams/{team}/map.yaml"), object("ConfigMap", team));
    }
    repo
}

fn teams() -> Repo {
    set("{{path.basename}}", "{{ path }}", TEAMS)
}

fn members() -> Repo {
    let repo = set("app-{{name}}", "teams/{{values.team}}", MEMBERS);
    repo.edit(SET, "name: in-cluster", "server: '{{server}}'");
    repo
}

fn generated(repo: &Repo) -> Vec<String> {
    rendered(repo, "Application").into_iter().filter(|name| name != "root").collect()
}

#[test]
fn each_generator_gives_its_parameters_in_both_syntaxes() {
    let files = "  - git: {repoURL: ORIGIN, revision: main, pathParamPrefix: at, files: [{path: 'conf/*.json'}]}\n";
    let list = "  - list: {elements: [{k: a, values: {v: x}}], elementsYaml: '[{k: b, values: {v: z}}]'}\n";
    let matrix = "  - matrix:\n      generators:\n      - list: {elements: [{t: red}, {t: pink}]}\n\
                  \x20     - git: {repoURL: ORIGIN, directories: [{path: 'teams/{{.t}}'}], values: {v: 'v{{.t}}'}}\n";
    let merge = "  - merge:\n      mergeKeys: [k]\n      generators:\n      - list: {elements: [{k: a, v: x}, {k: b, v: x}]}\n\
                 \x20     - list: {elements: [{k: b, v: z}, {k: c, v: z}]}\n";
    let selected = format!(
        "{TEAMS}    selector: {{matchExpressions: [{{key: path.basename, operator: NotIn, values: [red]}}]}}\n"
    );
    for (generators, flat, nested, names) in [
        (
            TEAMS,
            "{{path[0]}}-{{path.basename}}",
            "{{index .path.segments 0}}-{{.path.basename}}",
            &["teams-blue", "teams-red"][..],
        ),
        (
            files,
            "{{a.b}}-{{at.path.basenameNormalized}}",
            "{{.a.b}}-{{.at.path.basenameNormalized}}",
            &["1-conf", "2-de-ep", "3-de-ep"],
        ),
        (list, "{{k}}-{{values.v}}", "{{.k}}-{{.values.v}}", &["a-x", "b-z"]),
        (matrix, "{{path.basename}}-{{values.v}}", "{{.path.basename}}-{{.values.v}}", &["red-vred"]),
        (merge, "{{k}}-{{v}}", "{{.k}}-{{.v}}", &["a-x", "b-z"]),
        (&selected, "{{path.basename}}", "{{.path.basename}}", &["blue"]),
        ("  - clusters: {}\n", "{{name}}", "{{.nameNormalized}}", &["in-cluster"]),
    ] {
        let go = set(nested, "teams/red", &format!("{generators}  goTemplate: true\n"));
        for repo in [set(flat, "teams/red", &generators.replace("{{.", "{{")), go] {
            repo.write("conf/one.json", r#"{"a": {"b": 1}}"#).write("teams/.hidden/map.yaml", "");
            repo.write("conf/De_ep/two.json", r#"[{"a": {"b": 2}}, {"a": {"b": 3}}]"#);
            assert_eq!(generated(&repo), names, "{}", repo.read(SET));
        }
    }
}

#[test]
fn a_directory_removed_in_plain_sight_is_only_a_deletion() {
    let run = teams().branch().remove("teams/red").check();
    assert_eq!(run.fates(), ["deleted Application/argocd/red", "deleted ConfigMap/web/red"]);
    assert_eq!(run.rules(), ["deletion"]);
}

#[test]
fn a_pattern_that_matches_nothing_deletes_everything() {
    for (old, new) in [("teams/*", "./teams/*"), ("- git:", "- gti:")] {
        let run = teams().branch().edit(SET, old, new).check();
        assert_eq!(run.fates().iter().filter(|it| it.starts_with("deleted")).count(), 4, "{new}");
        assert_eq!(run.findings(), ["unexpected-deletion argo/set.yaml:13"], "{new}");
    }
}

#[test]
fn the_old_pattern_may_meet_the_moved_directories() {
    let run = teams().branch().rename("teams", "squads").edit(SET, "teams/*", "squads/*").check();
    assert!(run.fates().contains(&"recreated? ConfigMap/web/red".into()), "{:?}", run.fates());
}

#[test]
fn an_error_stops_the_set_before_any_change() {
    for (old, new) in [
        ("{{path.basename}}", "{{path.basenam}}"),
        ("  generators:", "  goTemplate: true\n  generators:"),
        ("  generators:\n", "  generators:\n  - list: {elements: [{replicas: 2}]}\n"),
        ("  generators:\n", "  generators:\n  - matrix: {generators: [{clusters: {}}]}\n"),
    ] {
        let run = teams().branch().edit(SET, old, new).check();
        assert_eq!((run.rules(), run.fates()), (vec!["render-failure".into()], vec![]), "{new}");
    }
}

#[test]
fn the_finalizer_is_added_unless_the_set_says_otherwise() {
    for (old, new, fate) in [
        ("", "", "deleted"),
        ("  generators:", "  syncPolicy: {preserveResourcesOnDeletion: true}\n  generators:", "orphaned"),
        ("true}}", "true}, preserveResourcesOnDeletion: true}", "deleted"),
        ("}}'}\n    spec", "}}', finalizers: [example.com/other]}\n    spec", "orphaned"),
        ("  generators:", "  templatePatch: 'metadata: {finalizers: [example.com/other]}'\n  generators:", "deleted"),
        ("  generators:", "  templatePatch: 'metadata: {finalizers: null}'\n  generators:", "orphaned"),
        ("  generators:", "  syncPolicy: {applicationsSync: create-update}\n  generators:", "deleted"),
    ] {
        let fates = teams().edit(SET, old, new).branch().remove(SET).check().fates();
        assert_eq!(fates.last().unwrap(), &format!("{fate} ConfigMap/web/red"), "{new}");
    }
}

#[test]
fn renaming_the_set_recreates_all_of_it() {
    let fates = teams().branch().edit(SET, "name: teams", "name: squads").check().fates();
    assert!(fates.contains(&"recreated ConfigMap/web/red".into()), "{fates:?}");
}

#[test]
fn the_policy_limits_updates_and_deletions() {
    for (policy, is_updated, is_deleted) in [
        ("sync", true, true),
        ("create-only", false, false),
        ("create-update", true, false),
        ("create-delete", false, true),
    ] {
        let fails = |old, new| {
            let repo = teams();
            repo.append(SET, &format!("  syncPolicy: {{applicationsSync: {policy}}}\n")).branch();
            repo.edit(SET, old, new).check().status == 1
        };
        assert_eq!([fails("namespace: web", "namespace: www"), fails("teams/*", "teams/r*")], [is_updated, is_deleted]);
    }
}

#[test]
fn a_generators_template_and_the_patch_outrank_the_sets() {
    let own =
        "  - list: {elements: [{t: red}], template: {metadata: {}, spec: {source: {path: teams/blue, repoURL: ''}}}}\n";
    assert_eq!(rendered(&set("{{t}}", "teams/red", own), "ConfigMap"), ["blue"]);
    let patch = "  - list:\n      elements:\n      - t: red\n        keep: true\n  goTemplate: true\n  templatePatch: |\n\
                 \x20   {{- if not .keep }}\n    spec: {destination: {namespace: scratch}}\n    {{- end }}\n";
    let run = set("{{.t}}", "teams/red", patch).branch().edit(SET, "keep: true", "keep: false").check();
    assert_eq!(run.findings(), ["unexpected-deletion argo/set.yaml:16"]);
}

#[test]
fn blame_reaches_the_file_that_a_parameter_is_in() {
    let repo = set("{{path.basename}}", "{{path}}", "  - git: {repoURL: ORIGIN, files: [{path: '*/team.yml'}]}\n");
    repo.edit(SET, "namespace: web", "namespace: '{{space}}'").write("teams/red/team.yml", "owner: a\nspace: one\n");
    let run = repo.branch().write("teams/red/team.yml", "owner: b\nspace: two\n").check();
    assert_eq!(run.findings(), ["unexpected-deletion teams/red/team.yml:2"]);
}

#[test]
fn unknown_clusters_have_stand_ins() {
    assert_eq!(generated(&members()), ["app-${any-role-member}", "app-east"]);
    for team in ["red", "blue"] {
        let run = members().branch().write(&format!("teams/{team}/map.yaml"), object("ConfigMap", "other")).check();
        assert_eq!(run.fates(), [format!("deleted ConfigMap/web/{team}")]);
    }
    assert_eq!(members().branch().remove("teams/blue").check().rules(), ["missing-path"]);
}

#[test]
fn no_edit_to_a_set_makes_an_unknown_cluster_come_or_go() {
    let run = members().branch().edit(SET, "role: member", "tier: gold").check();
    assert_eq!((run.rules(), run.fates()), (vec!["unverified".into(), "unverified-deletion".into()], vec![]));
    let run = members().branch().append(SET, "          - {name: south, values.team: nowhere}\n").check();
    assert_eq!(run.rules(), NOTHING);
    let run = members().branch().edit(SET, "server: '{{server}}'", "name: '{{name}}'").check();
    assert_eq!(run.fates(), NOTHING);
    // Without its element, `east` gets what any other cluster gets.
    let run = members().branch().edit(SET, "          - {name: east, values.team: blue}\n", "").check();
    assert_eq!(run.fates(), ["deleted ConfigMap/web/blue"]);
}

#[test]
fn clusters_come_from_secrets_and_from_the_config() {
    let repo = members();
    let secret = "  labels: {argocd.argoproj.io/secret-type: cluster, role: member}\n\
                  data: {name: ZWFzdA==, server: aHR0cHM6Ly9lYXN0LmV4YW1wbGUuY29t}\n";
    repo.write("argo/east.yaml", object("Secret", "east") + secret);
    repo.write(".prunelint.yaml", "clusters: {north: {server: 'https://north.example.com', labels: {role: member}}}\n");
    assert_eq!(generated(&repo), ["app-east", "app-north"]);
    // With the Secret goes the way to the cluster, so the cascade is skipped.
    let fates = repo.branch().remove("argo/east.yaml").check().fates();
    assert_eq!(
        fates,
        ["deleted Application/argocd/app-east", "deleted Secret/web/east", "orphaned ConfigMap/web/blue"]
    );
}

#[test]
fn a_generator_that_needs_a_service_is_judged_as_far_as_its_template_is_certain() {
    let requests = "  - pullRequest: {github: {owner: example, repo: site}}\n  goTemplate: true\n  goTemplateOptions: [missingkey=error]\n";
    let run = set("pr-{{.number}}", "teams/red", requests).branch().edit("teams/red/map.yaml", "red", "pink").check();
    assert_eq!(run.fates(), ["deleted ConfigMap/web/red"]);
    let unlocated = || set("pr-{{.number}}", "teams/{{.branch}}", requests);
    assert_eq!(unlocated().branch().edit(SET, "repo: site", "repo: blog").check().rules(), ["unverified"]);
    assert!(unlocated().branch().remove(SET).check().rules().contains(&"unverified-deletion".into()));
}

#[test]
fn a_template_that_cannot_be_known_makes_the_set_opaque() {
    let repo = set("{{.path.basename}}", "{{.path.path}}", &format!("{TEAMS}  goTemplate: true\n"));
    let run = repo.branch().edit(SET, "{{.path.basename}}", "{{randAlpha 5}}").check();
    assert_eq!((run.rules(), run.fates()), (vec!["unverified-deletion".into()], vec![]));
}

#[test]
fn unknown_applications_that_preserve_their_resources_go_quietly() {
    let repo = members();
    repo.append(SET, "  syncPolicy: {preserveResourcesOnDeletion: true}\n").branch();
    assert_eq!(repo.remove(SET).check().rules(), ["deletion", "orphan"]);
}
