//! The rules that judge a plan, one to a file, and the view of it that they share.

pub mod abandoned_claim;
pub mod deletion;
pub mod empty_render;
pub mod first_prune;
pub mod immutable_change;
pub mod mass_deletion;
pub mod missing_path;
pub mod orphan;
pub mod render_failure;
pub mod stateful_deletion;
pub mod unexpected_deletion;
pub mod unsafe_move;
pub mod unverified;
pub mod unverified_deletion;

mod remedy;
mod story;

use super::{Gate, Policy, Subject};
use crate::basics::grouped;
use crate::plan::{BlindSpot, Cause, Change, Edit, Fate, OwnerChange, Place, Plan};
use crate::render::{Fleet, Owner};

/// What an owner holds while its contents cannot be read.
pub const UNSEEN_STATE: &str = "whatever its chart made, volumes included";

/// A plan, or one revision, narrowed to the clusters that were asked for.
pub struct Review<'a> {
    gate: &'a Gate<'a>,
    pub policy: &'a Policy,
    /// `None` in an audit.
    pub plan: Option<&'a Plan>,
    pub head: &'a Fleet,
    changes: Vec<&'a Change>,
    owners: &'a [OwnerChange],
}

impl<'a> Review<'a> {
    pub fn new(gate: &'a Gate, plan: Option<&'a Plan>, head: &'a Fleet, owners: &'a [OwnerChange]) -> Self {
        let changes = plan.iter().flat_map(|plan| &plan.changes).filter(|it| (gate.includes_cluster)(&it.cluster));
        Self { gate, policy: gate.policy, plan, head, changes: changes.collect(), owners }
    }

    pub fn changes(&self) -> impl Iterator<Item = &'a Change> {
        self.changes.iter().copied()
    }

    fn losses(&self) -> impl Iterator<Item = &'a Change> {
        self.changes().filter(|change| change.fate.is_lost())
    }

    fn owners(&self) -> impl Iterator<Item = &'a OwnerChange> {
        self.owners.iter().filter(|change| self.gate.includes_owner(&change.after))
    }

    fn blind_spots(&self) -> impl Iterator<Item = &'a BlindSpot> {
        self.plan.into_iter().flat_map(|plan| &plan.blind_spots).filter(|spot| self.gate.includes_owner(&spot.owner))
    }

    pub fn has_several_clusters(&self) -> bool {
        let owners = self.plan.iter().flat_map(|plan| plan.base.owners()).chain(self.head.owners());
        let mut clusters = owners.flat_map(|owner| [&owner.key.home, &owner.cluster]);
        clusters.next().is_some_and(|first| clusters.any(|other| other != first))
    }

    /// What is lost with the object, if it is stateful.
    pub fn holds(&self, change: &Change) -> Option<&'static str> {
        let live = change.before.as_ref().unwrap_or_else(|| change.owned());
        self.policy.holds(&live.applied.object).or(change.hides_state.then_some(UNSEEN_STATE))
    }

    pub fn subjects(&self, changes: &[&Change]) -> Vec<Subject> {
        changes.iter().map(|change| self.subject(change, self.holds(change))).collect()
    }

    fn subject(&self, change: &Change, holds: Option<&str>) -> Subject {
        let subject = self.judged(Subject::new(&change.cluster, &change.id, holds));
        Subject { fate: Some(change.fate), race: change.race, steps: change.chain.clone(), ..subject }
    }

    /// An owner as a whole.
    fn owner_subject(&self, owner: &Owner, holds: Option<&str>) -> Subject {
        self.judged(Subject::new(&owner.key.home, &owner.key.id, holds))
    }

    fn judged(&self, subject: Subject) -> Subject {
        Subject { allowed: self.gate.acknowledged().covers(&subject), ..subject }
    }

    fn owner_subjects(&self, changes: &[&OwnerChange]) -> Vec<Subject> {
        changes.iter().map(|change| self.owner_subject(&change.after, None)).collect()
    }
}

/// One group for each cause, except that removed manifests are together when `removal` gives their files one key.
fn by_cause<'a>(changes: impl Iterator<Item = &'a Change>, removal: fn(&str) -> &str) -> Vec<Vec<&'a Change>> {
    grouped(changes, |change| match cause(change) {
        Cause { edit: Edit::ManifestRemoved, place } => Err(removal(place.span.file.as_str())),
        other => Ok(other),
    })
}

fn cause(change: &Change) -> Cause {
    change.cause.clone().unwrap_or_else(|| Cause { place: manifest_place(change), edit: Edit::Other })
}

pub fn manifest_place(change: &Change) -> Place {
    let span = change.owned().applied.object.provenance.document;
    if change.after.is_none() || change.fate >= Fate::Orphaned { Place::base(span) } else { Place::head(span) }
}

/// The line that names the owner's path, or else its manifest.
fn path_place(owner: &Owner) -> Place {
    Place::head(owner.path.as_ref().map_or(owner.manifest.provenance.document, |path| path.span))
}
