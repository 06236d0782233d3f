//! The API server rejects an owner.

use crate::rules::prelude::*;

pub fn check<'a>(_: &FleetContext, owner: &'a Owner) -> impl Iterator<Item = Problem<'a>> {
    Problem::of_faults(owner, owner.lint.invalid.iter().map(|fault| (None, fault)), |names, fault| {
        Wording::new(format!("The API server will reject {names}: {fault}"), "this is not valid")
            .because(["One rejected object fails the whole apply of the owner above it".into()])
    })
}
