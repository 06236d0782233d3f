//! Protection that is in Git and does not reach the live object.

use super::written_at;
use crate::render::{Barrier, BarrierKind};
use crate::rules::prelude::*;

pub fn check<'a>(_: &FleetContext, owner: &'a Owner) -> impl Iterator<Item = Problem<'a>> {
    let desired = owner.rendering.objects.iter().take_while(|_| !Arc::ptr_eq(&owner.rendering, &owner.inventory));
    desired.filter_map(|applied| {
        let live = owner.inventory.get(&applied.id)?;
        let is_weaker = live.is_less_protected_than(applied);
        let annotation = spec_edits::protect(owner, &applied.id).into_iter().next()?;
        let unpackaged = owner.lint.packaged_by_version.map(|span| Barrier { kind: BarrierKind::Unpackaged, span });
        let barrier = owner
            .barrier(applied)
            .or(unpackaged)
            .filter(|_| is_weaker && owner.prune_policy.can_delete(live.policy))?;
        Some(Problem::of_object(owner, applied, written_at(applied), move |names| {
            let message = format!("The protection of {names} does not reach the cluster: {}", barrier_reason(barrier));
            let remedy = match barrier.is_lasting() {
                true => format!("Annotate the live object too: `{}`", crate::remedy::command(&annotation)),
                false if barrier.kind == BarrierKind::Unpackaged => {
                    "Raise `version` in the chart's `Chart.yaml`".into()
                }
                false => "Keep the manifest until its owner has applied this revision".into(),
            };
            Wording::new(message, "the live object stays unprotected").advise([remedy])
        }))
    })
}
