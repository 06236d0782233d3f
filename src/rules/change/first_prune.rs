//! An owner that keeps no inventory starts to prune.

use super::{Review, grouped};
use crate::plan::{OwnerChange, Place};
use crate::render::Owner;
use crate::rules::wording::{Draft, Wording};

pub fn check(review: &Review) -> Vec<Draft> {
    let prunes_by_itself = |owner: &Owner| owner.prune_policy.prunes && owner.order.waits.is_none();
    let starting = review.owners().filter(|OwnerChange { before, after, .. }| {
        after.prune_policy.prunes_leftovers
            && prunes_by_itself(after)
            && before.as_deref().is_some_and(|it| !prunes_by_itself(it))
    });
    let drafts = grouped(starting, |change| switch(&change.after)).into_iter().map(|changes| {
        Draft::new(switch(&changes[0].after), review.owner_subjects(&changes), |who| {
            let message = format!("{who} start{} to prune, which also deletes whatever earlier changes left behind", who.s());
            Wording::new(message, "pruning is switched on")
                .because(["The first prune takes every tracked object in the cluster that Git does not have".into()])
                .advise(["Before the merge, look in the cluster at what awaits pruning, and protect or commit what must stay"])
        })
    });
    drafts.collect()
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
