//! An owner that does not prune deletes everything when it is deleted.

use super::{Problem, Survey};
use crate::remedy::{clause, levers};
use crate::render::Owner;
use crate::rules::wording::{Who, Wording};

pub fn check<'a>(_: &Survey, owner: &'a Owner) -> Vec<Problem<'a>> {
    let word = |who: Who| {
        let message = format!("Deleting or renaming {who} deletes {} objects, although pruning is off", who.its());
        Wording::new(message, "this deletes them all the same")
            .advise([format!("If the objects must outlive their owner, {}", clause(&levers::let_go(owner)))])
    };
    owner.lint.deletes_anyway.map(|span| Problem::of_owner(owner, span, word)).into_iter().collect()
}
