//! The index, as the tree that a commit would record.

use gix::index::entry::{Flags, Stage};
use gix::index::{File, State, decode};

use super::names;
use super::prelude::*;
use super::tree_files::{self, TreeFile};

/// `None` in a repository that is bare or was never checked out.
pub fn open(store: &Store) -> Result<Option<State>, Error> {
    let Some(root) = store.work_directory() else { return Ok(None) };
    let (default, hash) = store.with_git(|git| (git.index_path(), git.object_hash()));
    // A hook's relative path is from the top of the work tree, wherever the hook has gone since.
    let named = std::env::var_os("GIT_INDEX_FILE").filter(|named| !named.is_empty()).map(PathBuf::from);
    let location = named.as_ref().map_or(default, |named| root.join(named));
    if named.is_none() && !location.exists() {
        return Ok(names::head(store)?.is_none().then(|| State::new(hash)));
    }
    // Starting a thread takes longer than decoding most indexes.
    let options = decode::Options { thread_limit: Some(1), ..Default::default() };
    let file = File::at(&location, hash, false, options).map_err(|error| {
        Error::new(
            format!("cannot read the index {}: {}", location.display(), error.probable_cause()),
            "if `git status` fails too, remove that file and run `git reset`",
        )
    })?;
    Ok(Some(file.into()))
}

pub fn write_tree(store: &Store, index: &State) -> Result<ContentId, Error> {
    if let Some(entry) = index.entries().iter().find(|entry| entry.stage() != Stage::Unconflicted) {
        return Err(Error::new(
            format!("{} has an unresolved merge conflict", entry.path(index)),
            "resolve it and run `git add` on it",
        ));
    }
    let staged = index.entries().iter().filter(|entry| !entry.flags.contains(Flags::INTENT_TO_ADD));
    tree_files::write_tree(store, staged.map(|entry| TreeFile::indexed(entry, index)).collect(), index.object_hash())
}
