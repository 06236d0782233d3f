//! Which owners apply nothing for the time being, and what they wait for.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::ledger::Ledger;
use super::order::awaited;
use super::sides::Sides;
use crate::render::{Applied, Barrier, BarrierKind, Fleet, Guard, Outcome, Owner, OwnerKey};

const SOURCE: &str = "until its source is resumed";
const DEPENDENCY: &str = "until the owner that it depends on applies this revision";
const REFUSAL: &str = "until the API server accepts the rest of the change";
const PARENT: &str = "until the owner above it applies its new spec";

/// A limit of ours does not stop the controller.
fn is_stalled(owner: &Owner) -> bool {
    match &owner.rendering.outcome {
        Outcome::Failed(fault) if fault.is_past_a_limit => owner.order.suspension.is_some(),
        outcome => outcome.is_broken() || owner.order.suspension.is_some(),
    }
}

/// What keeps a new annotation in the object's manifest from the cluster, in its owner or in one that it waits for.
pub fn barrier(owner: &Owner, applied: &Applied, fleet: &Fleet) -> Option<Barrier> {
    owner.barrier(applied).or_else(|| {
        let stalled = dependencies(owner, fleet).into_iter().find(|dependency| is_stalled(dependency))?;
        Some(Barrier { kind: BarrierKind::StalledDependency, span: stalled.manifest.provenance.document })
    })
}

/// The owners with a dependency that will not apply the revision, at any remove.
pub fn blocked(fleet: &Fleet) -> HashSet<OwnerKey> {
    dependents_of(fleet.owners().iter().filter(|owner| is_stalled(owner)).collect(), fleet)
}

/// Head's owners that wait for one which the change removes, at any remove.
pub fn stranded(sides: &Sides) -> HashSet<OwnerKey> {
    let first: Vec<_> = sides.head.owners().iter().filter(|owner| has_lost_a_dependency(owner, sides)).collect();
    first.iter().map(|owner| owner.key.clone()).chain(dependents_of(first.clone(), &sides.head)).collect()
}

fn has_lost_a_dependency(owner: &Owner, Sides { base, head, .. }: &Sides) -> bool {
    awaited(owner, base).any(|dependency| head.owner(&dependency.key).is_none())
}

fn dependents_of<'a>(mut pending: Vec<&'a Arc<Owner>>, fleet: &'a Fleet) -> HashSet<OwnerKey> {
    let mut dependents = HashMap::<_, Vec<_>>::default();
    for owner in fleet.owners().iter().take_while(|_| !pending.is_empty()) {
        awaited(owner, fleet).for_each(|dependency| dependents.entry(&dependency.key).or_default().push(owner));
    }
    let mut blocked = HashSet::default();
    while let Some(owner) = pending.pop() {
        pending.extend(dependents.get(&owner.key).into_iter().flatten().filter(|it| blocked.insert(it.key.clone())));
    }
    blocked
}

/// The owners that apply a revision before this one does, at any remove.
pub fn dependencies<'a>(owner: &'a Owner, fleet: &'a Fleet) -> Vec<&'a Arc<Owner>> {
    let (mut all, mut seen) = (Vec::new(), HashSet::default());
    let mut pending: Vec<_> = awaited(owner, fleet).collect();
    while let Some(next) = pending.pop() {
        if seen.insert(&next.key) {
            pending.extend(awaited(next, fleet));
            all.push(next);
        }
    }
    all
}

/// Whether it applies a revision only if someone tells it to.
pub fn is_manual(owner: &Owner) -> bool {
    owner.order.waits.is_some() && owner.order.suspension.is_none()
}

/// Whether no new revision reaches the cluster through it.
pub fn is_waiting(owner: &Owner, blocked: &HashSet<OwnerKey>) -> bool {
    owner.order.suspension.is_some() || owner.suspended_source.is_some() || blocked.contains(&owner.key)
}

/// Whether it prunes every unmarked object that it does not render, with nobody's help.
pub fn leaves_nothing(owner: &Owner) -> bool {
    prunes_unaided(owner, owner.prune_policy.inherited_prune)
}

/// Whether it prunes an object with this guard, with nobody's help.
pub fn prunes_unaided(owner: &Owner, guard: Guard) -> bool {
    owner.prunes_by_itself() && guard == Guard::Open && !(owner.prune_policy.guards_empty && owner.rendering.is_empty())
}

impl Ledger<'_> {
    /// What the owner waits for before it prunes.
    pub fn waits(&self, owner: &Owner) -> Option<&'static str> {
        self.waits_to_apply(owner).or(self.refused.contains(&owner.key).then_some(REFUSAL))
    }

    /// What the owner waits for before it acts on head with the spec that it has here.
    pub fn waits_to_apply(&self, owner: &Owner) -> Option<&'static str> {
        let before = self.blame.sides.base.owner(&owner.key);
        let was_suspended = before.is_some_and(|it| it.suspended_source.is_some());
        let has_new_spec = || before.is_some_and(|it| it.manifest.node != owner.manifest.node);
        let parent = || self.blame.sides.head.owner(owner.parent.as_ref()?);
        (owner.order.waits)
            .or((was_suspended && owner.suspended_source.is_some() && !owner.is_pinned).then_some(SOURCE))
            .or((self.blocked.contains(&owner.key) || self.awaits_the_gone(owner)).then_some(DEPENDENCY))
            .or_else(|| (has_new_spec() && parent().is_some_and(|it| self.waits(it).is_some())).then_some(PARENT))
    }

    /// Whether the change removes an owner that this one waits for, at any remove.
    fn awaits_the_gone(&self, owner: &Owner) -> bool {
        let sides = self.blame.sides;
        has_lost_a_dependency(owner, sides) || awaited(owner, &sides.head).any(|it| self.stranded.contains(&it.key))
    }

    /// Whether the change itself stops something that the owner waits for, which may act on the change first.
    pub fn races_a_pause(&self, before: &Owner, after: &Owner) -> bool {
        let Sides { base, head, .. } = self.blame.sides;
        let is_paused = |owner: &Arc<Owner>| {
            owner.order.waits.is_some() && base.owner(&owner.key).is_some_and(|it| it.order.waits.is_none())
        };
        let races = |owner: &Owner| base.owner(&owner.key).is_some_and(|earlier| self.races_a_pause(earlier, owner));
        let parent = after.parent.as_ref().and_then(|key| head.owner(key));
        // A source that the parent reads has fetched the change by the time it is suspended.
        let has_own_source = parent.is_some_and(|parent| parent.order.source != after.order.source);
        (before.suspended_source.is_none() && after.suspended_source.is_some() && has_own_source)
            || (before.manifest.node != after.manifest.node && parent.is_some_and(|it| is_paused(it) || races(it)))
            || (self.blocked.contains(&after.key) && dependencies(after, head).into_iter().any(is_paused))
            || self.awaits_the_gone(after)
    }
}
