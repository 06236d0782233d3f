//! The parts of the tree that known roots already account for.

use foldhash::HashSet;

use crate::manifest::ObjectId;
use crate::render::{Fleet, Owner, implicit};
use crate::snapshot::path::{self, upwards};

#[derive(Default)]
pub struct Claims {
    /// Files that an owner reads.
    files: HashSet<String>,
    /// The directories above those files.
    ancestors: HashSet<String>,
    /// Owners' paths.
    directories: HashSet<String>,
    /// The directories above roots.
    root_ancestors: HashSet<String>,
    owners: HashSet<ObjectId>,
}

impl Claims {
    pub fn of<'a>(owners: impl IntoIterator<Item = &'a Owner>) -> Self {
        let mut claims = Self::default();
        let mut seen = HashSet::default();
        for owner in owners {
            // Owners that share a rendering share its inputs.
            let is_first = seen.insert(std::sync::Arc::as_ptr(&owner.rendering));
            for input in owner.input_paths().take_while(|_| is_first) {
                if !claims.files.contains(&*input) {
                    let fresh: Vec<_> =
                        upwards(path::parent(&input)).take_while(|it| !claims.ancestors.contains(*it)).collect();
                    claims.ancestors.extend(fresh.into_iter().map(str::to_owned));
                    claims.files.insert(input.into_owned());
                }
            }
            // An implicit root claims what it reads and no more, since its extent is a guess.
            let Some(path) = &owner.path else { continue };
            if !owner.is_implicit() || !(path.directory.is_empty() || implicit::only_lists(&owner.manifest)) {
                claims.directories.insert(path.directory.clone());
            }
            if owner.parent.is_none() {
                claims.directories.extend(implicit::listed(&owner.manifest).map(str::to_owned));
                claims.root_ancestors.extend(upwards(&path.directory).map(str::to_owned));
            }
            claims.owners.insert(owner.key.id.clone());
        }
        claims
    }

    pub fn of_fleets<'a>(fleets: impl IntoIterator<Item = &'a Fleet>) -> Self {
        Self::of(fleets.into_iter().flat_map(Fleet::owners).map(|owner| &**owner))
    }

    pub fn reads(&self, file: &str) -> bool {
        self.files.contains(file)
    }

    /// Whether `path` is read, or is parked under an owner's path.
    pub fn covers(&self, path: &str) -> bool {
        self.reads(path) || self.directories.contains("") || upwards(path).any(|it| self.directories.contains(it))
    }

    /// Whether `directory` lies among bases that roots elsewhere draw on, like an app that no cluster uses yet.
    pub fn is_among_bases(&self, directory: &str) -> bool {
        upwards(directory).find(|it| self.ancestors.contains(*it)).is_some_and(|it| !self.root_ancestors.contains(it))
    }

    pub fn is_beside_a_root(&self, directory: &str) -> bool {
        self.root_ancestors.contains(path::parent(directory))
    }

    pub fn has_owner(&self, id: &ObjectId) -> bool {
        self.owners.contains(id)
    }
}
