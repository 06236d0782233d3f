//! Views that show a tree under other names: one of its directories, and the files of another source.

use super::prelude::*;

/// A view whose `origin` is as [`path::labelled`] has it.
pub fn labelled(files: Snapshot, label: String) -> Snapshot {
    Arc::new(Labelled { files, label })
}

struct Labelled {
    files: Snapshot,
    label: String,
}

impl Files for Labelled {
    fn entry(&self, path: &str) -> Option<Entry> {
        self.files.entry(path)
    }

    fn list(&self, directory: &str) -> Option<Listing> {
        self.files.list(directory)
    }

    fn read(&self, path: &str) -> Result<Arc<[u8]>, ReadError> {
        let bytes = self.files.read(path)?;
        if bytes.len() as u64 > limits::FILE_BYTES { Err(ReadError::TooLarge) } else { Ok(bytes) }
    }

    fn origin<'a>(&self, path: &'a str) -> Cow<'a, str> {
        path::labelled(&self.label, path).into()
    }
}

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
