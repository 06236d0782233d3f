//! Protection that is in Git and does not reach the live object.

use std::sync::Arc;

use super::{Problem, Survey, written_at};
use crate::remedy::levers;
use crate::render::Owner;
use crate::rules::barrier::reason;
use crate::rules::wording::Wording;

pub fn check<'a>(_: &Survey, owner: &'a Owner) -> Vec<Problem<'a>> {
    let desired = owner.rendering.objects.iter().take_while(|_| !Arc::ptr_eq(&owner.rendering, &owner.inventory));
    let problems = desired.filter_map(|applied| {
        let live = owner.inventory.get(&applied.id)?;
        let is_weaker = live.is_less_protected_than(applied);
        let annotation = levers::protect(owner, &applied.id).into_iter().next()?;
        let barrier = owner.barrier(applied).filter(|_| is_weaker && owner.prune_policy.can_delete(live.policy))?;
        Some(Problem::of_object(owner, applied, written_at(applied), move |who| {
            let message = format!("The protection of {who} does not reach the cluster: {}", reason(barrier));
            let remedy = match barrier.is_lasting() {
                true => format!("Annotate the live object too: `{}`", annotation.command()),
                false => "Keep the manifest until its owner has applied this revision".into(),
            };
            Wording::new(message, "the live object stays unprotected").advise([remedy])
        }))
    });
    problems.collect()
}
