//! An owner does not build.

use super::{Review, grouped, story};
use crate::manifest::Fault;
use crate::plan::{OwnerChange, Place};
use crate::render::{Outcome, Owner};
use crate::rules::Severity;
use crate::rules::wording::{Draft, Wording};

pub fn check(review: &Review) -> Vec<Draft> {
    let failing = review.owners().filter_map(|change| Some((change, fault(&change.after)?)));
    let new = failing.filter(|(change, fault)| !fails_alike(change, fault) || is_touched(review, change));
    let drafts = grouped(new, |(change, fault)| (fault.span, &fault.message, fails_alike(change, fault)))
        .into_iter()
        .map(|group| {
            let (changes, fault): (Vec<_>, _) = (group.iter().map(|(change, _)| *change).collect(), group[0].1);
            let cause = changes[0].cause.as_ref();
            let severity = fails_alike(changes[0], fault).then_some(Severity::Warning);
            let draft = Draft::new(
                cause.map_or(Place::head(fault.span), |cause| cause.place),
                review.owner_subjects(&changes),
                |who| {
                    Wording::new(
                        format!("{who} {} not build: {}", who.pick("does", "do"), fault.message),
                        cause.map_or("the build stops here".into(), |cause| story::label(&cause.edit)),
                    )
                    .because(["Until it builds, an owner applies nothing and prunes nothing".into()])
                    .advise(["Mend the build and check again: what the change deletes is unknown until then"])
                },
            );
            Draft { severity, ..draft }
        });
    drafts.collect()
}

fn fault(owner: &Owner) -> Option<&Fault> {
    if let Outcome::Failed(fault) = &owner.rendering.outcome { Some(fault) } else { None }
}

/// It failed in the same way before, so the change is not what breaks it.
fn fails_alike(change: &OwnerChange, now: &Fault) -> bool {
    let old = change.before.as_deref().and_then(fault);
    old.is_some_and(|old| old.message == now.message && old.span.file == now.span.file)
}

/// Whether the change touches its spec, or a file that it read.
fn is_touched(review: &Review, change: &OwnerChange) -> bool {
    let Some((before, plan)) = change.before.as_ref().zip(review.plan) else { return true };
    let is_changed = |path: &str| plan.changed_paths.binary_search_by(|changed| changed.as_str().cmp(path)).is_ok();
    before.manifest.node != change.after.manifest.node
        || change.after.input_paths().chain(before.input_paths()).any(|path| is_changed(&path))
}
