//! The search for one revision's roots. Each kind of evidence proposes some, and rendering them shows which hold.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use tracing::debug;

use super::tops::Tops;
use super::{Evidence, Root, clusters, configured, generators};
use crate::render::coverage::CoveredPaths;
use crate::render::implicit::Entry;
use crate::render::includes::IncludeGraph;
use crate::render::scan::Scan;
use crate::render::traverse::Traversal;
use crate::render::{Applied, CandidateKind, Fleet, LastApplied, Owner, OwnerKey, RenderOptions, Sources};
use crate::snapshot::{Files, path};

pub struct Search<'a> {
    pub options: RenderOptions<'a>,
    pub scan: &'a Scan,
    pub fleet: Fleet,
    graph: OnceCell<IncludeGraph<'a>>,
}

/// A root, with all the owners that descend from it. Its own comes first.
pub struct Tree<'a> {
    pub root: &'a Root,
    pub owners: Vec<&'a Owner>,
}

impl<'a> Search<'a> {
    pub fn new(options: RenderOptions<'a>, scan: &'a Scan, roots: Vec<Root>) -> Self {
        let sources = Arc::new(Sources::guess(&scan.found, options));
        let fleet = render(options, &sources, roots, None);
        let mut search = Self { options, scan, fleet, graph: OnceCell::new() };
        search.learn_sources();
        search
    }

    pub fn files(&self) -> &'a dyn Files {
        &*self.options.revision.files
    }

    pub fn graph(&self) -> &IncludeGraph<'a> {
        self.graph.get_or_init(|| IncludeGraph::new(self.scan, self.files()))
    }

    pub fn find(mut self) -> Fleet {
        if self.options.layout.roots.is_empty() {
            self.guess(false);
            // Examples and archives count only in a repository that holds nothing else.
            if self.fleet.roots.is_empty() {
                self.guess(true);
            }
            let joined = clusters::join(&self.fleet);
            joined.into_iter().for_each(|roots| self.set_roots(roots));
        } else {
            self.set_roots(configured::roots(&self));
        }
        self.promote_rings(0);
        self.fleet
            .roots
            .iter()
            .for_each(|it| debug!(cluster = %it.cluster, evidence = ?it.evidence, file = it.file(), "root"));
        for owner in self.fleet.owners().iter().take_while(|_| tracing::enabled!(tracing::Level::DEBUG)) {
            // An owner's name may hold a secret, and the line of its manifest cannot.
            let (at, unseen) =
                (owner.manifest.provenance.document, Vec::from_iter(owner.rendering.unseen.iter().map(|it| it.kind)));
            debug!(%at, kind = %owner.key.id.kind, objects = owner.rendering.objects.len(), builds = !owner.rendering.outcome.is_broken(), ?unseen, "owner");
        }
        self.fleet
    }

    fn guess(&mut self, takes_shelves: bool) {
        self.admit(self.bootstraps());
        let mut tops = Tops::new(self, takes_shelves);
        self.admit(generators::charts(self, takes_shelves));
        while let Some(proposed) = tops.propose(self) {
            self.admit(proposed);
        }
        if !self.has_owners_here() {
            self.admit(generators::programs(self, takes_shelves));
        }
        if !self.has_owners_here() {
            self.admit(tops.manifests(self));
        }
    }

    /// A bootstrap that does not build is still the sign of owners.
    fn has_owners_here(&self) -> bool {
        self.fleet.trees().iter().any(|tree| tree.root.evidence <= Evidence::SelfManaged || tree.reads_here())
    }

    /// Those whose path is right as it is written. Any other is found through the overlay that completes it.
    pub fn bootstraps(&self) -> Vec<Root> {
        let bootstraps = self.scan.found.nominees.iter().filter(|it| it.kind == CandidateKind::Bootstrap);
        let roots = bootstraps.filter_map(|it| {
            let directory = self.fleet.sources.directories_of(it).find(|it| self.files().is_directory(it))?;
            let is_pathless = it.manifest.node.at("spec.path").is_none() && self.graph().is_included(it.file());
            (!is_pathless).then(|| Root::committed(path::display(&directory), Evidence::Bootstrap, &it.manifest))
        });
        roots.collect()
    }

    /// Renders the roots so far together with `proposed`, and keeps those that stand up to the others.
    fn admit(&mut self, mut proposed: Vec<Root>) {
        let mut names: HashSet<_> = self.fleet.roots.iter().map(|root| root.cluster.clone()).collect();
        proposed.retain(|root| names.insert(root.cluster.clone()));
        if proposed.is_empty() {
            return;
        }
        self.set_roots(self.fleet.roots.iter().cloned().chain(proposed).collect());
        let mut trees = self.fleet.trees();
        // Any Kustomization may be called `flux-system`.
        let is_an_app = |root: &Root| {
            let parent =
                |it: &Owner| self.fleet.owner(it.parent.as_ref()?).filter(|it| !it.is_implicit() && it.path.is_some());
            let is_it = |it: &&Arc<Owner>| {
                it.manifest.provenance.document == root.manifest.provenance.document && it.root != root.cluster
            };
            let mut twins = self.fleet.owners().iter().filter(is_it).filter(|it| parent(it).is_some());
            root.spec.is_none()
                && twins.any(|it| it.path.as_ref().is_some_and(|it| it.directory == root.cluster.as_str()))
        };
        trees.retain(|tree| !is_an_app(tree.root));
        // A tree that renders another is the larger of the two.
        trees.sort_by_key(|tree| {
            (tree.root.spec.is_some(), tree.is_broken(), Reverse(tree.owners.len()), Reverse(tree.tops().count()))
        });
        let mut trees = sieve(trees, |tree, kept, covered| tree.objection(kept, covered, self.files()));
        trees.sort_by_key(|tree| (tree.root.spec.is_some(), path::upwards(tree.directory()).count()));
        let trees =
            sieve(trees, |tree, _, covered| tree.is_left_out(covered, self.files()).then_some(Objection::NotListed));
        let kept: HashSet<_> = trees.iter().map(|tree| &tree.root.cluster).collect();
        if kept.len() < self.fleet.roots.len() {
            self.set_roots(self.fleet.roots.iter().filter(|root| kept.contains(&root.cluster)).cloned().collect());
        }
    }

    pub fn set_roots(&mut self, roots: Vec<Root>) {
        self.fleet = render(self.options, &self.fleet.sources, roots, Some(&self.fleet));
        self.learn_sources();
    }

    /// An owner's path may be known only once its overlay is built, and then tells where its source comes from.
    fn learn_sources(&mut self) {
        while let Some(sources) = self.fleet.sources.with_built_paths(&self.fleet, &self.scan.found, self.options) {
            self.fleet = render(self.options, &Arc::new(sources), self.fleet.roots.clone(), None);
        }
    }

    /// An implicit root whose owners render each other needs no stand-in: one of them is the root.
    pub fn promote_rings(&mut self, from: usize) {
        let trees = self.fleet.trees();
        let promoted: Vec<_> =
            trees.iter().enumerate().map(|(at, it)| it.ring(&self.fleet).filter(|_| at >= from)).collect();
        if promoted.iter().any(Option::is_some) {
            let mut keys = HashSet::default();
            let roots = promoted.into_iter().zip(&trees).map(|(new, old)| new.unwrap_or_else(|| old.root.clone()));
            self.set_roots(roots.filter(|root| keys.insert(root.key())).collect());
        }
    }
}

fn render(scene: RenderOptions, sources: &Arc<Sources>, roots: Vec<Root>, earlier: Option<&Fleet>) -> Fleet {
    Traversal { scene, sources, last_applied: &LastApplied::default(), only: None }.fleet(roots, earlier)
}

/// Why a proposed root is none.
#[derive(Debug)]
enum Objection {
    RenderedByAnother,
    DoesNotBuild,
    NotListed,
    AmongBases,
    ReadsNothingHere,
    GivesNoOwners,
}

/// Keeps each tree to which there is no objection, given those kept before it.
fn sieve<'a>(
    trees: Vec<Tree<'a>>,
    object: impl Fn(&Tree, &[Tree], &CoveredPaths) -> Option<Objection>,
) -> Vec<Tree<'a>> {
    let (mut kept, mut covered, count) = (Vec::new(), CoveredPaths::default(), trees.len());
    for (position, tree) in (1..).zip(trees) {
        if let Some(objection) = object(&tree, &kept, &covered) {
            debug!(cluster = %tree.root.cluster, ?objection, "no root");
            continue;
        }
        covered.add(if position < count { &tree.owners } else { &[] });
        kept.push(tree);
    }
    kept
}

impl Fleet {
    /// In the order of the roots.
    pub(super) fn trees(&self) -> Vec<Tree<'_>> {
        let mut trees: Vec<_> = self.roots.iter().map(|root| Tree { root, owners: Vec::new() }).collect();
        let keys: Vec<_> = self.roots.iter().map(Root::key).collect();
        let mut positions: HashMap<_, _> = keys.iter().zip(0..).collect();
        for owner in self.owners() {
            let position = positions[owner.parent.as_ref().unwrap_or(&owner.key)];
            positions.insert(&owner.key, position);
            trees[position].owners.push(owner);
        }
        // After a fault, the fleet has no owners.
        trees.retain(|tree| !tree.owners.is_empty());
        trees
    }
}

impl<'a> Tree<'a> {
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

    fn is_broken(&self) -> bool {
        self.owners[0].rendering.outcome.is_broken()
    }

    fn reads_here(&self) -> bool {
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

    fn objection(&self, kept: &[Tree], covered: &CoveredPaths, files: &dyn Files) -> Option<Objection> {
        let (root, directory) = (self.root, self.directory());
        if root.spec.is_none() {
            // Clusters share bases, so only a tree that also takes in this very directory counts.
            return (covered.reads(root.file()) && covered.reads_in(directory)).then_some(Objection::RenderedByAnother);
        }
        let is_chart = matches!(root.entries(), [Entry::Chart { .. }]);
        // A chart is read whole, with the values of its other environments.
        let is_next_environment = is_chart && kept.iter().any(|it| it.root.file() == root.file());
        let is_guess = !is_next_environment && kept.iter().any(Tree::reads_here);
        let is_among_bases = || {
            let is_sibling = |it: &Tree| {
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
            Some(Objection::RenderedByAnother)
        } else if self.is_broken() && !kept.is_empty() {
            (root.evidence != Evidence::SelfManaged).then_some(Objection::DoesNotBuild)
        } else if root.evidence == Evidence::Generator
            && self.owners.len() == 1
            && self.owners[0].rendering.is_rendered()
        {
            Some(Objection::GivesNoOwners)
        } else if matches!(root.entries(), [Entry::Jsonnet(_)])
            && !self.reads_here()
            && self.owners[0].rendering.unseen.is_empty()
        {
            Some(Objection::ReadsNothingHere)
        } else if (is_guess || root.evidence == Evidence::Manifests) && is_among_bases() {
            Some(Objection::AmongBases)
        } else {
            (is_guess && !self.reads_here() && !covered.is_beside_a_root(directory))
                .then_some(Objection::ReadsNothingHere)
        }
    }

    fn is_left_out(&self, covered: &CoveredPaths, files: &dyn Files) -> bool {
        self.root.spec.is_some() && !covered.reads(self.root.file()) && covered.builds_above(files, self.directory())
    }

    /// The root that one of its owners makes, if that applies a top owner and so gives the whole tree.
    fn ring(&self, fleet: &Fleet) -> Option<Root> {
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
        let is_bootstrap =
            crate::render::scan::notice(manifest).nominees.iter().any(|it| it.kind == CandidateKind::Bootstrap);
        let evidence = self.root.evidence.min(if is_bootstrap { Evidence::Bootstrap } else { Evidence::SelfManaged });
        Some(Root::committed(if is_named { &self.root.cluster } else { path }, evidence, manifest))
    }
}
