//! Base and head, and which of head's owners the change leaves waiting.

use std::sync::Arc;

use foldhash::HashSet;

use super::waiting::{self, awaited};
use crate::render::{Fleet, Owner, OwnerKey, Scopes};

pub struct Sides {
    pub base: Fleet,
    pub head: Fleet,
    pub scopes: Scopes,
    /// Head's owners that wait for a stalled dependency.
    pub blocked: HashSet<OwnerKey>,
    /// Head's owners that wait for a dependency which the change removes.
    missing_a_dependency: HashSet<OwnerKey>,
}

impl Sides {
    pub fn new([mut base, mut head]: [Fleet; 2]) -> Self {
        let scopes = Scopes::defined_in([&base, &head]);
        scopes.correct(&mut base);
        scopes.correct(&mut head);
        let first: Vec<_> = head.owners().iter().filter(|owner| has_lost_a_dependency(owner, &base, &head)).collect();
        let missing_a_dependency =
            first.iter().map(|owner| owner.key.clone()).chain(waiting::dependents_of(first.clone(), &head)).collect();
        Self { blocked: waiting::blocked(&head), missing_a_dependency, base, head, scopes }
    }

    /// Whether the change removes an owner that this one waits for, at any remove.
    pub fn awaits_a_removed_owner(&self, owner: &Owner) -> bool {
        has_lost_a_dependency(owner, &self.base, &self.head)
            || awaited(owner, &self.head).any(|it| self.missing_a_dependency.contains(&it.key))
    }

    /// Whether the change suspends something that the owner waits for, which may apply the change before it stops.
    pub fn races_a_suspension(&self, before: &Owner, after: &Owner) -> bool {
        let Sides { base, head, .. } = self;
        let is_stopped = |owner: &Arc<Owner>| {
            owner.order.waits.is_some() && base.owner(&owner.key).is_some_and(|it| it.order.waits.is_none())
        };
        let races =
            |owner: &Owner| base.owner(&owner.key).is_some_and(|earlier| self.races_a_suspension(earlier, owner));
        let parent = after.parent.as_ref().and_then(|key| head.owner(key));
        // A source that the parent reads has fetched the change by the time it is suspended.
        let has_own_source = parent.is_some_and(|parent| parent.order.source != after.order.source);
        (before.suspended_source.is_none() && after.suspended_source.is_some() && has_own_source)
            || (before.manifest.node != after.manifest.node && parent.is_some_and(|it| is_stopped(it) || races(it)))
            || (self.blocked.contains(&after.key) && waiting::dependencies(after, head).any(is_stopped))
            || self.awaits_a_removed_owner(after)
    }
}

fn has_lost_a_dependency(owner: &Owner, base: &Fleet, head: &Fleet) -> bool {
    awaited(owner, base).any(|dependency| head.owner(&dependency.key).is_none())
}
