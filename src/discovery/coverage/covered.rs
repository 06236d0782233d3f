//! The parts of a tree that some owners account for, and what that says of the rest.

use std::borrow::Cow;
use std::sync::Arc;

use foldhash::HashSet;
use rayon::prelude::*;

use crate::discovery::directory_names::{environment, siblings};
use crate::kustomize::FILE_NAMES;
use crate::render::Owner;
use crate::render::listing::has_kustomization;
use crate::snapshot::Files;
use crate::snapshot::path::{self, upwards};

/// Fewer are not worth handing to another thread.
const OWNERS_PER_JOB: usize = 128;

#[derive(Clone, Default)]
pub struct CoveredPaths {
    /// The files that an owner reads.
    files: HashSet<String>,
    /// The directories above those files.
    read: HashSet<String>,
    /// Those of them that a committed owner reads in. What an implicit root reads is a guess.
    read_by_owners: HashSet<String>,
    /// Owners' paths, and the directories of the kustomizations that they read.
    built: HashSet<String>,
    /// Roots' directories, and those above them.
    root_holders: HashSet<String>,
}

impl CoveredPaths {
    pub fn of<'a>(owners: impl IntoIterator<Item = &'a Owner>) -> Self {
        let mut covered = Self::default();
        covered.add(&Vec::from_iter(owners));
        covered
    }

    pub fn add(&mut self, owners: &[&Owner]) {
        let (implicit, committed): (Vec<_>, Vec<_>) = owners.iter().copied().partition(|owner| owner.is_implicit());
        let by_owners = input_files(&committed).into_iter().map(|file| (file, true));
        for (file, is_by_an_owner) in by_owners.chain(input_files(&implicit).into_iter().map(|file| (file, false))) {
            let directory = path::parent(&file);
            for read in [&mut self.read].into_iter().chain(is_by_an_owner.then_some(&mut self.read_by_owners)) {
                let fresh: Vec<_> = upwards(directory).take_while(|it| !read.contains(*it)).collect();
                read.extend(fresh.into_iter().map(str::to_owned));
            }
            self.built.extend(FILE_NAMES.contains(&path::file_name(&file)).then(|| directory.to_owned()));
            self.files.insert(file.into_owned());
        }
        for (owner, path) in owners.iter().filter_map(|owner| Some((owner, &owner.path.as_ref()?.directory))) {
            // An implicit root accounts for what it reads and no more, since its extent is a guess.
            self.built.extend((!owner.is_implicit() || owner.rendering.outcome.is_broken()).then(|| path.clone()));
            if owner.parent.is_none() {
                self.root_holders.extend(upwards(path).map(str::to_owned));
            }
        }
    }

    pub fn reads(&self, file: &str) -> bool {
        self.files.contains(file)
    }

    pub fn reads_in(&self, directory: &str) -> bool {
        self.read.contains(directory)
    }

    /// Whether an owner builds `directory` or one above it, and so would list what it wants of it.
    pub fn builds_above(&self, files: &dyn Files, directory: &str) -> bool {
        // A few Applications at the top of a repository say nothing of its directories.
        let is_whole = || directory.is_empty() || has_kustomization(files, "");
        upwards(directory).any(|it| self.built.contains(it)) || (self.built.contains("") && is_whole())
    }

    /// Whether, below the top level, owners read most directories beside this one or an unread one above it.
    /// Clusters are no evidence of each other, since each may be applied from elsewhere.
    pub fn reads_most_siblings(&self, files: &dyn Files, directory: &str) -> bool {
        let unread = upwards(directory).take_while(|it| *it == directory || !self.reads_in(it));
        unread.filter(|it| !path::parent(it).is_empty() && environment(it) != Some(it)).any(|it| {
            let mut siblings = siblings(files, it);
            siblings.retain(|sibling| !self.root_holders.contains(sibling));
            siblings.iter().filter(|sibling| self.read_by_owners.contains(*sibling)).count() * 2 > siblings.len()
        })
    }

    /// Whether `directory` lies among bases that roots elsewhere draw on, like an app that no cluster uses yet.
    pub fn is_among_bases(&self, directory: &str) -> bool {
        upwards(directory).find(|it| self.reads_in(it)).is_some_and(|it| !self.root_holders.contains(it))
    }

    /// Whether, below the top level, most directories beside this one or one above it hold roots.
    pub fn is_among_roots(&self, files: &dyn Files, directory: &str) -> bool {
        upwards(directory).filter(|it| !path::parent(it).is_empty() && !self.root_holders.contains(*it)).any(|it| {
            let siblings = siblings(files, it);
            siblings.len() > 1
                && siblings.iter().filter(|it| self.root_holders.contains(*it)).count() * 2 > siblings.len()
        })
    }

    pub fn is_beside_a_root(&self, directory: &str) -> bool {
        self.root_holders.contains(path::parent(directory))
    }
}

fn input_files<'a>(owners: &[&'a Owner]) -> HashSet<Cow<'a, str>> {
    // Owners that share a rendering share its inputs.
    let mut seen = HashSet::default();
    let distinct: Vec<_> = owners.iter().filter(|owner| seen.insert(Arc::as_ptr(&owner.rendering))).collect();
    let of_some = |some: &[&&'a Owner]| HashSet::from_iter(some.iter().flat_map(|owner| owner.input_files()));
    distinct.par_chunks(OWNERS_PER_JOB).map(of_some).collect::<Vec<_>>().into_iter().flatten().collect()
}
