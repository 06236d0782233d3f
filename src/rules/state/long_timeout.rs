//! One pass of an owner may outlast its interval.

use crate::rules::prelude::*;

pub fn check<'a>(_: &FleetContext, owner: &'a Owner) -> Option<Problem<'a>> {
    let schedule = owner.lint.schedule;
    let both = schedule.timeout.zip(schedule.interval).filter(|_| schedule.corrects_drift);
    let (timeout, interval) = both.filter(|(timeout, interval)| timeout.value > interval.value)?;
    let problem = Problem::of_owner(owner, timeout.span, move |names| {
        let message = format!("A pass of {names} that hangs holds back new commits for {}", duration(timeout.value));
        Wording::new(message, format!("longer than the interval of {}", duration(interval.value)))
            .advise(["Shorten `timeout`, or lengthen `interval` to match it"])
    });
    Some(Problem { degree: (timeout.value - interval.value).as_millis(), shared_value: Some(timeout.value), ..problem })
}
