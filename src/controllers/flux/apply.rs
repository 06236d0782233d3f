//! What kustomize-controller refuses or leaves out when it applies what it has built.

use ecow::eco_format;

use super::marks;
use super::variables::is_encrypted;
use crate::controllers;
use crate::kustomize::Selector;
use crate::manifest::{Fault, Node, Object};
use crate::render::{BarrierKind, IgnoredField, Rendering, scope};

/// Why the object makes its Kustomization apply nothing.
pub fn refusal(object: &Object, kustomization: &Node) -> Option<Fault> {
    let is_undecrypted = || {
        let is_decrypted = kustomization.at("spec.decryption").is_some();
        object.kind() == "Secret" && is_encrypted(object) && !is_decrypted && !marks::is_exempt_from_decryption(object)
    };
    let is_applied = || marks::policy(object, None).barrier.is_none_or(|it| it.kind != BarrierKind::Excluded);
    let is_namespaced = || {
        scope::is_known_namespaced(object.group(), object.kind())
            || (object.group().ends_with(".toolkit.fluxcd.io") && !scope::is_listed(object.group(), object.kind()))
    };
    let message = if object.name().is_empty() {
        "this object's name is empty once its variables are substituted".into()
    } else if object.api_version().is_empty() {
        eco_format!("{} has no `apiVersion`", object.id())
    } else if is_undecrypted() {
        "this Secret is encrypted with SOPS, and its Kustomization has no `spec.decryption`".into()
    } else if object.namespace().is_empty() && is_namespaced() && is_applied() {
        let id = object.id();
        eco_format!("{id} has no namespace, and Flux has no default; give it one, or set `spec.targetNamespace`")
    } else {
        return None;
    };
    Some(Fault::new(object.node.span_at("metadata.name"), message))
}

/// `spec.ignore`. The dry run still has every field, so one that cannot change is refused or forced all the same.
pub fn ignore_fields(kustomization: &Node, rendering: &mut Rendering) -> Result<(), Fault> {
    for rule in kustomization.items_at("spec.ignore") {
        let selector = rule.at("target").map(Selector::new).transpose()?;
        let fields: Vec<_> = rule.items_at("paths").iter().filter_map(IgnoredField::of_pointer).collect();
        rendering.ignore_fields(marks::PROTECTION.0, |applied| {
            if selector.as_ref().is_some_and(|selector| !selector.matches(&applied.object)) {
                return Vec::new();
            }
            let is_owner = controllers::name_of(&applied.id).is_some();
            let counts = |field: &&IgnoredField| is_owner || field.is_metadata() || field.path == ["spec", "replicas"];
            fields.iter().filter(counts).cloned().collect()
        });
    }
    Ok(())
}
