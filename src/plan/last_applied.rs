//! Plays an owner's history forward, to find what the cluster holds when the change arrives.

use std::sync::Arc;

use foldhash::HashSet;

use super::history::{self, History, Version};
use super::immutable::{forces, refused_change};
use super::ledger::is_adopted;
use super::{look_back, waiting};
use crate::discovery::Discovery;
use crate::kustomize::{InputKind, Reason, Unseen};
use crate::limits;
use crate::render::{
    Applied, Fleet, ForceMode, Guard, LastApplied, Layout, Outcome, Owner, OwnerKey, PartialRollout, RenderDepths,
    RenderOptions, Rendering, Scopes, applied_over,
};

/// Adds to `known` what the histories tell, and says whether any inventory changed. `blocked` is of head.
pub fn recall(
    histories: &[History],
    base: &Fleet,
    head: &Fleet,
    blocked: &HashSet<OwnerKey>,
    known: &mut LastApplied,
) -> bool {
    let mut is_new = false;
    for history in histories {
        let before = history.query.owner;
        if let Some(artifact) = artifact(history) {
            known.artifacts.insert(before.key.clone(), Arc::new(artifact));
            is_new = true;
            continue;
        }
        let after = head.owner(&before.key).map(Arc::as_ref);
        let inventory = match AppliedHistory::of(history, base, after) {
            // What was merged while it waits has been reported, and comes up again when it is resumed.
            Some(it) if before.rendering.is_rendered() && after.is_some_and(|it| waiting::is_waiting(it, blocked)) => {
                before.rendering.with_objects(|desired| it.live.get(&desired.id).cloned())
            }
            Some(applied) => applied.inventory(before, after, base),
            None if before.rendering.lacks_a_download() => before.rendering.clone(),
            None => unknown(history, after),
        };
        is_new |= !Arc::ptr_eq(&inventory, &before.inventory);
        if Arc::ptr_eq(&inventory, &before.rendering) {
            known.inventories.remove(&before.key);
        } else {
            known.inventories.insert(before.key.clone(), inventory);
        }
    }
    is_new
}

/// One revision's fleet, with the live version of each protected object that is never updated, or not yet packaged.
pub fn as_applied(fleet: Fleet, discovery: &Discovery, layout: &Layout) -> Fleet {
    let options = discovery.renderer.options(&fleet.revision, layout);
    let histories = history::walk(look_back::of_protection(&fleet), &fleet, discovery, options);
    let mut known = differing(histories.iter().filter_map(|history| {
        let (owner, live) = (history.query.owner, AppliedHistory::of(history, &fleet, None)?.live);
        let asked = |desired: &Applied| live.get(&desired.id).filter(|_| history.query.objects.contains(&desired.id));
        Some((owner, owner.rendering.with_objects(|it| Some(it.with_guards_of(asked(it)?)))))
    }));
    let protects = |owner: &Owner| owner.rendering.objects.iter().any(look_back::is_protected);
    if fleet.owners().iter().any(|owner| owner.lint.packaged_by_version.is_some() && protects(owner)) {
        let looking_back = RenderOptions { depths: Some(&RenderDepths::default()), ..options };
        known
            .inventories
            .extend(behind_pins(&fleet, &looking_back.repeat(&fleet, &LastApplied::default())).inventories);
    }
    if known.inventories.is_empty() {
        return fleet;
    }
    let mut fleet = options.repeat(&fleet, &known);
    Scopes::defined_in([&fleet]).correct(&mut fleet);
    fleet
}

/// A pin may move past a new protecting annotation and the object's removal at once, so only live protection counts.
pub fn behind_pins(unpinned: &Fleet, pinned: &Fleet) -> LastApplied {
    differing(unpinned.owners().iter().filter_map(|owner| {
        let live = &pinned.owner(&owner.key).filter(|it| it.is_pinned)?.inventory;
        let weaker = |new: &Applied| live.get(&new.id).filter(|old| old.is_less_protected_than(new));
        Some((owner, owner.rendering.with_objects(|new| Some(new.with_guards_of(weaker(new)?)))))
    }))
}

/// Those of the inventories that are not what their owners render.
fn differing<'a>(inventories: impl Iterator<Item = (&'a Arc<Owner>, Arc<Rendering>)>) -> LastApplied {
    let differing = inventories.filter(|(owner, inventory)| !Arc::ptr_eq(inventory, &owner.rendering));
    LastApplied { inventories: differing.map(|(owner, it)| (owner.key.clone(), it)).collect(), ..Default::default() }
}

/// What the owner's source fetched before it was suspended. A root reads the very source that would resume it.
fn artifact(history: &History) -> Option<PartialRollout> {
    let owner = history.query.owner;
    let id = &owner.suspended_source.as_ref().filter(|_| owner.parent.is_some())?.id;
    let fetched = history.versions.iter().find(|it| it.owner.suspended_source.is_none()).or(history.versions.last())?;
    let source = fetched.owner.looked_up().find(|object| object.id() == *id);
    let objects = Vec::from_iter(source.map(|source| (id.clone(), source.clone())));
    Some(PartialRollout { revision: Some(fetched.revision.clone()), objects })
}

/// The inventory of an owner that was not seen to build. Where the change may prune it, it is an unseen input.
fn unknown(history: &History, after: Option<&Owner>) -> Arc<Rendering> {
    let (owner, rendering) = (history.query.owner, &history.query.owner.rendering);
    let (reason, span, is_past_a_limit) = match &rendering.outcome {
        Outcome::Failed(fault) => (Reason::FailedBefore(fault.message.clone()), fault.span, fault.is_past_a_limit),
        _ => (Reason::MissingBefore, owner.manifest.provenance.document, false),
    };
    let never_built = history.is_complete && !is_past_a_limit;
    if after.is_some_and(|after| never_built || after.rendering.outcome.is_broken()) {
        return rendering.clone();
    }
    let mut inventory = Rendering::clone(rendering);
    inventory.unseen.push(Unseen::new(InputKind::Build, &*owner.key.id.name, "", reason, span));
    Arc::new(inventory)
}

struct AppliedHistory {
    /// The objects of the last version that was applied, as the cluster has them.
    live: Arc<Rendering>,
    /// Those that left the render before, and that the owner still tracks.
    leftovers: Vec<Applied>,
}

impl AppliedHistory {
    /// `None` if no version builds. The oldest that does is taken to have been applied in full.
    fn of(history: &History, base: &Fleet, after: Option<&Owner>) -> Option<Self> {
        let mut built = history.versions.iter().rev().filter(|it| !it.owner.rendering.may_stall());
        let mut previous = built.next()?;
        let mut applied = Self { live: previous.owner.rendering.clone(), leftovers: Vec::new() };
        let mut was_automated = !waiting::is_manual(&previous.owner);
        for version in built {
            let is_manual = waiting::is_manual(&version.owner);
            if !version.is_waiting {
                // One that has only ever been synced by hand is taken to be kept up.
                applied.apply(version, is_manual && was_automated, base, after);
            } else if !previous.is_waiting {
                applied.apply(version, true, base, after);
            }
            was_automated |= !is_manual;
            previous = version;
        }
        Some(applied)
    }

    /// A version `may_not_have_applied` if it came with the commit that stopped its owner, or while automation was off.
    fn apply(&mut self, version: &Version, may_not_have_applied: bool, base: &Fleet, after: Option<&Owner>) {
        let Version { owner, distance, is_waiting, .. } = version;
        let mut next = applied_over(&owner.rendering, &self.live);
        if may_not_have_applied {
            let as_owner = |it: &Applied| base.as_owner(&owner.cluster, &it.id);
            next = next.with_objects(|new| Some(worse(self.live.get(&new.id)?, new, as_owner(new))));
        }
        if *is_waiting {
            // It may not have pruned either. Unseen inputs stay as they were, so that resuming shows as a change.
            if next.is_rendered() && self.live.is_rendered() {
                let live = Arc::make_mut(&mut self.live);
                live.objects.extend(next.objects.iter().cloned());
                live.sort();
            }
            return;
        }
        // An old refused update was most likely settled by deleting the object by hand.
        if *distance <= limits::LOOK_BACK_COMMITS {
            let stuck = |new: &Applied| self.live.get(&new.id).filter(|old| is_stuck(old, new, after));
            if owner.order.stops_on_refusal && next.objects.iter().any(|new| stuck(new).is_some()) {
                return;
            }
            next = next.with_objects(|new| stuck(new).cloned());
        }
        if owner.prune_policy.prunes_leftovers && next.is_rendered() {
            self.leftovers.extend(self.live.objects.iter().filter(|old| next.get(&old.id).is_none()).cloned());
            self.leftovers.retain(|old| next.get(&old.id).is_none() && !old.policy.is_hook && !prunes(owner, old));
        }
        self.live = next;
    }

    /// Without the objects that another owner has adopted since, or that the change leaves where they are.
    fn inventory(self, before: &Owner, after: Option<&Owner>, base: &Fleet) -> Arc<Rendering> {
        let is_taken = |old: &Applied| {
            let mut others = base.owners_of(&before.cluster, &old.id).filter(|(other, _)| other.key != before.key);
            before.rendering.is_rendered()
                && before.rendering.get(&old.id).is_none()
                && others.any(|(other, adopted)| is_adopted(before, other, adopted))
        };
        let is_deleted = |old: &&Applied| match after {
            Some(after) => prunes(after, old),
            None => before.prune_policy.cascades && old.policy.cascade != Guard::Blocked,
        };
        let leftovers: Vec<_> = self.leftovers.iter().filter(is_deleted).filter(|old| !is_taken(old)).collect();
        let taken: HashSet<_> = self.live.objects.iter().filter(|old| is_taken(old)).map(|old| &old.id).collect();
        if leftovers.is_empty() && taken.is_empty() {
            return self.live.clone();
        }
        let mut inventory = Rendering::clone(&self.live);
        inventory.objects.retain(|old| !taken.contains(&old.id));
        inventory.objects.extend(leftovers.into_iter().cloned());
        inventory.sort();
        Arc::new(inventory)
    }
}

/// Of two versions that an object may have, the one with more to lose. `as_owner` is set if it is an owner.
fn worse(old: &Applied, new: &Applied, as_owner: Option<&Arc<Owner>>) -> Applied {
    let is_destructive = as_owner.is_none_or(|it| it.prune_policy.cascades && it.prune_policy.prunes);
    let mut worse = if is_destructive { new.clone() } else { old.clone() };
    let weaker = if old.policy.prune < new.policy.prune { old.policy } else { new.policy };
    (worse.policy.prune, worse.policy.inherits_prune) = (weaker.prune, weaker.inherits_prune);
    worse.policy.cascade = old.policy.cascade.min(new.policy.cascade);
    worse.policy.may_be_protected = !old.has_guards_of(new);
    worse
}

/// Whether the owner, with nobody's help, prunes a live object that it does not render.
fn prunes(owner: &Owner, live: &Applied) -> bool {
    waiting::prunes_unaided(owner, owner.prune_policy.prune_guard(live.policy))
        && owner.prune_policy.keeps.as_ref() != Some(&live.id)
}

/// Whether the update from `old` to `new` was refused until now. If head is refused too, it was settled by hand.
fn is_stuck(old: &Applied, new: &Applied, after: Option<&Owner>) -> bool {
    let is_refused = |new: &Applied| {
        refused_change(&old.object, &new.object).is_some() && forces(old, new).all(|it| it.mode == ForceMode::InPlace)
    };
    // A Job that has run is often gone by then.
    let is_updated = !new.policy.is_frozen && !new.policy.is_hook && !new.id.is("batch", "Job");
    is_updated && is_refused(new) && !after.and_then(|after| after.rendering.get(&old.id)).is_some_and(is_refused)
}
