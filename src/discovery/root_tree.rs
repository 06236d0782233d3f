//! What a proposed root renders, and whether that shows it to be a root.

use foldhash::{HashMap, HashSet};
use tracing::debug;

use super::coverage::CoveredPaths;
use crate::controllers;
use crate::render::BuildTarget;
use crate::render::{Applied, CandidateKind, Fleet, Owner, OwnerKey};
use crate::render::{Evidence, Root};
use crate::snapshot::{Files, path};

/// A root, with all the owners that descend from it. Its own comes first.
pub struct RootTree<'a> {
    pub root: &'a Root,
    pub owners: Vec<&'a Owner>,
}

/// Why a proposed root is dropped.
#[derive(Debug)]
pub enum Rejection {
    RenderedByAnother,
    DoesNotBuild,
    NotListed,
    AmongBases,
    ReadsNothingHere,
    GivesNoOwners,
}

/// Keeps each tree that is not rejected, given those kept before it.
pub fn keep_unrejected<'a>(
    trees: Vec<RootTree<'a>>,
    object: impl Fn(&RootTree, &[RootTree], &CoveredPaths) -> Option<Rejection>,
) -> Vec<RootTree<'a>> {
    let (mut kept, mut covered, count) = (Vec::new(), CoveredPaths::default(), trees.len());
    for (position, tree) in (1..).zip(trees) {
        if let Some(rejection) = object(&tree, &kept, &covered) {
            debug!(cluster = %tree.root.cluster, ?rejection, "no root");
            continue;
        }
        covered.add(if position < count { &tree.owners } else { &[] });
        kept.push(tree);
    }
    kept
}

/// In the order of the roots.
pub fn trees(fleet: &Fleet) -> Vec<RootTree<'_>> {
    let mut trees: Vec<_> = fleet.roots.iter().map(|root| RootTree { root, owners: Vec::new() }).collect();
    let keys: Vec<_> = fleet.roots.iter().map(Root::key).collect();
    let mut positions: HashMap<_, _> = keys.iter().zip(0..).collect();
    for owner in fleet.owners() {
        let position = positions[owner.parent.as_ref().unwrap_or(&owner.key)];
        positions.insert(&owner.key, position);
        trees[position].owners.push(owner);
    }
    // After a fault, the fleet has no owners.
    trees.retain(|tree| !tree.owners.is_empty());
    trees
}

impl<'a> RootTree<'a> {
    pub fn directory(&self) -> &'a str {
        self.owners[0].path.as_ref().map_or("", |path| &path.directory)
    }

    pub fn committed(&self) -> impl Iterator<Item = &'a Owner> + use<'a, '_> {
        self.owners.iter().copied().filter(|owner| !owner.is_implicit())
    }

    /// The committed owners that an implicit root applies itself.
    pub fn tops(&self) -> impl Iterator<Item = &'a Owner> + use<'a, '_> {
        self.committed().filter(|owner| owner.parent.as_ref() == Some(&self.owners[0].key))
    }

    pub fn is_broken(&self) -> bool {
        self.owners[0].rendering.outcome.is_broken()
    }

    pub fn reads_here(&self) -> bool {
        self.committed().any(|owner| owner.path.is_some() && !owner.rendering.outcome.is_broken())
    }

    /// Whether its top owners render further owners that are written out and build a path.
    pub fn is_app_of_apps(&self) -> bool {
        let top = &self.owners[0].key;
        self.committed().any(|owner| {
            owner.parent.as_ref().is_some_and(|parent| parent != top)
                && (self.root.evidence == Evidence::Generator || !owner.manifest.provenance.origin.is_templated())
                && owner.path.is_some()
        })
    }

    pub fn rejection(&self, kept: &[RootTree], covered: &CoveredPaths, files: &dyn Files) -> Option<Rejection> {
        let (root, directory) = (self.root, self.directory());
        if root.spec.is_none() {
            // Clusters share bases, so only a tree that also takes in this very directory counts.
            return (covered.reads(root.file()) && covered.reads_in(directory)).then_some(Rejection::RenderedByAnother);
        }
        let is_chart = matches!(root.targets(), [BuildTarget::Chart { .. }]);
        // A chart is read whole, with the values of its other environments.
        let is_next_environment = is_chart && kept.iter().any(|it| it.root.file() == root.file());
        let is_guess = !is_next_environment && kept.iter().any(RootTree::reads_here);
        let is_among_bases = || {
            let is_sibling = |it: &RootTree| {
                // The path of a lone root app is its cluster's directory too.
                let tops: Vec<_> = it.tops().collect();
                let path =
                    tops.first().filter(|_| tops.len() == 1 && it.root.spec.is_some() && self.tops().count() > 1);
                let mut places =
                    [it.directory()].into_iter().chain(path.and_then(|top| Some(&*top.path.as_ref()?.directory)));
                it.root.evidence != Evidence::Manifests && places.any(|it| path::parent(it) == path::parent(directory))
            };
            !kept.iter().any(is_sibling)
                && (covered.reads_most_siblings(files, directory)
                    || (covered.is_among_bases(directory) && !self.is_app_of_apps()))
        };
        if covered.reads(root.file()) && !is_next_environment {
            Some(Rejection::RenderedByAnother)
        } else if self.is_broken() && !kept.is_empty() {
            (root.evidence != Evidence::SelfManaged).then_some(Rejection::DoesNotBuild)
        } else if root.evidence == Evidence::Generator
            && self.owners.len() == 1
            && self.owners[0].rendering.is_rendered()
        {
            Some(Rejection::GivesNoOwners)
        } else if matches!(root.targets(), [BuildTarget::Jsonnet(_)])
            && !self.reads_here()
            && self.owners[0].rendering.unseen.is_empty()
        {
            Some(Rejection::ReadsNothingHere)
        } else if (is_guess || root.evidence == Evidence::Manifests) && is_among_bases() {
            Some(Rejection::AmongBases)
        } else {
            (is_guess && !self.reads_here() && !covered.is_beside_a_root(directory))
                .then_some(Rejection::ReadsNothingHere)
        }
    }

    pub fn is_left_out(&self, covered: &CoveredPaths, files: &dyn Files) -> bool {
        self.root.spec.is_some() && !covered.reads(self.root.file()) && covered.builds_above(files, self.directory())
    }

    /// The root that one of its owners makes, if that applies a top owner and so gives the whole tree.
    pub fn ring(&self, fleet: &Fleet) -> Option<Root> {
        self.root.spec.as_ref()?;
        let tops: Vec<_> = self.tops().collect();
        let [ids, documents]: [HashSet<_>; 2] = [
            tops.iter().map(|it| Ok(&it.key.id)).collect(),
            tops.iter().map(|it| Err(it.manifest.provenance.document)).collect(),
        ];
        let is_top = |it: &Applied| {
            ids.contains(&Ok(&it.id))
                || (!it.object.provenance.origin.is_templated()
                    && documents.contains(&Err(it.object.provenance.document)))
        };
        let is_in_ring = |owner: &&Owner| owner.cluster == owner.key.home && owner.inventory.objects.iter().any(is_top);
        let owner = self.committed().find(is_in_ring)?;
        let (mut reached, mut pending) = (HashMap::<&OwnerKey, &Applied>::default(), vec![owner]);
        while let Some(parent) = pending.pop() {
            let children =
                parent.inventory.objects.iter().filter_map(|it| Some((fleet.as_owner(&parent.cluster, &it.id)?, it)));
            pending.extend(
                children.filter(|(child, it)| reached.insert(&child.key, it).is_none()).map(|(child, _)| &**child),
            );
        }
        let is_written_at =
            |it: &Applied, top: &Owner| it.object.provenance.document == top.manifest.provenance.document;
        let built = |top: &Owner| reached.get(&top.key).or_else(|| reached.values().find(|it| is_written_at(it, top)));
        let manifest = &built(owner).filter(|_| tops.iter().all(|top| built(top).is_some()))?.object;
        let path = path::display(&owner.path.as_ref()?.directory);
        let is_named = self.root.evidence == Evidence::Configured || self.root.cluster != self.root.manifest.name();
        let is_bootstrap = controllers::scan(manifest).candidates.iter().any(|it| it.kind == CandidateKind::Bootstrap);
        let evidence = self.root.evidence.min(if is_bootstrap { Evidence::Bootstrap } else { Evidence::SelfManaged });
        Some(Root::committed(if is_named { &self.root.cluster } else { path }, evidence, manifest))
    }
}
