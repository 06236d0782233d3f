//! The earlier versions of owners, from base's first parents. Only a commit that touches an owner is rendered, and
//! only as far as that owner needs.

use std::cell::LazyCell;
use std::sync::Arc;

use foldhash::HashSet;

use super::waiting;
use crate::discovery::Discovery;
use crate::limits;
use crate::manifest::{Object, ObjectId};
use crate::render::{Fleet, Owner, OwnerKey, RenderOptions};
use crate::snapshot::{self, Revision, path};

/// How far back to go for one owner: at least to a version that it applied.
pub struct HistoryQuery<'a> {
    pub owner: &'a Arc<Owner>,
    /// And to one from which each of these objects was created or updated in full.
    pub objects: Vec<ObjectId>,
    /// And to one that pruned.
    pub wants_leftovers: bool,
    /// And through all recent commits, whatever they show.
    pub reads_all_recent: bool,
    /// Only the last `LOOK_BACK_COMMITS` commits are read.
    pub is_recent_only: bool,
}

impl<'a> HistoryQuery<'a> {
    pub fn of(owner: &'a Arc<Owner>) -> Self {
        Self { owner, objects: Vec::new(), wants_leftovers: false, reads_all_recent: false, is_recent_only: false }
    }
}

pub struct Version {
    pub owner: Arc<Owner>,
    /// The last revision that has it.
    pub revision: Revision,
    /// Commits from there to base.
    pub distance: usize,
    /// It applied nothing, although it may have built.
    pub is_waiting: bool,
}

pub struct History<'a> {
    pub query: HistoryQuery<'a>,
    /// Newest first, starting with base's.
    pub versions: Vec<Version>,
    /// The owner did not exist before the last of them.
    pub is_complete: bool,
    /// The paths at which a commit may change the last of them.
    watched: HashSet<String>,
    /// Base's roots and parents no longer lead to it.
    is_relocated: bool,
}

/// What one commit changed: each path, and whether it came or went.
struct CommitChanges(Vec<(String, bool)>);

/// `options` are those of base.
pub fn walk<'a>(
    queries: Vec<HistoryQuery<'a>>,
    base: &Fleet,
    discovery: &Discovery,
    options: RenderOptions,
) -> Vec<History<'a>> {
    let mut histories: Vec<_> = queries.into_iter().map(History::of).collect();
    let blocked = LazyCell::new(|| waiting::blocked(base));
    for history in &mut histories {
        history.add(history.query.owner, base, 0, &blocked);
    }
    let repository = &options.renderer.repository;
    let mut newer = base.revision.clone();
    for distance in 1..=limits::HISTORY_COMMITS {
        let mut open: Vec<_> = histories.iter_mut().filter(|history| history.goes_on(distance)).collect();
        if open.is_empty() {
            break;
        }
        let Some(older) = repository.parent(&newer) else {
            open.into_iter().for_each(|history| history.is_complete = !repository.is_shallow());
            break;
        };
        let commit = CommitChanges::between(&older, &newer);
        open.retain(|history| commit.touches(&history.watched));
        let options = RenderOptions { revision: &older, ..options };
        let with_blocked = |fleet: Fleet| (waiting::blocked(&fleet), fleet);
        let lineage = lineage(open.iter().map(|history| &history.oldest().owner), base);
        let excerpt = LazyCell::new(|| with_blocked(options.excerpt(base, &lineage)));
        let whole = LazyCell::new(|| with_blocked(discovery.discover(options)));
        for history in open {
            let owner = history.query.owner;
            let is_lost = || excerpt.1.owner(&owner.key).is_none() && commit.may_move(&owner.key.id, &older);
            history.is_relocated |= !history.query.is_recent_only && (commit.edits_root_of(owner, base) || is_lost());
            let (blocked, fleet) = if history.is_relocated { &*whole } else { &*excerpt };
            match fleet.owner(&owner.key).filter(|earlier| earlier.cluster == owner.cluster) {
                Some(earlier) => history.add(earlier, fleet, distance, blocked),
                None => history.is_complete = true,
            }
        }
        newer = older.clone();
    }
    histories
}

impl<'a> History<'a> {
    fn of(query: HistoryQuery<'a>) -> Self {
        Self { query, versions: Vec::new(), is_complete: false, watched: HashSet::default(), is_relocated: false }
    }

    fn oldest(&self) -> &Version {
        self.versions.last().expect("base's version comes first")
    }

    fn add(&mut self, owner: &Arc<Owner>, fleet: &Fleet, distance: usize, blocked: &HashSet<OwnerKey>) {
        let is_waiting = waiting::is_waiting(owner, blocked);
        self.versions.push(Version { owner: owner.clone(), revision: fleet.revision.clone(), distance, is_waiting });
        self.watched.clear();
        if self.query.reads_all_recent && distance < limits::LOOK_BACK_COMMITS || !self.has_applied() {
            watch_inputs(owner, fleet, &mut self.watched);
        }
        let dependencies = waiting::dependencies(owner, fleet).filter(|_| blocked.contains(&owner.key));
        dependencies.for_each(|dependency| watch_inputs(dependency, fleet, &mut self.watched));
        // An object's own files change far less often than all that its owner reads.
        let objects = self.query.objects.iter().filter_map(|id| Some(&owner.rendering.get(id)?.object));
        objects.chain([&owner.manifest]).for_each(|object| watch_object(object, &mut self.watched));
    }

    /// Whether the oldest version was applied, and pruned too where that is asked for.
    fn has_applied(&self) -> bool {
        let Version { owner, is_waiting, .. } = self.oldest();
        let has_pruned = !self.query.wants_leftovers || waiting::leaves_nothing(owner);
        !is_waiting && !owner.rendering.may_stall() && has_pruned
    }

    fn goes_on(&self, distance: usize) -> bool {
        let is_recent = distance <= limits::LOOK_BACK_COMMITS;
        let is_exhausted = self.versions.len() > limits::HISTORY_VERSIONS || (self.query.is_recent_only && !is_recent);
        if self.is_complete || is_exhausted {
            return false;
        }
        let rendering = &self.oldest().owner.rendering;
        (self.query.reads_all_recent && is_recent)
            || !self.has_applied()
            || self.query.objects.iter().any(|id| rendering.skips_updates_of(id))
    }
}

fn watch_inputs(owner: &Owner, fleet: &Fleet, watched: &mut HashSet<String>) {
    watched.extend(owner.input_paths().map(|path| path.into_owned()));
    watched.extend(owner.manifest.provenance.included_by.iter().map(|entry| entry.file.as_str().to_owned()));
    owner.looked_up().chain([&owner.manifest]).for_each(|object| watch_object(object, watched));
    // A template does not show which values went into it.
    let parent = owner.parent.as_ref().and_then(|key| fleet.owner(key));
    if let Some(parent) = parent.filter(|_| owner.manifest.provenance.origin.is_templated()) {
        watch_inputs(parent, fleet, watched);
    }
}

fn watch_object(object: &Object, watched: &mut HashSet<String>) {
    let mut files = HashSet::from_iter([object.provenance.document.file]);
    object.node.visit(&mut |node| _ = files.insert(node.span.file));
    watched.extend(files.into_iter().map(|file| file.as_str().to_owned()));
}

/// The owners, and all that they descend from, read from or wait for.
pub fn lineage<'a>(owners: impl Iterator<Item = &'a Arc<Owner>>, base: &'a Fleet) -> HashSet<OwnerKey> {
    let (mut keys, mut pending) = (HashSet::default(), Vec::from_iter(owners));
    while let Some(owner) = pending.pop() {
        if keys.insert(owner.key.clone()) {
            let home = &owner.key.home;
            let suppliers = owner.looked_up().filter_map(|object| Some(base.owners_of(home, &object.id()).next()?.0));
            pending.extend(suppliers.chain(owner.parent.as_ref().and_then(|key| base.owner(key))));
            pending.extend(owner.order.depends_on.iter().filter_map(|it| base.as_owner(home, &it.id)));
        }
    }
    keys
}

impl CommitChanges {
    fn between(older: &Revision, newer: &Revision) -> Self {
        let paths = snapshot::changed_paths(&*older.files, &*newer.files);
        let comes_or_goes = |path: &str| older.files.entry(path).is_none() || newer.files.entry(path).is_none();
        Self(paths.iter().map(|path| (path.clone(), comes_or_goes(path))).collect())
    }

    /// A directory is watched for its listing.
    fn touches(&self, watched: &HashSet<String>) -> bool {
        let is_listed = |path| path::upwards(path).chain([""]).any(|directory| watched.contains(directory));
        self.0.iter().any(|(path, comes_or_goes)| watched.contains(path) || (*comes_or_goes && is_listed(path)))
    }

    /// A root that nothing applies has the spec that its file gives it.
    fn edits_root_of(&self, owner: &Arc<Owner>, base: &Fleet) -> bool {
        let root = std::iter::successors(Some(owner), |it| base.owner(it.parent.as_ref()?)).last().unwrap_or(owner);
        let file = root.manifest.provenance.document.file.as_str();
        !root.is_implicit() && root.rendering.get(&root.key.id).is_none() && self.0.iter().any(|(path, _)| path == file)
    }

    /// Whether the owner may have been somewhere else before. Rendering a whole fleet to find out is costly.
    fn may_move(&self, id: &ObjectId, older: &Revision) -> bool {
        let mentions = |bytes: Arc<[u8]>| {
            [&id.kind, &id.name].iter().all(|word| memchr::memmem::find(&bytes, word.as_bytes()).is_some())
        };
        self.0.iter().any(|(path, _)| older.files.read(path).is_ok_and(mentions))
    }
}
