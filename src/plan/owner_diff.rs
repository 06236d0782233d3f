//! The fates of the objects of an owner that is there on both sides.

use std::cell::OnceCell;
use std::sync::Arc;

use foldhash::HashMap;

use super::immutable::{invalid_field, refused_change};
use super::ledger::{CauseChain, Ledger};
use super::order::Order;
use super::renames::AddedObjects;
use super::{Cause, Edit, Fate, ImmutableField, IsStateful, Place, Step, unseen, waiting};
use crate::manifest::Node;
use crate::render::{Applied, Force, ForceMode, Guard, Owner};

pub const CONFIRMATION: &str = "until someone confirms it";
const EMPTY_GUARD: &str = "until the next manual sync, or until it renders anything again";

impl Ledger<'_> {
    pub fn compare(&mut self, before: &Arc<Owner>, after: &Arc<Owner>, is_stateful: IsStateful) {
        if before.cluster != after.cluster {
            let trail = CauseChain::new(self.blame.owner(before, after)).then(Step::Redirected(before.key.id.clone()));
            return before
                .inventory
                .objects
                .iter()
                .for_each(|applied| self.spare(before, applied, trail.clone(), false));
        }
        if let Some(cause) = self.reinstallation(before, after) {
            let trail = CauseChain::new(cause)
                .then(Step::Reinstalled(before.key.id.clone()))
                .waiting(self.waits_to_apply(after));
            self.uninstall(before, Some(after), &trail, false);
        }
        if Arc::ptr_eq(&before.inventory, &after.inventory) {
            return;
        }
        let mut is_synced = before.inventory.objects.len() != after.inventory.objects.len();
        let mut leaving = Vec::new();
        for applied in &before.inventory.objects {
            match after.inventory.get(&applied.id) {
                Some(now) if now.policy.is_untracked && !applied.policy.is_untracked => leaving.push(applied),
                Some(now) if is_same(applied, now) => continue,
                Some(now) => self.update(before, after, applied, now, is_stateful),
                None => leaving.push(applied),
            }
            is_synced = true;
        }
        let leaving = unseen::accounted_for(self, before, after, leaving);
        self.prune(before, after, &leaving, None, &OnceCell::new());
        if is_synced {
            let kept = before.inventory.objects.iter().filter_map(|old| Some((old, after.inventory.get(&old.id)?)));
            kept.for_each(|(old, new)| self.replace_always(before, after, old, new, is_stateful));
        }
    }

    fn reinstallation(&self, before: &Owner, after: &Owner) -> Option<Cause> {
        let mut pairs = before.prune_policy.installation.iter().zip(&after.prune_policy.installation);
        let (old, new) =
            pairs.find(|(old, new)| old.value != new.value).filter(|_| !after.rendering.outcome.is_broken())?;
        let changed = [Place::head(new.span), Place::base(old.span)]
            .into_iter()
            .find(|place| self.blame.edits.is_changed(*place));
        Some(changed.map_or_else(|| self.blame.owner(before, after), |place| Cause { place, edit: Edit::Renamed }))
    }

    /// `pruner` no longer renders `leaving`. It is the owner at head, or with a part of the change if there is a
    /// `stale` trail, which then ends in the prune. Calls for the same two owners share `newcomers`.
    pub fn prune<'p>(
        &mut self,
        before: &Arc<Owner>,
        pruner: &'p Arc<Owner>,
        leaving: &[&Applied],
        stale: Option<&CauseChain>,
        newcomers: &OnceCell<AddedObjects<'p>>,
    ) {
        if leaving.is_empty() {
            return;
        }
        let (policy, id) = (&pruner.prune_policy, &pruner.key.id);
        let newcomers = || newcomers.get_or_init(|| AddedObjects::new(before, pruner));
        let needs_confirmation = leaving.iter().any(|applied| policy.prune_guard(applied.policy) == Guard::Confirm);
        let is_held_back = policy.guards_empty && pruner.inventory.is_empty();
        let waits =
            self.waits(pruner).or(is_held_back.then_some(EMPTY_GUARD)).or(needs_confirmation.then_some(CONFIRMATION));
        let races = stale.is_none() && self.races_a_pause(before, pruner);
        let (mut orders, setting) = (HashMap::default(), OnceCell::new());
        for &applied in leaving {
            let (holder, held) = self.holder(&before.cluster, &applied.id).unzip();
            if holder.is_none()
                && let Some(rotation) = newcomers().rotation_of(applied)
            {
                self.settle(before, applied, Fate::Rotated, None);
                self.note_successor(before, applied, Some(rotation));
                continue;
            }
            let successor = holder.is_none().then(|| newcomers().successor_of(applied, self.blame.edits)).flatten();
            // What lacked a namespace failed every apply, so giving it one loses nothing.
            let gains_namespace =
                applied.id.namespace.is_empty() && successor.is_some_and(|it| !it.id.namespace.is_empty());
            if gains_namespace && before.inventory.outcome.is_broken() {
                continue;
            }
            let departure = || self.blame.departure(before, pruner, applied, successor, &setting);
            let trail = stale.cloned().unwrap_or_else(|| {
                let cause = self.resumption(before, pruner, applied).unwrap_or_else(departure);
                CauseChain::new(cause).racing(races)
            });
            let is_kept = applied.policy.is_hook
                || self.is_excluded(before, applied)
                || policy.keeps.as_ref() == Some(&applied.id)
                || policy.prune_guard(applied.policy) == Guard::Blocked;
            if is_kept || !policy.prunes {
                self.spare(before, applied, trail.then(Step::Dropped(id.clone())), is_kept);
            } else {
                let trail = if stale.is_some() { trail } else { trail.then(Step::Pruned(id.clone())) }.waiting(waits);
                match holder.filter(|holder| holder.key != before.key).zip(held) {
                    _ if held.is_some_and(|held| held.policy.is_untracked) => {
                        _ = self.settle(before, applied, Fate::Deleted, Some(trail))
                    }
                    Some((holder, held)) => {
                        let head = &self.blame.sides.head;
                        let order = orders.entry(&holder.key).or_insert_with(|| Order::of(pruner, holder, head));
                        self.hand_over((before, applied), (holder, held), *order, trail)
                    }
                    None => self.lose(before, applied, trail, false),
                }
            }
            self.note_successor(before, applied, successor);
        }
    }

    /// Why an object that left the render in an earlier change goes only now.
    fn resumption(&self, before: &Owner, after: &Owner, applied: &Applied) -> Option<Cause> {
        let in_source = || {
            let switch = &before.suspended_source.as_ref()?.switch;
            let source =
                after.looked_up().find(|it| Some(it.id()) == before.suspended_source.as_ref().map(|it| it.id.clone()));
            let edited = || self.blame.edits.first_change_in(source?.provenance.document.file.as_str());
            self.blame.difference(Some(switch), None).or_else(edited).filter(|_| after.suspended_source.is_none())
        };
        let in_specs = || {
            let dependencies = waiting::dependencies(before, &self.blame.sides.base).into_iter().map(Arc::as_ref);
            std::iter::once(before).chain(dependencies).find_map(|old| {
                let new = self.blame.sides.head.owner(&old.key)?;
                self.blame.difference(Some(&old.manifest.node), Some(&new.manifest.node))
            })
        };
        let has_left = before.rendering.is_rendered() && before.rendering.get(&applied.id).is_none();
        let place = in_source().or_else(|| has_left.then(in_specs)?)?;
        Some(Cause { place, edit: Edit::Resumed })
    }

    /// A new owner updates what it adopts like any other object of its own.
    pub fn update_adopted(&mut self, is_stateful: IsStateful) {
        let moves: Vec<_> = self.changes.values().filter(|change| change.fate == Fate::Moved).cloned().collect();
        for change in moves {
            let (Some(old), Some(new)) = (&change.before, &change.after) else { continue };
            self.update(&old.owner, &new.owner, &old.applied, &new.applied, is_stateful);
            self.replace_always(&old.owner, &new.owner, &old.applied, &new.applied, is_stateful);
            // An update that is refused adopts nothing, so the old owner is sure to be first.
            let is_refused = self.changes[&(change.cluster.clone(), change.id.clone())].immutable.is_some();
            if let Some(trail) = CauseChain::of(&change).filter(|_| change.race && is_refused) {
                let trail = trail.racing(false).then(Step::Pruned(old.owner.key.id.clone()));
                self.settle(&old.owner, &old.applied, Fate::Recreated, Some(trail));
            }
        }
    }

    fn update(
        &mut self,
        before: &Arc<Owner>,
        after: &Arc<Owner>,
        old: &Applied,
        new: &Applied,
        is_stateful: IsStateful,
    ) {
        let is_applied = !new.policy.is_frozen && !new.policy.is_hook;
        let refused = refused_change(&old.object, &new.object).filter(|_| is_applied).map(|path| {
            let changed = self.blame.difference(old.object.node.at(path), new.object.node.at(path));
            let place = changed
                .or_else(|| Some(self.blame.owner(before, after).place).filter(|it| self.blame.edits.is_changed(*it)));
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
                    self.settle(before, old, Fate::Changed, None);
                    return;
                }
                let trail = CauseChain::new(Cause { place, edit: Edit::Immutable(path) })
                    .then(Step::Forced(after.key.id.clone()));
                let trail = trail.racing(stale_force.is_some()).waiting(self.waits_to_apply(after));
                // What is invalid in itself cannot be created again either.
                let is_gone = after.order.stops_on_refusal && invalid_field(&new.object).is_some();
                let change =
                    self.settle(before, old, if is_gone { Fate::Deleted } else { Fate::Recreated }, Some(trail));
                change.into_iter().for_each(|change| change.is_expected = is_job);
            }
            (Some(ImmutableField { path, place }), None)
                if after.prune_policy.reinstalls_on_failure && before.key == after.key =>
            {
                let trail = CauseChain::new(Cause { place, edit: Edit::Immutable(path) });
                let trail = trail.then(Step::Reinstalled(after.key.id.clone())).waiting(self.waits_to_apply(after));
                self.settle(before, old, Fate::Changed, None);
                self.uninstall(before, Some(after), &trail, false);
            }
            (immutable, _) => {
                let is_short_lived = old.object.node.at("spec.ttlSecondsAfterFinished").is_some();
                if immutable.is_some() && after.order.stops_on_refusal && !is_short_lived {
                    self.refused.insert(after.key.clone());
                }
                self.settle(before, old, Fate::Changed, None);
                let change = self.changes.get_mut(&(before.cluster.clone(), old.id.clone()));
                change.filter(|it| it.fate <= Fate::Moved).into_iter().for_each(|it| it.immutable = immutable.clone());
            }
        }
    }

    /// Any sync deletes and creates such an object, whether or not it differs.
    fn replace_always(
        &mut self,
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
            let trail = CauseChain::new(Cause { place: side(force.span), edit: Edit::Other })
                .then(Step::Forced(after.key.id.clone()));
            self.settle(before, old, Fate::Recreated, Some(trail.waiting(self.waits_to_apply(after))));
        }
    }
}

/// The namespace that a build writes into a cluster-scoped object never reaches the cluster.
fn is_same(old: &Applied, new: &Applied) -> bool {
    let without_namespace = |applied: &Applied| -> Node {
        let mut node = applied.object.node.clone();
        node.get_mut("metadata").and_then(|metadata| metadata.remove("namespace"));
        node
    };
    old.object.node == new.object.node
        || (old.id.namespace.is_empty() && without_namespace(old) == without_namespace(new))
}
