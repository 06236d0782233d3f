//! A variable in a name or namespace has no value.

use super::{Problem, Survey};
use crate::render::Owner;
use crate::rules::wording::Wording;

pub fn check<'a>(_: &Survey, owner: &'a Owner) -> Vec<Problem<'a>> {
    Problem::of_faults(owner, &owner.inventory.unresolved, |who, fault| {
        Wording::new(format!("{who} will be applied under the wrong name: {fault}"), "this variable has no value")
            .because(["An unset variable becomes the empty string, or stalls the owner".into()])
            .advise(["Give the variable a value in one of the owner's sources, or a default, as in `${NAME:=value}`"])
    })
}
