//! Flux Operator's ResourceSet.

use crate::argocd::rendered;
use crate::support::Repo;

const SET: &str = "clusters/prod/tenants.yaml";
const PROVIDER: &str = "clusters/prod/provider.yaml";

fn tenants() -> Repo {
    let repo = Repo::flux();
    repo.write(
        SET,
        "apiVersion: fluxcd.controlplane.io/v1
kind: ResourceSet
metadata:
  name: tenants
  namespace: flux-system
spec:
  inputs:
    - {tenant: red, wanted: enabled}
    - {tenant: blue, wanted: enabled}
  resources:
    - apiVersion: v1
      kind: ServiceAccount
      metadata:
        name: << inputs.tenant >>
        namespace: docs
        annotations: {fluxcd.controlplane.io/reconcile: << inputs.wanted | quote >>}
  resourcesTemplate: |
    <<- range until 2 >>
    ---
    apiVersion: v1
    kind: LimitRange
    metadata:
      name: << inputs.tenant >>-<< . >>
      namespace: docs
    <<- end >>
",
    );
    repo
}

#[test]
fn each_template_is_rendered_once_for_each_input() {
    let repo = tenants();
    assert_eq!(rendered(&repo, "LimitRange"), ["blue-0", "blue-1", "red-0", "red-1"]);
    let run = repo.branch().edit(SET, "blue, wanted: enabled", "blue, wanted: disabled").check();
    assert_eq!(run.fates(), ["deleted ServiceAccount/docs/blue"]);
    assert_eq!(run.findings(), [format!("unexpected-deletion {SET}:9")]);
}

#[test]
fn blame_finds_the_line_of_the_template() {
    let run = tenants().branch().edit(SET, ">>-<< .", ">>-x<< .").check();
    assert_eq!(run.findings(), [format!("unexpected-deletion {SET}:23")]);
}

#[test]
fn marks_on_the_set_or_its_objects_stop_a_deletion() {
    for (old, new, fate) in [
        ("", "", "deleted"),
        ("annotations: {", "annotations: {fluxcd.controlplane.io/prune: disabled, ", "orphaned"),
        ("annotations: {", "annotations: {kustomize.toolkit.fluxcd.io/prune: disabled, ", "deleted"),
        ("spec:", "  annotations: {fluxcd.controlplane.io/reconcile: disabled}\nspec:", "orphaned"),
    ] {
        let fates = tenants().edit(SET, old, new).branch().remove(SET).check().fates();
        assert_eq!(fates.last().unwrap(), &format!("{fate} ServiceAccount/docs/red"), "{new}");
    }
}

#[test]
fn a_static_provider_is_read_and_any_other_is_unseen() {
    for (kind, rule) in [("Static", "unexpected-deletion"), ("GitHubPullRequest", "unverified")] {
        let repo = tenants();
        let header = "apiVersion: fluxcd.controlplane.io/v1\nkind: ResourceSetInputProvider\n\
                      metadata: {name: more, namespace: flux-system}\n";
        repo.write(
            PROVIDER,
            format!("{header}spec:\n  type: {kind}\n  defaultValues: {{tenant: green, wanted: enabled}}\n"),
        );
        repo.append(SET, "  inputsFrom: [{name: more}]\n").branch();
        assert_eq!(repo.edit(PROVIDER, "green", "olive").check().findings(), [format!("{rule} {PROVIDER}:6")]);
    }
}

#[test]
fn a_missing_input_fails_the_set() {
    let run = tenants().branch().edit(SET, "tenant: blue", "team: blue").check();
    assert_eq!((run.rules(), run.fates()), (vec!["render-failure".into()], vec![]));
}
