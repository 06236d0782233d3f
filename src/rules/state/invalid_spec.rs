//! The API server rejects an owner.

use super::{Problem, Survey};
use crate::render::Owner;
use crate::rules::wording::Wording;

pub fn check<'a>(_: &Survey, owner: &'a Owner) -> Vec<Problem<'a>> {
    let problems = owner.lint.invalid.iter().map(|fault| {
        let problem = Problem::of_owner(owner, fault.span, move |who| {
            Wording::new(format!("The API server will reject {who}: {}", fault.message), "this is not valid")
                .because(["One rejected object fails the whole apply of the owner above it".into()])
        });
        Problem { detail: &fault.message, ..problem }
    });
    problems.collect()
}
