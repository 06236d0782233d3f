//! Which kustomization includes which file or directory.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

use super::scan::Inclusions;
use crate::meter::{self, cost};

pub struct Graph<'a> {
    kustomizations: HashMap<&'a str, &'a Inclusions>,
    includers: HashMap<&'a str, Vec<&'a str>>,
    patches: HashSet<&'a str>,
}

impl<'a> Graph<'a> {
    pub fn new(all: &'a [Inclusions]) -> Self {
        let mut includers: HashMap<_, Vec<_>> = HashMap::default();
        for kustomization in all {
            for resource in kustomization.resources.iter() {
                includers.entry(resource.as_str()).or_default().push(kustomization.directory.as_str());
            }
        }
        Self {
            kustomizations: all.iter().map(|it| (it.directory.as_str(), it)).collect(),
            patches: all.iter().flat_map(|it| it.patches.iter().map(String::as_str)).collect(),
            includers,
        }
    }

    pub fn kustomization(&self, directory: &str) -> Option<&'a Inclusions> {
        self.kustomizations.get(directory).copied()
    }

    pub fn is_included(&self, path: &str) -> bool {
        self.includers.contains_key(path)
    }

    pub fn is_patch(&self, path: &str) -> bool {
        self.patches.contains(path)
    }

    /// Every directory whose kustomization takes `path` in, directly or not.
    pub fn includers(&self, path: &str) -> BTreeSet<&'a str> {
        let mut found = BTreeSet::new();
        let mut pending: Vec<&'a str> = self.includers.get(path).cloned().unwrap_or_default();
        while let Some(directory) = pending.pop() {
            if found.insert(directory) {
                pending.extend(self.includers.get(directory).into_iter().flatten());
            }
        }
        found
    }

    /// Every file and directory that the kustomization in `directory` takes in, directly or not.
    pub fn included(&self, directory: &str) -> HashSet<&'a str> {
        let mut found = HashSet::default();
        let mut pending = Vec::from_iter(self.kustomization(directory));
        while let Some(kustomization) = pending.pop() {
            meter::add(cost::FILE_LOOK_UP * kustomization.resources.len());
            let fresh = kustomization.resources.iter().filter(|it| found.insert(it.as_str()));
            pending.extend(fresh.filter_map(|it| self.kustomization(it)));
        }
        found
    }

    /// Whether `directory` has a kustomization that is built for its own sake.
    pub fn is_top(&self, directory: &str) -> bool {
        self.kustomization(directory).is_some_and(|it| !it.is_component)
            && !self.is_included(directory)
            && !self.is_patch(directory)
    }
}
