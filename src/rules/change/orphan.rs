//! An object leaves Git and stays in the cluster, unprotected or still at work.

use super::{chain, per_cause};
use crate::remedy::{command, named};
use crate::rules::prelude::*;

/// The owners for which the command that makes them let go is spelt out.
const SPELT_OUT: usize = 3;

pub fn check<'a>(cx: &ChangeContext<'a>) -> Vec<Violation> {
    // What an orphaned owner applies is in its care, so only the topmost is reported.
    let is_topmost = |change: &Change| cx.change_to(&change.owned().owner).is_none_or(|it| it.fate != Fate::Orphaned);
    let is_reported = |change: &&Change| !change.is_kept || (running_owner(cx, change).is_some() && is_topmost(change));
    let orphans = cx.changes().filter(|change| change.fate == Fate::Orphaned).filter(is_reported);
    let report = |changes: &[&'a Change]| {
        let owners: Vec<_> = changes.iter().filter_map(|change| running_owner(cx, change)).collect();
        let how =
            if owners.len() == changes.len() { "and go on applying, with nothing in Git" } else { "with nothing" };
        let message =
            |names: Names| format!("{names} will stay in the cluster {how} to update or delete {}", names.it());
        chain::violation(cx, changes, message, remedy(cx, changes, &owners))
    };
    per_cause(orphans, |_| "", report)
}

/// The owner that the object is, unless that is suspended.
fn running_owner<'a>(cx: &ChangeContext<'a>, change: &Change) -> Option<&'a Owner> {
    let owner = cx.plan?.base.as_owner(&change.cluster, &change.id)?;
    (owner.order.waits.is_none() || owner.prune_policy.cascades).then_some(owner)
}

fn remedy(cx: &ChangeContext, changes: &[&Change], owners: &[&Owner]) -> Vec<String> {
    let cascading: Vec<_> = owners.iter().filter(|it| it.prune_policy.cascades && !it.inventory.is_empty()).collect();
    let stateful: Vec<_> = changes.iter().filter(|change| cx.holds(change).is_some()).collect();
    let mut remedy = Vec::new();
    for owner in cascading.iter().take(SPELT_OUT) {
        let commands = spec_edits::let_go(owner).iter().map(command).reduce(|all, next| format!("{all}; {next}"));
        let way = commands.map(|it| format!(", unless you first run `{it}`")).unwrap_or_default();
        remedy.push(format!("Deleting `{}` by hand may delete all that it has applied{way}", owner.key.id));
    }
    if cascading.len() > SPELT_OUT {
        remedy.push(format!("The same goes for {}", named(cascading[SPELT_OUT..].iter().map(|owner| &owner.key.id))));
    }
    if !stateful.is_empty() {
        let kept = named(stateful.iter().map(|change| &change.id));
        remedy.push(format!("Keep {kept} for as long as the data is needed"));
    }
    if changes.len() > cascading.len() + stateful.len() {
        let objects = if remedy.is_empty() { "the objects" } else { "the other objects" };
        remedy.push(format!("Unless something else takes over, delete {objects} by hand after the merge"));
    }
    let owner = &changes[0].owned().owner;
    let (id, enable) = (&owner.key.id, owner.lint.advice.enable_pruning);
    let is_harmless = cascading.is_empty() && stateful.is_empty() && !changes[0].is_kept;
    if is_harmless && matches!(changes[0].chain.last(), Some(Step::Dropped(_))) && !enable.is_empty() {
        remedy.push(format!("To have them pruned instead, first {enable} on `{id}`, in a merge of its own"));
    }
    remedy
}
