//! The paths that owners which could not be rendered may be reading.

use std::sync::Arc;

use glob::{MatchOptions, Pattern};

use crate::kustomize::{InputKind, Reason, Unseen};
use crate::render::{Fleet, Owner, ScanResult};
use crate::snapshot::path;

#[derive(Default)]
pub struct UnseenPaths<'a> {
    /// The paths of owners that could not be rendered.
    pub unseen: Vec<(String, &'a Arc<Owner>)>,
    /// Directories that an unseen source, or a path with an unknown value, could stand for.
    possible: Vec<Pattern>,
}

impl<'a> UnseenPaths<'a> {
    pub fn of(fleet: &'a Fleet, is_known: impl Fn(&Owner) -> bool) -> Self {
        let mut unseen_paths = Self::default();
        for owner in fleet.owners().iter().filter(|owner| !is_known(owner)) {
            let unseen = || owner.rendering.unseen_contents().filter(|it| !it.is_skipped());
            let is_unrendered = owner.rendering.outcome.is_broken() || unseen().any(|it| !is_elsewhere(it));
            if is_unrendered || unseen().any(|it| matches!(it.reason, Reason::UnknownSource(_))) {
                unseen_paths.add(owner, fleet, is_unrendered);
            }
        }
        unseen_paths
    }

    fn add(&mut self, owner: &'a Arc<Owner>, fleet: &Fleet, is_unrendered: bool) {
        if let Some(path) = owner.path.as_ref().filter(|_| is_unrendered) {
            // Any other unseen input lies in its own directory, or in another repository.
            let reads_its_path =
                |it: &Unseen| matches!(it.kind, InputKind::Plugin | InputKind::KustomizePlugin | InputKind::Jsonnet);
            let is_unseen = !owner.rendering.is_rendered() || owner.rendering.unseen.iter().any(reads_its_path);
            return self.unseen.extend(is_unseen.then(|| (path.directory.clone(), owner)));
        }
        let mut scan = ScanResult::default();
        owner.controller.scan(&owner.manifest, &mut scan);
        for (source, path) in scan.candidates.iter().flat_map(|candidate| &candidate.paths) {
            let pattern = with_wildcards(path);
            let pattern = match fleet.sources.directory_of(source) {
                Some(home) if !owner.rendering.is_rendered() && pattern == *path && !path.is_empty() => {
                    self.unseen.push((path::child(home, path), owner));
                    continue;
                }
                Some(home) => path::child(home, &pattern),
                None if fleet.sources.is_another_repository(source) => continue,
                // Every directory could be an artifact's root, but one of the source's name is likely to be.
                None if path.is_empty() => path::child("**", &Pattern::escape(path::file_name(source))),
                None => path::child("**", &pattern),
            };
            self.possible.extend(Pattern::new(&pattern).ok());
        }
    }

    pub fn may_reach(&self, directory: &str) -> bool {
        let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
        self.possible.iter().any(|pattern| pattern.matches_with(directory, options))
    }
}

fn is_elsewhere(unseen: &Unseen) -> bool {
    matches!(unseen.reason, Reason::UnknownSource(_))
        || (unseen.reason == Reason::NotFetched && unseen.kind != InputKind::Chart)
}

/// A glob for the path, in which any name that holds a variable is a `*`.
fn with_wildcards(path: &str) -> String {
    let name = |name: &str| if name.contains(['$', '{']) { "*".into() } else { Pattern::escape(name) };
    path.split('/').map(name).collect::<Vec<_>>().join("/")
}
