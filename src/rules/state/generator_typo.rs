//! Flux drops an unknown key of a generator, and the data under it.

use crate::rules::prelude::*;

pub fn check<'a>(_: &FleetContext, owner: &'a Owner) -> impl Iterator<Item = Problem<'a>> {
    Problem::of_faults(owner, owner.rendering.dropped_keys.iter().map(|fault| (None, fault)), |names, fault| {
        Wording::new(format!("{names} will generate an object without this data: {fault}"), "this is dropped")
    })
}
