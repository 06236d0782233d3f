//! The objects that leave an owner's render: Flux's garbage collection, Argo CD's prune, Helm's upgrade.

use std::cell::OnceCell;
use std::sync::Arc;

use foldhash::HashMap;

use super::ledger::{CauseChain, Ledger, Owned, is_adopted};
use super::renames::AddedObjects;
use super::waiting::{self, CONFIRMATION, waits_for};
use super::{Cause, Edit, Fate, Step, uninstall};
use crate::render::{Applied, Guard, Owner, SuspendedSource};

const EMPTY_GUARD: &str = "until the next manual sync, or until it renders anything again";

/// Settles the objects that `pruner` no longer renders. `pruner` is the owner at head or, with a `stale` chain that
/// already ends in the prune, the owner during a partial rollout. Calls for the same two owners share `added`.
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
    let races = stale.is_none() && ledger.blame.sides.races_a_suspension(before, pruner);
    let (mut orders, setting) = (HashMap::default(), OnceCell::new());
    for &applied in leaving {
        let (old, at_head) = ((before, applied), ledger.head_owner(&before.cluster, &applied.id));
        if let Some(rotation) = at_head.is_none().then(|| added().rotation_of(applied)).flatten() {
            ledger.settle(old, Fate::Rotated, None);
            ledger.note_successor(before, applied, Some(rotation));
            continue;
        }
        let successor = at_head.is_none().then(|| added().successor_of(applied, ledger.blame.edits)).flatten();
        // What lacked a namespace failed every apply, so giving it one loses nothing.
        let gains_namespace =
            applied.id.namespace.is_empty() && successor.is_some_and(|it| !it.id.namespace.is_empty());
        if gains_namespace && before.inventory.outcome.is_broken() {
            continue;
        }
        let departure = || ledger.blame.departure(before, pruner, applied, successor, &setting);
        let cause = || resumption(ledger, before, pruner, applied).unwrap_or_else(departure);
        let chain = stale.cloned().unwrap_or_else(|| CauseChain::new(cause()).racing(races));
        let is_kept = applied.policy.is_hook
            || ledger.is_excluded(before, applied)
            || policy.keeps.as_ref() == Some(&applied.id)
            || policy.prune_guard(applied.policy) == Guard::Blocked;
        if is_kept || !policy.prunes {
            ledger.spare(before, applied, chain.then(Step::Dropped(id.clone())), is_kept);
        } else {
            let chain = if stale.is_some() { chain } else { chain.then(Step::Pruned(id.clone())) }.waiting(waits);
            match at_head {
                Some((_, new)) if new.policy.is_untracked => _ = ledger.settle(old, Fate::Deleted, Some(chain)),
                Some((adopter, new)) if adopter.key != before.key && is_adopted(before, adopter, new) => {
                    let order = || [waits_for(pruner, adopter, ledger.head), waits_for(adopter, pruner, ledger.head)];
                    let order = *orders.entry(&adopter.key).or_insert_with(order);
                    hand_over(ledger, old, adopter, order, chain)
                }
                _ => ledger.lose(before, applied, chain, false),
            }
        }
        ledger.note_successor(before, applied, successor);
    }
}

/// The object survives if `adopter` applies it before it is pruned. `order` says whether the pruner depends on the
/// adopter, and whether the adopter depends on the pruner.
fn hand_over(
    ledger: &mut Ledger,
    old @ (before, applied): Owned,
    adopter: &Owner,
    order: [bool; 2],
    chain: CauseChain,
) {
    let [pruner_is_later, adopter_is_later] = order;
    let adopter_waits = ledger.waits_to_apply(adopter).is_some();
    if pruner_is_later || (chain.is_deferred && !adopter_waits) {
        ledger.settle(old, Fate::Moved, Some(chain.racing(false)));
        return;
    }
    uninstall::cascade_by_new_spec(ledger, before, applied, &chain);
    // If both owners applied it at base, either may have labelled it last.
    let was_shared = ledger.base.owners_of(&before.cluster, &applied.id).any(|(owner, _)| owner.key == adopter.key);
    if !was_shared && (adopter_is_later || (adopter_waits && !chain.is_deferred)) {
        ledger.lose(before, applied, chain, false);
    } else {
        ledger.settle(old, Fate::Moved, Some(chain.racing(true)));
    }
}

/// Why an object that left the render in an earlier change goes only now.
fn resumption(ledger: &Ledger, before: &Owner, after: &Owner, applied: &Applied) -> Option<Cause> {
    let in_source = || {
        let SuspendedSource { id, switch, .. } = before.suspended_source.as_ref()?;
        let source = after.looked_up().find(|it| it.id() == *id);
        let edited = || ledger.blame.edits.first_change_in(source?.provenance.document.file.as_str());
        ledger.blame.difference(Some(switch), None).or_else(edited).filter(|_| after.suspended_source.is_none())
    };
    let in_specs = || {
        let dependencies = waiting::dependencies(before, ledger.base).map(Arc::as_ref);
        std::iter::once(before).chain(dependencies).find_map(|old| {
            let new = ledger.head.owner(&old.key)?;
            ledger.blame.difference(Some(&old.manifest.node), Some(&new.manifest.node))
        })
    };
    let has_left = before.rendering.is_rendered() && before.rendering.get(&applied.id).is_none();
    let place = in_source().or_else(|| has_left.then(in_specs)?)?;
    Some(Cause { place, edit: Edit::Resumed })
}
