//! At head, recognises base's clusters after their top owners have moved or been given a parent.

use foldhash::HashSet;

use super::claims::Claims;
use super::proposal::propose;
use super::siblings::{common_directory, environment};
use super::{Candidate, Root, Search};
use crate::render::controller::controller_of;
use crate::render::implicit::{self, Extent};
use crate::render::{Outcome, Owner};
use crate::snapshot::path;

impl<'a> Search<'a> {
    /// Owners that are applied by hand stay in their cluster wherever their files go.
    pub(super) fn follow_moves(&mut self, open: &[&'a Candidate<'a>]) {
        if !self.fleet.roots.iter().any(is_movable) {
            return;
        }
        // What base claimed does not count, since an owner may move within its own path.
        let mut free = self.unclaimed(open, || Claims::of_fleets([&self.fleet]));
        self.revise(|search, root| search.followed(root, &mut free));
        let mut free = self.unclaimed(open, || self.claims());
        self.revise(|search, root| {
            let directory = implicit::directory(&root.manifest);
            let holds_it = |it: &String| it == directory || path::upwards(directory).any(|above| above == it);
            let adopts = |it: &mut &Candidate| is_movable(root) && it.directories.iter().any(holds_it);
            search.listing(root, &free.extract_if(.., adopts).collect::<Vec<_>>())
        });
    }

    /// The root with those of `free` that it has lost, if there are any.
    fn followed(&self, root: &Root, free: &mut Vec<&'a Candidate<'a>>) -> Option<Root> {
        let key = is_movable(root).then(|| root.key())?;
        let live = self.live?;
        let (before, now) = (&live.owner(&key)?.inventory, &self.fleet.owner(&key)?.rendering);
        let tops = before.objects.iter().map(|it| &it.id).filter(|id| live.as_owner(&root.cluster, id).is_some());
        let (mut lost, kept): (Vec<_>, Vec<_>) = tops.partition(|id| now.get(id).is_none());
        // A directory that keeps other owners is still their bootstrap's path, and that prunes what leaves it.
        if !kept.is_empty() && implicit::takes_everything(&root.manifest) {
            lost.retain(|id| !controller_of(id).is_some_and(|controller| controller.has_bootstrap()));
        }
        if lost.is_empty() || matches!(now.outcome, Outcome::Failed(_)) {
            return None;
        }
        // The namespace is left out, since a build may set it.
        let mut lost: HashSet<_> = lost.iter().map(|id| (id.kind.as_str(), id.name.as_str())).collect();
        let home = environment(implicit::directory(&root.manifest));
        let is_lost = |it: &mut &Candidate<'a>| {
            let manifest = &it.nominee.manifest;
            (kept.is_empty() || environment(path::parent(it.file)) == home)
                && lost.take(&(manifest.kind(), manifest.name())).is_some()
        };
        let moved: Vec<_> = free.extract_if(.., is_lost).collect();
        if moved.is_empty() || !now.objects.is_empty() {
            return self.listing(root, &moved);
        }
        let manifest = match &propose(&moved, self.graph())[..] {
            [only] if !implicit::only_lists(&root.manifest) => only.root(self.graph()).manifest,
            _ => {
                let directory = common_directory(moved.iter().map(|it| path::parent(it.file)));
                let span = moved[0].nominee.manifest.provenance.document;
                let manifest = implicit::manifest(directory, Extent::Nothing, span);
                self.listing(&Root { manifest, ..root.clone() }, &moved)?.manifest
            }
        };
        Some(root.with_manifest(manifest))
    }

    pub(super) fn is_stranded(&self, root: &Root) -> bool {
        self.fleet.owner(&root.key()).is_some_and(|owner| owner.rendering.outcome == Outcome::MissingPath)
    }

    /// A root that cannot follow its directory is reported as missing. That directory is then no new cluster.
    pub(super) fn drop_renamed_roots(&mut self) {
        let (Some(live), false) = (self.live, self.new_roots().is_empty()) else { return };
        let trees = self.trees();
        let ids = |root: &Root| -> HashSet<_> {
            trees.get(root.cluster.as_str()).into_iter().flatten().map(|owner: &&Owner| &owner.key.id).collect()
        };
        let mut stranded: Vec<_> = live.roots.iter().filter(|root| self.is_stranded(root)).map(ids).collect();
        let mut roots = self.fleet.roots.clone();
        let new = roots.split_off(live.roots.len());
        roots.extend(new.into_iter().filter(|root| {
            let owners = ids(root);
            let old = stranded.iter().position(|old| !owners.is_empty() && owners.is_subset(old));
            old.map(|position| stranded.remove(position)).is_none()
        }));
        if roots.len() < self.fleet.roots.len() {
            self.set_roots(roots);
        }
    }
}

/// A directory under `clusters` is the path of a bootstrap that is not committed, and that stays where it is.
pub fn is_movable(root: &Root) -> bool {
    implicit::is_implicit(&root.manifest.id())
        && !implicit::directory(&root.manifest).split('/').any(|name| name == "clusters")
}
