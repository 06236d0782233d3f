//! An owner reconciles too often.

use super::{Problem, Survey};
use crate::render::Owner;
use crate::rules::wording::{Wording, duration};

pub fn check<'a>(survey: &'a Survey, owner: &'a Owner) -> Vec<Problem<'a>> {
    let Some(interval) = owner.lint.schedule.interval else { return Vec::new() };
    let min = survey.policy.duration("short-interval", "min");
    if interval.value >= min {
        return Vec::new();
    }
    let problem = Problem::of_owner(owner, interval.span, move |who| {
        let (every, min) = (duration(interval.value), duration(min));
        let message =
            format!("{who} reconcile{} every {every}, which loads the API server and delays other owners", who.s());
        Wording::new(message, format!("under the minimum of {min}"))
            .advise([format!("Set at least {min}: a new commit is applied at once whatever the interval")])
    });
    vec![Problem { degree: (min - interval.value).as_millis(), habit: Some(interval.value), ..problem }]
}
