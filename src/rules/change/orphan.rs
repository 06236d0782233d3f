//! An unprotected object leaves Git and stays in the cluster.

use super::{Review, by_cause, story};
use crate::plan::{Fate, Step};
use crate::rules::wording::{Draft, Who};

pub fn check(review: &Review) -> Vec<Draft> {
    let orphans = review.changes().filter(|change| change.fate == Fate::Orphaned && !change.is_kept);
    let groups = by_cause(orphans, |_| "");
    let drafts = groups.iter().map(|changes| {
        let message =
            |who: Who| format!("{who} will stay in the cluster with nothing to update or delete {}", who.it());
        let mut remedy = vec!["Unless something else takes over, delete the objects by hand after the merge".into()];
        let owner = &changes[0].owned().owner;
        let (id, enable) = (&owner.key.id, owner.sync_policy.advice.enable_pruning);
        if matches!(changes[0].chain.last(), Some(Step::Dropped(_))) && !enable.is_empty() {
            remedy.push(format!("To have them pruned instead, first {enable} on `{id}`, in a merge of its own"));
        }
        story::draft(review, changes, message, remedy)
    });
    drafts.collect()
}
