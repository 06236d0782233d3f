//! A Git tree as a file tree. Directories are decoded on first use, and then reached with no lock.

use std::hash::BuildHasher;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use gix::objs::tree::EntryKind as GitKind;
use gix::objs::{Kind, TreeRefIter};

use super::files::position;
use super::prelude::*;

pub struct Directory {
    pub listing: Listing,
    /// One for each entry of the listing.
    children: Box<[OnceLock<Arc<Directory>>]>,
}

impl Directory {
    pub fn decode(bytes: &[u8], hash: gix::hash::Kind) -> Option<Self> {
        let mut entries = Vec::new();
        for entry in TreeRefIter::from_bytes(bytes, hash) {
            let entry = entry.ok()?;
            let name = path::name(entry.filename);
            if matches!(name.as_str(), "" | "." | "..") || name.contains('/') {
                return None;
            }
            let kind = match entry.mode.kind() {
                GitKind::Tree => EntryKind::Directory,
                GitKind::Blob | GitKind::BlobExecutable => EntryKind::File,
                GitKind::Link => EntryKind::Symlink,
                GitKind::Commit => EntryKind::Submodule,
            };
            entries.push((name, Entry { kind, id: entry.oid.into() }));
        }
        // Git sorts a directory as if its name ended in a slash.
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        entries.dedup_by(|a, b| a.0 == b.0);
        Some(Self { children: entries.iter().map(|_| OnceLock::new()).collect(), listing: entries.into() })
    }
}

pub struct GitTree {
    store: Arc<Store>,
    id: ContentId,
    root: OnceLock<Arc<Directory>>,
    counter: PathCounter,
}

/// Counts the paths that were listed: a few trees that name each other many times can stand for billions.
#[derive(Default)]
struct PathCounter {
    /// With repeats. Until this is large, no lock is worth taking.
    listed: AtomicUsize,
    /// The hashes of the directories listed since then, and the number of their entries.
    distinct: Mutex<(HashSet<u64>, usize)>,
}

impl PathCounter {
    fn admits(&self, directory: &str, entries: usize) -> bool {
        if self.listed.fetch_add(entries, Ordering::Relaxed) < limits::TREE_PATHS / 4 {
            return true;
        }
        let (directories, paths) = &mut *self.distinct.lock();
        if directories.insert(directories.hasher().hash_one(directory)) {
            *paths += entries;
        }
        *paths <= limits::TREE_PATHS
    }
}

impl GitTree {
    pub fn new(store: Arc<Store>, id: ContentId) -> Self {
        Self { store, id, root: OnceLock::new(), counter: PathCounter::default() }
    }

    fn directory(&self, path: &str) -> Option<&Directory> {
        let mut directory = self.open(&self.root, self.id, "")?;
        let mut end = 0;
        for (depth, name) in path.as_bytes().split(|byte| *byte == b'/').take_while(|_| !path.is_empty()).enumerate() {
            let index = position(&directory.listing, name)?;
            let entry = directory.listing[index].1;
            if entry.kind != EntryKind::Directory {
                return None;
            }
            if depth == limits::PATH_DEPTH {
                self.store.note_fault(too_deep(path));
                return None;
            }
            end += usize::from(depth > 0) + name.len();
            directory = self.open(&directory.children[index], entry.id, &path[..end])?;
        }
        Some(directory)
    }

    fn open<'a>(&self, slot: &'a OnceLock<Arc<Directory>>, id: ContentId, path: &str) -> Option<&'a Directory> {
        if let Some(directory) = slot.get() {
            return Some(directory);
        }
        let directory = self.store.directory(id, path)?;
        Some(slot.get_or_init(|| directory))
    }
}

pub fn too_deep(path: &str) -> Error {
    let top = path.split('/').next().unwrap_or(path);
    Error::new(format!("directories under {top} nest deeper than the limit of {}", limits::PATH_DEPTH), "flatten them")
}

impl Files for GitTree {
    fn entry(&self, path: &str) -> Option<Entry> {
        if path.is_empty() {
            return Some(Entry { kind: EntryKind::Directory, id: self.id });
        }
        super::files::look_up(&self.directory(path::parent(path))?.listing, path::file_name(path))
    }

    fn list(&self, directory: &str) -> Option<Listing> {
        let listing = &self.directory(directory)?.listing;
        if !self.counter.admits(directory, listing.len()) {
            let cause = format!("a revision has more than the limit of {} files and directories", limits::TREE_PATHS);
            self.store.note_fault(Error::new(cause, "keep the manifests in a smaller repository"));
            return None;
        }
        Some(listing.clone())
    }

    fn read(&self, path: &str) -> Result<Arc<[u8]>, ReadError> {
        match self.entry(path) {
            Some(Entry { kind: EntryKind::File | EntryKind::Symlink, id }) => self.store.read(id, Kind::Blob, path),
            _ => Err(ReadError::Missing),
        }
    }
}
