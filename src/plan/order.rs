//! Which of two owners is sure to act on a revision first.

use std::sync::Arc;

use foldhash::HashSet;

use crate::render::{Fleet, Owner};

/// Between an owner that prunes objects and one that adopts them.
#[derive(Clone, Copy)]
pub struct Order {
    pub pruner_waits: bool,
    pub adopter_waits: bool,
}

impl Order {
    pub fn of(pruner: &Owner, adopter: &Owner, fleet: &Fleet) -> Self {
        Self { pruner_waits: waits_for(pruner, adopter, fleet), adopter_waits: waits_for(adopter, pruner, fleet) }
    }
}

/// The dependencies that apply a revision before `owner` does. Across sources it waits only for Ready, which the old
/// revision already satisfies.
pub fn awaited<'a>(owner: &'a Owner, fleet: &'a Fleet) -> impl Iterator<Item = &'a Arc<Owner>> {
    let source = &owner.order.source;
    let dependencies = owner.order.depends_on.iter().filter(|it| it.awaits_revision && !source.is_empty());
    let found = dependencies.filter_map(|dependency| fleet.as_owner(&owner.key.home, &dependency.id));
    found.filter(move |dependency| dependency.order.source == *source)
}

/// Whether `owner` applies a revision only after `other` has, through any chain of dependencies.
/// Its own spec is taken as given; those of the owners between are the fleet's.
pub fn waits_for(owner: &Owner, other: &Owner, fleet: &Fleet) -> bool {
    let mut seen = HashSet::default();
    let mut pending = vec![owner];
    while let Some(dependent) = pending.pop() {
        for awaited in awaited(dependent, fleet) {
            if awaited.key == other.key {
                return true;
            }
            if seen.insert(&awaited.key) {
                pending.push(awaited);
            }
        }
    }
    false
}
