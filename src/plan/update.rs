//! The objects that stay and differ. An update that the API server refuses is forced, or stalls the owner.

use super::blame::Blame;
use super::immutable::{forces, invalid_field, refused_change};
use super::ledger::{CauseChain, Ledger, Owned, key};
use super::{Cause, Edit, Fate, ImmutableField, Place, Step, uninstall};
use crate::render::{Force, ForceMode};

/// A new owner updates what it adopts like any other object of its own.
pub fn update_adopted(ledger: &mut Ledger) {
    let moves: Vec<_> = ledger.changes.values().filter(|change| change.fate == Fate::Moved).cloned().collect();
    for change in moves {
        let (Some(old), Some(new)) = (&change.before, &change.after) else { continue };
        let (old, new) = ((&old.owner, &*old.applied), (&new.owner, &*new.applied));
        apply(ledger, old, new);
        replace_always(ledger, old, new);
        // An update that is refused adopts nothing, so the old owner is sure to be first.
        let is_refused = ledger.changes[&(change.cluster.clone(), change.id.clone())].immutable.is_some();
        if let Some(chain) = CauseChain::of(&change).filter(|_| change.race && is_refused) {
            ledger.settle(old, Fate::Recreated, Some(chain.racing(false).then(Step::Pruned(old.0.key.id.clone()))));
        }
    }
}

/// The field whose change the API server refuses, with the line that changes it.
fn refused_field(blame: &Blame, (before, old): Owned, (after, new): Owned) -> Option<ImmutableField> {
    let path = refused_change(&old.object, &new.object).filter(|_| !new.policy.is_frozen && !new.policy.is_hook)?;
    let in_owner = || Some(blame.owner(before, after).place).filter(|it| blame.edits.is_changed(*it));
    let place = blame.difference(old.object.node.at(path), new.object.node.at(path)).or_else(in_owner);
    Some(ImmutableField { path: path.into(), place: place.unwrap_or(Place::head(new.object.node.span_at(path))) })
}

pub fn apply(ledger: &mut Ledger, live @ (before, old): Owned, desired @ (after, new): Owned) {
    let deletes = |force: &Force| force.mode != ForceMode::InPlace;
    let force = forces(old, new).find(deletes);
    // An owner that stops forcing may still meet the new object with its old spec.
    let may_be_stale = force.is_none() && before.key == after.key && before.order.waits.is_none();
    let stale_force = old.policy.force.filter(|it| may_be_stale && deletes(it));
    // A Job is made to be run again, and is replaced as a matter of course where it asks to be.
    let (is_job, is_stateful) = (old.id.is("batch", "Job"), ledger.is_stateful);
    let is_routine = |force: Force| force.mode == ForceMode::Always || (is_job && force.is_own);
    let reinstalls = after.prune_policy.reinstalls_on_failure && before.key == after.key;
    let cause = |field: ImmutableField| Cause { place: field.place, edit: Edit::Immutable(field.path) };
    match (refused_field(ledger.blame, live, desired), force.or(stale_force)) {
        (Some(_), Some(force)) if is_routine(force) && !is_stateful(&old.object) => {
            _ = ledger.settle(live, Fate::Changed, None)
        }
        (Some(field), Some(_)) => {
            let chain = ledger.upon_apply(after, cause(field), Step::Forced).racing(stale_force.is_some());
            // What is invalid in itself cannot be created again either.
            let is_gone = after.order.stops_on_refusal && invalid_field(&new.object).is_some();
            let change = ledger.settle(live, if is_gone { Fate::Deleted } else { Fate::Recreated }, Some(chain));
            change.into_iter().for_each(|change| change.is_expected = is_job);
        }
        (Some(field), None) if reinstalls => {
            let chain = ledger.upon_apply(after, cause(field), Step::Reinstalled);
            ledger.settle(live, Fate::Changed, None);
            uninstall::uninstall(ledger, before, Some(after), &chain, false);
        }
        (immutable, _) => {
            let is_short_lived = old.object.node.at("spec.ttlSecondsAfterFinished").is_some();
            if immutable.is_some() && after.order.stops_on_refusal && !is_short_lived {
                ledger.refused.insert(after.key.clone());
            }
            ledger.settle(live, Fate::Changed, None);
            if let Some(change) = ledger.changes.get_mut(&key(before, old)).filter(|it| it.fate <= Fate::Moved) {
                change.immutable = immutable;
            }
        }
    }
}

/// Under `Force=true,Replace=true`, any sync deletes and creates the object, whether or not it differs.
pub fn replace_always(ledger: &mut Ledger, live @ (_, old): Owned, (after, new): Owned) {
    let force = forces(old, new).find(|force| force.mode == ForceMode::Always);
    if let Some(force) = force.filter(|_| !new.policy.is_hook && (ledger.is_stateful)(&old.object)) {
        let side = if new.policy.force.is_some_and(|it| it.span == force.span) { Place::head } else { Place::base };
        let chain = ledger.upon_apply(after, Cause { place: side(force.span), edit: Edit::Other }, Step::Forced);
        ledger.settle(live, Fate::Recreated, Some(chain));
    }
}
