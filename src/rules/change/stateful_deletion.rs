//! An object that holds data or identity is lost.

use super::{chain, per_cause, remedy, safeguard};
use crate::rules::prelude::*;

pub fn check<'a>(cx: &ChangeContext<'a>) -> Vec<Violation> {
    per_cause(cx.losses().filter(|change| cx.holds(change).is_some()), path::parent, |changes| {
        let message = |names: Names| {
            let holds = chain::named_change(changes, names).and_then(|change| cx.holds(change));
            let holds = names.pick(holds.unwrap_or_default(), "what they hold");
            format!("{names} {}, and a revert does not bring back {holds}", chain::outcome(changes))
        };
        let fix = safeguard::for_changes(cx, changes);
        chain::violation(cx, changes, message, remedy::for_data(changes, &fix)).with_fix(fix)
    })
}
