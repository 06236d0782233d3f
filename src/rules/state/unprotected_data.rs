//! A database, a bucket or the like that its owner can delete.

use super::{Problem, Survey, is_exposed, one_slip, written_at};
use crate::render::Owner;
use crate::rules::wording::{Wording, protection};

pub fn check<'a>(survey: &'a Survey, owner: &'a Owner) -> Vec<Problem<'a>> {
    // Claims have a rule of their own, and no other core kind holds data.
    let objects = owner.inventory.objects.iter().filter(|it| !it.id.group.is_empty() && is_exposed(owner, it));
    let problems = objects.filter(|it| survey.policy.holds_data(&it.object)).map(|data| {
        let holds = survey.policy.holds(&data.object).unwrap_or_default();
        let problem = Problem::of_object(owner, data, written_at(data), move |who| {
            let message = format!("{}, and {} with {}", one_slip(owner, who), who.pick(holds, "the data"), who.it());
            let advice = |it| format!("Add {it} to its `metadata.annotations`, or let `prunelint audit --fix` do so");
            Wording::new(message, "its owner can delete this").advise(protection(owner).map(advice))
        });
        problem.mended_by_protection(owner)
    });
    problems.collect()
}
