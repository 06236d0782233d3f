//! The objects that stay and differ. An update that the API server refuses is forced, or stalls the owner.

use std::sync::Arc;

use super::immutable::{invalid_field, refused_change};
use super::ledger::{CauseChain, Ledger};
use super::uninstall;
use super::{Cause, Edit, Fate, ImmutableField, IsStateful, Place, Step};
use crate::render::{Applied, Force, ForceMode, Owner};

/// A new owner updates what it adopts like any other object of its own.
pub fn update_adopted(ledger: &mut Ledger, is_stateful: IsStateful) {
    let moves: Vec<_> = ledger.changes.values().filter(|change| change.fate == Fate::Moved).cloned().collect();
    for change in moves {
        let (Some(old), Some(new)) = (&change.before, &change.after) else { continue };
        apply(ledger, &old.owner, &new.owner, &old.applied, &new.applied, is_stateful);
        replace_always(ledger, &old.owner, &new.owner, &old.applied, &new.applied, is_stateful);
        // An update that is refused adopts nothing, so the old owner is sure to be first.
        let is_refused = ledger.changes[&(change.cluster.clone(), change.id.clone())].immutable.is_some();
        if let Some(chain) = CauseChain::of(&change).filter(|_| change.race && is_refused) {
            let chain = chain.racing(false).then(Step::Pruned(old.owner.key.id.clone()));
            ledger.settle(&old.owner, &old.applied, Fate::Recreated, Some(chain));
        }
    }
}

pub fn apply(
    ledger: &mut Ledger,
    before: &Arc<Owner>,
    after: &Arc<Owner>,
    old: &Applied,
    new: &Applied,
    is_stateful: IsStateful,
) {
    let is_applied = !new.policy.is_frozen && !new.policy.is_hook;
    let refused = refused_change(&old.object, &new.object).filter(|_| is_applied).map(|path| {
        let changed = ledger.blame.difference(old.object.node.at(path), new.object.node.at(path));
        let place = changed
            .or_else(|| Some(ledger.blame.owner(before, after).place).filter(|it| ledger.blame.edits.is_changed(*it)));
        ImmutableField { path: path.into(), place: place.unwrap_or(Place::head(new.object.node.span_at(path))) }
    });
    let forces = [new.policy.force, old.policy.force.filter(|force| force.is_own)];
    let deletes = |force: &Force| force.mode != ForceMode::InPlace;
    let force = forces.into_iter().flatten().find(deletes);
    // An owner that stops forcing may still meet the new object with its old spec.
    let stale_force = old
        .policy
        .force
        .filter(|it| force.is_none() && deletes(it) && before.key == after.key && before.order.waits.is_none());
    let force = force.or(stale_force);
    match (refused, force) {
        (Some(ImmutableField { path, place }), Some(force)) => {
            // A Job is made to be run again, and is replaced as a matter of course where it asks to be.
            let is_job = old.id.is("batch", "Job");
            if !is_stateful(&old.object) && (force.mode == ForceMode::Always || (is_job && force.is_own)) {
                ledger.settle(before, old, Fate::Changed, None);
                return;
            }
            let chain =
                CauseChain::new(Cause { place, edit: Edit::Immutable(path) }).then(Step::Forced(after.key.id.clone()));
            let chain = chain.racing(stale_force.is_some()).waiting(ledger.waits_to_apply(after));
            // What is invalid in itself cannot be created again either.
            let is_gone = after.order.stops_on_refusal && invalid_field(&new.object).is_some();
            let change = ledger.settle(before, old, if is_gone { Fate::Deleted } else { Fate::Recreated }, Some(chain));
            change.into_iter().for_each(|change| change.is_expected = is_job);
        }
        (Some(ImmutableField { path, place }), None)
            if after.prune_policy.reinstalls_on_failure && before.key == after.key =>
        {
            let chain = CauseChain::new(Cause { place, edit: Edit::Immutable(path) });
            let chain = chain.then(Step::Reinstalled(after.key.id.clone())).waiting(ledger.waits_to_apply(after));
            ledger.settle(before, old, Fate::Changed, None);
            uninstall::uninstall(ledger, before, Some(after), &chain, false);
        }
        (immutable, _) => {
            let is_short_lived = old.object.node.at("spec.ttlSecondsAfterFinished").is_some();
            if immutable.is_some() && after.order.stops_on_refusal && !is_short_lived {
                ledger.refused.insert(after.key.clone());
            }
            ledger.settle(before, old, Fate::Changed, None);
            let change = ledger.changes.get_mut(&(before.cluster.clone(), old.id.clone()));
            change.filter(|it| it.fate <= Fate::Moved).into_iter().for_each(|it| it.immutable = immutable.clone());
        }
    }
}

/// Any sync deletes and creates such an object, whether or not it differs.
pub fn replace_always(
    ledger: &mut Ledger,
    before: &Arc<Owner>,
    after: &Owner,
    old: &Applied,
    new: &Applied,
    is_stateful: IsStateful,
) {
    let forces = [new.policy.force, old.policy.force.filter(|force| force.is_own)];
    let force = forces.into_iter().flatten().find(|force| force.mode == ForceMode::Always);
    if let Some(force) = force.filter(|_| !new.policy.is_hook && is_stateful(&old.object)) {
        let side = if new.policy.force.is_some_and(|it| it.span == force.span) { Place::head } else { Place::base };
        let chain = CauseChain::new(Cause { place: side(force.span), edit: Edit::Other })
            .then(Step::Forced(after.key.id.clone()));
        ledger.settle(before, old, Fate::Recreated, Some(chain.waiting(ledger.waits_to_apply(after))));
    }
}
