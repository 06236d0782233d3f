//! One pass of an owner may outlast its interval.

use super::{Problem, Survey};
use crate::render::Owner;
use crate::rules::wording::{Wording, duration};

pub fn check<'a>(_: &Survey, owner: &'a Owner) -> Vec<Problem<'a>> {
    let schedule = owner.lint.schedule;
    let both = schedule.timeout.zip(schedule.interval).filter(|_| schedule.corrects_drift);
    let Some((timeout, interval)) = both.filter(|(timeout, interval)| timeout.value > interval.value) else {
        return Vec::new();
    };
    let problem = Problem::of_owner(owner, timeout.span, move |who| {
        let (limit, every) = (duration(timeout.value), duration(interval.value));
        Wording::new(
            format!("A pass of {who} that hangs holds back new commits for {limit}"),
            format!("longer than the interval of {every}"),
        )
        .advise(["Shorten `timeout`, or lengthen `interval` to match it"])
    });
    vec![Problem { degree: (timeout.value - interval.value).as_millis(), habit: Some(timeout.value), ..problem }]
}
