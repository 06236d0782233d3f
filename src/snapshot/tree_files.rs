//! Turns a flat list of files into the trees that Git would write, so that their ids match those in commits.

use gix::bstr::ByteSlice;
use gix::index::entry::Mode;
use gix::objs::Kind;

use super::prelude::*;
use super::tree::too_deep;

pub struct TreeFile<'a> {
    /// Ends in a slash for a whole directory that a sparse index leaves out.
    pub path: Cow<'a, [u8]>,
    pub mode: Mode,
    pub id: ContentId,
}

impl<'a> TreeFile<'a> {
    pub fn indexed(entry: &gix::index::Entry, index: &'a gix::index::State) -> Self {
        Self { path: Cow::Borrowed(entry.path(index)), mode: entry.mode, id: entry.id }
    }
}

/// The root's id. The store holds the trees.
pub fn write_tree(store: &Store, mut files: Vec<TreeFile>, hash: gix::hash::Kind) -> Result<ContentId, Error> {
    if let Some(file) = files.iter().find(|file| file.path.find_iter("/").count() > limits::PATH_DEPTH) {
        return Err(too_deep(&file.path.to_str_lossy()));
    }
    // The order of whole paths is Git's order within each tree.
    files.sort_by(|a, b| a.path.cmp(&b.path));
    let mut trees = Vec::new();
    let root = write_directory(&files, 0, hash, &mut trees).map_err(store.failed_to("hash a directory"))?;
    store.hold(trees);
    Ok(root)
}

/// `leaves` share their first `start` bytes, which are the directory's path.
fn write_directory(
    files: &[TreeFile],
    start: usize,
    hash: gix::hash::Kind,
    trees: &mut Vec<(ContentId, Unstored)>,
) -> gix::Result<ContentId> {
    let mut bytes = Vec::new();
    let mut rest = files;
    while let Some(first) = rest.first() {
        let (name, mode, id, count) = match first.path[start..].find_byte(b'/').map(|length| start + length) {
            None => (&first.path[start..], first.mode, first.id, 1),
            Some(slash) => {
                let count = rest.partition_point(|file| file.path.starts_with(&first.path[..=slash]));
                let is_sparse = first.path.len() == slash + 1;
                let id = if is_sparse { first.id } else { write_directory(&rest[..count], slash + 1, hash, trees)? };
                (&first.path[start..slash], Mode::DIR, id, count)
            }
        };
        for part in [format!("{:o} ", mode.bits()).as_bytes(), name, b"\0", id.as_bytes()] {
            bytes.extend_from_slice(part);
        }
        rest = &rest[count..];
    }
    let id = gix::objs::compute_hash(hash, Kind::Tree, &bytes)?;
    trees.push((id, Unstored::Bytes(bytes.into())));
    Ok(id)
}
