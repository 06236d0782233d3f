//! The interface through which every later stage reads files.

use ecow::EcoString;

use super::prelude::*;

/// Equal ids mean equal content. For a file it is the Git blob id.
pub type ContentId = gix::ObjectId;

/// A shared handle on a file tree.
pub type Snapshot = Arc<dyn Files>;

/// A directory's entries, sorted by name.
pub type Listing = Arc<[(EcoString, Entry)]>;

pub(super) fn look_up(listing: &Listing, name: &str) -> Option<Entry> {
    Some(listing[position(listing, name.as_bytes())?].1)
}

pub(super) fn position(listing: &Listing, name: &[u8]) -> Option<usize> {
    // In a short listing, most names are told apart by their length alone.
    if listing.len() <= 24 {
        return listing.iter().position(|(other, _)| other.as_bytes() == name);
    }
    listing.binary_search_by(|(other, _)| other.bytes().cmp(name.iter().copied())).ok()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum EntryKind {
    File,
    Directory,
    Symlink,
    Submodule,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Entry {
    pub kind: EntryKind,
    pub id: ContentId,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ReadError {
    #[error("no such file")]
    Missing,
    #[error("the file is larger than the limit of {} MiB", crate::limits::FILE_BYTES >> 20)]
    TooLarge,
    /// The storage failed. The repository remembers this too, and the run ends with status 2.
    #[error("{0}")]
    Unreadable(String),
}

/// A read-only file tree. Paths have the form that [`path`] describes, and no link is followed.
pub trait Files: Send + Sync {
    fn entry(&self, path: &str) -> Option<Entry>;

    /// `None` unless `directory` is one.
    fn list(&self, directory: &str) -> Option<Listing>;

    /// A file's bytes, or a symlink's target.
    fn read(&self, path: &str) -> Result<Arc<[u8]>, ReadError>;

    /// Where `path` is in the repository, for a view that shows files under other names.
    fn origin<'a>(&self, path: &'a str) -> Cow<'a, str> {
        Cow::Borrowed(path)
    }

    /// The ignore file and line that leave `path` out of a filtered view.
    fn exclusion(&self, _path: &str) -> Option<(String, u32)> {
        None
    }

    fn is_file(&self, path: &str) -> bool {
        self.entry(path).is_some_and(|entry| entry.kind == EntryKind::File)
    }

    fn is_directory(&self, path: &str) -> bool {
        self.entry(path).is_some_and(|entry| entry.kind == EntryKind::Directory)
    }

    /// The commit of the submodule that `path` is, or lies in.
    fn submodule_at(&self, path: &str) -> Option<ContentId> {
        let nearest = path::upwards(path).find_map(|path| self.entry(path))?;
        (nearest.kind == EntryKind::Submodule).then_some(nearest.id)
    }

    /// Every directory but the root.
    fn directories(&self) -> Vec<String> {
        let mut found = Vec::new();
        self.walk("", &mut |path, entry| {
            found.extend((entry.kind == EntryKind::Directory).then(|| path.to_owned()));
            true
        });
        found
    }

    /// Visits all that is below `directory`, depth first. A directory is entered if `visit` says so.
    fn walk(&self, directory: &str, visit: &mut dyn FnMut(&str, Entry) -> bool) {
        for (name, entry) in self.list(directory).iter().flat_map(|listing| listing.iter()) {
            let path = path::child(directory, name);
            if visit(&path, *entry) && entry.kind == EntryKind::Directory {
                self.walk(&path, visit);
            }
        }
    }
}
