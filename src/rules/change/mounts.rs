//! The claims that an object mounts, or has its chart mount.

use crate::rules::prelude::*;

pub const CLAIM: &str = "PersistentVolumeClaim";

/// Each with the line that names it.
pub fn of(applied: &Applied) -> Vec<(ObjectId, Span)> {
    let node = &applied.object.node;
    let target = ["spec.targetNamespace", "spec.destination.namespace"].iter().find_map(|path| node.at(path));
    let namespace = target.map_or(applied.id.namespace.as_str(), |it| it.text());
    let mut found = Vec::new();
    if let Some(spec) = node.get("spec").filter(|_| !namespace.is_empty()) {
        spec.visit(&mut |map| {
            let is_off = map.at("enabled").and_then(|it| it.as_bool()) == Some(false);
            let name = map.at("persistentVolumeClaim.claimName").or(map.at("existingClaim").filter(|_| !is_off));
            let name = name.filter(|it| !it.text().is_empty() && !it.text().contains(['{', '$']));
            found.extend(name.map(|name| (ObjectId::new("", CLAIM, namespace, name.text()), name.span)));
        });
    }
    found
}
