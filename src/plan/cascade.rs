//! What goes with an object that is lost: an owner's inventory, a Namespace's contents, a CRD's objects.

use std::cell::OnceCell;
use std::sync::Arc;

use foldhash::HashMap;

use super::ledger::{CauseChain, Key, Ledger, Owned, key};
use super::{Change, Fate, OwnedObject, Step, claims, prune, uninstall};
use crate::render::{Applied, Fleet, Guard, Owner, PartialRollout, Propagation, Tracking, defined_kind};

/// Renders an owner with the spec that it has against head, apart from what the partial rollout holds back.
pub type Replay<'a> = &'a dyn Fn(&Owner, &PartialRollout) -> Option<Arc<Owner>>;

/// Base's objects by what they cannot outlive.
#[derive(Default)]
struct Contents<'a> {
    by_namespace: HashMap<[&'a str; 2], Vec<Owned<'a>>>,
    by_kind: HashMap<[&'a str; 3], Vec<Owned<'a>>>,
}

impl<'a> Contents<'a> {
    fn of(fleet: &'a Fleet) -> Self {
        let mut contents = Self::default();
        for owned @ (owner, Applied { id, .. }) in fleet.objects() {
            contents.by_namespace.entry([&owner.cluster, &id.namespace]).or_default().push(owned);
            contents.by_kind.entry([&owner.cluster, &id.group, &id.kind]).or_default().push(owned);
        }
        contents
    }
}

/// The further losses if each object that races between two owners is pruned before it is adopted.
pub fn at_risk(ledger: &Ledger, replay: Replay) -> Vec<Change> {
    let mut worst = Ledger::new(ledger.blame, ledger.is_stateful);
    for change in ledger.changes.values().filter(|change| change.fate == Fate::Moved && change.race) {
        if let Some(OwnedObject { owner, applied }) = &change.before {
            worst.settle((owner, applied), Fate::Recreated, CauseChain::of(change));
        }
    }
    follow_up(&mut worst, replay);
    claims::delete_claims_of_sets(&mut worst);
    let is_new_information = |(key, change): &(Key, Box<Change>)| {
        change.fate.is_lost() && ledger.changes.get(key).is_none_or(|known| !known.fate.is_lost() && !known.race)
    };
    worst.changes.into_iter().filter(is_new_information).map(|(_, change)| *change).collect()
}

/// Draws the consequences of every change so far, and of those consequences.
pub fn follow_up(ledger: &mut Ledger, replay: Replay) {
    let base = ledger.base;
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
        if let Some(owner) = owner.filter(|_| fate.is_lost()) {
            let replacement = ledger.head.as_owner(cluster, change.successor.as_ref().unwrap_or(id));
            let propagation = change.propagation(ledger.head);
            ledger.deleted_owners.extend((fate == Fate::Deleted).then(|| owner.key.clone()));
            delete_owner(ledger, owner, replacement, propagation, &chain)
        } else if let Some(owner) = owner {
            abandon_owner(ledger, owner, &chain, replay)
        } else if fate.is_lost() {
            let contents = contents.get_or_init(|| Contents::of(base));
            let inside = match defined {
                Some((group, kind)) => contents.by_kind.get(&[cluster.as_str(), group, kind]),
                None => contents.by_namespace.get(&[cluster.as_str(), id.name.as_str()]),
            };
            let chain = chain.then(Step::Contained(id.clone()));
            inside.into_iter().flatten().for_each(|it| _ = ledger.settle(*it, Fate::Deleted, Some(chain.clone())));
        }
    }
}

fn delete_owner(
    ledger: &mut Ledger,
    owner: &Arc<Owner>,
    replacement: Option<&Arc<Owner>>,
    propagation: Propagation,
    chain: &CauseChain,
) {
    let needed = owner.prune_policy.needs_to_cascade.clone().map(|id| (owner.key.home.clone(), id));
    let is_cut_off = needed.and_then(|key| ledger.changes.get(&key)).is_some_and(|it| it.fate == Fate::Deleted);
    let is_released = match propagation {
        Propagation::Foreground => false,
        Propagation::Background => owner.prune_policy.releases_in_background,
        Propagation::Orphan => owner.prune_policy.tracking == Tracking::OwnerReference,
    };
    if owner.prune_policy.cascades && !is_cut_off && !is_released {
        let chain = chain.then(Step::Cascade(owner.key.id.clone())).waiting(owner.prune_policy.cascade_waits);
        uninstall::uninstall(ledger, owner, replacement, &chain, true);
    } else {
        let chain = chain.then(Step::Released(owner.key.id.clone()));
        for applied in &owner.inventory.objects {
            let is_marked =
                applied.policy.is_hook || [applied.policy.prune, applied.policy.cascade].contains(&Guard::Blocked);
            ledger.spare(owner, applied, chain.clone(), is_marked && !owner.prune_policy.can_delete(applied.policy));
        }
    }
}

/// An orphaned owner carries on with its last spec, against each new revision.
fn abandon_owner(ledger: &mut Ledger, owner: &Arc<Owner>, chain: &CauseChain, replay: Replay) {
    if ledger.head.owner(&owner.key).is_some() {
        return;
    }
    if let Some(orphaned) = replay(owner, &PartialRollout::default()).filter(|it| it.rendering.is_rendered()) {
        let leaving: Vec<_> =
            owner.inventory.objects.iter().filter(|it| orphaned.inventory.get(&it.id).is_none()).collect();
        prune::prune(ledger, owner, &orphaned, &leaving, None, &OnceCell::new());
    }
    let chain = chain.then(Step::Released(owner.key.id.clone()));
    for applied in &owner.inventory.objects {
        if !ledger.changes.contains_key(&key(owner, applied)) {
            ledger.spare(owner, applied, chain.clone(), true);
        }
    }
}
