//! An owner that keeps no inventory starts to prune.

use crate::rules::prelude::*;

pub fn check(cx: &ChangeContext) -> Vec<Violation> {
    let starting = cx.owners().filter(|OwnerChange { before, after, .. }| {
        let did_not_prune = before.as_ref().is_some_and(|it| !it.prunes_by_itself());
        after.prune_policy.prunes_leftovers && after.prunes_by_itself() && did_not_prune
    });
    let word = |names: Names| {
        let message =
            format!("{names} start{} to prune, which also deletes whatever earlier changes left behind", names.s());
        let advice =
            "Before the merge, look in the cluster at what awaits pruning, and protect or commit what must stay";
        Wording::new(message, "pruning is switched on")
            .because(["The first prune takes every tracked object in the cluster that Git does not have".into()])
            .advise([advice])
    };
    per_group(
        starting,
        |it| switch(&it.after),
        |same| Violation::new(switch(&same[0].after), cx.owner_subjects(same), word),
    )
}

/// The line of the spec that says `prune: true`.
fn switch(owner: &Owner) -> Place {
    let mut span = owner.manifest.provenance.document;
    owner.manifest.node.visit(&mut |node| {
        if node.flag_at("prune") {
            span = node.span_at("prune");
        }
    });
    Place::head(span)
}
