//! An owner waits a long interval before it retries a failure.

use crate::rules::prelude::*;

pub fn check<'a>(cx: &'a FleetContext, owner: &'a Owner) -> Option<Problem<'a>> {
    let schedule = owner.lint.schedule;
    let retry = schedule.interval.filter(|_| schedule.corrects_drift && schedule.retry_interval.is_none());
    let interval = retry.filter(|it| it.value > cx.policy.duration("slow-retry", "max"))?;
    let problem = Problem::of_owner(owner, interval.span, move |names| {
        let message = format!("After a failure, {names} wait{} {} to try again", names.s(), duration(interval.value));
        let field = owner.lint.advice.retry_field;
        Wording::new(message, format!("with no `{field}`, this is the wait for a retry too"))
            .advise([format!("Add `{field}: 2m`")])
    });
    Some(Problem { degree: interval.value.as_millis(), shared_value: Some(interval.value), ..problem })
}
