//! Finds the roots: the owners that no other owner renders.

mod charts;
mod claims;
mod graph;
mod moves;
mod overlooked;
mod proposal;
mod scan;
mod siblings;

use std::cell::{LazyCell, OnceCell};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use charts::Charts;
use claims::Claims;
use foldhash::{HashMap, HashSet};
use graph::Graph;
use proposal::{Proposal, is_shelved, propose};
use scan::Scan;
pub use scan::Scanner;

use super::LastApplied;
use super::traverse::Traversal;
use super::{ClusterName, Fleet, Nominee, Owner, OwnerKey, RenderOptions, Sources, Standing, implicit, scope};
use crate::manifest::Object;
use crate::snapshot::path;

#[derive(Clone)]
pub struct Root {
    /// Its path when it was first found.
    pub cluster: ClusterName,
    /// Its spec until the fleet turns out to apply one.
    pub manifest: Object,
    /// The committed owner nearest to the top, if there is any.
    pub top: Option<Object>,
}

impl Root {
    pub fn key(&self) -> OwnerKey {
        OwnerKey { home: self.cluster.clone(), id: scope::listed_id(&self.manifest) }
    }

    /// The same implicit root, with another extent.
    fn with_manifest(&self, manifest: Object) -> Self {
        Self { manifest: implicit::named(manifest, &self.cluster), ..self.clone() }
    }
}

/// A nominee, placed in the repository.
struct Candidate<'a> {
    nominee: &'a Nominee,
    file: &'a str,
    /// Those of its paths that are directories here.
    directories: Vec<String>,
}

impl Candidate<'_> {
    fn root(&self) -> Option<Root> {
        let manifest = self.nominee.manifest.clone();
        Some(Root { cluster: path::display(self.directories.first()?).into(), top: Some(manifest.clone()), manifest })
    }
}

struct Search<'a> {
    traversal: &'a Traversal<'a>,
    /// The fleet whose roots the search starts from.
    live: Option<&'a Fleet>,
    scan: &'a Scan,
    graph: OnceCell<Graph<'a>>,
    fleet: Fleet,
}

pub(super) fn discover(scene: RenderOptions) -> Fleet {
    let (renderer, files) = (scene.renderer, &*scene.revision.files);
    let is_warm = renderer.scanner.has_scanned();
    let scan = renderer.scanner.scan(files, renderer);
    if is_warm {
        return search(scene, &scan);
    }
    // The top of a fleet is one owner at a time, which would leave the other threads idle.
    let is_done = AtomicBool::new(false);
    rayon::in_place_scope(|scope| {
        scope.spawn(|_| scan.read_ahead(files, renderer, &is_done));
        let fleet = search(scene, &scan);
        is_done.store(true, Ordering::Relaxed);
        fleet
    })
}

fn search(scene: RenderOptions, scan: &Scan) -> Fleet {
    let (renderer, files) = (scene.renderer, &*scene.revision.files);
    let earlier = scene.live.map(|live| &*live.sources);
    let sources = Arc::new(Sources::guess(&scan.sightings, files, &renderer.remotes, earlier));
    let charts = charts::charts(&scan.templates, files);
    let is_template = |file: &str| charts::chart_of(file).is_some_and(|chart| charts.contains_key(chart));
    let candidates: Vec<_> = (scan.sightings.nominees.iter())
        .filter(|nominee| !is_template(nominee.manifest.provenance.document.file.as_str()))
        .map(|nominee| {
            let here = nominee
                .paths
                .iter()
                .filter_map(|(source, path)| Some(path::child(sources.directory_of(source)?, path)));
            let directories = here.filter(|directory| files.is_directory(directory)).collect();
            Candidate { nominee, file: nominee.manifest.provenance.document.file.as_str(), directories }
        })
        .collect();

    let traversal = Traversal { scene, sources: &sources, last_applied: &LastApplied::default(), only: None };
    let mut search = Search::new(&traversal, scene.live, scan);
    if scene.layout.roots.is_empty() {
        search.guess(&candidates, charts.clone());
        search.add_overlooked(&candidates, charts);
    } else {
        search.follow_config(&candidates, &charts);
    }
    search.fleet
}

impl<'a> Search<'a> {
    fn new(traversal: &'a Traversal<'a>, live: Option<&'a Fleet>, scan: &'a Scan) -> Self {
        let fleet = traversal.fleet(live.map(|live| live.roots.clone()).unwrap_or_default(), None);
        Self { traversal, live, scan, graph: OnceCell::new(), fleet }
    }

    fn graph(&self) -> &Graph<'a> {
        self.graph.get_or_init(|| Graph::new(&self.scan.kustomizations))
    }

    fn follow_config(&mut self, candidates: &'a [Candidate<'a>], charts: &Charts) {
        let directories: Vec<_> = self.traversal.scene.layout.roots.iter().map(|root| path::clamp(root)).collect();
        let roots = directories.iter().map(|directory| {
            let names_it = |it: &&Candidate| it.directories.first() == Some(directory);
            let is_inside = |it: &&Candidate| path::strip(it.file, directory).is_some();
            let named = candidates
                .iter()
                .filter(names_it)
                .find(|it| it.nominee.standing == Standing::Bootstrap || is_inside(it));
            let tops = candidates.iter().filter(is_inside).collect();
            named.and_then(Candidate::root).unwrap_or_else(|| {
                if self.graph().kustomization(directory).is_none()
                    && charts::is_chart(&*self.fleet.revision.files, directory)
                {
                    return charts::root(directory, charts.get(directory.as_str()).unwrap_or(&"default"));
                }
                Proposal { directory, tops }.root(self.graph())
            })
        });
        self.add(roots.collect());
    }

    fn guess(&mut self, candidates: &'a [Candidate<'a>], charts: Charts) {
        let live = self.live;
        let is_new = |candidate: &&Candidate| live.is_none_or(|live| self.is_new(candidate, live));
        let mut open: Vec<_> = candidates.iter().filter(is_new).collect();
        // Examples and archives count only in a repository that holds nothing else.
        if !self.fleet.roots.is_empty()
            || charts.keys().any(|it| !is_shelved(it))
            || open.iter().any(|it| !is_shelved(it.file))
        {
            open.retain(|it| it.nominee.standing == Standing::Bootstrap || !is_shelved(it.file));
        }
        let is_bootstrap = |it: &&&Candidate| it.nominee.standing == Standing::Bootstrap;
        self.add(open.iter().filter(is_bootstrap).filter_map(|it| it.root()).collect());
        self.follow_moves(&open);
        self.enlist_siblings(&open);

        let mut owners: Vec<_> = open.iter().copied().filter(|it| it.nominee.standing == Standing::Ordinary).collect();
        self.drop_claimed(&mut owners);
        self.add_self_managed(&owners);
        // A directory that looks like a cluster's goes first, so that what it draws on is not taken for one.
        for wants_cluster_names in [true, false] {
            let claims = self.drop_claimed(&mut owners);
            if owners.is_empty() {
                break;
            }
            let mut proposals = propose(&owners, self.graph());
            proposals
                .retain(|it| !wants_cluster_names || it.directory.split('/').any(|name| name.starts_with("cluster")));
            proposals.retain(|it| self.is_plausible(it, &claims));
            // A lone owner is likely the entry to others, by a path that only its overlay's patches spell out.
            let (lone, mut rest): (Vec<_>, Vec<_>) = proposals.into_iter().partition(|it| it.tops.len() == 1);
            self.add(lone.iter().map(|proposal| proposal.root(self.graph())).collect());
            let paths: HashSet<_> =
                self.fleet.owners().iter().filter_map(|it| Some(&*it.path.as_ref()?.directory)).collect();
            rest.retain(|it| !paths.contains(it.directory));
            self.add(rest.iter().map(|proposal| proposal.root(self.graph())).collect());
        }
        self.add_charts(charts);
        let is_chart_of_owners = |root: &Root| implicit::is_chart(&root.manifest) && self.has_owners(root);
        if self.fleet.roots.iter().all(|root| root.top.is_none() && !is_chart_of_owners(root)) {
            self.add_plain(&open);
        }
        self.drop_rendered_roots();
        self.drop_renamed_roots();
        if self.gather_siblings(&open) {
            self.enlist_siblings(&open);
        }
    }

    /// At head, a root can only come from a file that the change touches or newly includes.
    fn is_new(&self, candidate: &Candidate, live: &Fleet) -> bool {
        let (base, head) = (&live.revision.files, &self.fleet.revision.files);
        let differs = |file: &str| base.entry(file) != head.entry(file);
        let is_added =
            |directory: &str| self.graph().kustomization(directory).is_some_and(|it| !base.is_file(it.file.as_str()));
        let has_new_overlay = || self.graph().includers(candidate.file).into_iter().any(is_added);
        differs(candidate.file) || (candidate.nominee.standing == Standing::Ordinary && has_new_overlay())
    }

    fn claims(&self) -> Claims {
        Claims::of_fleets(self.live.into_iter().chain([&self.fleet]))
    }

    /// The candidates that `claims` do not account for.
    fn unclaimed(&self, open: &[&'a Candidate<'a>], claims: impl FnOnce() -> Claims) -> Vec<&'a Candidate<'a>> {
        let claims = LazyCell::new(claims);
        let is_free = |it: &&Candidate| {
            it.nominee.standing != Standing::Bootstrap && !claims.covers(it.file) && !self.graph().is_patch(it.file)
        };
        open.iter().copied().filter(is_free).collect()
    }

    /// Those of `candidates` that none of the others reaches.
    fn tops(&self, candidates: &[&'a Candidate<'a>]) -> Vec<&'a Candidate<'a>> {
        propose(candidates, self.graph()).into_iter().flat_map(|proposal| proposal.tops).collect()
    }

    /// The roots that are not base's.
    fn new_roots(&self) -> &[Root] {
        &self.fleet.roots[self.live.map_or(0, |live| live.roots.len())..]
    }

    /// The committed owners, by their root's cluster.
    fn trees(&self) -> HashMap<&str, Vec<&Owner>> {
        let mut trees: HashMap<_, Vec<_>> = HashMap::default();
        for owner in self.fleet.owners().iter().filter(|owner| !owner.is_implicit()) {
            trees.entry(owner.root.as_str()).or_default().push(&**owner);
        }
        trees
    }

    /// The implicit root with `more` owners, if there are any.
    fn listing(&self, root: &Root, more: &[&Candidate]) -> Option<Root> {
        let entries = more.iter().flat_map(|it| self.entries(it.file, it.directories.first().map(String::as_str)));
        (!more.is_empty()).then(|| root.with_manifest(implicit::listing(&root.manifest, entries.collect())))
    }

    /// Leaves the candidates that may still be at the top, or that a further overlay includes.
    fn drop_claimed(&self, candidates: &mut Vec<&Candidate>) -> Claims {
        if candidates.is_empty() {
            return Claims::default();
        }
        let claims = self.claims();
        let graph = self.graph();
        let is_free_overlay = |directory: &str| {
            graph.is_top(directory) && claims.is_beside_a_root(directory) && !claims.covers(directory)
        };
        candidates.retain(|it| {
            !graph.is_patch(it.file)
                && (!claims.covers(it.file) || graph.includers(it.file).into_iter().any(is_free_overlay))
        });
        claims
    }

    /// Adds the owners whose path yields the owner itself.
    fn add_self_managed(&mut self, candidates: &[&Candidate]) {
        let holds_itself = |it: &&&Candidate| {
            let reaches = |directory: &String| {
                path::strip(it.file, directory).is_some()
                    || self.graph().includers(it.file).contains(directory.as_str())
            };
            it.directories.first().is_some_and(reaches)
        };
        let mut roots = Vec::new();
        for root in candidates.iter().filter(holds_itself).filter_map(|it| it.root()) {
            let (key, trial) = (root.key(), self.traversal.fleet(vec![root.clone()], None));
            let Some(owner) = trial.owner(&key) else { continue };
            let is_itself = |it: &&super::Applied| it.object.provenance.document == root.manifest.provenance.document;
            if let Some(built) = owner.rendering.objects.iter().find(is_itself) {
                roots.push(Root { manifest: built.object.clone(), ..root });
            }
        }
        self.add(roots);
    }

    fn is_plausible(&self, proposal: &Proposal, claims: &Claims) -> bool {
        let Proposal { directory, tops } = proposal;
        if self.fleet.roots.is_empty() {
            return true;
        }
        let reads_here = tops.iter().any(|top| !top.directories.is_empty());
        // An owner that the change moves out of sight is retired, not a new cluster.
        let is_retired = self.live.is_some() && tops.iter().all(|top| claims.has_owner(&top.nominee.manifest.id()));
        !claims.covers(directory)
            && (claims.is_beside_a_root(directory) || (reads_here && !is_retired && !claims.is_among_bases(directory)))
    }

    /// With no owner that builds a path, each top-level kustomization is a root; with none of those
    /// either, each directory of lesser owners.
    fn add_plain(&mut self, candidates: &[&'a Candidate<'a>]) {
        let claims = Claims::of_fleets(self.live);
        let graph = self.graph();
        let tops = self
            .scan
            .kustomizations
            .iter()
            .filter(|it| graph.is_top(it.directory.as_str()) && !claims.reads(it.file.as_str()));
        let mut proposals: Vec<_> =
            tops.map(|it| Proposal { directory: it.directory.as_str(), tops: Vec::new() }).collect();
        if proposals.iter().any(|it| !is_shelved(it.directory)) {
            proposals.retain(|it| !is_shelved(it.directory));
        } else if proposals.is_empty() && self.fleet.roots.is_empty() {
            proposals = propose(candidates, graph);
        }
        self.add(proposals.iter().map(|proposal| proposal.root(graph)).collect());
    }

    /// Drops each guessed root that turns out to be part of another's tree.
    fn drop_rendered_roots(&mut self) {
        let mut roots = self.fleet.roots.clone();
        let mut by_document = HashMap::<_, Vec<_>>::default();
        for owner in self.fleet.owners().iter().filter(|owner| owner.parent.is_some()) {
            by_document.entry(owner.manifest.provenance.document).or_default().push(owner);
        }
        for root in self.new_roots().iter().rev() {
            let Some(top) = &root.top else { continue };
            let path = self.fleet.owner(&root.key()).and_then(|owner| owner.path.as_ref());
            let Some(directory) = path.map(|path| path.directory.as_str()) else { continue };
            let is_rendered_elsewhere = by_document.get(&top.provenance.document).into_iter().flatten().any(|owner| {
                // Clusters share bases, so only a tree that takes in this very directory counts.
                let parent = || owner.parent.as_ref().and_then(|parent| self.fleet.owner(parent));
                owner.root != root.cluster
                    && roots.iter().any(|kept| kept.cluster == owner.root)
                    && parent().is_some_and(|parent| {
                        parent.input_paths().any(|input| path::strip(&input, directory).is_some())
                    })
            });
            if is_rendered_elsewhere {
                roots.retain(|kept| kept.cluster != root.cluster);
            }
        }
        if roots.len() < self.fleet.roots.len() {
            self.set_roots(roots);
        }
    }

    fn add(&mut self, found: Vec<Root>) {
        let mut roots = self.fleet.roots.clone();
        // A root that has moved to a new path is still the cluster that it was.
        let paths = roots.iter().filter_map(|known| self.fleet.owner(&known.key())?.path.as_ref());
        let mut taken: HashSet<ClusterName> = paths.map(|path| path.directory.as_str().into()).collect();
        taken.extend(roots.iter().map(|known| known.cluster.clone()));
        roots.extend(found.into_iter().filter(|root| taken.insert(root.cluster.clone())));
        if roots.len() > self.fleet.roots.len() {
            self.set_roots(roots);
        }
    }

    /// Replaces each root for which `revised` gives another.
    fn revise(&mut self, mut revised: impl FnMut(&Self, &Root) -> Option<Root>) {
        let found: Vec<_> = self.fleet.roots.iter().map(|root| revised(self, root)).collect();
        if found.iter().any(Option::is_some) {
            let roots = found.into_iter().zip(&self.fleet.roots).map(|(new, old)| new.unwrap_or_else(|| old.clone()));
            self.set_roots(roots.collect());
        }
    }

    fn set_roots(&mut self, roots: Vec<Root>) {
        self.fleet = self.traversal.fleet(roots, Some(&self.fleet));
    }
}
