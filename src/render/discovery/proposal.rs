//! Guesses the directories that hold the top owners, where no bootstrap names them.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashSet;

use super::graph::Graph;
use super::siblings::environment;
use super::{Candidate, Root};
use crate::manifest::Span;
use crate::render::implicit::{self, Extent};
use crate::snapshot::path::{self, upwards};

/// Directory names under which manifests are kept without being applied.
const SHELVES: [&str; 21] = [
    "archive",
    "archived",
    "archives",
    "attic",
    "decommissioned",
    "deprecated",
    "disabled",
    "doc",
    "docs",
    "example",
    "examples",
    "fixtures",
    "inactive",
    "obsolete",
    "old",
    "retired",
    "samples",
    "templates",
    "testdata",
    "tests",
    "unused",
];

pub struct Proposal<'a> {
    pub directory: &'a str,
    pub tops: Vec<&'a Candidate<'a>>,
}

pub fn is_shelved(path: &str) -> bool {
    upwards(path).any(|it| {
        let name = path::file_name(it);
        // Beside `clusters/new`, `clusters/old` is likely still running.
        let is_a_cluster = name == "old" && environment(it) == Some(it);
        name.starts_with('.') || (SHELVES.contains(&name.trim_start_matches('_')) && !is_a_cluster)
    })
}

/// Groups the candidates that no other candidate reaches by the directory that applies them.
pub fn propose<'a>(candidates: &[&'a Candidate<'a>], graph: &Graph<'a>) -> Vec<Proposal<'a>> {
    let mut named_by: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for candidate in candidates {
        candidate.directories.iter().for_each(|directory| named_by.entry(directory).or_default().push(candidate.file));
    }
    let mut homes: BTreeMap<&str, Vec<&Candidate>> = BTreeMap::new();
    for candidate in candidates {
        let includers = graph.includers(candidate.file);
        let is_named = |directory: &str| {
            // An owner that lives in the directory which it names does not put its neighbours below it.
            let is_outside =
                |file: &&str| path::parent(file) != directory && !graph.includers(file).contains(directory);
            named_by.get(directory).is_some_and(|files| files.iter().any(is_outside))
        };
        let places: Vec<&str> = match includers.is_empty() {
            // Left out of a base that others include, it is parked.
            true if graph.is_included(path::parent(candidate.file)) => Vec::new(),
            true => vec![path::parent(candidate.file)],
            false => includers.iter().copied().filter(|directory| graph.is_top(directory)).collect(),
        };
        for place in places.into_iter().filter(|place| !upwards(place).any(is_named)) {
            homes.entry(place).or_default().push(candidate);
        }
    }
    merge(homes, graph).into_iter().map(|(directory, tops)| Proposal { directory, tops }).collect()
}

type Homes<'a> = BTreeMap<&'a str, Vec<&'a Candidate<'a>>>;

/// Folds a directory into one above it that holds top owners too, or that is `clusters/NAME`,
/// unless an owner would then be there twice, which shows that they are different clusters.
fn merge<'a>(homes: Homes<'a>, graph: &Graph) -> Homes<'a> {
    let mut groups: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for directory in homes.keys() {
        let is_start = |it: &&str| homes.contains_key(it) || path::file_name(path::parent(it)) == "clusters";
        let listed = upwards(directory).take_while(|it| it == directory || graph.kustomization(it).is_none());
        groups.entry(listed.filter(is_start).last().unwrap_or(directory)).or_default().push(directory);
    }
    let mut merged = Homes::new();
    for (outer, members) in groups {
        let tops: Vec<_> = members.iter().flat_map(|member| homes[member].iter().copied()).collect();
        let mut ids = HashSet::default();
        if tops.iter().all(|top| ids.insert(top.nominee.manifest.id())) {
            merged.insert(outer, tops);
        } else {
            merged.extend(members.into_iter().map(|member| (member, homes[member].clone())));
        }
    }
    merged
}

impl Proposal<'_> {
    pub fn root(&self, graph: &Graph) -> Root {
        let paths: BTreeSet<&str> = self.tops.iter().flat_map(|top| &top.directories).map(String::as_str).collect();
        let kustomization = graph.kustomization(self.directory);
        let is_by_hand = match kustomization {
            Some(_) => !self.tops.is_empty() && !self.tops.iter().any(|top| graph.is_included(top.file)),
            None => self.directory.is_empty() || paths.contains(self.directory),
        };
        let below = paths.into_iter().filter(|path| path::strip(path, self.directory).is_some()).collect();
        let extent = if is_by_hand { Extent::Owners } else { Extent::AllBut(below) };
        let file = kustomization.map(|it| it.file.as_str()).or(self.tops.first().map(|top| top.file));
        Root {
            cluster: path::display(self.directory).into(),
            manifest: implicit::manifest(self.directory, extent, Span::start_of(file.unwrap_or(self.directory))),
            top: self.tops.first().map(|top| top.nominee.manifest.clone()),
        }
    }
}
