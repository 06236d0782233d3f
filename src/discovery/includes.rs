//! Which kustomization or Jsonnet program takes in which file or directory, going by their text alone.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

use super::directory_names::is_inactive;
use super::scan::{Inclusions, Program, Scan};
use crate::snapshot::{Files, path};

pub struct IncludeGraph<'a> {
    kustomizations: HashMap<&'a str, &'a Inclusions>,
    includers: HashMap<&'a str, Vec<&'a str>>,
    patches: HashSet<&'a str>,
    programs: &'a [Program],
}

impl<'a> IncludeGraph<'a> {
    pub fn new(scan: &'a Scan, files: &dyn Files) -> Self {
        let all = &scan.kustomizations;
        let mut includers: HashMap<_, Vec<_>> = HashMap::default();
        for kustomization in all {
            // A test or an example that draws on an overlay does not make a base of it.
            let is_in_an_inactive_one = is_inactive(files, kustomization.directory.as_str());
            let paths = kustomization.resources.iter().chain(&*kustomization.patches);
            for path in paths.filter(|it| !is_in_an_inactive_one || is_inactive(files, it)) {
                includers.entry(path.as_str()).or_default().push(kustomization.directory.as_str());
            }
        }
        Self {
            kustomizations: all.iter().map(|it| (it.directory.as_str(), it)).collect(),
            patches: all.iter().flat_map(|it| it.patches.iter().map(String::as_str)).collect(),
            includers,
            programs: &scan.programs,
        }
    }

    pub fn kustomization(&self, directory: &str) -> Option<&'a Inclusions> {
        self.kustomizations.get(directory).copied()
    }

    pub fn is_included(&self, path: &str) -> bool {
        self.includers.contains_key(path)
    }

    /// Whether a kustomization names it as anything but a resource.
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

    /// Every file and directory that the kustomization in `directory` lists, directly or not.
    pub fn included(&self, directory: &str) -> BTreeSet<&'a str> {
        let mut found = BTreeSet::new();
        let mut pending = Vec::from_iter(self.kustomization(directory));
        while let Some(kustomization) = pending.pop() {
            let fresh = kustomization.resources.iter().filter(|it| found.insert(it.as_str()));
            pending.extend(fresh.filter_map(|it| self.kustomization(it)));
        }
        found
    }

    /// Whether `directory` has a kustomization that is built for its own sake.
    pub fn is_top(&self, directory: &str) -> bool {
        self.kustomization(directory).is_some_and(|it| !it.is_component) && !self.is_included(directory)
    }

    /// The Jsonnet programs that nothing imports, among `file` and all that import it.
    pub fn top_programs(&self, file: &str) -> Vec<&'a str> {
        // An import may be from any library directory, so only the end of its path is certain.
        let imports = |program: &Program, file: &str| {
            let is_it =
                |wanted: &String| file.strip_suffix(wanted).is_some_and(|it| it.is_empty() || it.ends_with('/'));
            let is_beside =
                |wanted: &String| path::join(path::parent(&program.file), wanted).is_some_and(|it| it == file);
            program.file != file && program.imports.iter().any(|it| is_beside(it) || is_it(it))
        };
        let (mut met, mut tops) = (HashSet::default(), Vec::new());
        let mut pending: Vec<_> = self.programs.iter().filter(|it| it.file == file).collect();
        while let Some(Program { file, .. }) = pending.pop() {
            let mut importers = self.programs.iter().filter(|it| imports(it, file)).peekable();
            tops.extend((importers.peek().is_none() && crate::jsonnet::is_program(file)).then_some(file.as_str()));
            pending.extend(importers.filter(|it| met.insert(&it.file)));
        }
        tops
    }
}
