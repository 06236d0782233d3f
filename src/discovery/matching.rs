//! Tells which of head's roots are base's under another path, and which are new clusters.

use foldhash::HashSet;
use tracing::debug;

use super::coverage::{chart_of, has_a_manifests_name, not_read};
use super::directory_names::environment;
use super::root_tree::{RootTree, trees};
use super::scan::Scan;
use crate::kustomize::FILE_NAMES;
use crate::manifest::ObjectId;
use crate::render::{BuildTarget, RootSpec};
use crate::render::{Evidence, Root};
use crate::render::{Fleet, Owner};
use crate::snapshot::{changed_paths, path};

/// Base's roots, and then those that only head's config names.
pub fn configured(live: &Fleet, configured: Vec<Root>) -> Vec<Root> {
    let mut roots = live.roots.clone();
    for root in configured {
        let is_it = |old: &Root| old.key() == root.key() || (old.cluster == root.cluster && old.spec.is_none());
        // One that was guessed is the same root under the name that the config now gives it.
        let was_guessed = |old: &Root| {
            old.evidence != Evidence::Configured && old.file() == root.file() && old.targets() == root.targets()
        };
        match roots.iter_mut().find(|old| is_it(old) || was_guessed(old)) {
            Some(old) if old.evidence == Evidence::Configured && old.spec.is_some() && old.spec != root.spec => {
                *old = root
            }
            Some(_) => {}
            None => roots.push(root),
        }
    }
    roots
}

/// `now` is base's roots at head, and `find` searches head on its own. Only a root that reads a part of the change
/// which nothing else does can be news, so most changes need no search.
pub fn guessed(live: &Fleet, now: &Fleet, scan: &Scan, find: impl FnOnce() -> Fleet) -> Vec<Root> {
    let mut roots = live.roots.clone();
    let unread = unread_changes(live, now, scan);
    if unread.is_empty() {
        return roots;
    }
    let found = find();
    let mut known: Vec<_> = trees(live).into_iter().map(|tree| BaseRoot::new(tree, now)).collect();
    for tree in trees(&found) {
        let is_new = tree.owners.iter().any(|owner| owner.input_files().any(|(key, _)| unread.contains(&key)));
        if !is_new && !unread.contains(&path::PathHash::of(tree.root.file())) {
            continue;
        }
        let best = known.iter().enumerate().filter_map(|(at, it)| Some((it.likeness(&tree)?, at)));
        match best.max_by_key(|(likeness, at)| (*likeness, std::cmp::Reverse(*at))) {
            Some((_, at))
                if known[at].is_pruned() && contents(&tree).any(|id| known[at].lost.contains(&unqualified(id))) =>
            {
                debug!(root = %tree.root.cluster, "an owner of it has left a directory that is pruned");
            }
            Some((_, at)) => {
                debug!(root = %tree.root.cluster, was = %roots[at].cluster, "it continues a root of base");
                roots[at] = known[at].continued_by(&roots[at], tree.root, &roots);
                contents(&tree).for_each(|id| _ = known[at].lost.remove(&unqualified(id)));
            }
            None if known.iter().any(|it| it.has_lost_all_of(&tree)) => {
                debug!(root = %tree.root.cluster, "its owners have left a root of base that cannot follow them");
            }
            None if roots.iter().any(|root| root.key() == tree.root.key()) => {}
            None => roots.push(tree.root.clone()),
        }
    }
    roots
}

/// The changed files at head that could make a root, and that no owner reads on either side.
fn unread_changes(live: &Fleet, now: &Fleet, scan: &Scan) -> HashSet<path::PathHash> {
    let files = &*now.revision.files;
    let mut unread = Vec::from_iter(changed_paths(&*live.revision.files, files));
    unread.retain(|file| has_a_manifests_name(file) && files.is_file(file));
    // A chart is read whole, so a new environment's values are news all the same.
    let charts = live.roots.iter().flat_map(Root::targets).filter(|target| matches!(target, BuildTarget::Chart { .. }));
    let is_new_values = |file: &&String| {
        charts.clone().any(|it| path::strip(file, it.path()).is_some()) && !live.revision.files.is_file(file)
    };
    let new_values: Vec<_> = unread.iter().filter(is_new_values).cloned().collect();
    let unread = not_read(unread, now.owners().iter().chain(live.owners()));
    let owner_files: HashSet<_> = scan.found.candidates.iter().map(|it| it.file()).collect();
    let is_wanted = |file: &String| {
        owner_files.contains(file.as_str())
            || crate::jsonnet::is_source(file)
            || FILE_NAMES.contains(&path::file_name(file))
            || chart_of(files, file).is_some()
    };
    unread.into_iter().filter(is_wanted).chain(new_values).map(|it| path::PathHash::of(&it)).collect()
}

/// The namespace is left out, since a build may set it.
type Unqualified<'a> = (&'a str, &'a str);

fn unqualified(id: &ObjectId) -> Unqualified<'_> {
    (&id.kind, &id.name)
}

/// What identifies a root across a move: its top owners or, if it has none, its objects.
fn contents<'a>(tree: &RootTree<'a>) -> impl Iterator<Item = &'a ObjectId> {
    let own: &'a Owner = tree.owners[0];
    let mut ids: Vec<_> = tree.tops().map(|top| &top.key.id).collect();
    ids.extend((!own.is_implicit()).then_some(&own.key.id));
    if ids.is_empty() || tree.root.evidence == Evidence::Manifests {
        ids = own.inventory.objects.iter().map(|applied| &applied.id).collect();
    }
    ids.into_iter()
}

/// A root of base, as the change leaves it.
struct BaseRoot<'a> {
    tree: RootTree<'a>,
    /// Those of its contents that it no longer renders.
    lost: HashSet<Unqualified<'a>>,
    /// The owners anywhere in its tree that are gone.
    lost_owners: HashSet<Unqualified<'a>>,
    /// At head it renders none of its contents.
    is_emptied: bool,
}

impl<'a> BaseRoot<'a> {
    fn new(tree: RootTree<'a>, now: &Fleet) -> Self {
        let rendering = now.owner(&tree.root.key()).map(|owner| &owner.rendering);
        let is_failed = rendering.is_some_and(|it| matches!(it.outcome, crate::render::Outcome::Failed(_)));
        let is_gone = |id: &&ObjectId| !is_failed && rendering.is_none_or(|it| it.get(id).is_none());
        let is_emptied = contents(&tree).all(|id| is_gone(&id));
        let lost_owners =
            tree.committed().filter(|it| now.owner(&it.key).is_none()).map(|it| unqualified(&it.key.id)).collect();
        Self { lost_owners, lost: contents(&tree).filter(is_gone).map(unqualified).collect(), is_emptied, tree }
    }

    /// Whether it stands for a Flux bootstrap that is not committed, and that prunes what leaves its directory.
    fn is_pruned(&self) -> bool {
        let root = self.tree.root;
        root.evidence != Evidence::Manifests && matches!(root.targets(), [BuildTarget::Tree { .. }]) && !self.is_emptied
    }

    /// How surely `other` is this root at head. Only a root that is applied by hand can move with its files, and a
    /// directory under `clusters` is the path of a bootstrap.
    fn likeness(&self, other: &RootTree) -> Option<(usize, bool)> {
        let (root, directory) = (self.tree.root, self.tree.directory());
        root.spec.as_ref().filter(|_| root.evidence != Evidence::Configured)?;
        if root.key() == other.root.key() || root.targets().iter().any(|it| other.root.targets().contains(it)) {
            return Some((usize::MAX, true));
        }
        if self.is_pruned() || directory.split('/').any(|name| name == "clusters") {
            return None;
        }
        let [here, there] = [directory, other.directory()].map(|it| environment(it).map(path::file_name));
        let arrived = contents(other).filter(|id| self.lost.contains(&unqualified(id))).count();
        let moved = if self.is_emptied || here == there { arrived } else { 0 };
        // A root app that is added above the owners takes them over where they are.
        let documents: HashSet<_> = self.tree.tops().map(|top| top.manifest.provenance.document.file).collect();
        let is_below = |it: &&Owner| it.parent.as_ref() != Some(&other.owners[0].key);
        let adopted =
            other.committed().filter(is_below).filter(|it| documents.contains(&it.manifest.provenance.document.file));
        let count = moved + adopted.count();
        (count > 0).then(|| (count, path::file_name(&root.cluster) == path::file_name(&other.root.cluster)))
    }

    fn continued_by(&self, root: &Root, other: &Root, all: &[Root]) -> Root {
        let Some(spec) = root.spec.as_deref() else { return root.clone() };
        let own_file = other.spec.is_none().then(|| BuildTarget::File(other.file().into()));
        let is_known = |target: &BuildTarget| {
            all.iter()
                .flat_map(Root::targets)
                .any(|it| it.path() == target.path() && it.value_files() == target.value_files())
        };
        let added = other.targets().iter().cloned().chain(own_file).filter(|target| !is_known(target));
        // The first to continue an emptied root takes its place, and any further one is added to that.
        let is_replaced = self.is_emptied && Some(spec) == self.tree.root.spec.as_deref() && root.key() != other.key();
        let spec = match other.spec.as_deref().filter(|_| is_replaced) {
            Some(new) => RootSpec { directory: new.directory.clone(), targets: added.collect(), ..spec.clone() },
            None => RootSpec { targets: spec.targets.iter().cloned().chain(added).collect(), ..spec.clone() },
        };
        root.with_spec(spec)
    }

    /// Whether `other` holds only owners that have left this root: they are retired, or its directory is renamed.
    fn has_lost_all_of(&self, other: &RootTree) -> bool {
        let mut ids = contents(other).peekable();
        ids.peek().is_some() && ids.map(unqualified).all(|id| self.lost.contains(&id) || self.lost_owners.contains(&id))
    }
}
