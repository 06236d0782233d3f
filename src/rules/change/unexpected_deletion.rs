//! An object is lost although the change does not remove its manifest.

use super::{chain, per_cause, remedy, safeguard};
use crate::rules::prelude::*;

pub fn check(cx: &ChangeContext) -> Vec<Violation> {
    per_cause(cx.losses().filter(|change| !cx.is_expected(change)), path::parent, |changes| {
        let message = |names: Names| {
            let manifest = names.pick("its manifest", "their manifests");
            format!("{names} {}, although the change does not remove {manifest}", chain::outcome(changes))
        };
        let fix = safeguard::for_changes(cx, changes);
        chain::violation(cx, changes, message, remedy::for_surprise(cx, changes, &fix)).with_fix(fix)
    })
}
