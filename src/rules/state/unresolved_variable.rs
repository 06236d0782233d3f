//! A variable in a name or namespace has no value.

use crate::rules::prelude::*;

pub fn check<'a>(_: &FleetContext, owner: &'a Owner) -> impl Iterator<Item = Problem<'a>> {
    Problem::of_faults(owner, owner.inventory.unresolved.iter().map(|(id, fault)| (Some(id), fault)), |names, fault| {
        Wording::new(format!("{names} will be applied under the wrong name: {fault}"), "this variable has no value")
            .because(["An unset variable becomes the empty string, or stalls the owner".into()])
            .advise(["Give the variable a value in one of the owner's sources, or a default, as in `${NAME:=value}`"])
    })
}
