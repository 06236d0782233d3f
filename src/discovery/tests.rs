use std::sync::Arc;

use super::Discovery;
use crate::render::Evidence::{self, *};
use crate::render::{Fleet, Layout, RenderOptions};
use crate::snapshot::{MemoryFiles, Repository, Revision};

type Tree<'a> = &'a [(&'a str, String)];

const SETTINGS: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}";

fn flux(name: &str, path: &str) -> String {
    format!(
        "{{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {{name: {name}, namespace: flux-system}}, \
         spec: {{interval: 1h, prune: true, path: '{path}', sourceRef: {{kind: GitRepository, name: flux-system}}}}}}\n"
    )
}

fn argo(name: &str, path: &str) -> String {
    format!(
        "{{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {{name: {name}, namespace: argocd}}, \
         spec: {{destination: {{namespace: {name}}}, source: {{repoURL: 'https://git.example.com/a/fleet', path: '{path}'}}}}}}\n"
    )
}

/// The fleet of the last tree, as a change from the one before it if there is one.
fn fleet(trees: &[Tree]) -> Fleet {
    let directory = tempfile::tempdir().unwrap();
    gix::init(directory.path()).unwrap();
    let (discovery, layout) = (Discovery::new(Repository::discover(directory.path()).unwrap()), Layout::default());
    let next = |live: Option<Fleet>, tree: &Tree| {
        let revision =
            Revision { files: Arc::new(MemoryFiles::new(tree.to_vec())), commit: None, label: String::new() };
        Some(
            discovery.discover(RenderOptions { live: live.as_ref(), ..discovery.renderer.options(&revision, &layout) }),
        )
    };
    trees.iter().fold(None, next).unwrap()
}

#[track_caller]
fn assert_roots(trees: &[Tree], expected: &[(&str, Evidence)]) {
    let fleet = fleet(trees);
    assert_eq!(Vec::from_iter(fleet.roots.iter().map(|root| (root.cluster.as_str(), root.evidence))), expected);
}

#[test]
fn a_bootstrap_is_taken_as_its_overlay_builds_it() {
    let overlay = |name| {
        format!(
            "resources: [../../base]\npatches: [{{target: {{kind: Kustomization}}, patch: '- {{op: add, path: /spec/path, value: x/{name}}}'}}]"
        )
    };
    let tree = [
        ("base/kustomization.yaml", "resources: [sync.yaml]".into()),
        ("base/sync.yaml", flux("flux-system", "x/${NAME}")),
        ("x/a/kustomization.yaml", overlay("a")),
        ("x/b/kustomization.yaml", overlay("b")),
    ];
    assert_roots(&[&tree], &[("x/a", Bootstrap), ("x/b", Bootstrap)]);
}

#[test]
fn an_app_that_is_called_flux_system_is_no_bootstrap() {
    let tree = [
        ("top/all.yaml", flux("all", "owners")),
        ("owners/flux.yaml", flux("flux-system", "flux")),
        ("flux/settings.yaml", SETTINGS.into()),
    ];
    assert_roots(&[&tree], &[("top", TopOwners)]);
}

#[test]
fn a_ring_is_one_root_and_so_is_a_copy_of_its_first_owner() {
    let ring = [("apps/argocd.yaml", argo("argocd", "install")), ("install/root.yaml", argo("root", "apps"))];
    assert_eq!(Vec::from_iter(fleet(&[&ring]).roots.iter().map(|root| root.evidence)), [SelfManaged]);
    let copied = [("apps/root.yaml", argo("root", "apps")), ("by-hand/root.yaml", argo("root", "apps"))];
    assert_roots(&[&copied], &[("apps", SelfManaged)]);
}

#[test]
fn root_apps_whose_trees_have_one_owner_twice_are_two_clusters() {
    let tree = [
        ("top/a.yaml", argo("root-a", "a")),
        ("top/b.yaml", argo("root-b", "b")),
        ("a/shop.yaml", argo("shop", "shop")),
        ("b/shop.yaml", argo("shop", "shop")),
        ("shop/settings.yaml", SETTINGS.into()),
    ];
    assert_roots(&[&tree], &[("top/a", TopOwners), ("top/b", TopOwners)]);
}

#[test]
fn an_app_that_is_applied_by_hand_joins_the_only_cluster() {
    let tree = [
        ("k8s/flux/sync.yaml", flux("flux-system", "k8s/flux")),
        ("k8s/shop/sync.yaml", flux("shop", "k8s/shop/app")),
        ("k8s/shop/app/settings.yaml", SETTINGS.into()),
    ];
    assert_roots(&[&tree], &[("k8s/flux", Bootstrap), ("k8s/flux", TopOwners)]);
}

#[test]
fn a_guess_that_does_not_build_is_dropped() {
    let tree = [
        ("good/shop.yaml", argo("shop", "shop")),
        ("bad/kustomization.yaml", "resources: [shop.yaml, absent.yaml]".into()),
        ("bad/shop.yaml", argo("shop", "shop")),
        ("shop/settings.yaml", SETTINGS.into()),
    ];
    assert_roots(&[&tree], &[("good", TopOwners)]);
}

#[test]
fn with_the_owners_elsewhere_overlays_of_one_name_are_one_cluster() {
    let overlay = |name| format!("{{namespace: {name}, configMapGenerator: [name: a]}}");
    let tree = [
        ("blog/overlays/east/kustomization.yaml", overlay("blog")),
        ("shop/overlays/east/kustomization.yaml", overlay("shop")),
        ("shop/overlays/west/kustomization.yaml", overlay("shop")),
    ];
    assert_roots(&[&tree], &[("east", Manifests), ("east", Manifests), ("shop/overlays/west", Manifests)]);
}

#[test]
fn an_example_that_includes_an_overlay_does_not_hide_it() {
    let tree = [
        ("site/kustomization.yaml", "configMapGenerator: [name: a]".into()),
        ("tests/kustomization.yaml", "resources: [../site]".into()),
    ];
    assert_roots(&[&tree], &[("site", Manifests)]);
}

#[test]
fn a_root_that_moves_keeps_its_name_and_a_copy_is_a_new_cluster() {
    let at = |file| (file, argo("shop", "shop"));
    let settings = ("shop/settings.yaml", SETTINGS.to_owned());
    let base = [at("a/shop.yaml"), settings.clone()];
    let moved = fleet(&[&base, &[at("b/shop.yaml"), settings.clone()]]);
    assert_eq!((moved.roots.len(), moved.roots[0].cluster.as_str(), moved.owners().len()), (1, "a", 2));
    assert_roots(&[&base, &[at("a/shop.yaml"), at("b/shop.yaml"), settings]], &[("a", TopOwners), ("b", TopOwners)]);
}
