//! An owner that deletes its whole inventory, as its finalizer or a reinstall does.

use std::cell::LazyCell;
use std::sync::Arc;

use super::ledger::{CauseChain, Ledger};
use super::renames::AddedObjects;
use super::waiting::CONFIRMATION;
use super::{BlindSpot, Risk, Step};
use crate::render::{Applied, Guard, Owner};

/// An owner that moves to another parent may get its new spec during its deletion, and `finalize` goes by that.
pub fn cascade_by_new_spec(ledger: &mut Ledger, parent: &Owner, applied: &Applied, chain: &CauseChain) {
    let owners = [ledger.base, ledger.head].map(|fleet| fleet.as_owner(&parent.cluster, &applied.id));
    let [Some(old), Some(new)] = owners else { return };
    if new.prune_policy.cascades && !old.prune_policy.cascades && new.prune_policy.tracking.may_cascade_by_new_spec() {
        uninstall(ledger, old, Some(new), &chain.then(Step::Cascade(old.key.id.clone())).racing(true), false);
    }
}

/// The owner deletes its inventory. If it `races`, an owner at head may adopt an object first.
pub fn uninstall(
    ledger: &mut Ledger,
    owner: &Arc<Owner>,
    replacement: Option<&Arc<Owner>>,
    chain: &CauseChain,
    races: bool,
) {
    let added = LazyCell::new(|| replacement.map(|new| AddedObjects::new(owner, new)));
    // Either option on any object that would go holds back all of them.
    let asks = |it: &Applied| [it.policy.cascade, owner.prune_policy.prune_guard(it.policy)].contains(&Guard::Confirm);
    let needs_confirmation = owner.inventory.objects.iter().any(|it| it.policy.cascade != Guard::Blocked && asks(it));
    let chain = chain.clone().waiting(needs_confirmation.then_some(CONFIRMATION));
    for applied in &owner.inventory.objects {
        if applied.policy.is_hook || applied.policy.cascade == Guard::Blocked || ledger.is_excluded(owner, applied) {
            ledger.spare(owner, applied, chain.clone(), true);
        } else {
            ledger.lose(owner, applied, chain.clone(), races);
        }
        if ledger.head_owner(&owner.cluster, &applied.id).is_none() {
            let successor = added.as_ref().and_then(|it| it.successor_of(applied, ledger.blame.edits));
            ledger.note_successor(owner, applied, successor);
        }
    }
    let mut unseen = owner.inventory.unseen_contents().filter(|_| !owner.prune_policy.is_idle_when_unseen).peekable();
    let own_change = ledger.changes.get_mut(&(owner.key.home.clone(), owner.key.id.clone()));
    match own_change.filter(|it| it.fate.is_lost() && owner.prune_policy.is_stateful_when_unseen) {
        Some(change) => change.holds_unseen_data = unseen.peek().is_some(),
        None => ledger.blind_spots.extend(unseen.map(|it| BlindSpot::new(Risk::Pruned, owner, it, chain.cause.place))),
    }
}
