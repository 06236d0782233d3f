//! Proposes roots for the owners that no other owner renders, going by their paths as they are written.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};

use super::coverage::chart_of;
use super::directory_names::{environment, is_inactive};
use super::implicit_root;
use super::search::Search;
use crate::basics::grouped;
use crate::controllers;
use crate::manifest::{ObjectId, Span};
use crate::render::{BuildTarget, RootSpec};
use crate::render::{CandidateKind, RootCandidate};
use crate::render::{Evidence, Root};
use crate::snapshot::path::{self, upwards};

/// What one would apply to get some owners: a top-level kustomization, or a file that none includes.
struct ApplyUnit<'a> {
    /// The kustomization's file, or the owners' own.
    file: &'a str,
    is_overlay: bool,
    owners: Vec<&'a RootCandidate>,
    /// The directories here that they build.
    paths: BTreeSet<String>,
}

pub struct TopOwners<'a> {
    /// Those that no root has been seen to read.
    units: Vec<ApplyUnit<'a>>,
    /// For each unit, the others that its paths take in.
    children: Vec<Vec<usize>>,
    tried: HashSet<usize>,
    includes_inactive: bool,
}

impl<'a> ApplyUnit<'a> {
    fn directory(&self) -> &'a str {
        path::parent(self.file)
    }

    fn is_release_only(&self) -> bool {
        self.owners.iter().all(|it| it.kind == CandidateKind::Release)
    }
}

impl<'a> TopOwners<'a> {
    pub fn new(search: &Search<'a>, includes_inactive: bool) -> Self {
        let (graph, files) = (search.graph(), search.files());
        let covered = search.covered();
        let mut by_file = BTreeMap::<_, Vec<_>>::new();
        for candidate in &search.scan.found.candidates {
            let file = candidate.file();
            let overlays = graph.includers(file).into_iter().filter(|it| graph.is_top(it));
            let overlays = overlays.filter_map(|it| Some((graph.kustomization(it)?.file.as_str(), true)));
            // Left out of a base that others include, it is parked.
            let is_loose = !graph.is_included(file) && !graph.is_included(path::parent(file));
            for unit in overlays
                .chain(is_loose.then_some((file, false)))
                .filter(|(it, _)| !covered.reads(it) && !graph.is_patch(file))
            {
                by_file.entry(unit).or_default().push(candidate);
            }
        }
        // So is a file that a kustomization of owners beside it leaves out.
        let has_owners = |candidates: &[&RootCandidate]| candidates.iter().any(|it| it.kind != CandidateKind::Release);
        let overlays = by_file.iter().filter(|((_, is_overlay), candidates)| *is_overlay && has_owners(candidates));
        let overlays: HashSet<_> = overlays.map(|((file, _), _)| path::parent(file)).collect();
        by_file.retain(|(file, is_overlay), _| *is_overlay || !overlays.contains(path::parent(file)));
        let is_template =
            |file| upwards(file).any(|it| path::file_name(it) == "templates") && chart_of(files, file).is_some();
        by_file.retain(|(file, _), _| {
            !is_template(*file) && (includes_inactive || !is_inactive(files, path::parent(file)))
        });
        let unit = |((file, is_overlay), owners): (_, Vec<&'a RootCandidate>)| {
            let paths = owners.iter().flat_map(|it| search.fleet.sources.directories_of(it));
            ApplyUnit { file, is_overlay, paths: paths.filter(|it| files.is_directory(it)).collect(), owners }
        };
        let units: Vec<_> = by_file.into_iter().map(unit).collect();

        let mut by_reader = HashMap::<_, Vec<_>>::default();
        for (position, unit) in units.iter().enumerate() {
            // A directory with no kustomization may take in all that is below it.
            let start = if unit.is_overlay { path::parent(unit.directory()) } else { unit.directory() };
            let above = upwards(start).take_while(|it| graph.kustomization(it).is_none());
            above
                .chain(unit.is_overlay.then(|| unit.directory()))
                .for_each(|it| by_reader.entry(it).or_default().push(position));
        }
        let children =
            |unit: &ApplyUnit| unit.paths.iter().flat_map(|it| by_reader.get(it.as_str())).flatten().copied().collect();
        Self { children: units.iter().map(children).collect(), units, tried: HashSet::default(), includes_inactive }
    }

    /// The next roots to try: for the unread units that no other unread one takes in, unless in a ring.
    pub fn propose(&mut self, search: &Search<'a>) -> Option<Vec<Root>> {
        let is_open = |at: &usize| !self.tried.contains(at) && !self.units[*at].is_release_only();
        (0..self.units.len()).find(is_open)?;
        let covered = search.covered();
        let unread: Vec<_> = (0..self.units.len()).filter(|at| !covered.reads(self.units[*at].file)).collect();
        let mut parents = HashMap::<_, Vec<_>>::default();
        unread
            .iter()
            .for_each(|at| self.children[*at].iter().for_each(|child| parents.entry(*child).or_default().push(*at)));
        let is_top = |at: &usize| {
            let below = self.below(*at);
            parents.get(at).into_iter().flatten().all(|parent| below.contains(parent))
                && !covered.builds_above(search.files(), self.units[*at].directory())
        };
        let mut homes = self.homes(unread.into_iter().filter(is_open).filter(is_top).collect(), search);
        // A lone owner is likely the way in to others, by a path that only its overlay's patches spell out.
        let is_lone = |members: &[usize]| matches!(members, [only] if self.units[*only].owners.len() == 1);
        if homes.iter().any(|(_, members)| is_lone(members)) {
            homes.retain(|(_, members)| is_lone(members));
        }
        let roots = homes.iter().flat_map(|(home, members)| self.roots(home, members, search)).collect();
        self.tried.extend(homes.iter().flat_map(|(_, members)| members));
        (!homes.is_empty()).then_some(roots)
    }

    /// The unit, and all that it takes in.
    fn below(&self, unit: usize) -> BTreeSet<usize> {
        let (mut found, mut pending) = (BTreeSet::from([unit]), vec![unit]);
        while let Some(at) = pending.pop() {
            pending.extend(self.children[at].iter().filter(|child| found.insert(**child)));
        }
        found
    }

    /// The owners that a unit puts into its cluster, each with where it is written.
    fn owners(&self, unit: usize) -> HashMap<ObjectId, Span> {
        let below =
            self.below(unit).into_iter().flat_map(|at| self.units[at].owners.iter().map(move |it| (at, &it.manifest)));
        // A build may give two owners of one name different namespaces.
        let known = below.filter(|(at, it)| *at == unit || !it.namespace().is_empty());
        known.map(|(_, it)| (it.id(), it.provenance.document)).collect()
    }

    /// Splits units so that no part has an owner twice, which would show that they are for different clusters.
    fn compatible(&self, members: &[usize]) -> Vec<Vec<usize>> {
        let mut parts: Vec<(Vec<usize>, HashMap<ObjectId, Span>)> = Vec::new();
        for at in members.iter().copied() {
            let owners = if members.len() > 1 { self.owners(at) } else { HashMap::default() };
            let clashes = |known: &HashMap<_, _>| {
                owners.iter().any(|(id, span)| known.get(id).is_some_and(|it| it != span || self.units[at].is_overlay))
            };
            match parts.iter_mut().find(|(_, known)| !clashes(known)) {
                Some((part, known)) => _ = (part.push(at), known.extend(owners)),
                None => parts.push((vec![at], owners)),
            }
        }
        parts.into_iter().map(|(part, _)| part).collect()
    }

    /// Groups units by directory. One is folded into a directory above it that holds units too, or that is
    /// `clusters/NAME`, unless they are for different clusters.
    fn homes(&self, units: Vec<usize>, search: &Search) -> Vec<(&'a str, Vec<usize>)> {
        let directory = |at: &usize| self.units[*at].directory();
        let occupied: HashSet<_> = units.iter().map(directory).collect();
        let home = |at: &usize| {
            let own = directory(at);
            let is_cluster = |it: &str| path::file_name(path::parent(it)) == "clusters";
            let listed = upwards(own).take_while(|it| *it == own || search.graph().kustomization(it).is_none());
            listed
                .filter(|it| is_cluster(it) || (occupied.contains(it) && environment(it) == environment(own)))
                .last()
                .unwrap_or(own)
        };
        let split = |members: Vec<usize>| match self.compatible(&members).len() {
            1 => vec![(home(&members[0]), members)],
            _ => grouped(members, directory).into_iter().map(|members| (directory(&members[0]), members)).collect(),
        };
        grouped(units, home).into_iter().flat_map(split).collect()
    }

    fn roots(&self, home: &str, members: &[usize], search: &Search) -> Vec<Root> {
        let parts = self.compatible(members);
        let root = |part: &Vec<usize>| {
            let units: Vec<_> = part.iter().map(|at| &self.units[*at]).collect();
            let (first, top) = (units[0], &units[0].owners[0].manifest);
            let is_whole = parts.len() == 1;
            let targets =
                if is_whole { targets(home, &units, search) } else { units.iter().map(|it| own_target(it)).collect() };
            let name = if is_whole || first.is_overlay {
                home
            } else {
                first.file.rsplit_once('.').map_or(first.file, |it| it.0)
            };
            let spec = RootSpec { directory: home.into(), targets, controller: None, is_one_app: false };
            // That holds even while it does not build.
            let names_itself = units.len() == 1 && first.is_overlay && first.paths.contains(first.directory());
            let evidence = if names_itself { Evidence::SelfManaged } else { Evidence::TopOwners };
            implicit_root(path::display(name), evidence, spec, first.file, Some(top))
        };
        parts.iter().map(root).collect()
    }

    /// For a repository whose owners are elsewhere: each top-level kustomization, and each directory of releases.
    pub fn manifests(&self, search: &Search<'a>) -> Vec<Root> {
        let (graph, covered) = (search.graph(), search.covered());
        let releases: Vec<_> = (0..self.units.len()).filter(|at| self.units[*at].is_release_only()).collect();
        let (overlays, loose): (Vec<_>, Vec<_>) = releases.into_iter().partition(|at| self.units[*at].is_overlay);
        let tops: HashMap<_, _> =
            overlays.iter().map(|at| (self.units[*at].file, &self.units[*at].owners[0].manifest)).collect();
        let kustomizations = search.scan.kustomizations.iter().map(|it| (it.directory.as_str(), it.file.as_str()));
        let kustomizations = kustomizations.filter(|(directory, file)| {
            graph.is_top(directory)
                && !covered.reads(file)
                && (self.includes_inactive || !is_inactive(search.files(), directory))
        });
        let mut roots = Vec::from_iter(kustomizations.map(|(directory, file)| {
            let spec = RootSpec::of(BuildTarget::Tree { path: directory.into(), skipped: Vec::new() }, None);
            implicit_root(path::display(directory), Evidence::Manifests, spec, file, tops.get(file).copied())
        }));
        roots.extend(self.homes(loose, search).iter().flat_map(|(home, members)| self.roots(home, members, search)));
        let as_one_app = |root: Root| {
            let spec = root.spec.as_deref().map(|spec| RootSpec { is_one_app: true, ..spec.clone() }.into());
            Root { evidence: Evidence::Manifests, spec, ..root }
        };
        roots.into_iter().map(as_one_app).collect()
    }
}

fn own_target(unit: &ApplyUnit) -> BuildTarget {
    if unit.is_overlay { BuildTarget::Directory(unit.directory().into()) } else { BuildTarget::File(unit.file.into()) }
}

/// What an uncommitted bootstrap would take from `home`: all its manifests, unless the owners are applied by hand.
fn targets(home: &str, units: &[&ApplyUnit], search: &Search) -> Vec<BuildTarget> {
    let paths: BTreeSet<_> =
        units.iter().flat_map(|unit| &unit.paths).filter(|it| path::strip(it, home).is_some()).collect();
    let is_one_app = units.len() == 1 && !paths.is_empty() && environment(home) != Some(home);
    let is_picked_from = |directory: &str| {
        let listing = search.files().list(directory).unwrap_or_default();
        listing.iter().any(|(name, _)| path::is_yaml(name) && search.graph().is_included(&path::child(directory, name)))
    };
    let is_by_hand = |directory: &str| {
        directory.is_empty()
            || is_one_app
            || paths.iter().any(|it| *it == directory)
            || search.graph().kustomization(directory).is_some()
            || is_picked_from(directory)
    };
    let recurses = controllers::name_of(&units[0].owners[0].manifest.id())
        .is_some_and(|name| controllers::named(name).profile().recurses);
    if recurses && !is_by_hand(home) {
        // A base would be built twice, once by itself and once by its overlay.
        let kustomizations = search.scan.kustomizations.iter().map(|it| it.directory.as_str());
        let bases = kustomizations.filter(|it| path::strip(it, home).is_some() && search.graph().is_included(it));
        let skipped = paths.into_iter().cloned().chain(bases.map(str::to_owned)).collect();
        return vec![BuildTarget::Tree { path: home.into(), skipped }];
    }
    let target = |it: &&ApplyUnit| {
        if is_by_hand(it.directory()) { own_target(it) } else { BuildTarget::Directory(it.directory().into()) }
    };
    let mut targets: Vec<_> = units.iter().map(target).collect();
    targets.sort_by(|a, b| a.path().cmp(b.path()));
    targets.dedup();
    targets
}
