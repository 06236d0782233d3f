//! Force or replace applies to a stateful object.

use crate::render::{Force, ForceMode};
use crate::rules::prelude::*;

pub fn check<'a>(cx: &'a FleetContext, owner: &'a Owner) -> impl Iterator<Item = Problem<'a>> {
    owner.inventory.objects.iter().filter_map(|applied| {
        let force =
            applied.policy.force.filter(|it| can_harm(*it, applied) && cx.policy.is_stateful(&applied.object))?;
        let problem = Problem::of_object(owner, applied, force.span, move |names| {
            let message = match force.mode {
                ForceMode::InPlace => {
                    format!("Every sync overwrites {names} whole, with what the cluster has filled in")
                }
                ForceMode::OnConflict => {
                    format!("An edit to an immutable field would delete {names} and create {} empty", names.it())
                }
                ForceMode::Always => format!("Every sync deletes {names} and creates {} empty", names.it()),
            };
            let remedy = match force.is_own {
                true => "Take the option off this object",
                false => "Take the option off the owner, and put it on just the objects that need it, such as Jobs",
            };
            Wording::new(message, "no protection stops this").advise([remedy])
        });
        let related_document =
            if force.is_own { problem.related_document } else { Some(owner.manifest.provenance.document) };
        Some(Problem { degree: force.mode as u128, related_document, ..problem })
    })
}

fn can_harm(force: Force, Applied { id, policy, .. }: &Applied) -> bool {
    // A Namespace has no immutable field, and replacing a CRD is the usual way to apply a large one.
    let is_safe =
        id.is("", "Namespace") || (id.kind == "CustomResourceDefinition" && force.mode != ForceMode::OnConflict);
    !(is_safe || policy.is_hook || policy.is_frozen || policy.is_disposable)
}
