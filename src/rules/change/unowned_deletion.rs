//! An object goes from files that no owner was seen to read.

use super::{Review, UNSEEN_STATE, grouped, story};
use crate::controllers;
use crate::manifest::{Object, ObjectId};
use crate::plan::{Edit, FallbackLoss, Lost};
use crate::render::{CandidateKind, Outcome, Owner};
use crate::rules::wording::{Draft, Who, Wording};
use crate::rules::{Severity, Subject};
use crate::snapshot::path;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Gravity {
    /// A stateless manifest is removed, or a remote input is dropped.
    Routine,
    /// A stateful object goes, or one whose manifest stays.
    Grave,
}

pub fn check(review: &Review) -> Vec<Draft> {
    let unowned = |gravity| drafts(review, gravity, |loss| loss.reader.is_none());
    let routine = unowned(Gravity::Routine).into_iter().map(|it| Draft { severity: Some(Severity::Warning), ..it });
    unowned(Gravity::Grave).into_iter().chain(routine).collect()
}

/// The same for files in the path of an owner that could not be rendered, which other rules report.
pub(super) fn in_unseen_files(review: &Review, gravity: Gravity) -> Vec<Draft> {
    drafts(review, gravity, |loss| loss.reader.as_ref().is_some_and(|owner| review.gate.includes_owner(owner)))
}

fn drafts(review: &Review, gravity: Gravity, is_wanted: impl Fn(&FallbackLoss) -> bool) -> Vec<Draft> {
    let is_grave = gravity == Gravity::Grave;
    let grave = |loss: &FallbackLoss| matches!(&loss.lost, Lost::Object(_, it) if !loss.is_expected() || holds(review, it).is_some());
    let losses =
        review.plan.iter().flat_map(|plan| &plan.fallback.losses).filter(|it| is_wanted(it) && grave(it) == is_grave);
    let groups = grouped(losses, |loss| match loss.cause.edit {
        Edit::ManifestRemoved => Err(if is_grave { loss.target.directory() } else { "" }),
        _ => Ok(&loss.cause),
    });
    groups.iter().map(|losses| draft(review, losses, is_grave)).collect()
}

fn holds(review: &Review, object: &Object) -> Option<&'static str> {
    let installs_a_chart =
        |it: &crate::render::RootCandidate| it.paths.is_empty() && it.kind != CandidateKind::Bootstrap;
    review
        .policy
        .holds(object)
        .or_else(|| controllers::scan(object).candidates.iter().any(installs_a_chart).then_some(UNSEEN_STATE))
}

fn draft(review: &Review, losses: &[&FallbackLoss], is_grave: bool) -> Draft {
    let subject = |loss: &&FallbackLoss| {
        let cluster =
            loss.reader.as_ref().map_or_else(|| path::display(loss.target.directory()).into(), |it| it.cluster.clone());
        review.judged(match &loss.lost {
            Lost::Object(id, object) => Subject::new(&cluster, id, holds(review, object)),
            Lost::Input(input) => Subject::new(&cluster, &ObjectId::new("", "Input", "", &input.name), None),
        })
    };
    let FallbackLoss { cause, target, reader, lost } = losses[0];
    let place = path::display(target.path());
    Draft::new(cause.place, losses.iter().map(subject).collect(), |who| {
        let what = match lost {
            Lost::Input(input) if losses.len() == 1 => format!("Whatever the {} `{}` holds", input.kind, input.name),
            _ => who.to_string(),
        };
        let (condition, reason, way_to_see) = match reader {
            Some(owner) => (
                format!("`{}` applies {}", owner.key.id, who.it()),
                format!("That is in the path of `{}`, which {}", owner.key.id, obstacle(owner)),
                None,
            ),
            None => (
                format!("anything applies `{place}`"),
                "No owner here was seen to read that, and nothing shows that it is unused".into(),
                Some(way_to_see(target.directory())),
            ),
        };
        let safe_way = is_grave.then(|| safe_way(who, review, losses));
        Wording::new(format!("{what} will be deleted if {condition}"), story::label(&cause.edit))
            .because([format!("`{place}` no longer gives {}", who.it()), reason])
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

fn safe_way(who: Who, review: &Review, losses: &[&FallbackLoss]) -> String {
    let has_data = losses.iter().any(|loss| matches!(&loss.lost, Lost::Object(_, it) if holds(review, it).is_some()));
    let check = format!("Look for {} in the cluster, and put back what is still needed", who.it());
    if has_data {
        format!("{check}. To let the data go, make sure of a backup and acknowledge the loss")
    } else {
        check
    }
}

/// Naming one root switches the search for the others off, so the lines alone would narrow the gate.
fn way_to_see(directory: &str) -> String {
    let (shown, all) = (path::display(directory), path::child(directory, "**"));
    format!(
        "If it is applied from elsewhere, run `prunelint init` and add `- {shown:?}` to its `roots:`, or name the artifact \
        that is built from it under `sources:`. If nothing applies it, first merge `unmanaged: [{all:?}]` into the config"
    )
}
