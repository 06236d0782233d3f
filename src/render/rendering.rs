//! What one owner applies.

use std::sync::Arc;

use ecow::EcoString;
use foldhash::HashMap;

use super::Secrets;
use super::{Barrier, BarrierKind, FieldPath, IgnoredField, scope};
use crate::fetch::ErrorKind;
use crate::kustomize::{Build, SeenChart, Unseen};
use crate::manifest::{Fault, Node, Object, ObjectId, Span};

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Outcome {
    /// It built, though some inputs may be unseen.
    #[default]
    Rendered,
    MissingPath,
    Failed(Fault),
    /// Its source cannot be read; `unseen` says which.
    Opaque,
}

#[derive(Clone, Debug, Default)]
pub struct Rendering {
    pub outcome: Outcome,
    /// Sorted by id, each id once.
    pub objects: Vec<Applied>,
    /// Objects that a `$patch: delete` took out, each with that patch's line.
    pub deleted: Vec<(Object, Span)>,
    pub unseen: Vec<Unseen>,
    /// The values of charts that are unseen, by the name of their entry in `unseen`.
    pub unseen_values: Vec<(EcoString, Node)>,
    pub charts: Vec<SeenChart>,
    /// The fields in which the controller leaves a live object as it is.
    pub ignored_fields: HashMap<ObjectId, Vec<FieldPath>>,
    /// Attempts at protection that the controller ignores.
    pub typos: Vec<(ObjectId, Fault)>,
    /// Unknown keys of generators, which the controller drops where kustomize would fail.
    pub dropped_keys: Vec<Fault>,
    /// Variables in a name or namespace that certainly have no value.
    pub unresolved: Vec<(ObjectId, Fault)>,
    pub secrets: Secrets,
    /// What variables added to its objects.
    pub substituted_bytes: usize,
    /// What its controller assumed about unknown clusters, so that head assumes the same as base.
    pub assumptions: Vec<Node>,
}

/// An object as its owner applies it.
#[derive(Clone, Debug)]
pub struct Applied {
    pub id: ObjectId,
    pub object: Object,
    pub policy: ObjectPolicy,
}

/// How the controller treats one object, given the object's own marks and its owner's spec.
#[derive(Clone, Copy, Debug, Default)]
pub struct ObjectPolicy {
    /// When it leaves the render.
    pub prune: Guard,
    /// That guard comes from its owner's `syncOptions`, so it is whatever the owner has when it prunes.
    pub inherits_prune: bool,
    /// When its owner is deleted.
    pub cascade: Guard,
    /// The live object may have stronger guards than these, from a commit that was perhaps applied.
    pub may_be_protected: bool,
    pub force: Option<Force>,
    /// Run and replaced by the controller as a matter of course, so never lost.
    pub is_hook: bool,
    /// How running this hook deletes a live object of its name, if it does.
    pub hook_deletion: Option<HookDeletion>,
    /// It is in no inventory, like a Helm hook, a chart's `crds/` or what an upgrade leaves out, so rendering it stops
    /// no prune.
    pub is_untracked: bool,
    /// Once it exists, the controller does not update it.
    pub is_frozen: bool,
    /// What keeps a new annotation in its manifest from the live object.
    pub barrier: Option<Barrier>,
    /// The API server refuses its name, so there is nothing to lose.
    pub is_refused: bool,
    /// Marked `prune: enabled`.
    pub is_disposable: bool,
}

/// The weakest first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Guard {
    #[default]
    Open,
    /// `Prune=confirm` or `Delete=confirm`.
    Confirm,
    Blocked,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HookDeletion {
    /// Whatever its protection, and the hook takes its place.
    BeforeRun,
    /// Whatever its protection, and nothing is left.
    AfterRun,
    /// Only if its owner prunes it, which comes before the hook takes its place.
    ByPruning,
}

#[derive(Clone, Copy, Debug)]
pub struct Force {
    pub mode: ForceMode,
    pub span: Span,
    /// The object asks for it, and not its owner's spec.
    pub is_own: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ForceMode {
    /// `Replace=true`: overwritten whole, but never deleted.
    InPlace,
    /// Flux's `force`, Argo CD's `Force=true`: deleted and created again when the update is refused.
    OnConflict,
    /// Both options together: deleted and created again on every sync.
    Always,
}

impl Applied {
    /// Controllers read protection from the live object.
    pub fn with_guards_of(&self, live: &Self) -> Self {
        let ObjectPolicy { prune, inherits_prune, cascade, may_be_protected, .. } = live.policy;
        let policy = ObjectPolicy { prune, inherits_prune, cascade, may_be_protected, ..self.policy };
        Self { policy, ..self.clone() }
    }

    pub fn is_less_protected_than(&self, other: &Self) -> bool {
        self.policy.prune < other.policy.prune || self.policy.cascade < other.policy.cascade
    }

    pub fn has_guards_of(&self, other: &Self) -> bool {
        let guards = |it: ObjectPolicy| (it.prune, it.cascade, it.may_be_protected);
        guards(self.policy) == guards(other.policy)
    }

    /// Whatever applies it will put it in a namespace that its manifest does not give.
    pub fn lacks_a_namespace(&self) -> bool {
        self.id.namespace.is_empty() && !scope::is_listed(&self.id.group, &self.id.kind)
    }
}

impl Outcome {
    /// The controller is known to stall on it.
    pub fn is_broken(&self) -> bool {
        matches!(self, Self::MissingPath | Self::Failed(_))
    }
}

impl Rendering {
    /// Of two objects with one id, the later is kept.
    pub fn new(build: Build, mut policy: impl FnMut(&Object) -> ObjectPolicy) -> Self {
        let applied = |object| Applied { id: scope::listed_id(&object), policy: policy(&object), object };
        let mut rendering = Self {
            deleted: build.deleted,
            unseen: build.unseen,
            unseen_values: build.unseen_values,
            charts: build.charts,
            secrets: Secrets::new(build.secrets, &build.objects),
            ..Self::default()
        };
        rendering.objects = build.objects.into_iter().map(applied).collect();
        rendering.sort();
        rendering
    }

    pub fn missing_path() -> Self {
        Self { outcome: Outcome::MissingPath, ..Self::default() }
    }

    pub fn failed(fault: Fault) -> Self {
        Self { outcome: Outcome::Failed(fault), ..Self::default() }
    }

    pub fn opaque(unseen: Unseen) -> Self {
        Self { outcome: Outcome::Opaque, unseen: vec![unseen], ..Self::default() }
    }

    /// Restores the order of `objects` after a change to it.
    pub fn sort(&mut self) {
        self.objects.reverse();
        // Objects are large, and this sort moves each only once.
        self.objects.sort_by_cached_key(|applied| applied.id.clone());
        self.objects.dedup_by(|a, b| a.id == b.id);
    }

    pub fn get(&self, id: &ObjectId) -> Option<&Applied> {
        self.objects.binary_search_by(|applied| applied.id.cmp(id)).ok().map(|index| &self.objects[index])
    }

    /// The objects of a kind, in any group.
    pub fn of_kind(&self, kind: &str) -> &[Applied] {
        let rest = &self.objects[self.objects.partition_point(|applied| applied.id.kind.as_str() < kind)..];
        &rest[..rest.partition_point(|applied| applied.id.kind == kind)]
    }

    /// The unseen inputs that may hold objects.
    pub fn unseen_contents(&self) -> impl Iterator<Item = &Unseen> {
        self.unseen.iter().filter(|unseen| unseen.holds_objects())
    }

    pub fn values_of(&self, chart: &Unseen) -> Option<&Node> {
        self.unseen_values.iter().find(|(name, _)| *name == chart.name).map(|(_, values)| values)
    }

    pub fn is_rendered(&self) -> bool {
        self.outcome == Outcome::Rendered
    }

    /// It built, to nothing, and nothing unseen could add to that.
    pub fn is_empty(&self) -> bool {
        self.is_rendered() && self.objects.is_empty() && self.unseen.is_empty()
    }

    /// The same rendering, but for the objects that `replacement` gives another version of.
    pub fn with_objects(self: &Arc<Self>, replacement: impl Fn(&Applied) -> Option<Applied>) -> Arc<Self> {
        let mut result = self.clone();
        for (position, own) in self.objects.iter().enumerate() {
            let differs = |other: &Applied| !other.has_guards_of(own) || other.object.node != own.object.node;
            if let Some(other) = replacement(own).filter(differs) {
                Arc::make_mut(&mut result).objects[position] = other;
            }
        }
        result
    }

    /// Adds the `fields` of each object. `protection` is the key of the annotation that protects it.
    pub fn ignore_fields(&mut self, protection: &str, fields: impl Fn(&Applied) -> Vec<IgnoredField>) {
        for applied in &mut self.objects {
            for IgnoredField { path, span } in fields(applied) {
                let leads_to = |keys: [&str; 3]| path.len() <= keys.len() && path.iter().zip(keys).all(|(a, b)| a == b);
                if leads_to(["metadata", "annotations", protection]) {
                    applied.policy.barrier.get_or_insert(Barrier { kind: BarrierKind::IgnoredField, span });
                }
                self.ignored_fields.entry(applied.id.clone()).or_default().push(path);
            }
        }
    }

    /// Whether some or all of an edit to the object's manifest would not be applied.
    pub fn skips_updates_of(&self, id: &ObjectId) -> bool {
        self.ignored_fields.contains_key(id) || self.get(id).is_some_and(|it| it.policy.barrier.is_some())
    }

    /// Whether it names a version that its server does not have.
    pub fn lacks_a_download(&self) -> bool {
        self.unseen.iter().any(|it| it.reason.download_error().is_some_and(|error| error.kind == ErrorKind::Missing))
    }

    /// Whether the controller is likely to have stalled on it.
    pub fn may_stall(&self) -> bool {
        self.outcome.is_broken() || self.lacks_a_download()
    }
}
