//! A file tree held in memory, for downloaded archives and for tests.

use std::collections::BTreeMap;

use ecow::EcoString;

use super::prelude::*;

#[derive(Default)]
pub struct MemoryFiles {
    files: HashMap<String, (ContentId, Arc<[u8]>)>,
    directories: HashMap<String, (ContentId, Listing)>,
}

impl MemoryFiles {
    pub fn new<P: AsRef<str>, B: AsRef<[u8]>>(files: impl IntoIterator<Item = (P, B)>) -> Self {
        let mut tree = Self::default();
        let mut pending: BTreeMap<String, BTreeMap<EcoString, Entry>> = BTreeMap::new();
        pending.entry(String::new()).or_default();
        for (name, bytes) in files {
            let (name, bytes) = (path::clamp(name.as_ref()), bytes.as_ref());
            let entry = Entry { kind: EntryKind::File, id: content_id(bytes) };
            let siblings = pending.entry(path::parent(&name).into()).or_default();
            siblings.insert(path::file_name(&name).into(), entry);
            tree.files.insert(name, (entry.id, bytes.into()));
        }
        // A directory sorts after its parent, so taking the last one finishes children first.
        while let Some((directory, entries)) = pending.pop_last() {
            let id = content_id(format!("{entries:?}").as_bytes());
            if !directory.is_empty() {
                let siblings = pending.entry(path::parent(&directory).into()).or_default();
                let entry = Entry { kind: EntryKind::Directory, id };
                siblings.insert(path::file_name(&directory).into(), entry);
            }
            tree.directories.insert(directory, (id, entries.into_iter().collect()));
        }
        tree
    }
}

pub(super) fn content_id(bytes: &[u8]) -> ContentId {
    let hash = gix::hash::Kind::Sha1;
    gix::objs::compute_hash(hash, gix::objs::Kind::Blob, bytes).unwrap_or(hash.null())
}

impl Files for MemoryFiles {
    fn entry(&self, path: &str) -> Option<Entry> {
        let file = self.files.get(path).map(|(id, _)| Entry { kind: EntryKind::File, id: *id });
        file.or_else(|| Some(Entry { kind: EntryKind::Directory, id: self.directories.get(path)?.0 }))
    }

    fn list(&self, directory: &str) -> Option<Listing> {
        Some(self.directories.get(directory)?.1.clone())
    }

    fn read(&self, path: &str) -> Result<Arc<[u8]>, ReadError> {
        Ok(self.files.get(path).ok_or(ReadError::Missing)?.1.clone())
    }
}
