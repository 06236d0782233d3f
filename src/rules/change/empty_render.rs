//! An owner renders nothing.

use super::{Review, grouped, path_place, story};
use crate::plan::{OwnerChange, Place};
use crate::rules::wording::{Draft, Wording};
use crate::snapshot::path;

pub fn check(review: &Review) -> Vec<Draft> {
    let emptied = review.owners().filter(|OwnerChange { before, after, .. }| {
        let had_something =
            before.as_ref().map(|it| !it.inventory.objects.is_empty() || !it.inventory.unseen.is_empty());
        after.rendering.is_empty() && !after.lint.may_be_empty && had_something.unwrap_or(!after.is_implicit())
    });
    let drafts = grouped(emptied, |change| place(change)).into_iter().map(|changes| {
        let OwnerChange { before, after, cause } = changes[0];
        let consequence = match before {
            None => "nothing is deployed",
            _ if !after.prune_policy.prunes => "all that was applied is left behind",
            _ if after.prune_policy.guards_empty || after.order.waits.is_some() => {
                "a later sync prunes all that was applied"
            }
            _ => "all that was applied is pruned",
        };
        let label = cause.as_ref().map_or_else(|| "this renders no objects".into(), |cause| story::label(&cause.edit));
        let directory =
            after.path.as_ref().map(|it| format!("`{}` builds, to no objects", path::display(&it.directory)));
        Draft::new(place(changes[0]), review.owner_subjects(&changes), |who| {
            Wording::new(format!("{who} render{} nothing, so {consequence}", who.s()), label).because(directory).advise(
                [
                    "Point the owner at the directory that holds the manifests, and check that they are listed",
                    "If it has nothing to apply, remove the owner itself",
                ],
            )
        })
    });
    drafts.collect()
}

fn place(change: &OwnerChange) -> Place {
    change.cause.as_ref().map_or_else(|| path_place(&change.after), |cause| cause.place)
}
