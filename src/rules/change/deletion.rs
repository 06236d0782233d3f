//! A stateless object is lost in plain sight.

use super::unowned_deletion::{self, Seriousness};
use super::{chain, per_cause};
use crate::rules::prelude::*;

pub fn check<'a>(cx: &ChangeContext<'a>) -> Vec<Violation> {
    let routine = cx.losses().filter(|change| cx.is_expected(change) && cx.holds(change).is_none());
    let report = |changes: &[&'a Change]| {
        let message =
            |names: Names| format!("{names} {}{}", chain::outcome(changes), chain::as_renamed(cx, changes, names));
        chain::violation(cx, changes, message, Vec::new())
    };
    let mut violations = per_cause(routine, |_| "", report);
    violations.extend(unowned_deletion::in_unseen_files(cx, Seriousness::Routine));
    violations
}
