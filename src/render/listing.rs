//! The kustomization that stands in for a directory that has none.

use crate::kustomize::FILE_NAMES;
use crate::manifest::{Node, Span};
use crate::snapshot::{EntryKind, Files, path};

pub fn has_kustomization(files: &dyn Files, directory: &str) -> bool {
    let listing = files.list(directory);
    let mut entries = listing.iter().flat_map(|listing| listing.iter());
    entries.any(|(name, entry)| entry.kind == EntryKind::File && FILE_NAMES.contains(&name.as_str()))
}

/// Like Flux's `scanManifests`, lists each YAML file and submodule below `directory` that `keep` accepts. A directory
/// with a kustomization is listed whole, and not entered.
pub fn generated_kustomization(files: &dyn Files, directory: &str, keep: impl Fn(&str, EntryKind) -> bool) -> Node {
    let mut resources = Vec::new();
    files.walk(directory, &mut |found, entry| {
        let is_directory = entry.kind == EntryKind::Directory;
        let is_listed = entry.kind == EntryKind::Submodule || (entry.kind == EntryKind::File && path::is_yaml(found));
        if !(is_directory || is_listed) || !keep(found, entry.kind) {
            return false;
        }
        if is_directory && !has_kustomization(files, found) {
            return true;
        }
        let relative = path::strip(found, directory).unwrap_or(found);
        resources.push(Node::string(format!("./{relative}"), Span::start_of(&files.origin(found))));
        false
    });
    let span = Span::start_of(&files.origin(directory));
    Node::map([("resources", Node::seq(resources, span))], span)
}
