//! All that a controller may consult while it renders one owner.

use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

use foldhash::HashSet;
use parking_lot::Mutex;

use super::charts::{ChartError, ChartOutput, Release};
use super::depth::Downloader;
use super::fleet::{DataEntry, Index, KindQuery};
use super::remote_inputs::RemoteInputs;
use super::{
    ClusterName, Owner, OwnerKey, RenderDepth, RenderOptions, Rendering, Root, Sources, SuspendedSource, root_id,
};
use crate::kustomize::Kustomize;
use crate::manifest::{Node, Object, ObjectId};
use crate::snapshot::{self, ContentId, EntryKind, Files, Reads, Snapshot, path};

pub struct Context<'a> {
    pub options: RenderOptions<'a>,
    pub root: &'a Root,
    /// The cluster in which the owner's own object lives, and in which look-ups happen.
    pub home: &'a ClusterName,
    pub(super) depth: &'a RenderDepth,
    pub sources: &'a Sources,
    /// The owners rendered so far in this pass, then those of the pass before.
    pub(super) known: [Option<&'a Index>; 2],
    pub(super) overrides: &'a Overrides,
    pub(super) notes: Mutex<Recorded>,
}

/// Objects that look-ups get in place of the fleet's own.
pub(super) type Overrides = foldhash::HashMap<(ClusterName, ObjectId), Object>;

#[derive(Default)]
pub(super) struct Recorded {
    pub lookups: Vec<Lookup>,
    pub inputs: Vec<(Snapshot, Arc<Reads>)>,
    pub suspended_source: Option<SuspendedSource>,
}

/// A look-up that was answered before the fleet was complete, and must be checked once it is.
#[derive(Clone)]
pub(super) enum Lookup {
    One(ObjectId, Option<Object>),
    All(KindQuery, Option<DataEntry>, Arc<[Object]>),
}

impl Lookup {
    /// Whether the complete fleet gives the same answer, positions included.
    pub fn holds(&self, index: &Index, cluster: &str) -> bool {
        let same = |a: &Object, b: &Object| {
            let hasher = foldhash::fast::FixedState::default();
            std::ptr::eq(a.node.fields(), b.node.fields()) || hasher.hash_one(&a.node) == hasher.hash_one(&b.node)
        };
        match self {
            Self::One(id, answer) => match (index.find(cluster, id), answer) {
                (Some(found), Some(answer)) => same(&found.object, answer),
                (found, answer) => found.is_none() && answer.is_none(),
            },
            Self::All(query, entry, answer) => {
                let found = index.find_all(cluster, *query, entry.as_ref());
                found.len() == answer.len() && found.iter().zip(&**answer).all(|(found, answer)| same(found, answer))
            }
        }
    }
}

impl<'a> Context<'a> {
    /// An object that some owner applies to the home cluster.
    pub fn find(&self, id: &ObjectId) -> Option<&'a Object> {
        if !self.overrides.is_empty()
            && let Some(anchored) = self.overrides.get(&(self.home.clone(), id.clone()))
        {
            return Some(anchored);
        }
        let found = self.known.iter().flatten().find_map(|index| index.find(self.home, id));
        let found = found.map(|applied| &applied.object);
        self.notes.lock().lookups.push(Lookup::One(id.clone(), found.cloned()));
        found
    }

    /// All objects of a kind that are applied to the home cluster, sorted by id.
    pub fn find_all(&self, group: &'static str, kind: &'static str) -> Arc<[Object]> {
        self.answer(KindQuery { group, kind, label: None }, None)
    }

    /// Those of them that carry a label.
    pub fn find_labelled(&self, group: &'static str, kind: &'static str, label: &'static str) -> Arc<[Object]> {
        self.answer(KindQuery { group, kind, label: Some(label) }, None)
    }

    /// The Secrets that carry a label, and whose data has `value` under `key`.
    pub fn find_secrets(&self, label: &'static str, key: &'static str, value: &str) -> Arc<[Object]> {
        self.answer(KindQuery { group: "", kind: "Secret", label: Some(label) }, Some((key, value.into())))
    }

    fn answer(&self, query: KindQuery, entry: Option<DataEntry>) -> Arc<[Object]> {
        let most_complete = self.known.iter().flatten().last();
        let found = most_complete.map(|index| index.find_all(self.home, query, entry.as_ref())).unwrap_or_default();
        self.notes.lock().lookups.push(Lookup::All(query, entry, found.clone()));
        found
    }

    /// The object as the home cluster has it when this revision arrives.
    pub fn find_live(&self, id: &ObjectId) -> Option<&'a Object> {
        match self.options.live {
            Some(live) => live.index.find(self.home, id).map(|applied| &applied.object),
            None => self.find(id),
        }
    }

    /// Says that the owner reads the artifact of a source that `switch` suspends.
    pub fn note_suspended(&self, source: &Object, switch: &Node) {
        let suspended = SuspendedSource { id: source.id(), switch: switch.clone(), artifact: None };
        self.notes.lock().suspended_source.get_or_insert(suspended);
    }

    /// The owner as it was before this revision. `None` on the base side.
    pub fn live_owner(&self, manifest: &Object) -> Option<&'a Arc<Owner>> {
        self.options.live?.owner(&OwnerKey { home: self.home.clone(), id: manifest.id() })
    }

    /// Renders once for each `key` and each state of what `render` reads. Apart from the files that it is
    /// handed, it must depend on nothing that is not in `key`, and it must not start parallel work.
    pub fn memoised(
        &self,
        key: impl Hash,
        files: &Snapshot,
        render: impl FnOnce(&dyn Files) -> Rendering,
    ) -> Arc<Rendering> {
        let renderer = self.options.renderer;
        let key = renderer.hasher.hash_one((key, self.depth));
        let (rendering, reads) = renderer.renderings.get(key, files, |files| Arc::new(render(files)));
        self.notes.lock().inputs.push((files.clone(), reads));
        rendering
    }

    /// The tree with its symlinks followed. Most have none, and are spared a second look-up of each path.
    pub fn following_links(&self, files: &Snapshot) -> Snapshot {
        fn has_links(files: &dyn Files, directory: &str, linkless: &mut HashSet<ContentId>) -> bool {
            files.list(directory).unwrap_or_default().iter().any(|(name, entry)| match entry.kind {
                EntryKind::Directory if linkless.contains(&entry.id) => false,
                EntryKind::Directory => {
                    let found = has_links(files, &path::child(directory, name), linkless);
                    linkless.extend((!found).then_some(entry.id));
                    found
                }
                kind => kind == EntryKind::Symlink,
            })
        }
        let linkless = &self.options.renderer.linkless;
        self.view(("links", root_id(&**files), files.origin("")), || {
            match has_links(&**files, "", &mut linkless.lock()) {
                true => snapshot::following_links(files.clone()),
                false => files.clone(),
            }
        })
    }

    /// A view of a tree, made once for each `key` and shared by all owners.
    pub fn view(&self, key: impl Hash, make: impl FnOnce() -> Snapshot) -> Snapshot {
        let renderer = self.options.renderer;
        let key = renderer.hasher.hash_one(key);
        let known = renderer.views.lock().get(&key).cloned();
        known.unwrap_or_else(|| {
            let view = make();
            renderer.views.lock().entry(key).or_insert(view).clone()
        })
    }

    /// Templates a release. Call it inside [`Context::memoised`], with a local chart in the files that it hands out.
    pub fn helm(&self, release: &Release) -> Result<ChartOutput, ChartError> {
        self.options.renderer.helm.template(release, self.downloader())
    }

    pub(super) fn downloader(&self) -> Downloader<'_> {
        Downloader { depth: self.depth, fetcher: self.options.renderer.fetcher.as_deref() }
    }

    /// The kustomize that renders charts and downloads bases as far as this owner calls for.
    pub fn kustomize(&self) -> Arc<Kustomize> {
        let renderer = self.options.renderer;
        let make = || {
            let inputs = RemoteInputs::new(renderer, self.depth.clone());
            Arc::new(Kustomize::new(renderer.parser.clone(), Some(Arc::new(inputs))))
        };
        renderer.kustomizes.lock().entry(self.depth.clone()).or_insert_with(make).clone()
    }

    /// The tree that the roots are in.
    pub fn files_of_roots(&self) -> &Snapshot {
        self.options.renderer.fleet_repository.as_ref().map_or(&self.options.revision.files, |fleet| &fleet.files)
    }

    pub(super) fn subtree(&self, files: Snapshot, directory: &str) -> Snapshot {
        match directory {
            "" => files,
            _ => self.view(("subtree", root_id(&*files), files.origin(directory)), || {
                snapshot::subtree(files.clone(), directory)
            }),
        }
    }
}
