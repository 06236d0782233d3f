//! An owner: whatever applies a set of objects and prunes it.

use std::sync::Arc;

use ecow::EcoString;

use super::context::Lookup;
use super::{
    Applied, Barrier, BarrierKind, Controller, Fleet, LintFacts, PartialRollout, PrunePolicy, RenderDepth, Rendering,
    SyncOrder, SyncPolicy,
};
use crate::kustomize::InputKind;
use crate::manifest::{Node, Object, ObjectId, Span};
use crate::snapshot::{Reads, Snapshot, path};

pub type ClusterName = EcoString;

/// The same owner has the same key at every revision.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct OwnerKey {
    /// The cluster in which the owner's own object lives.
    pub home: ClusterName,
    pub id: ObjectId,
}

#[derive(Clone)]
pub struct Owner {
    pub key: OwnerKey,
    pub controller: &'static dyn Controller,
    /// `None` for a root.
    pub parent: Option<OwnerKey>,
    /// The cluster of the root that it descends from.
    pub root: ClusterName,
    /// Its effective spec, as its parent renders it.
    pub manifest: Object,
    /// The cluster that its objects go to.
    pub cluster: ClusterName,
    pub path: Option<SourcePath>,
    pub prune_policy: PrunePolicy,
    pub order: SyncOrder,
    pub lint: LintFacts,
    pub is_pinned: bool,
    pub suspended_source: Option<SuspendedSource>,
    pub render_inputs: Vec<RenderInput>,
    /// What this revision gives.
    pub rendering: Arc<Rendering>,
    /// What the cluster holds: `rendering`, as far as that has been applied.
    pub inventory: Arc<Rendering>,
    pub inputs: Vec<(Snapshot, Arc<Reads>)>,
    pub(super) lookups: Vec<Lookup>,
    /// Its depth, and its version at base, which decide whether a later pass can keep it.
    pub(super) depth: RenderDepth,
    pub(super) live: Option<Arc<Self>>,
}

/// A source that goes on serving the artifact that it has.
#[derive(Clone)]
pub struct SuspendedSource {
    pub id: ObjectId,
    /// The value that suspends it.
    pub switch: Node,
    /// That artifact, where it is known to be an earlier revision's.
    pub artifact: Option<Arc<PartialRollout>>,
}

/// A controller's answer for one owner.
#[derive(Default)]
pub struct RenderedOwner {
    /// The cluster that its objects go to, if that is not its own.
    pub cluster: Option<ClusterName>,
    /// The directory that it builds; of several, the one that is missing, else the first.
    pub path: Option<SourcePath>,
    pub sync_policy: SyncPolicy,
    /// It reads this repository, but not as the revision has it: a tag, another branch, a packaged chart.
    pub is_pinned: bool,
    /// Most decisive first.
    pub render_inputs: Vec<RenderInput>,
    pub rendering: Arc<Rendering>,
}

#[derive(Clone, Debug)]
pub struct SourcePath {
    /// From the repository's root.
    pub directory: String,
    pub span: Span,
}

/// A setting that decides which objects an owner renders. Blame compares these between two sides.
#[derive(Clone, Debug)]
pub struct RenderInput {
    /// The same on both sides.
    pub name: InputName,
    pub node: Option<Node>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum InputName {
    /// A path in the owner's manifest, such as `spec.path`.
    Field(&'static str),
    Phrase(EcoString),
}

impl RenderInput {
    pub fn new(phrase: impl Into<EcoString>, node: Option<Node>) -> Self {
        Self { name: InputName::Phrase(phrase.into()), node }
    }

    /// The fields of `node` at `paths`.
    pub fn fields<'a>(node: &'a Node, paths: &'a [&'static str]) -> impl Iterator<Item = Self> + 'a {
        paths.iter().map(|path| Self { name: InputName::Field(path), node: node.at(path).cloned() })
    }
}

impl Owner {
    /// It stands in for a root that the repository does not describe.
    pub fn is_implicit(&self) -> bool {
        super::is_implicit(&self.key.id)
    }

    /// The objects that it takes variables or values from.
    pub fn needs(&self) -> Vec<ObjectId> {
        self.controller.needs(&self.manifest)
    }

    pub fn can_do_without(&self, need: &ObjectId) -> bool {
        self.controller.can_do_without(&self.manifest, need)
    }

    /// Whether its controller, as `fleet` sets it up, does not see the object at all.
    pub fn excludes(&self, id: &ObjectId, fleet: &Fleet) -> bool {
        let find = |id: &ObjectId| fleet.owners_of(&self.key.home, id).next().map(|(_, applied)| &applied.object);
        self.controller.excludes(&self.manifest, id, &find)
    }

    /// The line of an ignore file that keeps `file`, which `before` read, from this owner.
    pub fn exclusion_of(&self, file: &str, before: &Self) -> Option<Span> {
        let (ignore_file, line) = before.inputs.iter().zip(&self.inputs).find_map(|((old, reads), (new, _))| {
            let renamed = || reads.paths().find(|path| old.origin(path) == file);
            new.exclusion(if old.is_file(file) { file } else { renamed()? })
        })?;
        Some(Span::start_of(&ignore_file).at_line(line))
    }

    /// The objects that rendering looked up and found.
    pub fn looked_up(&self) -> impl Iterator<Item = &Object> {
        self.lookups.iter().flat_map(|lookup| match lookup {
            Lookup::One(_, found) => found.as_slice(),
            Lookup::All(.., found) => found,
        })
    }

    /// The files of the repository that rendering read.
    pub fn input_files(&self) -> impl Iterator<Item = (crate::snapshot::path::PathHash, &str)> {
        self.inputs.iter().flat_map(|(_, reads)| reads.files())
    }

    /// The repository paths that rendering looked at, whether or not they exist.
    pub fn input_paths(&self) -> impl Iterator<Item = std::borrow::Cow<'_, str>> {
        self.inputs.iter().flat_map(|(files, reads)| reads.paths().map(|path| files.origin(path)))
    }

    /// What keeps a new annotation in the object's manifest from the cluster.
    pub fn barrier(&self, applied: &Applied) -> Option<Barrier> {
        // The marks that stop an apply are read from the manifest, whatever the live object has.
        let desired = self.rendering.get(&applied.id).unwrap_or(applied);
        let at = |kind| move |span| Barrier { kind, span };
        let document = self.manifest.provenance.document;
        (desired.policy.barrier)
            .or(self.order.suspension.map(at(BarrierKind::Suspended)))
            .or(self.suspended_source.as_ref().map(|it| it.switch.span).map(at(BarrierKind::SuspendedSource)))
            .or(self.lint.packaged_by_version.filter(|_| self.is_pinned).map(at(BarrierKind::Unpackaged)))
            .or(self.is_pinned.then_some(document).map(at(BarrierKind::Pinned)))
            .or(self.rendering.outcome.is_broken().then_some(document).map(at(BarrierKind::Broken)))
    }

    /// Whether it has a path in this repository, or reads a file of it.
    pub fn reads_this_repository(&self) -> bool {
        let is_here = |it: &str| !path::is_labelled(it);
        self.path.as_ref().is_some_and(|path| is_here(&path.directory)) || self.input_files().any(|(_, it)| is_here(it))
    }

    /// Whether all that it reads here went into objects that are known. A skipped chart is the same on both sides.
    pub fn is_fully_rendered(&self) -> bool {
        let mut unseen = self.rendering.unseen_contents().filter(|it| !it.is_skipped());
        !self.rendering.outcome.is_broken()
            && !unseen
                .any(|it| !self.rendering.is_rendered() || matches!(it.kind, InputKind::Plugin | InputKind::Jsonnet))
    }

    pub fn prunes_by_itself(&self) -> bool {
        self.prune_policy.prunes && self.order.waits.is_none()
    }
}
