//! Parses each distinct file, and each YAML text inside a file, once.

use std::sync::{Arc, OnceLock, Weak};

use ecow::EcoString;
use foldhash::HashMap;
use parking_lot::Mutex;

use super::{Documents, Fault, FilePath, Node, Reader, Span, Style, decode};
use crate::snapshot::{ContentId, Files, ReadError};

/// Versions kept of one file, so that a walk through history stays bounded.
const VERSIONS: usize = 4;

type Parsed = Result<Documents, Fault>;
type Slot = OnceLock<Parsed>;

#[derive(Default)]
pub struct ParseCache {
    reader: Reader,
    files: Mutex<Slots>,
    embedded: Mutex<HashMap<Span, (EcoString, Style, Parsed)>>,
}

#[derive(Default)]
struct Slots {
    by_path: HashMap<FilePath, Vec<(ContentId, Arc<Slot>)>>,
    /// The first path at which each content was met. Copies of it only get their own positions.
    by_content: HashMap<ContentId, (FilePath, Weak<Slot>)>,
}

impl ParseCache {
    pub fn new(reader: Reader) -> Self {
        Self { reader, ..Self::default() }
    }

    /// The documents of the file at `path`. Their spans name its place in the repository.
    pub fn documents(&self, files: &dyn Files, path: &str) -> Parsed {
        let file = FilePath::new(&files.origin(path));
        let unreadable = |file, error: ReadError| Fault::unreadable(Span { file, line: 1 }, error);
        let entry = files.entry(path).ok_or_else(|| unreadable(file, ReadError::Missing))?;
        let parse_as = |file| {
            let bytes = files.read(path).map_err(|error| unreadable(file, error))?;
            self.reader.parse(&decode(&bytes, file)?, Span { file, line: 1 })
        };
        let (slot, original) = self.files.lock().slot(file, entry.id);
        let copy = |(first, slot): (FilePath, Arc<Slot>)| moved_to(file, slot.get_or_init(|| parse_as(first)));
        slot.get_or_init(|| original.map_or_else(|| parse_as(file), copy)).clone()
    }

    /// As [`Reader::parse_embedded`]. One inline patch often serves every owner of a fleet.
    pub fn embedded(&self, holder: &Node) -> Parsed {
        let Some(scalar) = holder.as_scalar() else { return self.reader.parse_embedded(holder) };
        if let Some((text, style, parsed)) = self.embedded.lock().get(&holder.span)
            && (text, *style) == (&scalar.text, scalar.style)
        {
            return parsed.clone();
        }
        let parsed = self.reader.parse_embedded(holder);
        self.embedded.lock().insert(holder.span, (scalar.text.clone(), scalar.style, parsed.clone()));
        parsed
    }
}

impl Slots {
    /// The slot for this version of `file`, and that of an equal file elsewhere.
    fn slot(&mut self, file: FilePath, id: ContentId) -> (Arc<Slot>, Option<(FilePath, Arc<Slot>)>) {
        let versions = self.by_path.entry(file).or_default();
        if let Some((_, slot)) = versions.iter().find(|(known, _)| *known == id) {
            return (slot.clone(), None);
        }
        if versions.len() == VERSIONS {
            versions.remove(0);
        }
        let slot = Arc::<Slot>::default();
        versions.push((id, slot.clone()));
        let original = self.by_content.get(&id).and_then(|(first, slot)| Some((*first, slot.upgrade()?)));
        if original.is_none() {
            self.by_content.insert(id, (file, Arc::downgrade(&slot)));
        }
        (slot, original)
    }
}

fn moved_to(file: FilePath, parsed: &Parsed) -> Parsed {
    let mut documents = parsed.clone().map_err(|fault| Fault { span: Span { file, ..fault.span }, ..fault })?;
    documents.make_mut().iter_mut().for_each(|document| document.visit_mut(&mut |node| node.span.file = file));
    Ok(documents)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::snapshot::MemoryFiles;

    #[test]
    fn equal_files_keep_their_own_positions() {
        let files = MemoryFiles::new([("a", "\nk: {j: 1}"), ("b", "\nk: {j: 1}"), ("c", "\n["), ("d", "\n[")]);
        let cache = ParseCache::default();
        for path in ["a", "b"] {
            assert_eq!(cache.documents(&files, path).unwrap()[0].span_at("k.j").to_string(), format!("{path}:2"));
        }
        for path in ["c", "d"] {
            assert_eq!(cache.documents(&files, path).unwrap_err().span.file.as_str(), path);
        }
    }
}
