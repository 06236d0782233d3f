//! `--fleet`: the owners are in another repository, and this one is among their sources.

use std::sync::Arc;

use super::sources::{Source, configured_directory};
use super::{
    Context, Fleet, LastApplied, Layout, Opened, Owner, RenderOptions, Renderer, Root, ScanResult, SourceRequest,
    Sources, root_id,
};
use crate::fetch::{self, Reference};
use crate::manifest::{FilePath, Object, Span};
use crate::snapshot::{self, Pin, Repository, Revision, Snapshot};

/// The repository of owners, at its `HEAD`. It is the same on both sides of a change.
pub struct FleetRepository {
    repository: Repository,
    label: String,
    /// Their origins have the label.
    pub(super) files: Snapshot,
    layout: Layout,
    roots: Vec<Root>,
    /// Those that are the repository of owners itself.
    sources: Arc<Sources>,
}

impl FleetRepository {
    /// Finds its roots as a run in it would. `name` is its label if it has no remote.
    pub fn new(repository: Repository, head: &Revision, layout: Layout, name: &str) -> Result<Self, snapshot::Error> {
        let renderer = Renderer::new(repository.clone());
        let label = renderer.remotes.first().map_or(name.into(), |url| fetch::label_of(url));
        let opened = Opened::default();
        let fleet = RenderOptions { opened: Some(&opened), ..renderer.scene(head, &layout) }.discover();
        repository.take_fault()?;
        let labelled = |root: &Root| Root {
            manifest: relabelled(&root.manifest, &label),
            top: root.top.as_ref().map(|top| relabelled(top, &label)),
            ..root.clone()
        };
        let roots = fleet.roots.iter().map(labelled).collect();
        let files = snapshot::labelled(head.files.clone(), label.clone());
        Ok(Self { repository, label, files, layout, roots, sources: fleet.sources })
    }

    /// Its owners, with the revision of `options` for this repository.
    pub(super) fn render(&self, options: RenderOptions) -> Fleet {
        // With nothing to guess from, only a remote or the config makes a source this repository.
        let sources = Arc::new(Sources::guess(&ScanResult::default(), options));
        options.traversal(&sources, &LastApplied::default()).fleet(self.roots.clone(), None)
    }

    /// `None` unless the source is the repository of owners.
    pub(super) fn source(&self, request: &SourceRequest, context: &Context) -> Option<Source> {
        let configured = configured_directory(&self.layout, request);
        let directory = configured.as_deref().or_else(|| self.sources.directory(request))?;
        let label = |files: Snapshot| {
            context.view(("fleet", root_id(&*files)), || snapshot::labelled(files.clone(), self.label.clone()))
        };
        let pinned = request.pinned_in(&self.repository).map(|pinned| pinned.map(|revision| label(revision.files)));
        let files = pinned.unwrap_or_else(|| Ok(self.files.clone()));
        Some(Source { files: files.map(|files| context.subtree(files, directory)), is_pinned: false })
    }
}

fn relabelled(object: &Object, label: &str) -> Object {
    let relabel = |span: &mut Span| span.file = FilePath::new(&snapshot::path::labelled(label, span.file.as_str()));
    let mut object = object.clone();
    object.node.visit_mut(&mut |node| relabel(&mut node.span));
    let provenance = &mut object.provenance;
    relabel(&mut provenance.document);
    provenance.included_by.make_mut().iter_mut().chain(provenance.named_by.make_mut()).for_each(relabel);
    object
}

impl Context<'_> {
    /// The tree that the roots are in.
    pub(super) fn files_of_roots(&self) -> &Snapshot {
        self.scene.renderer.fleet_repository.as_ref().map_or(&self.scene.revision.files, |fleet| &fleet.files)
    }

    /// The branch for which the revision being rendered stands. The root's is that of another repository here, so
    /// it is the one asked for if the change is based on that.
    pub(super) fn followed_as_a_source<'a>(&self, reference: Reference<'a>) -> &'a str {
        let (Reference::Branch(name) | Reference::Any(name)) = reference else { return "" };
        let repository = &self.scene.renderer.repository;
        let base = self.scene.live.map_or(self.scene.revision, |live| &live.revision);
        let commit = base.commit.or_else(|| repository.parent(base)?.commit);
        let tip = repository.pinned(&Pin::Branch(name.trim_start_matches("refs/heads/").into()));
        if tip.is_some_and(|tip| tip.commit == commit) { name } else { "" }
    }
}

impl Owner {
    /// Whether it has a path in this repository, or reads a file of it.
    pub fn reads_this_repository(&self) -> bool {
        let is_here = |path: &str| !snapshot::path::is_labelled(path);
        self.path.as_ref().is_some_and(|path| is_here(&path.directory)) || self.input_files().any(|it| is_here(&it))
    }
}
