//! Memoises a function of a file tree by all that it read, listings and failed look-ups too.

use std::hash::Hash;

use super::prelude::*;

/// Results kept for one key: enough for both sides and some pins, and a bound for `history`.
const VERSIONS: usize = 6;

/// What one look at a path showed.
enum Seen {
    Nothing,
    /// Its content did not matter, only that it exists.
    Directory,
    File {
        entry: Entry,
        moved_from: Option<Box<str>>,
        key: path::PathHash,
    },
    Names(Option<Listing>),
}

/// All that a computation read, in order.
#[derive(Default)]
pub struct Reads(Box<[(Box<str>, Seen)]>);

impl Reads {
    /// Whether `files` gives the same answer to every read.
    pub fn hold_in(&self, files: &dyn Files) -> bool {
        self.0.iter().all(|(path, seen)| seen.holds(path, files))
    }

    /// The files that were read, by their paths in the repository.
    pub fn files(&self) -> impl Iterator<Item = (path::PathHash, &str)> {
        self.0.iter().filter_map(|(path, seen)| match seen {
            Seen::File { moved_from, key, .. } => Some((*key, &**moved_from.as_ref().unwrap_or(path))),
            _ => None,
        })
    }

    /// The paths that were looked up or listed, whether or not they exist.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(path, _)| &**path)
    }
}

impl Seen {
    fn holds(&self, path: &str, files: &dyn Files) -> bool {
        match self {
            Self::Nothing => files.entry(path).is_none(),
            Self::Directory => files.is_directory(path),
            Self::File { entry, moved_from, .. } => {
                files.entry(path) == Some(*entry) && files.origin(path) == moved_from.as_deref().unwrap_or(path)
            }
            Self::Names(before) => match (before, files.list(path)) {
                (Some(before), Some(now)) => Arc::ptr_eq(before, &now) || names(before).eq(names(&now)),
                (before, now) => before.is_none() && now.is_none(),
            },
        }
    }
}

fn names(listing: &Listing) -> impl Iterator<Item = (&str, EntryKind)> {
    listing.iter().map(|(name, entry)| (name.as_str(), entry.kind))
}

struct Recorder<'a> {
    files: &'a dyn Files,
    reads: Mutex<Vec<(Box<str>, Seen)>>,
}

impl Recorder<'_> {
    fn finish(self) -> Reads {
        let mut reads = self.reads.into_inner();
        let mut known = HashSet::with_capacity_and_hasher(reads.len(), Default::default());
        let is_first = reads.iter().map(|(path, seen)| known.insert((&**path, matches!(seen, Seen::Names(_)))));
        let mut is_first = Vec::from_iter(is_first).into_iter();
        reads.retain(|_| is_first.next() == Some(true));
        Reads(reads.into())
    }
}

impl Files for Recorder<'_> {
    fn entry(&self, path: &str) -> Option<Entry> {
        let entry = self.files.entry(path);
        let seen = match entry {
            None => Seen::Nothing,
            Some(entry) if entry.kind == EntryKind::Directory => Seen::Directory,
            Some(entry) => {
                let origin = self.files.origin(path);
                Seen::File {
                    entry,
                    key: path::PathHash::of(&origin),
                    moved_from: (origin != path).then(|| origin.into()),
                }
            }
        };
        self.reads.lock().push((path.into(), seen));
        entry
    }

    fn list(&self, directory: &str) -> Option<Listing> {
        let listing = self.files.list(directory);
        self.reads.lock().push((directory.into(), Seen::Names(listing.clone())));
        listing
    }

    fn read(&self, path: &str) -> Result<Arc<[u8]>, ReadError> {
        self.entry(path);
        self.files.read(path)
    }

    fn origin<'a>(&self, path: &'a str) -> Cow<'a, str> {
        self.files.origin(path)
    }
}

type Versions<V> = Vec<(V, Arc<Reads>)>;

/// Results that stay valid for any tree in which their reads hold.
///
/// Calls nest: an inner hit is checked through the outer call's tree, which records it as read.
pub struct Memo<K, V>(Mutex<HashMap<K, Versions<V>>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Hash + Eq, V: Clone> Memo<K, V> {
    pub fn clear(&self) {
        self.0.lock().clear();
    }

    /// `compute` must depend only on `key` and on the tree that it is handed. The ids of
    /// directories, and of the entries of a listing, are not tracked: look a file up to depend on it.
    pub fn get(&self, key: K, files: &dyn Files, compute: impl FnOnce(&dyn Files) -> V) -> (V, Arc<Reads>) {
        let known = self.0.lock().get(&key).cloned().unwrap_or_default();
        if let Some(hit) = known.into_iter().rev().find(|(_, reads)| reads.hold_in(files)) {
            return hit;
        }
        let recorder = Recorder { files, reads: Mutex::default() };
        let result = (compute(&recorder), Arc::new(recorder.finish()));
        let mut all = self.0.lock();
        let versions = all.entry(key).or_default();
        if versions.len() == VERSIONS {
            versions.remove(0);
        }
        versions.push(result.clone());
        result
    }
}

#[cfg(test)]
mod tests {
    use super::super::MemoryFiles;
    use super::*;

    #[test]
    fn only_a_change_to_what_was_read_recomputes() {
        let memo = Memo::default();
        let mut runs = 0;
        let mut run = |files: &[(&str, &str)]| {
            let compute = |files: &dyn Files| {
                let _ = (files.read("a/x"), files.entry("absent"), files.list("b"));
                runs += 1;
                runs
            };
            memo.get((), &MemoryFiles::new(files.iter().copied()), compute).0
        };
        assert_eq!(run(&[("a/x", "1"), ("b/y", "1")]), 1);
        assert_eq!(run(&[("a/x", "1"), ("b/y", "2"), ("a/z", "")]), 1);
        assert_eq!(run(&[("a/x", "2"), ("b/y", "1")]), 2);
        assert_eq!(run(&[("a/x", "1"), ("b/z", "1")]), 3);
        assert_eq!(run(&[("a/x", "1"), ("b/y", "1"), ("absent", "")]), 4);
    }
}
