//! The parts of the tree that known roots already account for.

use std::borrow::Cow;
use std::sync::Arc;

use foldhash::HashSet;
use rayon::prelude::*;

use crate::manifest::ObjectId;
use crate::render::{Fleet, Owner, implicit};
use crate::snapshot::path::{self, upwards};

/// Fewer are not worth handing to another thread.
const OWNERS_PER_JOB: usize = 128;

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
        let owners = Vec::from_iter(owners);
        for input in inputs(&owners) {
            let fresh: Vec<_> =
                upwards(path::parent(&input)).take_while(|it| !claims.ancestors.contains(*it)).collect();
            claims.ancestors.extend(fresh.into_iter().map(str::to_owned));
            claims.files.insert(input.into_owned());
        }
        for owner in owners {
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

fn inputs<'a>(owners: &[&'a Owner]) -> HashSet<Cow<'a, str>> {
    // Owners that share a rendering share its inputs.
    let mut seen = HashSet::default();
    let distinct: Vec<_> = owners.iter().filter(|owner| seen.insert(Arc::as_ptr(&owner.rendering))).collect();
    let of_some = |some: &[&&'a Owner]| HashSet::from_iter(some.iter().flat_map(|owner| owner.input_paths()));
    distinct.par_chunks(OWNERS_PER_JOB).map(of_some).collect::<Vec<_>>().into_iter().flatten().collect()
}
