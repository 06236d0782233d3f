//! One directory of a tree, seen as a tree.

use std::borrow::Cow;
use std::sync::Arc;

use super::{Entry, Files, Listing, ReadError, Snapshot, path};

/// A view rooted at `directory`, whose `origin` tells the real path.
pub fn subtree(files: Snapshot, directory: &str) -> Snapshot {
    if directory.is_empty() { files } else { Arc::new(Subtree { files, root: directory.into() }) }
}

struct Subtree {
    files: Snapshot,
    root: String,
}

impl Files for Subtree {
    fn entry(&self, path: &str) -> Option<Entry> {
        self.files.entry(&path::child(&self.root, path))
    }

    fn list(&self, directory: &str) -> Option<Listing> {
        self.files.list(&path::child(&self.root, directory))
    }

    fn read(&self, path: &str) -> Result<Arc<[u8]>, ReadError> {
        self.files.read(&path::child(&self.root, path))
    }

    fn origin<'a>(&self, path: &'a str) -> Cow<'a, str> {
        Cow::Owned(self.files.origin(&path::child(&self.root, path)).into_owned())
    }
}
