//! Reads the fields that Flux's owners share.

use ecow::{EcoString, eco_format};

pub use crate::controllers::spec_reader::SpecReader;
use crate::manifest::{Node, Object, ObjectId, Span};
use crate::render::{ClusterName, Dependency, Propagation, PrunePolicy, SyncOrder, SyncPolicy, Tracking};

pub const SUSPENDED: &str = "until it is resumed";
pub const RECONCILE: &str = "fluxcd.controlplane.io/reconcile";

/// The line of the annotation that suspends one of Flux Operator's owners.
pub fn operator_suspension(manifest: &Object) -> Option<Span> {
    manifest.annotation(RECONCILE).filter(|value| value.text().eq_ignore_ascii_case("disabled")).map(|it| it.span)
}

/// What Kustomizations, HelmReleases and ResourceSets share. The finalizer of a suspended one deletes nothing.
pub fn sync_policy(suspension: Option<Span>, tracking: Tracking) -> SyncPolicy {
    let mut prune = PrunePolicy { prunes: true, cascades: suspension.is_none(), tracking, ..Default::default() };
    (prune.prune_propagation, prune.cascade_propagation) = (Propagation::Background, Propagation::Background);
    let waits = suspension.and(Some(SUSPENDED));
    let order = SyncOrder { waits, suspension, stops_on_refusal: true, ..Default::default() };
    SyncPolicy { prune, order, ..Default::default() }
}

/// The object that `reference` names, in the referrer's namespace unless it says otherwise.
pub fn referenced(reference: &Node, group: &str, kind: &str, referrer: &Object) -> ObjectId {
    let namespace = reference.at("namespace").map_or(referrer.namespace(), Node::text);
    ObjectId::new(group, kind, namespace, reference.text_at("name"))
}

pub fn dependencies(manifest: &Object) -> Vec<Dependency> {
    let is_known = |entry: &&Node| !manifest.is_unknown(entry.text_at("name"));
    let dependency = |entry: &Node| Dependency {
        id: referenced(entry, manifest.group(), manifest.kind(), manifest),
        span: entry.span_at("name"),
        awaits_revision: entry.at("readyExpr").is_none(),
    };
    manifest.node.items_at("spec.dependsOn").iter().filter(is_known).map(dependency).collect()
}

/// A `kubeConfig` is a cluster of its own, named after the object that holds its address.
pub fn target_cluster(manifest: &Object, home: &ClusterName) -> Option<EcoString> {
    let config = manifest.node.at("spec.kubeConfig")?;
    let name = config.at("secretRef.name").or(config.at("configMapRef.name"))?.text();
    Some(eco_format!("{home}/{}/{name}", manifest.namespace()))
}
