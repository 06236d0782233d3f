//! Parses each version of a file once.

use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use parking_lot::Mutex;

use super::{Documents, Fault, FilePath, Span, decode, parse};
use crate::snapshot::{ContentId, Files, ReadError};

/// Versions kept of one file, so that a walk through history stays bounded.
const VERSIONS: usize = 4;

type Slot = Arc<OnceLock<Result<Documents, Fault>>>;

#[derive(Default)]
pub struct ParseCache(Mutex<HashMap<FilePath, Vec<(ContentId, Slot)>>>);

impl ParseCache {
    /// The documents of the file at `path`. Their spans name its place in the repository.
    pub fn documents(&self, files: &dyn Files, path: &str) -> Result<Documents, Fault> {
        self.load(files, path, || files.read(path))
    }

    /// The same, for a caller that has already read the file.
    pub fn documents_in(&self, files: &dyn Files, path: &str, bytes: &Arc<[u8]>) -> Result<Documents, Fault> {
        self.load(files, path, || Ok(bytes.clone()))
    }

    fn load(
        &self,
        files: &dyn Files,
        path: &str,
        read: impl FnOnce() -> Result<Arc<[u8]>, ReadError>,
    ) -> Result<Documents, Fault> {
        let start = Span::start_of(&files.origin(path));
        let unreadable = |error: ReadError| Fault::new(start, error.to_string());
        let entry = files.entry(path).ok_or_else(|| unreadable(ReadError::Missing))?;
        let read = || parse(&decode(&read().map_err(unreadable)?, start.file)?, start);
        self.slot(start.file, entry.id).get_or_init(read).clone()
    }

    fn slot(&self, file: FilePath, id: ContentId) -> Slot {
        let mut all = self.0.lock();
        let versions = all.entry(file).or_default();
        if let Some((_, slot)) = versions.iter().find(|(known, _)| *known == id) {
            return slot.clone();
        }
        if versions.len() == VERSIONS {
            versions.remove(0);
        }
        let slot = Slot::default();
        versions.push((id, slot.clone()));
        slot
    }
}
