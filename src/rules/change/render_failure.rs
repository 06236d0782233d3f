//! An owner does not build.

use super::chain;
use crate::render::Outcome;
use crate::rules::prelude::*;

pub fn check(cx: &ChangeContext) -> Vec<Violation> {
    let failing = cx.owners().filter_map(|change| Some((change, fault(&change.after)?)));
    let new = failing.filter(|(change, fault)| !fails_alike(change, fault) || is_touched(cx, change));
    per_group(new, |(change, fault)| (fault.span, &fault.message, fails_alike(change, fault)), |it| violation(cx, it))
}

fn violation(cx: &ChangeContext, group: &[(&OwnerChange, &Fault)]) -> Violation {
    let (changes, (first, fault)) = (Vec::from_iter(group.iter().map(|(change, _)| *change)), group[0]);
    let place = first.cause.as_ref().map_or(Place::head(fault.span), |cause| cause.place);
    let label = first.cause.as_ref().map_or("the build stops here".into(), |cause| chain::label(&cause.edit));
    let violation = Violation::new(place, cx.owner_subjects(&changes), |names| {
        Wording::new(format!("{names} {} not build: {}", names.pick("does", "do"), fault.message), label)
            .because(["Until it builds, an owner applies nothing and prunes nothing".into()])
            .advise(["Mend the build and check again: what the change deletes is unknown until then"])
    });
    Violation { severity: fails_alike(first, fault).then_some(Severity::Warning), ..violation }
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
fn is_touched(cx: &ChangeContext, change: &OwnerChange) -> bool {
    let Some((before, plan)) = change.before.as_ref().zip(cx.plan) else { return true };
    let is_changed = |path: &str| plan.touches(path);
    before.manifest.node != change.after.manifest.node
        || change.after.input_paths().chain(before.input_paths()).any(|path| is_changed(&path))
}
