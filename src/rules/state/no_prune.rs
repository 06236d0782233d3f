//! An owner applies by itself and never prunes.

use crate::rules::prelude::*;

pub fn check<'a>(_: &FleetContext, owner: &'a Owner) -> Option<Problem<'a>> {
    let word = |names: Names| {
        let message = format!("{names} never prune{}, so whatever leaves Git stays in the cluster", names.s());
        Wording::new(message, "pruning is off")
            .advise([format!("Protect the objects that must never go, then {}", owner.lint.advice.enable_pruning)])
    };
    Some(Problem { shared_value: Some(Default::default()), ..Problem::of_owner(owner, owner.lint.no_prune?, word) })
}
