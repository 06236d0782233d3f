//! An owner that does not prune deletes everything when it is deleted.

use crate::remedy::clause;
use crate::rules::prelude::*;

pub fn check<'a>(_: &FleetContext, owner: &'a Owner) -> Option<Problem<'a>> {
    Some(Problem::of_owner(owner, owner.lint.deletes_anyway?, |names| {
        let message = format!("Deleting or renaming {names} deletes {} objects, although pruning is off", names.its());
        Wording::new(message, "this deletes them all the same")
            .advise([format!("If the objects must outlive their owner, {}", clause(&spec_edits::let_go(owner)))])
    }))
}
