//! How an owner behaves, in terms that hold for every controller.

use std::time::Duration;

use ecow::EcoString;

use super::{Guard, ObjectPolicy};
use crate::manifest::{Fault, ObjectId, Span};

#[derive(Clone, Debug, Default)]
pub struct SyncPolicy {
    pub prune: PrunePolicy,
    pub order: SyncOrder,
    pub lint: LintFacts,
}

/// What it deletes, and how.
#[derive(Clone, Debug, Default)]
pub struct PrunePolicy {
    /// Flux's `prune`, Argo CD's `automated.prune`: it deletes an object that leaves its render.
    pub prunes: bool,
    /// The guard of objects that have none of their own.
    pub inherited_prune: Guard,
    /// Flux's `deletionPolicy`, Argo CD's resources finalizer: deleting it deletes its objects.
    pub cascades: bool,
    /// Set while its deletion would not be carried out: what that waits for.
    pub cascade_waits: Option<&'static str>,
    /// Deleted in the background, it has time to orphan its objects (`removeOwnerReferencesOnDeleteAppSet`).
    pub releases_in_background: bool,
    /// How it deletes what it prunes.
    pub prune_propagation: Propagation,
    /// How it deletes its objects when it is deleted itself.
    pub cascade_propagation: Propagation,
    /// An object that it applies with no manifest, as the Namespace of `managedNamespaceMetadata`.
    pub keeps: Option<ObjectId>,
    pub tracking: Tracking,
    /// Its destination's cluster Secret, without which its cascade cannot reach its objects.
    pub needs_to_cascade: Option<ObjectId>,
    /// It holds back a prune that would take every object, as Argo CD does without `allowEmpty`.
    pub guards_empty: bool,
    /// It keeps no inventory, so its first prune takes all that was ever left behind.
    pub prunes_leftovers: bool,
    /// While its contents are unseen it counts as holding data itself.
    pub is_stateful_when_unseen: bool,
    /// Its sync policy and its render inputs cover every field of its spec that bears on its objects.
    pub is_fully_described: bool,
    /// Its unseen objects are all owners whose loss takes nothing with them.
    pub is_idle_when_unseen: bool,
    /// A release's identity. When it changes, everything is uninstalled first (`ReleaseTargetChanged`).
    pub installation: Vec<Setting<EcoString>>,
    /// `upgrade.remediation.strategy: uninstall`: a refused update makes it uninstall and install again.
    pub reinstalls_on_failure: bool,
}

/// When it acts on a revision.
#[derive(Clone, Debug, Default)]
pub struct SyncOrder {
    /// Set while it applies and prunes nothing by itself: what it waits for, as in `until it is resumed`.
    pub waits: Option<&'static str>,
    /// The line that keeps it from applying anything at all, so that the cluster holds an earlier revision.
    pub suspension: Option<Span>,
    pub depends_on: Vec<Dependency>,
    /// Owners with the same source see a revision in the order of their dependencies.
    pub source: EcoString,
    /// One update that the API server refuses ends its pass before it prunes.
    pub stops_on_refusal: bool,
}

/// What only the rules read.
#[derive(Clone, Debug, Default)]
pub struct LintFacts {
    /// `wait` or `healthChecks`: its Ready condition covers the health of its objects.
    pub is_awaited: bool,
    pub schedule: Schedule,
    /// Why the API server would reject it.
    pub invalid: Vec<Fault>,
    /// The line that makes it apply without ever pruning.
    pub no_prune: Option<Span>,
    /// The line that makes its deletion cascade although it does not prune.
    pub deletes_anyway: Option<Span>,
    /// The line that lets it prune everything.
    pub allows_empty: Option<Span>,
    /// Rendering nothing is ordinary for it.
    pub may_be_empty: bool,
    /// It is new in Git, but its ApplicationSet may have generated it for a cluster that was not listed.
    pub may_predate: bool,
    /// Its unseen objects are seldom owners, so they are not taken to hide any.
    pub seldom_makes_owners: bool,
    /// The line of a chart in this repository that is packaged only when it has a new version.
    pub packaged_by_version: Option<Span>,
    pub advice: Advice,
}

/// Kubernetes' policy for the dependents of a deleted object, the most destructive first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Propagation {
    #[default]
    Foreground,
    Background,
    Orphan,
}

/// How an owner tells that a live object is still its own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tracking {
    /// Its controller is a guess.
    #[default]
    Unknown,
    KustomizationLabels,
    ResourceSetLabels,
    /// Argo CD's `tracking-id`.
    Annotation,
    OwnerReference,
    /// It goes by the manifest of its last release alone.
    Release,
}

impl Tracking {
    /// Whether an apply by an owner with the `new` tracking takes the object from one with this.
    pub fn yields_to(self, new: Self) -> bool {
        match (self, new) {
            (Self::Release | Self::OwnerReference, _) => false,
            (Self::Unknown, _) | (_, Self::Unknown) => true,
            // A set replaces all labels and annotations, and Flux Operator strips a Kustomization's.
            (_, Self::OwnerReference) | (Self::KustomizationLabels, Self::ResourceSetLabels) => true,
            _ => self == new,
        }
    }

    /// Only recent versions of Helm check whose an object is before they uninstall it.
    pub fn may_check_ownership(self) -> bool {
        self == Self::Release
    }

    /// Argo CD's cascade is the finalizer itself, which cannot be added to an object that is being deleted.
    pub fn may_cascade_by_new_spec(self) -> bool {
        self != Self::Annotation
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Setting<T> {
    pub value: T,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Dependency {
    pub id: ObjectId,
    pub span: Span,
    /// There is no `readyExpr`, so the dependent waits until this owner has applied the same revision.
    pub awaits_revision: bool,
}

/// Only the durations that the rules should judge are set.
#[derive(Clone, Copy, Debug, Default)]
pub struct Schedule {
    pub interval: Option<Setting<Duration>>,
    pub retry_interval: Option<Setting<Duration>>,
    pub timeout: Option<Setting<Duration>>,
    /// Drift is corrected, and a failure retried, only this often, so a long interval is a risk too.
    pub corrects_drift: bool,
}

/// The controller's own words for the remedies that the rules offer.
#[derive(Clone, Copy, Debug, Default)]
pub struct Advice {
    /// The annotations, key and value, that together protect an object from this owner.
    pub protection: &'static [(&'static str, &'static str)],
    /// What switches its pruning on.
    pub enable_pruning: &'static str,
    /// The field that sets the wait for a retry.
    pub retry_field: &'static str,
    /// What to give it so that it is Ready only once its objects are healthy.
    pub await_health: &'static str,
}

impl PrunePolicy {
    /// Whether this owner has any way of deleting the object.
    pub fn can_delete(&self, policy: ObjectPolicy) -> bool {
        self.can_prune(policy) || (!policy.is_hook && self.cascades && policy.cascade != Guard::Blocked)
    }

    pub fn can_prune(&self, policy: ObjectPolicy) -> bool {
        !policy.is_hook && self.prunes && self.prune_guard(policy) != Guard::Blocked
    }

    pub fn prune_guard(&self, policy: ObjectPolicy) -> Guard {
        if policy.inherits_prune { self.inherited_prune } else { policy.prune }
    }
}
