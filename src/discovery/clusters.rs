//! Tells which roots are only one app each, and which cluster those belong to.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use tracing::debug;

use super::directory_names::environment;
use super::implicit_root;
use super::root_tree::{RootTree, trees};
use crate::basics::grouped;
use crate::render::Fleet;
use crate::render::RootSpec;
use crate::render::{Evidence, Root};
use crate::snapshot::path::{self, upwards};

/// The roots with the apps of each cluster brought together, if that changes any.
pub fn join(fleet: &Fleet) -> Option<Vec<Root>> {
    let trees = trees(fleet);
    // Where the owners are elsewhere, one that reads nothing here is only one more manifest.
    let is_elsewhere = trees.iter().any(|tree| tree.root.evidence == Evidence::Manifests);
    let (plain, trees): (Vec<_>, Vec<_>) = trees.iter().partition(|tree| is_elsewhere && tree.root.spec.is_some());
    let (apps, hosts): (Vec<_>, Vec<_>) = trees.into_iter().partition(|tree| is_one_app(tree));
    let mut roots: Vec<_> = hosts.iter().map(|tree| tree.root.clone()).collect();
    let names: HashSet<_> = fleet.roots.iter().map(|root| root.cluster.as_str()).collect();
    let mut pending = grouped(apps, |app| environment(app.directory()));
    while let Some(apps) = pending.pop() {
        let directory = common_directory(apps.iter().map(|app| app.directory()));
        // Apps that are applied by hand go to the one cluster that there is, unless it has them already.
        let host = match hosts[..] {
            [host] if environment(directory).is_none_or(|it| environment(host.directory()) == Some(it)) => Some(host),
            _ => None,
        };
        let host = host.filter(|host| !have_duplicates(&[&apps[..], &[host]].concat()));
        let is_taken = names.contains(path::display(directory))
            && !apps.iter().any(|app| app.root.cluster == path::display(directory));
        if apps.len() == 1 || host.is_some() || !(is_taken || have_duplicates(&apps)) {
            let root = if let [only] = apps[..] { only.root.clone() } else { joined(&apps, directory) };
            roots.push(Root { cluster: host.map_or(&root, |host| host.root).cluster.clone(), ..root });
        } else {
            // Those in the directory itself stay apart from each other too.
            let below = |app: &&RootTree| {
                path::strip(&app.root.cluster, directory).and_then(|rest| rest.split('/').next().map(str::to_owned))
            };
            let parts = grouped(apps, below);
            pending.extend(if parts.len() > 1 {
                parts
            } else {
                parts.concat().into_iter().map(|app| vec![app]).collect()
            });
        }
    }
    roots.extend(by_environment(&plain));
    let keys = |roots: &[Root]| roots.iter().map(Root::key).collect::<HashSet<_>>();
    roots.sort_by(|a, b| a.cluster.cmp(&b.cluster));
    (keys(&roots) != keys(&fleet.roots)).then_some(roots)
}

/// Whether its owners are one file's, or all build something in or beside their own directory.
fn is_one_app(tree: &RootTree) -> bool {
    let files: HashSet<_> = tree.tops().map(|top| top.manifest.provenance.document.file).collect();
    let around = Some(path::parent(tree.directory())).filter(|it| !it.is_empty()).unwrap_or(tree.directory());
    let is_inside = tree.tops().flat_map(|top| &top.path).all(|it| path::strip(&it.directory, around).is_some());
    let is_by_hand = tree.root.spec.is_some() && tree.root.evidence <= Evidence::TopOwners;
    is_by_hand && !files.is_empty() && (files.len() == 1 || is_inside) && !tree.is_app_of_apps()
}

fn joined(apps: &[&RootTree], directory: &str) -> Root {
    debug!(directory, apps = apps.len(), "apps that are applied by hand are one cluster");
    let (first, targets) = (apps[0].root, apps.iter().flat_map(|app| app.root.targets()).cloned().collect());
    let spec = RootSpec { directory: directory.into(), targets, controller: None, is_one_app: false };
    implicit_root(path::display(directory), first.evidence, spec, first.file(), first.top.as_ref())
}

fn common_directory<'a>(paths: impl IntoIterator<Item = &'a str>) -> &'a str {
    let shared = |a, b| upwards(a).find(|it| path::strip(b, it).is_some()).unwrap_or("");
    paths.into_iter().reduce(shared).unwrap_or("")
}

/// Whether one cluster could not hold them all: an owner is there twice, or most of what one tree applies is.
fn have_duplicates(trees: &[&RootTree]) -> bool {
    let (mut ids, mut documents) = (HashSet::default(), HashSet::default());
    let mut owners = trees.iter().flat_map(|tree| tree.committed()).filter(|owner| owner.key.home == owner.root);
    let mut tops = trees.iter().flat_map(|tree| tree.tops());
    if !owners.all(|it| ids.insert(&it.key.id)) || !tops.all(|top| documents.insert(top.manifest.provenance.document)) {
        return true;
    }
    let contents: Vec<HashSet<_>> = (trees.iter())
        .map(|tree| {
            let objects = tree.committed().flat_map(|owner| {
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

/// Where several apps each have an overlay of one name, as in `shop/overlays/prod`, that is a cluster's name.
fn by_environment(trees: &[&RootTree]) -> Vec<Root> {
    let mut by_name = BTreeMap::<_, Vec<_>>::new();
    trees
        .iter()
        .for_each(|tree| by_name.entry(environment(tree.directory()).map(path::file_name)).or_default().push(*tree));
    let is_shared = |name: &Option<&str>, trees: &[&RootTree]| name.is_some() && trees.len() > 1;
    let in_clusters: usize =
        by_name.iter().filter(|(name, trees)| is_shared(name, trees)).map(|(_, it)| it.len()).sum();
    let mut roots = Vec::new();
    for (name, members) in &by_name {
        // Where that is the rule, what has no environment is a base or a tool. The fallback still judges it.
        let is_spare = name.is_none() && members.len() < in_clusters;
        let mut ids = HashSet::default();
        for tree in members.iter().filter(|tree| !is_spare || tree.root.evidence != Evidence::Manifests) {
            // Their Applications may give two objects of one name different namespaces.
            let without_namespace = tree.owners[0].inventory.objects.iter().filter(|it| it.lacks_a_namespace());
            let is_distinct = without_namespace.filter(|it| !ids.insert(&it.id)).count() == 0;
            let cluster = name.filter(|_| is_distinct && is_shared(name, members));
            roots.push(Root {
                cluster: cluster.map_or_else(|| tree.root.cluster.clone(), Into::into),
                ..tree.root.clone()
            });
        }
    }
    roots
}
