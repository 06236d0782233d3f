//! What becomes of one object, and why.

use std::sync::Arc;

use ecow::EcoString;

use crate::manifest::{ObjectId, Span};
use crate::render::{Applied, ClusterName, Fleet, Owner, Propagation};

/// In order of severity.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Fate {
    #[default]
    Added,
    Changed,
    Rotated,
    Moved,
    Orphaned,
    Deferred,
    Recreated,
    Deleted,
}

impl Fate {
    pub fn is_lost(self) -> bool {
        self >= Self::Deferred
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Added => "added",
            Self::Changed => "changed",
            Self::Rotated => "rotated",
            Self::Moved => "moved",
            Self::Orphaned => "orphaned",
            Self::Deferred => "deferred",
            Self::Recreated => "recreated",
            Self::Deleted => "deleted",
        }
    }
}

#[derive(Clone, Default)]
pub struct Change {
    pub cluster: ClusterName,
    pub id: ObjectId,
    pub fate: Fate,
    /// The outcome depends on which controller or worker acts first.
    pub race: bool,
    /// The object and its owner at base.
    pub before: Option<OwnedObject>,
    /// The object and its owner at head.
    pub after: Option<OwnedObject>,
    /// Set for every fate from `Moved` on.
    pub cause: Option<Cause>,
    /// From the cause to this object. Empty unless it is orphaned or lost.
    pub chain: Vec<Step>,
    /// The diff shows the loss: its manifest is removed, a delete patch is added, or it is an
    /// owner that takes nothing with it.
    pub is_expected: bool,
    /// It is orphaned on purpose (a protection mark, a hook), or stays in an orphaned owner's care.
    pub is_kept: bool,
    /// It is an owner whose unseen contents count as data; see `PrunePolicy::is_stateful_when_unseen`.
    pub holds_unseen_data: bool,
    /// It is a claim of a StatefulSet that loses more than are listed.
    pub has_unlisted_peers: bool,
    /// What its manifest renders at head under another name.
    pub successor: Option<ObjectId>,
    /// An immutable field that changes with nothing to force it, so that the owner will stall.
    pub immutable: Option<ImmutableField>,
}

#[derive(Clone)]
pub struct OwnedObject {
    pub owner: Arc<Owner>,
    /// Boxed, since a plan may have hundreds of thousands of changes and most lack one side.
    pub applied: Box<Applied>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ImmutableField {
    pub path: EcoString,
    pub place: Place,
}

impl OwnedObject {
    pub(super) fn new(owner: &Arc<Owner>, applied: &Applied) -> Self {
        Self { owner: owner.clone(), applied: Box::new(applied.clone()) }
    }
}

impl Change {
    pub(super) fn new((cluster, id): (ClusterName, ObjectId), fate: Fate) -> Self {
        Self { cluster, id, fate, ..Self::default() }
    }

    /// The side that describes it: base for what is orphaned, rotated or lost, else head.
    pub fn owned(&self) -> &OwnedObject {
        let (first, second) =
            if self.fate >= Fate::Orphaned { (&self.before, &self.after) } else { (&self.after, &self.before) };
        first.as_ref().or(second.as_ref()).expect("a change has an object on one side at least")
    }

    /// What the deletion of it does to those that name it in an owner reference.
    pub(super) fn propagation(&self, head: &Fleet) -> Propagation {
        let owner = &self.owned().owner;
        match self.chain.iter().rev().find(|step| !matches!(step, Step::Waits(_))) {
            // It may prune before its new spec arrives.
            Some(Step::Pruned(_) | Step::PrunedByOldSpec(_) | Step::PrunedMidway(_)) => {
                let specs = head.owner(&owner.key).into_iter().chain([owner]);
                specs.map(|it| it.prune_policy.prune_propagation).min().unwrap_or_default()
            }
            Some(Step::Cascade(_) | Step::Reinstalled(_)) => owner.prune_policy.cascade_propagation,
            _ => Propagation::Foreground,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Side {
    Base,
    Head,
}

impl Side {
    pub fn other(self) -> Self {
        if self == Self::Base { Self::Head } else { Self::Base }
    }
}

/// A line, and the side that has it: a removed line is only at base.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pub span: Span,
    pub side: Side,
}

impl Place {
    pub fn base(span: Span) -> Self {
        Self { span, side: Side::Base }
    }

    pub fn head(span: Span) -> Self {
        Self { span, side: Side::Head }
    }
}

/// The edit behind a change. Changes with equal causes belong in one finding.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cause {
    pub place: Place,
    pub edit: Edit,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Edit {
    ManifestRemoved,
    /// The manifest now stands in a file that its owner does not read.
    ManifestMoved,
    DeletePatch,
    /// An entry of `resources` or `components` is gone.
    Unlisted,
    /// A name, namespace, prefix or variable gives the object another identity.
    Renamed,
    /// One of the owner's render inputs, by name: `spec.path`, `the source's ref`.
    Setting(EcoString),
    /// A rule of an ignore file keeps the manifest from the controller.
    Ignored,
    /// A new file changes what a directory renders, as a first kustomization does.
    FileAdded,
    /// A field that cannot be updated in place, by path.
    Immutable(EcoString),
    /// An annotation makes a hook of the object.
    Hooked,
    /// An owner applies or prunes again, and catches up with earlier merges.
    Resumed,
    /// Some other edit to the owner's inputs.
    Other,
}

impl Edit {
    pub(super) fn at(self, place: Place) -> Cause {
        Cause { place, edit: self }
    }
}

/// One link between a cause and a fate.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Step {
    /// The owner stops rendering it, and prunes it.
    Pruned(ObjectId),
    /// The owner stops rendering it, and leaves it.
    Dropped(ObjectId),
    /// The owner may build the new revision with its old spec, and prune it then.
    PrunedByOldSpec(ObjectId),
    /// The owner may render while its variables, its spec and its files are out of step, and prune it then.
    PrunedMidway(ObjectId),
    /// The owner is deleted, and deletes what it applied.
    Cascade(ObjectId),
    /// The owner is deleted or orphaned, and leaves what it applied.
    Released(ObjectId),
    /// The owner removes everything and installs again.
    Reinstalled(ObjectId),
    /// The owner now applies to another cluster.
    Redirected(ObjectId),
    /// The owner deletes it in order to create it again.
    Forced(ObjectId),
    /// The owner runs it as a hook, and deletes the live one.
    Hooked(ObjectId),
    /// This Namespace or CRD is deleted, and Kubernetes deletes what depends on it.
    Contained(ObjectId),
    /// This StatefulSet has fewer replicas, and its policy deletes the claims of the others.
    ScaledDown(ObjectId),
    /// The deletion waits, as in `until it is resumed`.
    Waits(&'static str),
}
