//! The objects that leave an owner's render: Flux's garbage collection, Argo CD's prune, Helm's upgrade.

use std::cell::OnceCell;
use std::sync::Arc;

use foldhash::HashMap;

use super::adoption;
use super::ledger::{CauseChain, Ledger};
use super::order::Order;
use super::renames::AddedObjects;
use super::waiting::{self, CONFIRMATION};
use super::{Cause, Edit, Fate, Step};
use crate::render::{Applied, Guard, Owner};

const EMPTY_GUARD: &str = "until the next manual sync, or until it renders anything again";

/// `pruner` no longer renders `leaving`. It is the owner at head, or with a part of the change if there is a
/// `stale` trail, which then ends in the prune. Calls for the same two owners share `added`.
pub fn prune<'p>(
    ledger: &mut Ledger,
    before: &Arc<Owner>,
    pruner: &'p Arc<Owner>,
    leaving: &[&Applied],
    stale: Option<&CauseChain>,
    added: &OnceCell<AddedObjects<'p>>,
) {
    if leaving.is_empty() {
        return;
    }
    let (policy, id) = (&pruner.prune_policy, &pruner.key.id);
    let added = || added.get_or_init(|| AddedObjects::new(before, pruner));
    let needs_confirmation = leaving.iter().any(|applied| policy.prune_guard(applied.policy) == Guard::Confirm);
    let is_held_back = policy.guards_empty && pruner.inventory.is_empty();
    let waits =
        ledger.waits(pruner).or(is_held_back.then_some(EMPTY_GUARD)).or(needs_confirmation.then_some(CONFIRMATION));
    let races = stale.is_none() && ledger.blame.sides.races_a_pause(before, pruner);
    let (mut orders, setting) = (HashMap::default(), OnceCell::new());
    for &applied in leaving {
        let (adopter, adopted) = ledger.head_owner(&before.cluster, &applied.id).unzip();
        if adopter.is_none()
            && let Some(rotation) = added().rotation_of(applied)
        {
            ledger.settle(before, applied, Fate::Rotated, None);
            ledger.note_successor(before, applied, Some(rotation));
            continue;
        }
        let successor = adopter.is_none().then(|| added().successor_of(applied, ledger.blame.edits)).flatten();
        // What lacked a namespace failed every apply, so giving it one loses nothing.
        let gains_namespace =
            applied.id.namespace.is_empty() && successor.is_some_and(|it| !it.id.namespace.is_empty());
        if gains_namespace && before.inventory.outcome.is_broken() {
            continue;
        }
        let departure = || ledger.blame.departure(before, pruner, applied, successor, &setting);
        let chain = stale.cloned().unwrap_or_else(|| {
            let cause = resumption(ledger, before, pruner, applied).unwrap_or_else(departure);
            CauseChain::new(cause).racing(races)
        });
        let is_kept = applied.policy.is_hook
            || ledger.is_excluded(before, applied)
            || policy.keeps.as_ref() == Some(&applied.id)
            || policy.prune_guard(applied.policy) == Guard::Blocked;
        if is_kept || !policy.prunes {
            ledger.spare(before, applied, chain.then(Step::Dropped(id.clone())), is_kept);
        } else {
            let chain = if stale.is_some() { chain } else { chain.then(Step::Pruned(id.clone())) }.waiting(waits);
            match adopter.filter(|adopter| adopter.key != before.key).zip(adopted) {
                _ if adopted.is_some_and(|adopted| adopted.policy.is_untracked) => {
                    _ = ledger.settle(before, applied, Fate::Deleted, Some(chain))
                }
                Some((adopter, adopted)) => {
                    let head = &ledger.blame.sides.head;
                    let order = orders.entry(&adopter.key).or_insert_with(|| Order::of(pruner, adopter, head));
                    adoption::hand_over(ledger, (before, applied), (adopter, adopted), *order, chain)
                }
                None => ledger.lose(before, applied, chain, false),
            }
        }
        ledger.note_successor(before, applied, successor);
    }
}

/// Why an object that left the render in an earlier change goes only now.
fn resumption(ledger: &Ledger, before: &Owner, after: &Owner, applied: &Applied) -> Option<Cause> {
    let in_source = || {
        let switch = &before.suspended_source.as_ref()?.switch;
        let source =
            after.looked_up().find(|it| Some(it.id()) == before.suspended_source.as_ref().map(|it| it.id.clone()));
        let edited = || ledger.blame.edits.first_change_in(source?.provenance.document.file.as_str());
        ledger.blame.difference(Some(switch), None).or_else(edited).filter(|_| after.suspended_source.is_none())
    };
    let in_specs = || {
        let dependencies = waiting::dependencies(before, &ledger.blame.sides.base).into_iter().map(Arc::as_ref);
        std::iter::once(before).chain(dependencies).find_map(|old| {
            let new = ledger.blame.sides.head.owner(&old.key)?;
            ledger.blame.difference(Some(&old.manifest.node), Some(&new.manifest.node))
        })
    };
    let has_left = before.rendering.is_rendered() && before.rendering.get(&applied.id).is_none();
    let place = in_source().or_else(|| has_left.then(in_specs)?)?;
    Some(Cause { place, edit: Edit::Resumed })
}
