//! An owner corrects drift too seldom.

use crate::rules::prelude::*;

pub fn check<'a>(cx: &'a FleetContext, owner: &'a Owner) -> Option<Problem<'a>> {
    let max = || cx.policy.duration("long-interval", "max");
    let interval = owner.lint.schedule.interval.filter(|it| owner.lint.schedule.corrects_drift && it.value > max())?;
    let problem = Problem::of_owner(owner, interval.span, move |names| {
        let (every, max) = (duration(interval.value), duration(max()));
        let message = format!("An object of {names} that is edited or deleted by hand stays so for up to {every}");
        Wording::new(message, format!("over the maximum of {max}")).advise([format!("Set `interval` to {max} or less")])
    });
    Some(Problem { degree: interval.value.as_millis(), shared_value: Some(interval.value), ..problem })
}
