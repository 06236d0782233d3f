//! `--fleet`: the owners are in another repository, and this one is among their sources.

use std::sync::Arc;

use super::sources::{SourceTree, configured_directory};
use super::{Context, Fleet, Layout, Root, SourceRequest, Sources, root_id};
use crate::fetch;
use crate::manifest::{FilePath, Object, Span};
use crate::snapshot::{self, Repository, Snapshot};

/// The repository of owners, at its `HEAD`. It is the same on both sides of a change.
pub struct FleetRepository {
    repository: Repository,
    label: String,
    /// Their origins have the label.
    pub files: Snapshot,
    layout: Layout,
    pub roots: Vec<Root>,
    /// Those that are the repository of owners itself.
    sources: Arc<Sources>,
}

impl FleetRepository {
    /// `fleet` is what a run in it would find. `name` is its label if it has no remote.
    pub fn new(repository: Repository, fleet: Fleet, layout: Layout, name: &str) -> Self {
        let label = repository.remote_urls().first().map_or(name.into(), |url| fetch::label_of(url));
        let labelled = |root: &Root| Root {
            manifest: relabelled(&root.manifest, &label),
            top: root.top.as_ref().map(|top| relabelled(top, &label)),
            ..root.clone()
        };
        let roots = fleet.roots.iter().map(labelled).collect();
        let files = snapshot::labelled(fleet.revision.files.clone(), label.clone());
        Self { repository, label, files, layout, roots, sources: fleet.sources }
    }

    /// `None` unless the source is the repository of owners.
    pub(super) fn source(&self, request: &SourceRequest, context: &Context) -> Option<SourceTree> {
        let configured = configured_directory(&self.layout, request);
        let directory = configured.as_deref().or_else(|| self.sources.directory(request))?;
        let label = |files: Snapshot| {
            context.view(("fleet", root_id(&*files)), || snapshot::labelled(files.clone(), self.label.clone()))
        };
        let pinned = request.pinned_in(&self.repository).map(|pinned| pinned.map(|revision| label(revision.files)));
        let files = pinned.unwrap_or_else(|| Ok(self.files.clone()));
        Some(SourceTree { files: files.map(|files| context.subtree(files, directory)), is_pinned: false })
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
