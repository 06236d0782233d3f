//! Force or replace applies to a stateful object.

use super::{Problem, Survey};
use crate::render::Owner;
use crate::render::{Applied, Force, ForceMode};
use crate::rules::wording::Wording;

pub fn check<'a>(survey: &'a Survey, owner: &'a Owner) -> Vec<Problem<'a>> {
    let problems = owner.inventory.objects.iter().filter_map(|applied| {
        let force = applied
            .policy
            .force
            .filter(|force| can_harm(*force, applied) && survey.policy.is_stateful(&applied.object))?;
        let problem = Problem::of_object(owner, applied, force.span, move |who| {
            let message = match force.mode {
                ForceMode::InPlace => format!("Every sync overwrites {who} whole, with what the cluster has filled in"),
                ForceMode::OnConflict => {
                    format!("An edit to an immutable field would delete {who} and create {} empty", who.it())
                }
                ForceMode::Always => format!("Every sync deletes {who} and creates {} empty", who.it()),
            };
            let remedy = match force.is_own {
                true => "Take the option off this object",
                false => "Take the option off the owner, and put it on just the objects that need it, such as Jobs",
            };
            Wording::new(message, "no protection stops this").advise([remedy])
        });
        let accomplice = if force.is_own { problem.accomplice } else { Some(owner.manifest.provenance.document) };
        Some(Problem { degree: force.mode as u128, accomplice, ..problem })
    });
    problems.collect()
}

fn can_harm(force: Force, Applied { id, policy, .. }: &Applied) -> bool {
    // A Namespace has no immutable field, and replacing a CRD is the usual way to apply a large one.
    let is_safe =
        id.is("", "Namespace") || (id.kind == "CustomResourceDefinition" && force.mode != ForceMode::OnConflict);
    !(is_safe || policy.is_hook || policy.is_frozen || policy.is_disposable)
}
