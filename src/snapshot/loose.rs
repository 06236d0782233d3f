//! One directory or file on disk, with its links followed wherever they lead, for a command that is given it by name.

use std::fs::{self, FileType};

use super::prelude::*;
use super::read_file;

/// Its entries have no ids, so nothing that reads it may be memoised.
pub struct LooseFiles {
    location: PathBuf,
    label: String,
}

impl LooseFiles {
    /// The path of the directory or file itself.
    pub const TOP: &str = "top";

    /// Messages call it `label`.
    pub fn new(location: &Path, label: &Path) -> Self {
        Self { location: location.into(), label: label.to_string_lossy().trim_end_matches('/').into() }
    }

    fn locate(&self, path: &str) -> Option<PathBuf> {
        path::strip(path, Self::TOP)
            .map(|inside| if inside.is_empty() { self.location.clone() } else { self.location.join(inside) })
    }
}

fn entry(file_type: FileType) -> Option<Entry> {
    let kind =
        if file_type.is_dir() { EntryKind::Directory } else { file_type.is_file().then_some(EntryKind::File)? };
    Some(Entry { kind, id: ContentId::null(gix::hash::Kind::Sha1) })
}

impl Files for LooseFiles {
    fn entry(&self, path: &str) -> Option<Entry> {
        entry(fs::metadata(self.locate(path)?).ok()?.file_type())
    }

    fn list(&self, directory: &str) -> Option<Listing> {
        let location = self.locate(directory)?;
        let child = |child: fs::DirEntry| {
            let mut file_type = child.file_type().ok()?;
            if file_type.is_symlink() {
                // A link to a directory above it would lead round and round.
                let target = child.path().canonicalize().ok()?;
                let is_loop =
                    location.ancestors().any(|above| above.canonicalize().is_ok_and(|it| it.starts_with(&target)));
                file_type = fs::metadata(target).ok().filter(|_| !is_loop)?.file_type();
            }
            Some((path::name(child.file_name().as_encoded_bytes()), entry(file_type)?))
        };
        let mut entries: Vec<_> = fs::read_dir(&location).ok()?.flatten().filter_map(child).collect();
        entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        Some(entries.into())
    }

    fn read(&self, path: &str) -> Result<Arc<[u8]>, ReadError> {
        let location = self.locate(path).ok_or(ReadError::Missing)?;
        read_file(&location).map_err(|error| if location.exists() { error } else { ReadError::Missing })
    }

    fn origin<'a>(&self, path: &'a str) -> Cow<'a, str> {
        path::child(&self.label, path::strip(path, Self::TOP).unwrap_or(path)).into()
    }
}
