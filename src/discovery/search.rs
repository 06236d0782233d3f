//! The search for one revision's roots. Each kind of evidence proposes some, and rendering them shows which hold.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::sync::Arc;

use foldhash::HashSet;
use tracing::debug;

use super::coverage::CoveredPaths;
use super::includes::IncludeGraph;
use super::root_tree::{Rejection, keep_unrejected, trees};
use super::scan::Scan;
use super::top_owners::TopOwners;
use super::{clusters, configured, generators, sources};
use crate::render::{CandidateKind, Fleet, Owner, RenderOptions};
use crate::render::{Evidence, Root};
use crate::snapshot::{Files, path};

pub struct Search<'a> {
    pub options: RenderOptions<'a>,
    pub scan: &'a Scan,
    pub fleet: Fleet,
    graph: OnceCell<IncludeGraph<'a>>,
}

impl<'a> Search<'a> {
    pub fn new(options: RenderOptions<'a>, scan: &'a Scan, roots: Vec<Root>) -> Self {
        let sources = Arc::new(sources::guess(&scan.found, options));
        let fleet = options.fleet(&sources, roots, None);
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

    pub fn covered(&self) -> CoveredPaths {
        CoveredPaths::of(self.fleet.owners().iter().map(|owner| &**owner))
    }

    pub fn find(mut self) -> Fleet {
        let skips_guesses = self.options.renderer.focus.read().as_ref().is_some_and(|it| it.skips_other_roots);
        if self.options.layout.roots.is_empty() && skips_guesses {
            self.admit(self.bootstraps());
        } else if self.options.layout.roots.is_empty() {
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

    fn guess(&mut self, includes_inactive: bool) {
        self.admit(self.bootstraps());
        let mut tops = TopOwners::new(self, includes_inactive);
        self.admit(generators::charts(self, includes_inactive));
        while let Some(proposed) = tops.propose(self) {
            self.admit(proposed);
        }
        if !self.has_owners_here() {
            self.admit(generators::programs(self, includes_inactive));
        }
        if !self.has_owners_here() {
            self.admit(tops.manifests(self));
        }
    }

    /// A bootstrap that does not build is still the sign of owners.
    fn has_owners_here(&self) -> bool {
        trees(&self.fleet).iter().any(|tree| tree.root.evidence <= Evidence::SelfManaged || tree.reads_here())
    }

    /// Those whose path is right as it is written. Any other is found through the overlay that completes it.
    pub fn bootstraps(&self) -> Vec<Root> {
        let bootstraps = self.scan.found.candidates.iter().filter(|it| it.kind == CandidateKind::Bootstrap);
        let roots = bootstraps.filter_map(|it| {
            let directory = self.fleet.sources.directories_of(it).find(|it| self.files().is_directory(it))?;
            let is_pathless = it.manifest.node.at("spec.path").is_none() && self.graph().is_included(it.file());
            (!is_pathless).then(|| Root::committed(path::display(&directory), Evidence::Bootstrap, &it.manifest))
        });
        roots.collect()
    }

    /// Renders the roots so far together with `proposed`, and drops each that has a [`Rejection`].
    fn admit(&mut self, mut proposed: Vec<Root>) {
        let mut names: HashSet<_> = self.fleet.roots.iter().map(|root| root.cluster.clone()).collect();
        proposed.retain(|root| names.insert(root.cluster.clone()));
        if proposed.is_empty() {
            return;
        }
        self.set_roots(self.fleet.roots.iter().cloned().chain(proposed).collect());
        let mut trees = trees(&self.fleet);
        // Any Kustomization may be called `flux-system`.
        let is_an_app = |root: &Root| {
            let parent =
                |it: &Owner| self.fleet.owner(it.parent.as_ref()?).filter(|it| !it.is_implicit() && it.path.is_some());
            let is_it = |it: &&Arc<Owner>| {
                it.manifest.provenance.document == root.manifest.provenance.document && it.root != root.cluster
            };
            let mut copies = self.fleet.owners().iter().filter(is_it).filter(|it| parent(it).is_some());
            root.spec.is_none()
                && copies.any(|it| it.path.as_ref().is_some_and(|it| it.directory == root.cluster.as_str()))
        };
        trees.retain(|tree| !is_an_app(tree.root));
        // A tree that renders another is the larger of the two.
        trees.sort_by_key(|tree| {
            (tree.root.spec.is_some(), tree.is_broken(), Reverse(tree.owners.len()), Reverse(tree.tops().count()))
        });
        let mut trees = keep_unrejected(trees, |tree, kept, covered| tree.rejection(kept, covered, self.files()));
        trees.sort_by_key(|tree| (tree.root.spec.is_some(), path::upwards(tree.directory()).count()));
        let trees = keep_unrejected(trees, |tree, _, covered| {
            tree.is_left_out(covered, self.files()).then_some(Rejection::NotListed)
        });
        let kept: HashSet<_> = trees.iter().map(|tree| &tree.root.cluster).collect();
        if kept.len() < self.fleet.roots.len() {
            self.set_roots(self.fleet.roots.iter().filter(|root| kept.contains(&root.cluster)).cloned().collect());
        }
    }

    pub fn set_roots(&mut self, roots: Vec<Root>) {
        self.fleet = self.options.fleet(&self.fleet.sources, roots, Some(&self.fleet));
        self.learn_sources();
    }

    /// An owner's path may be known only once its overlay is built, and then tells where its source comes from.
    fn learn_sources(&mut self) {
        while let Some(sources) =
            sources::with_built_paths(&self.fleet.sources, &self.fleet, &self.scan.found, self.options)
        {
            self.fleet = self.options.fleet(&Arc::new(sources), self.fleet.roots.clone(), None);
        }
    }

    /// An implicit root whose owners render each other needs no stand-in: one of them is the root.
    pub fn promote_rings(&mut self, from: usize) {
        let trees = trees(&self.fleet);
        let promoted: Vec<_> =
            trees.iter().enumerate().map(|(at, it)| it.ring(&self.fleet).filter(|_| at >= from)).collect();
        if promoted.iter().any(Option::is_some) {
            let mut keys = HashSet::default();
            let roots = promoted.into_iter().zip(&trees).map(|(new, old)| new.unwrap_or_else(|| old.root.clone()));
            self.set_roots(roots.filter(|root| keys.insert(root.key())).collect());
        }
    }
}
