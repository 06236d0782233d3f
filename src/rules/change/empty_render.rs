//! An owner renders nothing.

use super::{chain, path_place};
use crate::rules::prelude::*;

pub fn check(cx: &ChangeContext) -> Vec<Violation> {
    let emptied = cx.owners().filter(|OwnerChange { before, after, .. }| {
        let had_something =
            before.as_ref().map(|it| !it.inventory.objects.is_empty() || !it.inventory.unseen.is_empty());
        after.rendering.is_empty() && !after.lint.may_be_empty && had_something.unwrap_or(!after.is_implicit())
    });
    per_group(emptied, |change| place(change), |changes| violation(cx, changes))
}

fn violation(cx: &ChangeContext, changes: &[&OwnerChange]) -> Violation {
    let OwnerChange { before, after, cause } = changes[0];
    let consequence = match before {
        None => "nothing is deployed",
        _ if !after.prune_policy.prunes => "all that was applied is left behind",
        _ if after.prune_policy.guards_empty || after.order.waits.is_some() => {
            "a later sync prunes all that was applied"
        }
        _ => "all that was applied is pruned",
    };
    let label = cause.as_ref().map_or_else(|| "this renders no objects".into(), |cause| chain::label(&cause.edit));
    let directory = after.path.as_ref().map(|it| format!("`{}` builds, to no objects", path::display(&it.directory)));
    Violation::new(place(changes[0]), cx.owner_subjects(changes), |names| {
        Wording::new(format!("{names} render{} nothing, so {consequence}", names.s()), label)
            .because(directory)
            .advise(["Point the owner at the directory that holds the manifests, and check that they are listed"])
            .advise(["If it has nothing to apply, remove the owner itself"])
    })
}

fn place(change: &OwnerChange) -> Place {
    change.cause.as_ref().map_or_else(|| path_place(&change.after), |cause| cause.place)
}
