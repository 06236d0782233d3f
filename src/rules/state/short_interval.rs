//! An owner reconciles too often.

use crate::rules::prelude::*;

pub fn check<'a>(cx: &'a FleetContext, owner: &'a Owner) -> Option<Problem<'a>> {
    let (interval, min) = (owner.lint.schedule.interval?, cx.policy.duration("short-interval", "min"));
    let shortfall = min.checked_sub(interval.value).filter(|it| !it.is_zero())?;
    let problem = Problem::of_owner(owner, interval.span, move |names| {
        let (every, min) = (duration(interval.value), duration(min));
        let message =
            format!("{names} reconcile{} every {every}, which loads the API server and delays other owners", names.s());
        Wording::new(message, format!("under the minimum of {min}"))
            .advise([format!("Set at least {min}: a new commit is applied at once whatever the interval")])
    });
    Some(Problem { degree: shortfall.as_millis(), shared_value: Some(interval.value), ..problem })
}
