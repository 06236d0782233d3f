//! A claim that its owner can delete.

use super::{accident_warning, exposed};
use crate::rules::prelude::*;

pub fn check<'a>(cx: &'a FleetContext, owner: &'a Owner) -> impl Iterator<Item = Problem<'a>> {
    exposed(owner, "PersistentVolumeClaim").map(move |claim| {
        let is_retained = is_retained(cx, &owner.cluster, &claim.object.node);
        let problem = Problem::unprotected(owner, claim, move |names| {
            let harm = match is_retained {
                true => names.pick("leaving the data on a released volume", "leaving the data on released volumes"),
                false => names.pick("and the data with it", "and the data with them"),
            };
            Wording::new(format!("{}, {harm}", accident_warning(owner, names)), "its owner can delete this claim")
                .advise(add_protection(owner, claim, "the claim's"))
        });
        Problem { degree: (!is_retained).into(), severity: is_retained.then_some(Severity::Warning), ..problem }
    })
}

/// Whether the claim's volume is known to outlive it.
fn is_retained(cx: &FleetContext, cluster: &str, claim: &Node) -> bool {
    let find = |group, kind, name| {
        let (_, applied) = cx.fleet.owners_of(cluster, &ObjectId::new(group, kind, "", name)).next()?;
        Some(&applied.object.node)
    };
    if let Some(volume) = find("", "PersistentVolume", claim.text_at("spec.volumeName")) {
        // A volume that is written by hand is retained unless it says otherwise.
        return matches!(volume.text_at("spec.persistentVolumeReclaimPolicy"), "" | "Retain");
    }
    match claim.at("spec.storageClassName") {
        Some(name) => find("storage.k8s.io", "StorageClass", name.text())
            .is_some_and(|it| it.text_at("reclaimPolicy") == "Retain"),
        None => cx.retains_by_default(cluster),
    }
}
