//! A directory on disk, looked at only where it is asked about.

use std::fs::{self, File, Metadata};
use std::io::{self, Read};

use super::following_links;
use super::memory::content_id;
use super::prelude::*;

/// A directory, and nothing outside it.
pub fn directory_tree(directory: &Path) -> Result<Snapshot, Error> {
    Ok(Arc::new(DiskFiles::new(&real_directory(directory)?)))
}

fn real_directory(directory: &Path) -> Result<PathBuf, Error> {
    let real = directory.canonicalize().map_err(|error| Error::unreadable(directory, error))?;
    if !real.is_dir() {
        return Err(Error::new(format!("{} is not a directory", directory.display()), "name a directory"));
    }
    Ok(real)
}

/// The enclosing Git work tree, or else the whole file system, and the path of `directory` in it.
pub fn disk_tree(directory: &Path) -> Result<(Snapshot, String), Error> {
    let real = real_directory(directory)?;
    let is_root = |candidate: &&Path| candidate.join(".git").exists() || candidate.parent().is_none();
    let root = real.ancestors().find(is_root).unwrap_or(&real);

    let files = DiskFiles::new(root);
    let (mut inside, mut location) = (String::new(), root.to_path_buf());
    for name in real.strip_prefix(root).unwrap_or(Path::new("")) {
        inside = path::child(&inside, &path::name(name.as_encoded_bytes()));
        location.push(name);
        files.note(&inside, location.clone());
    }
    Ok((following_links(Arc::new(files)), inside))
}

/// A regular file's bytes, within the size limit.
pub fn read_file(location: &Path) -> Result<Arc<[u8]>, ReadError> {
    let mut file = File::open(location).map_err(unreadable)?;
    match file.metadata().map_err(unreadable)?.len() {
        size if size > limits::FILE_BYTES => Err(ReadError::TooLarge),
        // A pipe has no size.
        0 => read_stream(file),
        // Copying it into place would touch twice the memory.
        size => {
            let mut bytes = Arc::from_iter(std::iter::repeat_n(0, size as usize));
            file.read_exact(Arc::make_mut(&mut bytes)).map_err(unreadable).map(|()| bytes)
        }
    }
}

pub fn read_stream(stream: impl Read) -> Result<Arc<[u8]>, ReadError> {
    let mut bytes = Vec::new();
    let size = stream.take(limits::FILE_BYTES + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    if size as u64 > limits::FILE_BYTES { Err(ReadError::TooLarge) } else { Ok(bytes.into()) }
}

fn unreadable(error: io::Error) -> ReadError {
    ReadError::Unreadable(error.to_string())
}

/// An id that stands for a file's content without reading it, and equals no blob's.
pub(super) fn stand_in_id(location: &Path, metadata: &Metadata) -> super::ContentId {
    content_id(format!("\0{location:?} {} {:?}", metadata.len(), metadata.modified().ok()).as_bytes())
}

#[derive(Clone)]
struct Found {
    entry: Entry,
    location: Arc<Path>,
}

struct DiskFiles {
    root: PathBuf,
    found: RwLock<HashMap<String, Option<Found>>>,
    listings: RwLock<HashMap<String, Listing>>,
}

impl DiskFiles {
    fn new(root: &Path) -> Self {
        let files = Self { root: root.into(), found: RwLock::default(), listings: RwLock::default() };
        files.note("", root.into());
        files
    }

    /// Goes down one name at a time, so that the operating system never follows a link.
    fn find(&self, path: &str) -> Option<Found> {
        if let Some(known) = self.found.read().get(path) {
            return known.clone();
        }
        let name = path::file_name(path);
        if path.matches('/').count() >= limits::PATH_DEPTH || Path::new(name).file_name() != Some(name.as_ref()) {
            return None;
        }
        let parent = self.find(path::parent(path)).filter(|parent| parent.entry.kind == EntryKind::Directory)?;
        self.note(path, parent.location.join(name))
    }

    fn note(&self, path: &str, location: PathBuf) -> Option<Found> {
        let found = fs::symlink_metadata(&location).ok().filter(|_| !location.ends_with(".git")).and_then(|metadata| {
            let kind = match metadata.file_type() {
                kind if kind.is_file() => EntryKind::File,
                kind if kind.is_dir() => EntryKind::Directory,
                kind if kind.is_symlink() => EntryKind::Symlink,
                _ => return None,
            };
            Some(Found { entry: Entry { kind, id: stand_in_id(&location, &metadata) }, location: location.into() })
        });
        self.found.write().insert(path.into(), found.clone());
        found
    }

    /// An absolute target that stays inside the root is given as a relative one.
    fn link_target(&self, path: &str, location: &Path) -> io::Result<Vec<u8>> {
        let target = fs::read_link(location)?;
        Ok(match target.strip_prefix(&self.root) {
            Ok(inside) => {
                let up = "../".repeat(path.matches('/').count());
                [b"./", up.as_bytes(), inside.as_os_str().as_encoded_bytes()].concat()
            }
            Err(_) => target.into_os_string().into_encoded_bytes(),
        })
    }
}

impl Files for DiskFiles {
    fn entry(&self, path: &str) -> Option<Entry> {
        Some(self.find(path)?.entry)
    }

    fn list(&self, directory: &str) -> Option<Listing> {
        if let Some(listing) = self.listings.read().get(directory) {
            return Some(listing.clone());
        }
        let found = self.find(directory).filter(|found| found.entry.kind == EntryKind::Directory)?;
        let mut entries = Vec::new();
        for child in fs::read_dir(&found.location).ok()? {
            let child = child.ok()?;
            let name = path::name(child.file_name().as_encoded_bytes());
            entries.extend(self.note(&path::child(directory, &name), child.path()).map(|found| (name, found.entry)));
        }
        entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        Some(self.listings.write().entry(directory.into()).or_insert(entries.into()).clone())
    }

    fn read(&self, path: &str) -> Result<Arc<[u8]>, ReadError> {
        let found = self.find(path).ok_or(ReadError::Missing)?;
        match found.entry.kind {
            EntryKind::File => read_file(&found.location),
            EntryKind::Symlink => {
                let target = self.link_target(path, &found.location);
                target.map(Arc::from).map_err(|error| ReadError::Unreadable(error.to_string()))
            }
            EntryKind::Directory | EntryKind::Submodule => Err(ReadError::Missing),
        }
    }
}
