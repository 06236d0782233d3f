//! Two fleets to a fate and a cause for every object that differs.

mod blame;
mod cascade;
mod change;
mod claims;
mod edits;
mod fallback;
mod history;
mod hooks;
mod immutable;
mod last_applied;
mod lazy_render;
mod ledger;
mod look_back;
mod other_layout;
mod owner_diff;
mod partial_rollout;
mod pins;
mod planner;
mod prune;
mod race;
mod removal;
mod renames;
mod side_renderer;
mod sides;
mod trials;
mod uninstall;
mod unseen;
mod update;
mod waiting;

use std::collections::BTreeSet;
use std::sync::Arc;

use ecow::EcoString;

pub use change::{Cause, Change, Edit, Fate, ImmutableField, OwnedObject, Place, Side, Step};
pub use claims::claims_of;
pub use fallback::{Fallback, FallbackLoss, Lost};
pub use immutable::refused_change;
pub use last_applied::as_applied;
pub use ledger::IsStateful;
pub use planner::Planner;
pub use waiting::{barrier, refused_update};

use crate::kustomize::Unseen;
use crate::manifest::ObjectId;
use crate::render::upgrade::StorageLoss;
use crate::render::{Fleet, Owner};

pub struct Plan {
    pub base: Fleet,
    pub head: Fleet,
    /// Sorted by cluster and id.
    pub changes: Vec<Change>,
    /// What goes with an owner, a Namespace or a CRD that may be deleted before it is adopted. Sorted likewise.
    pub at_risk: Vec<Change>,
    /// Head's owners that are new, or whose spec or inputs differ.
    pub owners: Vec<OwnerChange>,
    pub blind_spots: Vec<BlindSpot>,
    /// The files that differ.
    pub changed_paths: BTreeSet<&'static str>,
    pub fallback: Fallback,
}

impl Plan {
    /// Whether the change adds, edits or removes the file.
    pub fn touches(&self, path: &str) -> bool {
        self.changed_paths.contains(path)
    }

    /// Each of `changes` takes the place of any for the same object.
    fn override_changes(&mut self, mut changes: Vec<Change>) {
        changes.append(&mut self.changes);
        changes.sort_by(|a, b| (&a.cluster, &a.id).cmp(&(&b.cluster, &b.id)));
        changes.dedup_by(|a, b| (&a.cluster, &a.id) == (&b.cluster, &b.id));
        self.changes = changes;
    }
}

pub struct OwnerChange {
    pub before: Option<Arc<Owner>>,
    pub after: Arc<Owner>,
    /// The edit to blame if it now renders nothing, or stops at a line that the change does not touch.
    pub cause: Option<Cause>,
}

/// A change that reaches into what cannot be read.
pub struct BlindSpot {
    pub risk: Risk,
    pub owner: Arc<Owner>,
    pub unseen: Unseen,
    pub place: Place,
}

impl BlindSpot {
    fn new(risk: Risk, owner: &Arc<Owner>, unseen: &Unseen, place: Place) -> Self {
        Self { risk, owner: owner.clone(), unseen: unseen.clone(), place }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Risk {
    /// The input is new or at another version.
    Updated,
    /// The update is no routine one. This says why, in one clause.
    Doubtful(EcoString),
    /// An unseen chart's values take away storage or CRDs. This says how, in one clause.
    Storage(StorageLoss, EcoString),
    /// Whatever the input held is deleted.
    Pruned,
    /// These objects were known at base, and may or may not be in the input now.
    OutOfSight(Vec<ObjectId>),
}
