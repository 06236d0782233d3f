//! A dependency is Ready as soon as it is applied.

use super::{Problem, Survey};
use crate::render::Owner;
use crate::rules::wording::Wording;

pub fn check<'a>(survey: &'a Survey, owner: &'a Owner) -> Vec<Problem<'a>> {
    let problems = owner.order.depends_on.iter().filter(|it| it.awaits_revision).filter_map(|dependency| {
        let target = survey.fleet.as_owner(&owner.key.home, &dependency.id).filter(|it| !it.lint.is_awaited)?;
        let id = &target.key.id;
        let problem = Problem::of_owner(owner, dependency.span, move |who| {
            let message =
                format!("{who} start{} as soon as `{id}` is applied, whether or not that is running", who.s());
            Wording::new(message, "this owner checks no health")
                .advise([format!("Give `{id}` {}", target.lint.advice.await_health)])
        });
        let root = Some(target.manifest.provenance.document);
        Some(Problem { detail: &id.name, root, accomplice: root, ..problem })
    });
    problems.collect()
}
