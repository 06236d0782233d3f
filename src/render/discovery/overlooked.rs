//! At head, finds the roots that base's guesses stand in the way of.
//!
//! An implicit root makes what lies around it look like bases and spares. Once the change builds on it, as a first
//! overlay does, only a search that starts from nothing can tell.

use foldhash::HashSet;

use super::charts::Charts;
use super::proposal::is_shelved;
use super::{Candidate, Search};
use crate::kustomize::FILE_NAMES;
use crate::render::{Fleet, Standing, implicit};
use crate::snapshot::{changed_paths, path};

impl<'a> Search<'a> {
    /// Adds each root that an audit of head would find, if it reads a part of the change that nothing else does.
    pub(super) fn add_overlooked(&mut self, candidates: &'a [Candidate<'a>], charts: Charts) {
        let has_guesses = |live: &&Fleet| live.roots.iter().any(|root| implicit::is_implicit(&root.manifest.id()));
        let Some(live) = self.live.filter(has_guesses) else { return };
        let unread = self.unread_changes(candidates, live);
        if unread.is_empty() {
            return;
        }
        let mut afresh = Search::new(self.traversal, None, self.scan);
        afresh.guess(candidates, charts);
        let readers = afresh.fleet.owners().iter().filter(|it| it.input_paths().any(|path| unread.contains(&*path)));
        let clusters: HashSet<_> = readers.map(|owner| &owner.root).collect();
        self.add(afresh.fleet.roots.iter().filter(|root| clusters.contains(&root.cluster)).cloned().collect());
        self.drop_renamed_roots();
    }

    /// The changed files that hold or include an owner, and that no owner reads on either side.
    fn unread_changes(&self, candidates: &[Candidate], live: &Fleet) -> HashSet<String> {
        let owners = || candidates.iter().filter(|it| it.nominee.standing == Standing::Ordinary);
        let files: HashSet<_> = owners().map(|it| it.file).collect();
        let includes_an_owner = |file: &str| {
            FILE_NAMES.contains(&path::file_name(file))
                && self.graph().included(path::parent(file)).iter().any(|it| files.contains(it))
        };
        let mut unread = HashSet::from_iter(changed_paths(&*live.revision.files, &*self.fleet.revision.files));
        unread.retain(|file| !is_shelved(file) && (files.contains(file.as_str()) || includes_an_owner(file)));
        for owner in self.fleet.owners().iter().chain(live.owners()) {
            if unread.is_empty() {
                return unread;
            }
            owner.input_paths().for_each(|path| _ = unread.remove(&*path));
        }
        // An owner that the change moves out of sight is retired, not a new cluster.
        let lost = live.owners().iter().filter(|owner| self.fleet.owner(&owner.key).is_none());
        let lost: HashSet<_> = lost.map(|owner| &owner.key.id).collect();
        owners().filter(|it| lost.contains(&it.nominee.manifest.id())).for_each(|it| _ = unread.remove(it.file));
        unread
    }
}
