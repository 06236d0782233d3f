//! An object leaves Git and stays in the cluster, unprotected or still at work.

use super::{Review, by_cause, story};
use crate::plan::{Change, Fate, Step};
use crate::remedy::{Edit, levers, named};
use crate::render::Owner;
use crate::rules::wording::{Draft, Who};

/// The owners for which the command that makes them let go is spelt out.
const SPELT_OUT: usize = 3;

pub fn check(review: &Review) -> Vec<Draft> {
    // What an orphaned owner applies is in its care, so only the topmost is reported.
    let is_topmost =
        |change: &Change| review.change_to(&change.owned().owner).is_none_or(|it| it.fate != Fate::Orphaned);
    let is_reported = |change: &&Change| !change.is_kept || (lingering(review, change).is_some() && is_topmost(change));
    let orphans = review.changes().filter(|change| change.fate == Fate::Orphaned).filter(is_reported);
    let drafts = by_cause(orphans, |_| "").into_iter().map(|changes| {
        let owners: Vec<_> = changes.iter().filter_map(|change| lingering(review, change)).collect();
        let message = |who: Who| match owners.len() == changes.len() {
            true => format!(
                "{who} will stay in the cluster and go on applying, with nothing in Git to update or delete {}",
                who.it()
            ),
            false => format!("{who} will stay in the cluster with nothing to update or delete {}", who.it()),
        };
        story::draft(review, &changes, message, remedy(review, &changes, &owners))
    });
    drafts.collect()
}

/// The owner that the object is, unless that is suspended.
fn lingering<'a>(review: &Review<'a>, change: &Change) -> Option<&'a Owner> {
    let owner = review.plan?.base.as_owner(&change.cluster, &change.id)?;
    (owner.order.waits.is_none() || owner.prune_policy.cascades).then_some(owner)
}

fn remedy(review: &Review, changes: &[&Change], owners: &[&Owner]) -> Vec<String> {
    let cascading: Vec<_> = owners.iter().filter(|it| it.prune_policy.cascades && !it.inventory.is_empty()).collect();
    let stateful: Vec<_> = changes.iter().filter(|change| review.holds(change).is_some()).collect();
    let mut remedy = Vec::new();
    for owner in cascading.iter().take(SPELT_OUT) {
        let commands = Vec::from_iter(levers::let_go(owner).iter().map(Edit::command));
        let way = if commands.is_empty() {
            String::new()
        } else {
            format!(", unless you first run `{}`", commands.join("; "))
        };
        remedy.push(format!("Deleting `{}` by hand may delete all that it has applied{way}", owner.key.id));
    }
    if cascading.len() > SPELT_OUT {
        remedy.push(format!("The same goes for {}", named(cascading[SPELT_OUT..].iter().map(|owner| &owner.key.id))));
    }
    if !stateful.is_empty() {
        remedy.push(format!(
            "Keep {} for as long as the data is needed",
            named(stateful.iter().map(|change| &change.id))
        ));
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
