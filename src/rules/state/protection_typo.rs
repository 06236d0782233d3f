//! An attempt at protection that the controller ignores.

use super::{Problem, Survey};
use crate::render::Owner;
use crate::rules::wording::Wording;

pub fn check<'a>(_: &Survey, owner: &'a Owner) -> Vec<Problem<'a>> {
    Problem::of_faults(owner, &owner.inventory.typos, |who, fault| {
        Wording::new(
            format!("{who} {} protected and {} not: {fault}", who.pick("looks", "look"), who.pick("is", "are")),
            "the controller ignores this",
        )
    })
}
