//! Flux drops an unknown key of a generator, and the data under it.

use super::{Problem, Survey};
use crate::render::Owner;
use crate::rules::wording::Wording;

pub fn check<'a>(_: &Survey, owner: &'a Owner) -> Vec<Problem<'a>> {
    let problems = owner.rendering.dropped_keys.iter().map(|fault| {
        let problem = Problem::of_owner(owner, fault.span, move |who| {
            Wording::new(
                format!("{who} will generate an object without this data: {}", fault.message),
                "this is dropped",
            )
        });
        Problem { detail: &fault.message, ..problem }
    });
    problems.collect()
}
