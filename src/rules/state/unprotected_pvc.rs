//! A claim that its owner can delete.

use super::{Problem, Survey, exposed, one_slip, written_at};
use crate::manifest::{Node, ObjectId};
use crate::render::Owner;
use crate::rules::Severity;
use crate::rules::wording::{Wording, protection};

pub fn check<'a>(survey: &'a Survey, owner: &'a Owner) -> Vec<Problem<'a>> {
    let problems = exposed(owner, "PersistentVolumeClaim").map(|claim| {
        let is_retained = is_retained(survey, &owner.cluster, &claim.object.node);
        let problem = Problem::of_object(owner, claim, written_at(claim), move |who| {
            let harm = match is_retained {
                true => who.pick("leaving the data on a released volume", "leaving the data on released volumes"),
                false => who.pick("and the data with it", "and the data with them"),
            };
            let message = format!("{}, {harm}", one_slip(owner, who));
            Wording::new(message, "its owner can delete this claim").advise(protection(owner).map(|annotation| {
                format!("Add {annotation} to the claim's `metadata.annotations`, or let `prunelint audit --fix` do so")
            }))
        });
        Problem { degree: (!is_retained).into(), severity: is_retained.then_some(Severity::Warning), ..problem }
            .mended_by_protection(owner)
    });
    problems.collect()
}

/// Whether the claim's volume is known to outlive it.
fn is_retained(survey: &Survey, cluster: &str, claim: &Node) -> bool {
    let find =
        |group, kind, name| survey.find(cluster, &ObjectId::new(group, kind, "", name)).map(|it| &it.object.node);
    if let Some(volume) = find("", "PersistentVolume", claim.text_at("spec.volumeName")) {
        // A volume that is written by hand is retained unless it says otherwise.
        return matches!(volume.text_at("spec.persistentVolumeReclaimPolicy"), "" | "Retain");
    }
    match claim.at("spec.storageClassName") {
        Some(name) => find("storage.k8s.io", "StorageClass", name.text())
            .is_some_and(|it| it.text_at("reclaimPolicy") == "Retain"),
        None => survey.retains_by_default(cluster),
    }
}
