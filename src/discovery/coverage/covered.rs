//! The parts of a tree that some owners account for, and what that says of the rest.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use crate::discovery::directory_names::{environment, siblings};
use crate::kustomize::FILE_NAMES;
use crate::render::Owner;
use crate::render::listing::has_kustomization;
use crate::snapshot::Files;
use crate::snapshot::path::{self, PathHash, upwards};

#[derive(Clone, Default)]
pub struct CoveredPaths {
    /// The addresses of those that were added, and whether by an implicit root.
    renderings: HashSet<(usize, bool)>,
    /// The files that an owner reads, and whether a committed one does.
    files: HashMap<PathHash, bool>,
    /// The same for the directories above those files. What an implicit root reads is a guess.
    directories: HashMap<PathHash, bool>,
    /// Owners' paths, and the directories of the kustomizations that they read.
    built: HashSet<PathHash>,
    /// Roots' directories, and those above them.
    root_holders: HashSet<PathHash>,
}

impl CoveredPaths {
    pub fn of<'a>(owners: impl IntoIterator<Item = &'a Owner>) -> Self {
        let mut covered = Self::default();
        covered.add(&Vec::from_iter(owners));
        covered
    }

    pub fn add(&mut self, owners: &[&Owner]) {
        // Owners that share a rendering share its inputs, and most files are read by many.
        for owner in owners
            .iter()
            .filter(|owner| self.renderings.insert((Arc::as_ptr(&owner.rendering).addr(), owner.is_implicit())))
        {
            let is_committed = !owner.is_implicit();
            let is_news = |known: &mut HashMap<PathHash, bool>, key| match known.entry(key) {
                Entry::Occupied(mut known) => is_committed && !known.insert(true),
                Entry::Vacant(unknown) => {
                    unknown.insert(is_committed);
                    true
                }
            };
            for (_, file) in owner.input_files().filter(|(key, _)| is_news(&mut self.files, *key)) {
                let directory = path::parent(file);
                // Above a directory that is known, all are.
                upwards(directory).all(|it| is_news(&mut self.directories, PathHash::of(it)));
                self.built.extend(FILE_NAMES.contains(&path::file_name(file)).then(|| PathHash::of(directory)));
            }
        }
        for (owner, path) in owners.iter().filter_map(|owner| Some((owner, &owner.path.as_ref()?.directory))) {
            // An implicit root accounts for what it reads and no more, since its extent is a guess.
            if !owner.is_implicit() || owner.rendering.outcome.is_broken() {
                self.built.insert(PathHash::of(path));
            }
            if owner.parent.is_none() {
                self.root_holders.extend(upwards(path).map(PathHash::of));
            }
        }
    }

    pub fn reads(&self, file: &str) -> bool {
        self.files.contains_key(&PathHash::of(file))
    }

    pub fn reads_in(&self, directory: &str) -> bool {
        self.directories.contains_key(&PathHash::of(directory))
    }

    /// Whether an owner builds `directory` or one above it, and so would list what it wants of it.
    pub fn builds_above(&self, files: &dyn Files, directory: &str) -> bool {
        // A few Applications at the top of a repository say nothing of its directories.
        let is_whole = || directory.is_empty() || has_kustomization(files, "");
        upwards(directory).any(|it| self.built.contains(&PathHash::of(it)))
            || (self.built.contains(&PathHash::of("")) && is_whole())
    }

    /// Whether, below the top level, owners read most directories beside this one or an unread one above it.
    /// Clusters are no evidence of each other, since each may be applied from elsewhere.
    pub fn reads_most_siblings(&self, files: &dyn Files, directory: &str) -> bool {
        let unread = upwards(directory).take_while(|it| *it == directory || !self.reads_in(it));
        unread.filter(|it| !path::parent(it).is_empty() && environment(it) != Some(it)).any(|it| {
            let mut siblings = siblings(files, it);
            siblings.retain(|sibling| !self.holds_a_root(sibling));
            siblings.iter().filter(|sibling| self.directories.get(&PathHash::of(sibling)) == Some(&true)).count() * 2
                > siblings.len()
        })
    }

    /// Whether `directory` lies among bases that roots elsewhere draw on, like an app that no cluster uses yet.
    pub fn is_among_bases(&self, directory: &str) -> bool {
        upwards(directory).find(|it| self.reads_in(it)).is_some_and(|it| !self.holds_a_root(it))
    }

    /// Whether, below the top level, most directories beside this one or one above it hold roots.
    pub fn is_among_roots(&self, files: &dyn Files, directory: &str) -> bool {
        upwards(directory).filter(|it| !path::parent(it).is_empty() && !self.holds_a_root(it)).any(|it| {
            let siblings = siblings(files, it);
            siblings.len() > 1 && siblings.iter().filter(|it| self.holds_a_root(it)).count() * 2 > siblings.len()
        })
    }

    pub fn is_beside_a_root(&self, directory: &str) -> bool {
        self.holds_a_root(path::parent(directory))
    }

    fn holds_a_root(&self, directory: &str) -> bool {
        self.root_holders.contains(&PathHash::of(directory))
    }
}

/// Those of `files` that none of the owners reads, in no order.
pub fn not_read<'a, F: AsRef<str>>(files: Vec<F>, owners: impl Iterator<Item = &'a Arc<Owner>>) -> Vec<F> {
    let mut files: HashMap<_, _> = files.into_iter().map(|it| (PathHash::of(it.as_ref()), it)).collect();
    for owner in owners {
        if files.is_empty() {
            break;
        }
        owner.input_files().for_each(|(key, _)| _ = files.remove(&key));
    }
    files.into_values().collect()
}
