//! An owner waits a long interval before it retries a failure.

use super::{Problem, Survey};
use crate::render::Owner;
use crate::rules::wording::{Wording, duration};

pub fn check<'a>(survey: &'a Survey, owner: &'a Owner) -> Vec<Problem<'a>> {
    let schedule = owner.lint.schedule;
    let retry = schedule.interval.filter(|_| schedule.corrects_drift && schedule.retry_interval.is_none());
    let Some(interval) = retry.filter(|it| it.value > survey.policy.duration("slow-retry", "max")) else {
        return Vec::new();
    };
    let problem = Problem::of_owner(owner, interval.span, move |who| {
        let message = format!("After a failure, {who} wait{} {} to try again", who.s(), duration(interval.value));
        let field = owner.lint.advice.retry_field;
        Wording::new(message, format!("with no `{field}`, this is the wait for a retry too"))
            .advise([format!("Add `{field}: 2m`")])
    });
    vec![Problem { degree: interval.value.as_millis(), habit: Some(interval.value), ..problem }]
}
