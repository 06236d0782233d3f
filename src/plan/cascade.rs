//! What goes with an object that is lost: an owner's inventory, a Namespace's contents, a CRD's objects.

use std::cell::{LazyCell, OnceCell};
use std::sync::Arc;

use foldhash::HashMap;

use super::ledger::{CauseChain, Ledger};
use super::owner_diff::CONFIRMATION;
use super::renames::AddedObjects;
use super::{BlindSpot, Change, Fate, Risk, Step};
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
        for held @ (owner, Applied { id, .. }) in fleet.objects() {
            contents.by_namespace.entry([&owner.cluster, &id.namespace]).or_default().push(held);
            contents.by_kind.entry([&owner.cluster, &id.group, &id.kind]).or_default().push(held);
        }
        contents
    }
}

impl Ledger<'_> {
    /// Draws the consequences of every change so far, and of those consequences.
    pub fn follow_up(&mut self, replay: Replay) {
        let base = &self.blame.sides.base;
        let contents = OnceCell::new();
        while let Some(key) = self.pending.pop_front() {
            let (cluster, id) = &key;
            let owner = base.as_owner(cluster, id);
            let is_namespace = id.is("", "Namespace");
            let Some(change) = self.changes.get(&key) else { continue };
            let Some((_, Applied { object, .. })) = base.owners_of(cluster, id).next() else { continue };
            let defined = defined_kind(object);
            if owner.is_none() && !is_namespace && defined.is_none() {
                continue;
            }
            let (Some(trail), fate) = (CauseChain::of(change), change.fate) else { continue };
            if let Some(owner) = owner {
                let successor_id = change.successor.as_ref().unwrap_or(id);
                let successor = self.blame.sides.head.as_owner(cluster, successor_id);
                if fate.is_lost() {
                    let propagation = propagation(change, &self.blame.sides.head);
                    self.delete_owner(owner, successor, fate, propagation, &trail)
                } else {
                    self.abandon_owner(owner, &trail, replay)
                }
            } else if fate.is_lost() {
                let contents = contents.get_or_init(|| Contents::of(base));
                let inside = match defined {
                    Some((group, kind)) => contents.by_kind.get(&[cluster.as_str(), group, kind]),
                    None => contents.by_namespace.get(&[cluster.as_str(), id.name.as_str()]),
                };
                let trail = trail.then(Step::Contained(id.clone()));
                for (owner, applied) in inside.into_iter().flatten() {
                    self.settle(owner, applied, Fate::Deleted, Some(trail.clone()));
                }
            }
        }
    }

    fn delete_owner(
        &mut self,
        owner: &Arc<Owner>,
        successor: Option<&Arc<Owner>>,
        fate: Fate,
        propagation: Propagation,
        trail: &CauseChain,
    ) {
        if fate == Fate::Deleted {
            self.deleted_owners.insert(owner.key.clone());
        }
        let needed = owner.prune_policy.needs_to_cascade.clone().map(|id| (owner.key.home.clone(), id));
        let is_cut_off = needed.and_then(|key| self.changes.get(&key)).is_some_and(|it| it.fate == Fate::Deleted);
        let is_released = match propagation {
            Propagation::Foreground => false,
            Propagation::Background => owner.prune_policy.releases_in_background,
            Propagation::Orphan => owner.prune_policy.tracking == Tracking::OwnerReference,
        };
        if owner.prune_policy.cascades && !is_cut_off && !is_released {
            let trail = trail.then(Step::Cascade(owner.key.id.clone())).waiting(owner.prune_policy.cascade_waits);
            self.uninstall(owner, successor, &trail, true);
        } else {
            let trail = trail.then(Step::Released(owner.key.id.clone()));
            for applied in &owner.inventory.objects {
                self.spare(
                    owner,
                    applied,
                    trail.clone(),
                    !owner.prune_policy.can_delete(applied.policy) && is_marked(applied),
                );
            }
        }
    }

    /// An owner that changes hands may get its new spec while it is being deleted, and its finalizer then goes by that.
    /// Argo CD's cascade is the finalizer itself, which cannot be added by then.
    pub fn cascade_by_new_spec(&mut self, parent: &Owner, applied: &Applied, trail: &CauseChain) {
        let sides = self.blame.sides;
        let [Some(old), Some(new)] = [&sides.base, &sides.head].map(|it| it.as_owner(&parent.cluster, &applied.id))
        else {
            return;
        };
        if new.prune_policy.cascades && !old.prune_policy.cascades && new.prune_policy.tracking != Tracking::Annotation
        {
            self.uninstall(old, Some(new), &trail.then(Step::Cascade(old.key.id.clone())).racing(true), false);
        }
    }

    /// The owner deletes its inventory. If it `races`, an owner at head may adopt an object first.
    pub fn uninstall(&mut self, owner: &Arc<Owner>, successor: Option<&Arc<Owner>>, trail: &CauseChain, races: bool) {
        let newcomers = LazyCell::new(|| successor.map(|successor| AddedObjects::new(owner, successor)));
        // Either option on any object that would go holds back all of them.
        let asks =
            |it: &Applied| [it.policy.cascade, owner.prune_policy.prune_guard(it.policy)].contains(&Guard::Confirm);
        let needs_confirmation =
            owner.inventory.objects.iter().any(|it| it.policy.cascade != Guard::Blocked && asks(it));
        let trail = trail.clone().waiting(needs_confirmation.then_some(CONFIRMATION));
        for applied in &owner.inventory.objects {
            if applied.policy.is_hook || applied.policy.cascade == Guard::Blocked || self.is_excluded(owner, applied) {
                self.spare(owner, applied, trail.clone(), true);
            } else {
                self.lose(owner, applied, trail.clone(), races);
            }
            if self.holder(&owner.cluster, &applied.id).is_none() {
                self.note_successor(
                    owner,
                    applied,
                    newcomers.as_ref().and_then(|it| it.successor_of(applied, self.blame.edits)),
                );
            }
        }
        let mut unseen =
            owner.inventory.unseen_contents().filter(|_| !owner.prune_policy.is_idle_when_unseen).peekable();
        let own_change =
            self.changes.get_mut(&(owner.key.home.clone(), owner.key.id.clone())).filter(|it| it.fate.is_lost());
        match own_change.filter(|_| owner.prune_policy.is_stateful_when_unseen) {
            Some(change) => change.holds_unseen_data = unseen.peek().is_some(),
            None => self.blind_spots.extend(unseen.map(|unseen| BlindSpot {
                risk: Risk::Pruned,
                owner: owner.clone(),
                unseen: unseen.clone(),
                place: trail.cause.place,
            })),
        }
    }

    /// An orphaned owner carries on with its last spec, against each new revision.
    fn abandon_owner(&mut self, owner: &Arc<Owner>, trail: &CauseChain, replay: Replay) {
        if self.blame.sides.head.owner(&owner.key).is_some() {
            return;
        }
        if let Some(lingering) = replay(owner, &PartialRollout::default()).filter(|it| it.rendering.is_rendered()) {
            let leaving: Vec<_> =
                owner.inventory.objects.iter().filter(|it| lingering.inventory.get(&it.id).is_none()).collect();
            self.prune(owner, &lingering, &leaving, None, &OnceCell::new());
        }
        let trail = trail.then(Step::Released(owner.key.id.clone()));
        for applied in &owner.inventory.objects {
            if !self.changes.contains_key(&(owner.cluster.clone(), applied.id.clone())) {
                self.spare(owner, applied, trail.clone(), true);
            }
        }
    }
}

/// What the deletion of a lost object does to those that name it in an owner reference.
pub fn propagation(change: &Change, head: &Fleet) -> Propagation {
    let owner = &change.owned().owner;
    match change.chain.iter().rev().find(|step| !matches!(step, Step::Waits(_))) {
        // It may prune before its new spec arrives.
        Some(Step::Pruned(_) | Step::PrunedByOldSpec(_) | Step::PrunedMidway(_)) => {
            let specs = head.owner(&owner.key).into_iter().chain([owner]);
            specs.map(|it| it.prune_policy.prune_propagation).min().unwrap_or_default()
        }
        Some(Step::Cascade(_) | Step::Reinstalled(_)) => owner.prune_policy.cascade_propagation,
        _ => Propagation::Foreground,
    }
}

fn is_marked(applied: &Applied) -> bool {
    let policy = applied.policy;
    policy.is_hook || policy.prune == Guard::Blocked || policy.cascade == Guard::Blocked
}
