//! The order that `dependsOn` gives owners, which of them apply nothing for the time being, and what they wait for.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::immutable::refused_change;
use crate::render::{Applied, Barrier, BarrierKind, Fleet, Guard, Outcome, Owner, OwnerKey};

pub const CONFIRMATION: &str = "until someone confirms it";
pub const SOURCE: &str = "until its source is resumed";
pub const DEPENDENCY: &str = "until the owner that it depends on applies this revision";
pub const REFUSAL: &str = "until the API server accepts the rest of the change";
pub const PARENT: &str = "until the owner above it applies its new spec";

/// A limit of ours does not stop the controller.
fn is_stalled(owner: &Owner) -> bool {
    let is_past_a_limit = matches!(&owner.rendering.outcome, Outcome::Failed(fault) if fault.is_past_a_limit);
    owner.order.suspension.is_some() || (owner.rendering.outcome.is_broken() && !is_past_a_limit)
}

/// What keeps a new annotation in the object's manifest from the cluster, in its owner or in one that it waits for.
pub fn barrier(owner: &Owner, applied: &Applied, fleet: &Fleet) -> Option<Barrier> {
    let dependency = || {
        let stalled = dependencies(owner, fleet).find(|dependency| is_stalled(dependency))?;
        Some(Barrier { kind: BarrierKind::StalledDependency, span: stalled.manifest.provenance.document })
    };
    let refused = || {
        let (desired, field) = refused_update(owner, applied)?;
        Some(Barrier { kind: BarrierKind::Refused, span: desired.object.node.span_at(field) })
    };
    owner.barrier(applied).or_else(dependency).or_else(refused)
}

/// The object and the field whose update history shows to be refused, if that holds `applied` back.
pub fn refused_update<'a>(owner: &'a Owner, applied: &Applied) -> Option<(&'a Applied, &'static str)> {
    let desired = owner.rendering.objects.iter().take_while(|_| !Arc::ptr_eq(&owner.rendering, &owner.inventory));
    let mut in_its_way =
        desired.filter(|it| !it.policy.is_frozen && (owner.order.stops_on_refusal || it.id == applied.id));
    in_its_way.find_map(|it| Some((it, refused_change(&owner.inventory.get(&it.id)?.object, &it.object)?)))
}

/// The owners with a dependency that will not apply the revision, at any remove.
pub fn blocked(fleet: &Fleet) -> HashSet<OwnerKey> {
    dependents_of(fleet.owners().iter().filter(|owner| is_stalled(owner)).collect(), fleet)
}

/// The owners that wait for one of `pending`, at any remove.
pub fn dependents_of<'a>(mut pending: Vec<&'a Arc<Owner>>, fleet: &'a Fleet) -> HashSet<OwnerKey> {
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

/// The direct dependencies that apply a revision before `owner` does. Across sources it waits only for Ready, which
/// the old revision already satisfies.
pub fn awaited<'a>(owner: &'a Owner, fleet: &'a Fleet) -> impl Iterator<Item = &'a Arc<Owner>> {
    let source = &owner.order.source;
    let dependencies = owner.order.depends_on.iter().filter(|it| it.awaits_revision && !source.is_empty());
    let found = dependencies.filter_map(|dependency| fleet.as_owner(&owner.key.home, &dependency.id));
    found.filter(move |dependency| dependency.order.source == *source)
}

/// The same, at any remove. The owner's own spec is taken as given; those of the others are the fleet's.
pub fn dependencies<'a>(owner: &'a Owner, fleet: &'a Fleet) -> impl Iterator<Item = &'a Arc<Owner>> {
    let (mut pending, mut seen) = (Vec::from_iter(awaited(owner, fleet)), HashSet::default());
    std::iter::from_fn(move || {
        let next = std::iter::from_fn(|| pending.pop()).find(|it| seen.insert(&it.key))?;
        pending.extend(awaited(next, fleet));
        Some(next)
    })
}

/// Whether `owner` applies a revision only after `other` has.
pub fn waits_for(owner: &Owner, other: &Owner, fleet: &Fleet) -> bool {
    dependencies(owner, fleet).any(|dependency| dependency.key == other.key)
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
