//! An owner may prune everything at once.

use crate::rules::prelude::*;

pub fn check<'a>(_: &FleetContext, owner: &'a Owner) -> Option<Problem<'a>> {
    Some(Problem::of_owner(owner, owner.lint.allows_empty?, |names| {
        let message = format!("One wrong path would make {names} prune everything at once");
        Wording::new(message, "this lifts the guard against an empty render")
            .advise(["Remove the setting: an owner that is meant to be empty can be synced by hand once"])
    }))
}
