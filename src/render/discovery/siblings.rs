//! One directory for each app, applied by hand: together they are one cluster, unless they are environments.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};

use super::{Candidate, Root, Search};
use crate::render::implicit::{self, Extent};
use crate::render::{Owner, Standing};
use crate::snapshot::path::{self, upwards};

/// Directories in which each entry is a cluster.
const CLUSTER_LISTS: [&str; 7] = ["clusters", "env", "environments", "envs", "overlays", "sites", "stages"];
const ENVIRONMENTS: [&str; 10] =
    ["dev", "development", "preprod", "prod", "production", "qa", "stage", "staging", "test", "uat"];

/// A root that may be no more than one app's directory.
struct App<'a> {
    root: &'a Root,
    directory: &'a str,
    tops: Vec<&'a Owner>,
    /// The tops, and all below them.
    owners: Vec<&'a Owner>,
}

/// The nearest directory at or above `directory` that is named like a cluster.
pub fn environment(directory: &str) -> Option<&str> {
    upwards(directory).find(|it| {
        ENVIRONMENTS.contains(&path::file_name(it)) || CLUSTER_LISTS.contains(&path::file_name(path::parent(it)))
    })
}

pub fn common_directory<'a>(paths: impl IntoIterator<Item = &'a str>) -> &'a str {
    let shared = |a, b| upwards(a).find(|it| path::strip(b, it).is_some()).unwrap_or("");
    paths.into_iter().reduce(shared).unwrap_or("")
}

impl<'a> Search<'a> {
    /// Replaces the roots of sibling apps by one. Says whether there were any.
    pub(super) fn gather_siblings(&mut self, open: &[&Candidate]) -> bool {
        if self.new_roots().len() < 2 {
            return false;
        }
        let mut by_environment: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for app in self.apps(open) {
            by_environment.entry(environment(app.directory)).or_default().push(app);
        }
        let names: HashSet<_> = self.fleet.roots.iter().map(|root| root.cluster.as_str()).collect();
        let (mut pending, mut gathered, mut replaced): (Vec<_>, Vec<_>, HashSet<_>) =
            (by_environment.into_values().collect(), Vec::new(), HashSet::default());
        while let Some(apps) = pending.pop() {
            let directory = common_directory(apps.iter().map(|app| app.directory));
            if names.contains(path::display(directory)) || has_twins(&apps) {
                let mut parts: BTreeMap<_, Vec<_>> = BTreeMap::new();
                for app in apps.into_iter().filter(|app| app.directory != directory) {
                    let below = path::strip(app.directory, directory).and_then(|rest| rest.split('/').next());
                    parts.entry(below).or_default().push(app);
                }
                pending.extend(parts.into_values());
            } else if apps.len() > 1 {
                replaced.extend(apps.iter().map(|app| &app.root.cluster));
                gathered.push(self.root_of(&apps, directory));
            }
        }
        if gathered.is_empty() {
            return false;
        }
        gathered.sort_by(|a, b| a.cluster.cmp(&b.cluster));
        let kept = self.fleet.roots.iter().filter(|root| !replaced.contains(&root.cluster));
        self.set_roots(kept.cloned().chain(gathered).collect());
        true
    }

    fn apps<'b>(&'b self, open: &[&Candidate]) -> Vec<App<'b>> {
        let bootstraps = open.iter().filter(|it| it.nominee.standing == Standing::Bootstrap);
        let bootstraps: HashSet<_> = bootstraps.map(|it| it.file).collect();
        let mut trees = self.trees();
        let app = |root: &'b Root| {
            let Root { cluster, manifest, top } = root;
            let (top, owners) = (top.as_ref()?, trees.remove(cluster.as_str())?);
            let (own, key) = (self.fleet.owner(&root.key())?, root.key());
            let directory = own.path.as_ref()?.directory.as_str();
            let is_top = |owner: &Owner| owner.parent.as_ref() == own.is_implicit().then_some(&key);
            let tops: Vec<_> = owners.iter().copied().filter(|owner| is_top(owner)).collect();
            let is_app_of_apps = owners.iter().any(|owner| {
                let is_written = !owner.manifest.provenance.origin.is_templated();
                !is_top(owner) && is_written && owner.path.is_some() && !owner.sync_policy.is_stateful_when_unseen
            });
            let is_inside = |it: &&Owner| it.path.iter().all(|it| path::strip(&it.directory, directory).is_some());
            let is_one_app = tops.iter().all(|it| file_of(it) == file_of(tops[0])) || tops.iter().all(is_inside);
            let is_as_written = own.is_implicit() || top.id() == manifest.id();
            let is_bootstrap = bootstraps.contains(top.provenance.document.file.as_str());
            (!tops.is_empty() && is_one_app && is_as_written && !is_app_of_apps && !is_bootstrap).then_some(App {
                root,
                directory,
                tops,
                owners,
            })
        };
        self.new_roots().iter().filter_map(app).collect()
    }

    fn root_of(&self, apps: &[App], directory: &str) -> Root {
        let mut entries = BTreeSet::new();
        for top in apps.iter().flat_map(|app| &app.tops) {
            entries.extend(self.entries(file_of(top), top.path.as_ref().map(|it| it.directory.as_str())));
        }
        let first = apps[0].root;
        let manifest = implicit::manifest(directory, Extent::Nothing, first.manifest.node.span);
        let manifest = implicit::listing(&manifest, entries);
        Root { cluster: path::display(directory).into(), manifest, top: first.top.clone() }
    }

    /// What is applied to get the owner in `file`: the overlays that include it, unless it builds them itself.
    pub(super) fn entries<'b>(&self, file: &'b str, own_path: Option<&str>) -> Vec<&'b str>
    where
        'a: 'b,
    {
        let graph = self.graph();
        let overlays = graph.includers(file).into_iter().filter(|it| graph.is_top(it) && Some(*it) != own_path);
        Some(overlays.collect::<Vec<_>>()).filter(|it| !it.is_empty()).unwrap_or_else(|| vec![file])
    }

    /// Lets each root of sibling apps take in the apps beside them that nothing applies yet.
    pub(super) fn enlist_siblings(&mut self, open: &[&'a Candidate<'a>]) {
        if !self.fleet.roots.iter().any(|root| implicit::only_lists(&root.manifest)) {
            return;
        }
        // Those that build a path go first, since the lesser owners may lie in it.
        for standing in [Standing::Ordinary, Standing::Leaf] {
            let mut free = self.unclaimed(open, || self.claims());
            free.retain(|it| it.nominee.standing == standing);
            free.retain(|it| standing == Standing::Ordinary || !self.graph().is_included(it.file));
            let mut free = self.tops(&free);
            self.revise(|search, root| {
                let directory = implicit::directory(&root.manifest);
                let belongs = |it: &mut &Candidate| {
                    implicit::only_lists(&root.manifest)
                        && path::strip(it.file, directory).is_some()
                        && environment(path::parent(it.file)) == environment(directory)
                        && search.fleet.as_owner(&root.cluster, &it.nominee.manifest.id()).is_none()
                };
                search.listing(root, &free.extract_if(.., belongs).collect::<Vec<_>>())
            });
        }
    }
}

fn file_of(owner: &Owner) -> &str {
    owner.manifest.provenance.document.file.as_str()
}

/// Whether one cluster could not hold them all: an owner is there twice, or most of what one app applies is.
fn has_twins(apps: &[App]) -> bool {
    let (mut ids, mut documents) = (HashSet::default(), HashSet::default());
    let mut tops = apps.iter().flat_map(|app| &app.tops);
    if !tops.all(|top| ids.insert(&top.key.id) && documents.insert(top.manifest.provenance.document)) {
        return true;
    }
    let contents: Vec<HashSet<_>> = (apps.iter())
        .map(|app| {
            let objects = app.owners.iter().flat_map(|owner| {
                let destination = owner.cluster.strip_prefix(owner.root.as_str());
                owner.inventory.objects.iter().map(move |applied| (destination, &applied.id))
            });
            // Neighbours often each declare the Namespace that they share.
            objects.filter(|(_, id)| !id.is("", "Namespace")).collect()
        })
        .collect();
    let mut counts: HashMap<_, usize> = HashMap::default();
    contents.iter().flatten().for_each(|object| *counts.entry(object).or_default() += 1);
    contents.iter().any(|objects| objects.iter().filter(|it| counts[it] > 1).count() * 2 > objects.len())
}
