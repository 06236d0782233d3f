//! A Git repository, and the revisions that it can show.

use gix::bstr::ByteSlice;

use super::prelude::*;
use super::tree::GitTree;
use super::{Pin, index, names, work_tree};

#[derive(Clone)]
pub struct Revision {
    pub files: Snapshot,
    /// For a merge made in memory, the commit that was merged in. The index and the work tree have none.
    pub commit: Option<ContentId>,
    /// The full commit id, or `index`, `work tree` or `empty`.
    pub label: String,
}

impl Revision {
    pub(super) fn tree(&self) -> ContentId {
        self.files.entry("").map_or(gix::hash::Kind::Sha1.empty_tree(), |root| root.id)
    }

    pub fn has_the_files_of(&self, other: &Self) -> bool {
        self.tree() == other.tree()
    }
}

const EMPTY: &str = "empty";

pub struct Commit {
    pub revision: Revision,
    /// The first parent, unless a shallow clone lacks it.
    pub parent: Option<ContentId>,
    pub subject: String,
    pub message: String,
}

/// Runs no program, and writes to `.git` only in [`Self::create_branches`].
#[derive(Clone)]
pub struct Repository {
    pub(super) store: Arc<Store>,
    pins: Arc<Mutex<HashMap<Pin, Option<Revision>>>>,
    /// By the label of a revision that was made in memory.
    pub(super) uncommitted_parents: Arc<Mutex<HashMap<String, Revision>>>,
}

impl Repository {
    /// The repository that holds `directory`, or the one that `GIT_DIR` names.
    pub fn discover(directory: &Path) -> Result<Self, Error> {
        Store::discover(directory).map(Self::new)
    }

    fn new(store: Store) -> Self {
        Self { store: Arc::new(store), pins: Arc::default(), uncommitted_parents: Arc::default() }
    }

    /// Another repository, if `directory` is the top of one.
    pub fn open(directory: &Path) -> Result<Option<Self>, Error> {
        let has = |name| directory.join(name).exists();
        let is_one = has(".git") || (has("HEAD") && has("objects") && has("refs"));
        is_one.then(|| Store::open(directory).map(Self::new)).transpose()
    }

    /// With no `spec`, the work tree, or HEAD where nothing is checked out.
    pub fn revision(&self, spec: Option<&str>) -> Result<Revision, Error> {
        if spec.is_none()
            && let Some(root) = self.work_directory()
            && let Some(index) = index::open(&self.store)?
        {
            return Ok(self.uncommitted(work_tree::write_tree(&self.store, root, &index)?, "work tree"));
        }
        Ok(self.commit(names::resolve(&self.store, spec.unwrap_or("HEAD"))?)?.revision)
    }

    pub fn pinned(&self, pin: &Pin) -> Option<Revision> {
        let look_up = || self.noting_fault(self.commit(self.store.with_git(|git| pin.commit(git))?));
        self.pins.lock().entry(pin.clone()).or_insert_with(|| Some(look_up()?.revision)).clone()
    }

    pub fn tags(&self) -> Vec<String> {
        let tags = self.store.with_git(|git| -> gix::Result<Vec<String>> {
            Ok(git.references()?.tags()?.flatten().map(|tag| tag.name().shorten().to_string()).collect())
        });
        self.noting_fault(tags.map_err(self.store.failed_to("list the tags"))).unwrap_or_default()
    }

    /// Each remote's URLs as they are written, and then what `insteadOf` makes of them.
    pub fn remote_urls(&self) -> Vec<String> {
        self.store.with_git(|git| {
            let (config, mut urls) = (git.config_snapshot(), Vec::new());
            for name in git.remote_names() {
                let written = ["url", "pushurl"].map(|key| config.strings(format!("remote.{name}.{key}").as_str()));
                let remote = git.find_remote(name.as_bstr()).ok();
                let used = remote.as_ref().and_then(|remote| remote.url(gix::remote::Direction::Fetch));
                urls.extend(written.into_iter().flatten().flatten().chain(used.map(gix::Url::to_bstring)));
            }
            crate::basics::distinct(urls.iter().map(ToString::to_string))
        })
    }

    /// The first parent, and HEAD for the index and the work tree.
    pub fn parent(&self, revision: &Revision) -> Option<Revision> {
        if let Some(parent) = self.uncommitted_parents.lock().get(&revision.label) {
            return Some(parent.clone());
        }
        let parent = match revision.commit {
            Some(id) => self.noting_fault(self.commit(id))?.parent,
            None if revision.label == EMPTY => None,
            None => self.noting_fault(names::head(&self.store))?,
        };
        Some(self.noting_fault(self.commit(parent?))?.revision)
    }

    pub fn commit(&self, id: ContentId) -> Result<Commit, Error> {
        let read = |git: &gix::Repository| -> gix::Result<Commit> {
            let object = git.find_commit(id)?;
            let commit = object.decode()?;
            let is_cut_off = |parent: &ContentId| !git.has_object(parent) && names::is_shallow(git);
            Ok(Commit {
                revision: Revision { files: self.files(commit.tree()), commit: Some(id), label: id.to_string() },
                parent: commit.parents().next().filter(|parent| !is_cut_off(parent)),
                subject: commit.message_summary().to_string(),
                message: commit.message.to_string(),
            })
        };
        self.store.with_git(read).map_err(|error| self.store.failed_to(&format!("read commit {id}"))(error))
    }

    /// As the commit records them, even if a shallow clone lacks them. `None` if it lacks the commit.
    pub fn parents(&self, id: ContentId) -> Option<Vec<ContentId>> {
        self.store.with_git(|git| Some(git.find_commit(id).ok()?.decode().ok()?.parents().collect()))
    }

    pub fn is_shallow(&self) -> bool {
        self.store.with_git(names::is_shallow)
    }

    /// Whether the clone has every commit of `from..to`.
    pub fn holds_range(&self, from: ContentId, to: ContentId) -> bool {
        let edge = self.store.with_git(|git| git.shallow_commits().ok().flatten());
        let is_at_edge = |id: &ContentId| edge.as_ref().is_some_and(|edge| edge.iter().any(|known| known == id));
        self.walk(Some(from), &[to], false).is_ok_and(|commits| !commits.iter().any(is_at_edge))
    }

    /// The merge base, if the clone shows one.
    pub fn fork_point(&self, one: ContentId, other: ContentId) -> Option<ContentId> {
        self.store.with_git(|git| Some(git.merge_bases_many(one, &[other]).ok()?.first()?.detach()))
    }

    pub fn is_merging(&self) -> bool {
        names::merge_head(&self.store).is_some()
    }

    /// `None` when HEAD is detached.
    pub fn current_branch(&self) -> Option<String> {
        self.store.with_git(|git| Some(git.head_name().ok()??.shorten().to_string()))
    }

    /// Its name, without the remote's.
    pub fn default_branch(&self) -> Result<String, Error> {
        let (name, _) = names::default_branch(&self.store)?;
        let target =
            self.store.with_git(|git| Some(git.find_reference(name).ok()?.target().try_name()?.shorten().to_string()));
        Ok(target.as_deref().unwrap_or(name).trim_start_matches("origin/").to_owned())
    }

    pub fn work_directory(&self) -> Option<&Path> {
        self.store.work_directory()
    }

    /// Ends the run with `error` at the next [`Self::take_fault`], for a stage that has no result to fail with.
    pub fn note_fault(&self, error: Error) {
        self.store.note_fault(error);
    }

    /// Whether all further work is in vain.
    pub fn has_fault(&self) -> bool {
        self.store.has_fault()
    }

    /// A storage failure that was answered with `None` or a `ReadError`. Ask before reporting a result.
    pub fn take_fault(&self) -> Result<(), Error> {
        self.store.take_fault()
    }

    pub(super) fn files(&self, tree: ContentId) -> Snapshot {
        Arc::new(GitTree::new(self.store.clone(), tree))
    }

    pub(super) fn uncommitted(&self, tree: ContentId, label: &str) -> Revision {
        Revision { files: self.files(tree), commit: None, label: label.into() }
    }

    pub(super) fn commit_or_empty(&self, id: Option<ContentId>) -> Result<Revision, Error> {
        match id {
            Some(id) => Ok(self.commit(id)?.revision),
            None => Ok(self.uncommitted(self.store.with_git(|git| git.object_hash().empty_tree()), EMPTY)),
        }
    }

    fn noting_fault<T>(&self, result: Result<T, Error>) -> Option<T> {
        result.map_err(|error| self.store.note_fault(error)).ok()
    }
}
