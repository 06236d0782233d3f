//! A view in which symlinks are followed, inside the tree only.

use super::prelude::*;

/// Shows each link as its target, which `origin` names. A link that leaves the tree, dangles or leads
/// back to a directory above it stays a link. A directory's id does not cover its links' targets.
pub fn following_links(files: Snapshot) -> Snapshot {
    Arc::new(Following(files))
}

struct Following(Snapshot);

/// Where a path of the view is in the tree below.
struct Resolved<'a> {
    real: Cow<'a, str>,
    entry: Entry,
    /// The real paths of the links that led here.
    links: Vec<String>,
}

impl Following {
    fn find<'a>(&self, path: &'a str) -> Option<Resolved<'a>> {
        // The tree below follows nothing, so the longest part of the path that it has holds no link but its last name.
        let mut known = path;
        let entry = loop {
            match self.0.entry(known) {
                Some(entry) => break entry,
                None if known.is_empty() => return None,
                None => known = path::parent(known),
            }
        };
        let mut place = Resolved { real: known.into(), entry, links: Vec::new() };
        if entry.kind != EntryKind::Symlink {
            return (known.len() == path.len()).then_some(place);
        }
        for name in path[known.len()..].split('/').skip(1) {
            let directory = self.target(&place.real, &mut 0).filter(|(_, entry)| entry.kind == EntryKind::Directory)?;
            if place.entry.kind == EntryKind::Symlink {
                place.links.push(place.real.into_owned());
            }
            place.real = path::child(&directory.0, name).into();
            place.entry = self.0.entry(&place.real).filter(|_| place.links.len() <= limits::LINK_HOPS)?;
        }
        if let Some((real, entry)) = self.shown_as(&place.real, &place.links) {
            if place.entry.kind == EntryKind::Symlink {
                place.links.push(place.real.into_owned());
            }
            (place.real, place.entry) = (real.into(), entry);
        }
        Some(place)
    }

    /// The target of `link`, unless entering it would let a walk loop or multiply.
    fn shown_as(&self, link: &str, before: &[String]) -> Option<(String, Entry)> {
        let (real, entry) = self.target(link, &mut 0)?;
        let leads_back = || before.iter().map(String::as_str).chain([link]).any(|at| path::strip(at, &real).is_some());
        let is_endless = entry.kind == EntryKind::Directory
            && real != link
            && (before.len() >= limits::NESTED_DIRECTORY_LINKS || leads_back());
        (!is_endless).then_some((real, entry))
    }

    /// What the real path `at` stands for: itself, unless it is a link.
    fn target(&self, at: &str, hops: &mut usize) -> Option<(String, Entry)> {
        let entry = self.0.entry(at)?;
        if entry.kind != EntryKind::Symlink {
            return Some((at.into(), entry));
        }
        *hops += 1;
        let text = self.0.read(at).ok()?;
        if *hops > limits::LINK_HOPS || text.is_empty() || text.len() > limits::LINK_BYTES || text.starts_with(b"/") {
            return None;
        }
        let mut place = self.target(path::parent(at), hops)?;
        for name in text.split(|byte| *byte == b'/') {
            if place.1.kind != EntryKind::Directory {
                return None;
            }
            place = self.target(&path::join(&place.0, &path::name(name))?, hops)?;
        }
        Some(place)
    }
}

impl Files for Following {
    fn entry(&self, path: &str) -> Option<Entry> {
        Some(self.find(path)?.entry)
    }

    fn list(&self, directory: &str) -> Option<Listing> {
        let place = self.find(directory)?;
        let listing = self.0.list(&place.real)?;
        if listing.iter().all(|(_, entry)| entry.kind != EntryKind::Symlink) {
            return Some(listing);
        }
        let shown = |name: &str, entry: Entry| match entry.kind {
            EntryKind::Symlink => self.shown_as(&path::child(&place.real, name), &place.links).map_or(entry, |to| to.1),
            _ => entry,
        };
        Some(listing.iter().map(|(name, entry)| (name.clone(), shown(name, *entry))).collect())
    }

    fn read(&self, path: &str) -> Result<Arc<[u8]>, ReadError> {
        self.0.read(&self.find(path).ok_or(ReadError::Missing)?.real)
    }

    fn origin<'a>(&self, path: &'a str) -> Cow<'a, str> {
        match self.find(path) {
            Some(Resolved { real: Cow::Owned(real), .. }) => Cow::Owned(self.0.origin(&real).into_owned()),
            _ => self.0.origin(path),
        }
    }
}
