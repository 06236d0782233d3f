//! An owner corrects drift too seldom.

use super::{Problem, Survey};
use crate::render::Owner;
use crate::rules::wording::{Wording, duration};

pub fn check<'a>(survey: &'a Survey, owner: &'a Owner) -> Vec<Problem<'a>> {
    let schedule = owner.lint.schedule;
    let Some(interval) = schedule.interval.filter(|_| schedule.corrects_drift) else { return Vec::new() };
    let max = survey.policy.duration("long-interval", "max");
    if interval.value <= max {
        return Vec::new();
    }
    let problem = Problem::of_owner(owner, interval.span, move |who| {
        let (every, max) = (duration(interval.value), duration(max));
        let message = format!("An object of {who} that is edited or deleted by hand stays so for up to {every}");
        Wording::new(message, format!("over the maximum of {max}")).advise([format!("Set `interval` to {max} or less")])
    });
    vec![Problem { degree: interval.value.as_millis(), habit: Some(interval.value), ..problem }]
}
