//! Data is left behind, while what takes its place starts empty.

use super::{chain, data, per_cause, remedy, safeguard};
use crate::rules::prelude::*;

pub fn check<'a>(cx: &ChangeContext<'a>) -> Vec<Violation> {
    let is_abandoned = |change: &&'a Change| {
        (change.fate == Fate::Orphaned && data::empty_successor(cx, change).is_some())
            || abandoned_release(cx, change).is_some()
    };
    let abandoned = cx.changes().filter(|it| it.fate >= Fate::Orphaned).filter(is_abandoned);
    per_cause(abandoned, |file| file, |changes| violation(cx, changes))
}

fn violation<'a>(cx: &ChangeContext<'a>, changes: &[&'a Change]) -> Violation {
    let message = |names: Names| {
        let named = chain::named_change(changes, names);
        let successor = match named.and_then(|it| Some((it, cx.successor(it)?))) {
            Some((old, new)) if old.cluster != new.cluster => format!("its successor in `{}` starts", new.cluster),
            Some((_, new)) => format!("`{}` starts", new.id),
            None => "its successor starts".into(),
        };
        let release = named.and_then(|change| abandoned_release(cx, change)).map_or("", |_| "The release of ");
        let starts = names.pick(&successor, "their successors start");
        format!("{release}{names} will be left behind with the data, and {starts} empty")
    };
    let fix = changes.iter().filter(|change| !cx.is_acknowledged(change)).map(|it| fix(cx, it)).collect();
    let mut steps = remedy::keep_the_data(&fix);
    if changes.iter().any(|change| cx.successor(change).is_some_and(|new| is_claim_beside(change, new))) {
        steps.push(
            "Within a namespace, the new claim can instead be a clone: name the old one in `spec.dataSource`".into(),
        );
    }
    let mut violation = chain::violation(cx, changes, message, steps);
    violation.subjects.iter_mut().for_each(|subject| _ = subject.holds.get_or_insert(super::UNSEEN_STATE.into()));
    violation.with_fix(fix)
}

/// The owner that `change` is about, if it leaves an unseen release with storage that nothing takes over.
fn abandoned_release<'a>(cx: &ChangeContext<'a>, change: &Change) -> Option<&'a Owner> {
    let owner = cx.plan?.base.as_owner(&change.cluster, &change.id)?;
    let is_left = change.after.is_none() && (change.fate == Fate::Orphaned || !owner.prune_policy.cascades);
    (is_left && data::has_unseen_claims(owner) && data::installs_new_release(cx, owner)).then_some(owner)
}

fn fix<'a>(cx: &ChangeContext<'a>, change: &'a Change) -> Remedy {
    let release = abandoned_release(cx, change);
    let by_hand = || match data::empty_successor(cx, change) {
        Some(successor) => data::transfer(change, successor),
        None => release.map(safeguard::unseen_claims).unwrap_or_default(),
    };
    safeguard::keep_release(cx, release.unwrap_or(&change.owned().owner)).unwrap_or_else(|| Remedy::by_hand(by_hand()))
}

fn is_claim_beside(old: &Change, new: &Change) -> bool {
    old.id.is("", super::mounts::CLAIM) && (&old.cluster, &old.id.namespace) == (&new.cluster, &new.id.namespace)
}
