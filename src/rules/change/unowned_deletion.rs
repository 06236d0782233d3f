//! An object goes from files that no owner was seen to read.

use super::{UNSEEN_STATE, chain};
use crate::controllers;
use crate::plan::{Edit, FallbackLoss, Lost};
use crate::render::{CandidateKind, Outcome, RootCandidate};
use crate::rules::prelude::*;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Seriousness {
    /// A stateless manifest is removed, or a remote input is dropped.
    Routine,
    /// A stateful object goes, or one whose manifest stays.
    Serious,
}

pub fn check(cx: &ChangeContext) -> Vec<Violation> {
    let unowned = |seriousness| violations(cx, seriousness, |loss| loss.reader.is_none());
    let routine =
        unowned(Seriousness::Routine).into_iter().map(|it| Violation { severity: Some(Severity::Warning), ..it });
    unowned(Seriousness::Serious).into_iter().chain(routine).collect()
}

/// The same for files in the path of an owner that could not be rendered, which other rules report.
pub(super) fn in_unseen_files(cx: &ChangeContext, seriousness: Seriousness) -> Vec<Violation> {
    violations(cx, seriousness, |loss| loss.reader.as_ref().is_some_and(|owner| cx.gate.includes_owner(owner)))
}

fn violations(
    cx: &ChangeContext,
    seriousness: Seriousness,
    is_wanted: impl Fn(&FallbackLoss) -> bool,
) -> Vec<Violation> {
    let is_serious = seriousness == Seriousness::Serious;
    let serious = |it: &FallbackLoss| matches!(it.lost, Lost::Object(..)) && (!it.is_expected() || has_data(cx, it));
    let losses = cx.plan.iter().flat_map(|plan| &plan.fallback.losses);
    let losses = losses.filter(|it| is_wanted(it) && serious(it) == is_serious);
    let groups = grouped(losses, |loss| match loss.cause.edit {
        Edit::ManifestRemoved => Err(if is_serious { loss.target.directory() } else { "" }),
        _ => Ok(&loss.cause),
    });
    groups.iter().map(|losses| violation(cx, losses, is_serious)).collect()
}

fn holds(cx: &ChangeContext, object: &Object) -> Option<&'static str> {
    let installs_a_chart = |it: &RootCandidate| it.paths.is_empty() && it.kind != CandidateKind::Bootstrap;
    let unseen = || controllers::scan(object).candidates.iter().any(installs_a_chart).then_some(UNSEEN_STATE);
    cx.policy.holds(object).or_else(unseen)
}

fn violation(cx: &ChangeContext, losses: &[&FallbackLoss], is_serious: bool) -> Violation {
    let subject = |loss: &&FallbackLoss| {
        let cluster =
            loss.reader.as_ref().map_or_else(|| path::display(loss.target.directory()).into(), |it| it.cluster.clone());
        cx.judged(match &loss.lost {
            Lost::Object(id, object) => Subject::new(&cluster, id, holds(cx, object)),
            Lost::Input(input) => Subject::new(&cluster, &ObjectId::new("", "Input", "", &input.name), None),
        })
    };
    let FallbackLoss { cause, target, reader, lost } = losses[0];
    let place = path::display(target.path());
    Violation::new(cause.place, losses.iter().map(subject).collect(), |names| {
        let what = match lost {
            Lost::Input(input) if losses.len() == 1 => format!("Whatever the {} `{}` holds", input.kind, input.name),
            _ => names.to_string(),
        };
        let (condition, reason, way_to_see) = match reader {
            Some(owner) => (
                format!("`{}` applies {}", owner.key.id, names.it()),
                format!("That is in the path of `{}`, which {}", owner.key.id, obstacle(owner)),
                None,
            ),
            None => (
                format!("anything applies `{place}`"),
                "No owner here was seen to read that, and nothing shows that it is unused".into(),
                Some(way_to_see(target.directory())),
            ),
        };
        let safe_way = is_serious.then(|| safe_way(names, cx, losses));
        Wording::new(format!("{what} will be deleted if {condition}"), chain::label(&cause.edit))
            .because([format!("`{place}` no longer gives {}", names.it()), reason])
            .advise(safe_way.into_iter().chain(way_to_see))
    })
}

fn obstacle(owner: &Owner) -> String {
    match (&owner.rendering.outcome, owner.rendering.unseen_contents().next()) {
        (Outcome::Failed(fault), _) => format!("does not build: {}", fault.message),
        (_, Some(input)) => format!("was not read in full: for the {} `{}`, {}", input.kind, input.name, input.reason),
        _ => "does not build".into(),
    }
}

fn has_data(cx: &ChangeContext, loss: &FallbackLoss) -> bool {
    matches!(&loss.lost, Lost::Object(_, object) if holds(cx, object).is_some())
}

fn safe_way(names: Names, cx: &ChangeContext, losses: &[&FallbackLoss]) -> String {
    let accept = ". To let the data go, make sure of a backup and acknowledge the loss";
    let accept = if losses.iter().any(|loss| has_data(cx, loss)) { accept } else { "" };
    format!("Look for {} in the cluster, and put back what is still needed{accept}", names.it())
}

/// It starts with `init`, because `roots:` turns discovery off: one entry alone would hide all other roots.
fn way_to_see(directory: &str) -> String {
    let (shown, all) = (path::display(directory), path::child(directory, "**"));
    format!(
        "If it is applied from elsewhere, run `prunelint init` and add `- {shown:?}` to its `roots:`, or name the artifact \
        that is built from it under `sources:`. If nothing applies it, first merge `unmanaged: [{all:?}]` into the config"
    )
}
