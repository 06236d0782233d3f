//! The files of another repository or of a download, which say where they are from.

use std::borrow::Cow;
use std::sync::Arc;

use super::{Entry, Files, Listing, ReadError, Snapshot, path};
use crate::limits;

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
