//! An owner applies by itself and never prunes.

use super::{Problem, Survey};
use crate::render::Owner;
use crate::rules::wording::{Who, Wording};

pub fn check<'a>(_: &Survey, owner: &'a Owner) -> Vec<Problem<'a>> {
    let word = |who: Who| {
        let message = format!("{who} never prune{}, so whatever leaves Git stays in the cluster", who.s());
        Wording::new(message, "pruning is off")
            .advise([format!("Protect the objects that must never go, then {}", owner.lint.advice.enable_pruning)])
    };
    owner
        .lint
        .no_prune
        .map(|span| Problem { habit: Some(Default::default()), ..Problem::of_owner(owner, span, word) })
        .into_iter()
        .collect()
}
