//! Finds imports as go-jsonnet's `FileImporter` does, but only inside the tree.

use std::sync::Arc;

use super::protocol::{File, Imported};
use crate::manifest::Span;
use crate::snapshot::{EntryKind, Files, path};

pub struct Imports<'a> {
    pub files: &'a dyn Files,
    pub libs: &'a [String],
    /// The start and the text of each Jsonnet file that was read, the program's first.
    pub sources: Vec<(Span, Arc<[u8]>)>,
    /// An import failed that may be in a submodule. Nothing catches a failure, so it was the last.
    pub ended_in_submodule: bool,
}

impl Imports<'_> {
    pub fn resolve(&mut self, from: &str, wanted: &str) -> Imported {
        let directories = std::iter::once(path::parent(from)).chain(self.libs.iter().rev().map(String::as_str));
        let candidates: Vec<_> = directories.filter_map(|directory| path::join(directory, wanted)).collect();
        if let Some(found) = candidates.iter().find(|file| self.files.is_file(file)) {
            return self.read(found);
        }
        let is_submodule = |path: &&str| self.files.entry(path).is_some_and(|it| it.kind == EntryKind::Submodule);
        let submodule = candidates.iter().flat_map(|file| path::upwards(file)).find(is_submodule);
        self.ended_in_submodule = submodule.is_some();
        Err(match submodule {
            Some(submodule) => format!("it imports from the submodule `{submodule}`"),
            None if candidates.is_empty() => format!("the import `{wanted}` is outside the repository"),
            None => format!("the import `{wanted}` is neither beside the file nor in `libs`"),
        })
    }

    pub fn read(&mut self, file: &str) -> Imported {
        let bytes = self.files.read(file).map_err(|error| format!("cannot read `{file}`: {error}"))?;
        let start = Span::start_of(&self.files.origin(file));
        if super::is_source(file) && !self.sources.iter().any(|(known, _)| *known == start) {
            self.sources.push((start, bytes.clone()));
        }
        Ok(File::new(file, &bytes))
    }
}
