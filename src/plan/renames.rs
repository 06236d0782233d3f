//! Finds what an object has become at head, when its id is no longer the same.

use ecow::EcoString;
use foldhash::{HashMap, HashSet};

use super::Side;
use super::edits::Edits;
use crate::manifest::{FilePath, Object, ObjectId, Origin};
use crate::render::{Applied, Owner};
use crate::snapshot::path;

/// The objects that an owner has at head and lacked at base.
#[derive(Default)]
pub struct AddedObjects<'a> {
    by_written_name: HashMap<(&'a str, &'a str), Vec<&'a Applied>>,
    /// Those whose manifest is new to its file, by line.
    by_file: HashMap<(&'a str, FilePath), Vec<&'a Applied>>,
    /// The same, by kind and namespace.
    by_place: HashMap<[&'a str; 2], Vec<&'a Applied>>,
    by_stem: HashMap<[&'a str; 4], &'a Applied>,
}

/// The name without the suffix that a kustomize generator adds, which any edit of the data changes.
pub fn unhashed_name<'a>(id: &'a ObjectId, object: &Object) -> &'a str {
    let Origin::Generator { hash } = &object.provenance.origin else { return &id.name };
    id.name.strip_suffix(hash.as_str()).and_then(|it| it.strip_suffix('-')).unwrap_or(&id.name)
}

fn stem(Applied { id, object, .. }: &Applied) -> [&str; 4] {
    [&id.group, &id.kind, &id.namespace, unhashed_name(id, object)]
}

fn manifest_key(applied: &Applied) -> (&EcoString, FilePath, &EcoString) {
    (&applied.id.kind, applied.object.provenance.document.file, &applied.object.provenance.written_name)
}

impl<'a> AddedObjects<'a> {
    pub fn new(before: &Owner, after: &'a Owner) -> Self {
        let known: HashSet<_> = before.inventory.objects.iter().map(manifest_key).collect();
        let mut added = Self::default();
        for applied in after.inventory.objects.iter().filter(|applied| before.inventory.get(&applied.id).is_none()) {
            let (kind, file, written_name) = manifest_key(applied);
            added.by_written_name.entry((kind, written_name)).or_default().push(applied);
            if !known.contains(&(kind, file, written_name)) {
                added.by_file.entry((kind, file)).or_default().push(applied);
                added.by_place.entry([kind, &applied.id.namespace]).or_default().push(applied);
            }
            added.by_stem.insert(stem(applied), applied);
        }
        added.by_file.values_mut().for_each(|all| all.sort_by_key(|it| it.object.provenance.document.line));
        added
    }

    /// The same generated object, with another hash or none.
    pub fn rotation_of(&self, old: &Applied) -> Option<&'a Applied> {
        self.by_stem.get(&stem(old)).copied()
    }

    /// What the same manifest, or the one that took its place, renders now.
    pub fn successor_of(&self, old: &Applied, edits: &Edits) -> Option<&'a Applied> {
        let (kind, file, written_name) = manifest_key(old);
        let namesakes =
            self.by_written_name.get(&(kind.as_str(), written_name.as_str())).map_or(&[][..], Vec::as_slice);
        let line = old.object.provenance.document.line;
        let in_its_place = || {
            let all = self.by_file.get(&(kind.as_str(), file))?;
            let after = all.partition_point(|it| it.object.provenance.document.line < line);
            let neighbours = all[after.saturating_sub(1)..].iter().take(2);
            neighbours.min_by_key(|it| it.object.provenance.document.line.abs_diff(line))
        };
        // Its file or its directory may be renamed along with it.
        let nearby = || {
            let [only] = &self.by_place.get(&[&**kind, &*old.id.namespace])?[..] else { return None };
            let (from, to) = (file.as_str(), manifest_key(only).1.as_str());
            let has_moved_whole =
                path::file_name(from) == path::file_name(to) && edits.counterpart(Side::Base, from) == Some(to);
            (path::parent(from) == path::parent(to) || has_moved_whole).then_some(only)
        };
        // One base may be included many times, each under its own name.
        let likeness = |new: &&&Applied| {
            (manifest_key(new).1 == file, new.object.provenance.included_by == old.object.provenance.included_by)
        };
        namesakes.iter().take(64).max_by_key(likeness).or_else(in_its_place).or_else(nearby).copied()
    }
}
