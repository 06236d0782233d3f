//! What goes with an object that is lost: an owner's inventory, a Namespace's contents, a CRD's objects.

use std::cell::OnceCell;
use std::sync::Arc;

use foldhash::HashMap;

use super::ledger::{CauseChain, Key, Ledger};
use super::prune;
use super::uninstall;
use super::{Change, Fate, OwnedObject, Step, claims};
use crate::render::{Applied, Fleet, Guard, Owner, PartialRollout, Propagation, Tracking, defined_kind};

/// An owner with the spec that it has, on head's files and among head's objects, but for those of the partial rollout.
pub type Replay<'a> = &'a dyn Fn(&Owner, &PartialRollout) -> Option<Arc<Owner>>;

/// Base's objects by what they cannot outlive.
#[derive(Default)]
struct Contents<'a> {
    by_namespace: HashMap<[&'a str; 2], Vec<(&'a Arc<Owner>, &'a Applied)>>,
    by_kind: HashMap<[&'a str; 3], Vec<(&'a Arc<Owner>, &'a Applied)>>,
}

impl<'a> Contents<'a> {
    fn of(fleet: &'a Fleet) -> Self {
        let mut contents = Self::default();
        for adopted @ (owner, Applied { id, .. }) in fleet.objects() {
            contents.by_namespace.entry([&owner.cluster, &id.namespace]).or_default().push(adopted);
            contents.by_kind.entry([&owner.cluster, &id.group, &id.kind]).or_default().push(adopted);
        }
        contents
    }
}

/// The further losses if each object that races between two owners is pruned before it is adopted.
pub fn at_risk(ledger: &Ledger, replay: Replay) -> Vec<Change> {
    let mut worst = Ledger::new(ledger.blame);
    for change in ledger.changes.values().filter(|change| change.fate == Fate::Moved && change.race) {
        if let Some(OwnedObject { owner, applied }) = &change.before {
            worst.settle(owner, applied, Fate::Recreated, CauseChain::of(change));
        }
    }
    follow_up(&mut worst, replay);
    claims::delete_claims_of_sets(&mut worst);
    let is_new_information = |(key, change): &(Key, Change)| {
        change.fate.is_lost() && ledger.changes.get(key).is_none_or(|known| !known.fate.is_lost() && !known.race)
    };
    worst.changes.into_iter().filter(is_new_information).map(|(_, change)| change).collect()
}

/// Draws the consequences of every change so far, and of those consequences.
pub fn follow_up(ledger: &mut Ledger, replay: Replay) {
    let base = &ledger.blame.sides.base;
    let contents = OnceCell::new();
    while let Some(key) = ledger.pending.pop_front() {
        let (cluster, id) = &key;
        let owner = base.as_owner(cluster, id);
        let is_namespace = id.is("", "Namespace");
        let Some(change) = ledger.changes.get(&key) else { continue };
        let Some((_, Applied { object, .. })) = base.owners_of(cluster, id).next() else { continue };
        let defined = defined_kind(object);
        if owner.is_none() && !is_namespace && defined.is_none() {
            continue;
        }
        let (Some(chain), fate) = (CauseChain::of(change), change.fate) else { continue };
        if let Some(owner) = owner {
            let successor_id = change.successor.as_ref().unwrap_or(id);
            let successor = ledger.blame.sides.head.as_owner(cluster, successor_id);
            if fate.is_lost() {
                let propagation = change.propagation(&ledger.blame.sides.head);
                delete_owner(ledger, owner, successor, fate, propagation, &chain)
            } else {
                abandon_owner(ledger, owner, &chain, replay)
            }
        } else if fate.is_lost() {
            let contents = contents.get_or_init(|| Contents::of(base));
            let inside = match defined {
                Some((group, kind)) => contents.by_kind.get(&[cluster.as_str(), group, kind]),
                None => contents.by_namespace.get(&[cluster.as_str(), id.name.as_str()]),
            };
            let chain = chain.then(Step::Contained(id.clone()));
            for (owner, applied) in inside.into_iter().flatten() {
                ledger.settle(owner, applied, Fate::Deleted, Some(chain.clone()));
            }
        }
    }
}

fn delete_owner(
    ledger: &mut Ledger,
    owner: &Arc<Owner>,
    successor: Option<&Arc<Owner>>,
    fate: Fate,
    propagation: Propagation,
    chain: &CauseChain,
) {
    if fate == Fate::Deleted {
        ledger.deleted_owners.insert(owner.key.clone());
    }
    let needed = owner.prune_policy.needs_to_cascade.clone().map(|id| (owner.key.home.clone(), id));
    let is_cut_off = needed.and_then(|key| ledger.changes.get(&key)).is_some_and(|it| it.fate == Fate::Deleted);
    let is_released = match propagation {
        Propagation::Foreground => false,
        Propagation::Background => owner.prune_policy.releases_in_background,
        Propagation::Orphan => owner.prune_policy.tracking == Tracking::OwnerReference,
    };
    if owner.prune_policy.cascades && !is_cut_off && !is_released {
        let chain = chain.then(Step::Cascade(owner.key.id.clone())).waiting(owner.prune_policy.cascade_waits);
        uninstall::uninstall(ledger, owner, successor, &chain, true);
    } else {
        let chain = chain.then(Step::Released(owner.key.id.clone()));
        for applied in &owner.inventory.objects {
            ledger.spare(
                owner,
                applied,
                chain.clone(),
                !owner.prune_policy.can_delete(applied.policy) && is_marked(applied),
            );
        }
    }
}

/// An orphaned owner carries on with its last spec, against each new revision.
fn abandon_owner(ledger: &mut Ledger, owner: &Arc<Owner>, chain: &CauseChain, replay: Replay) {
    if ledger.blame.sides.head.owner(&owner.key).is_some() {
        return;
    }
    if let Some(orphaned) = replay(owner, &PartialRollout::default()).filter(|it| it.rendering.is_rendered()) {
        let leaving: Vec<_> =
            owner.inventory.objects.iter().filter(|it| orphaned.inventory.get(&it.id).is_none()).collect();
        prune::prune(ledger, owner, &orphaned, &leaving, None, &OnceCell::new());
    }
    let chain = chain.then(Step::Released(owner.key.id.clone()));
    for applied in &owner.inventory.objects {
        if !ledger.changes.contains_key(&(owner.cluster.clone(), applied.id.clone())) {
            ledger.spare(owner, applied, chain.clone(), true);
        }
    }
}

fn is_marked(applied: &Applied) -> bool {
    let policy = applied.policy;
    policy.is_hook || policy.prune == Guard::Blocked || policy.cascade == Guard::Blocked
}
