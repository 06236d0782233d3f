//! An owner may prune everything at once.

use super::{Problem, Survey};
use crate::render::Owner;
use crate::rules::wording::{Who, Wording};

pub fn check<'a>(_: &Survey, owner: &'a Owner) -> Vec<Problem<'a>> {
    let word = |who: Who| {
        Wording::new(
            format!("One wrong path would make {who} prune everything at once"),
            "this lifts the guard against an empty render",
        )
        .advise(["Remove the setting: an owner that is meant to be empty can be synced by hand once"])
    };
    owner.lint.allows_empty.map(|span| Problem::of_owner(owner, span, word)).into_iter().collect()
}
