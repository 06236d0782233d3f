//! The entry to this stage: revisions in, fleets out, with the caches that they share.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use parking_lot::Mutex;

use super::discovery;
use super::helm::Helm;
use super::implicit::Spec;
use super::renderings::Renderings;
use super::scan::Scanner;
use super::traverse::{Job, Traversal};
use super::{
    Evidence, Fleet, FleetRepository, LastApplied, Layout, Opened, Owner, OwnerKey, Reach, RenderOptions, Rendering,
    Root, Scopes, Sources,
};
use crate::fetch::Fetcher;
use crate::kustomize::{Kustomize, Reason};
use crate::manifest::{Object, ObjectId, ParseCache};
use crate::meter::BaseSection;
use crate::snapshot::{Repository, Revision, Snapshot};

pub struct Renderer {
    pub repository: Repository,
    pub parser: Arc<ParseCache>,
    /// It reads nothing beyond the files; see [`super::Context::kustomize`].
    pub kustomize: Kustomize,
    pub(super) kustomizes: Mutex<HashMap<Reach, Arc<Kustomize>>>,
    pub(super) helm: Arc<Helm>,
    pub(super) fetcher: Option<Arc<Fetcher>>,
    pub(super) fleet_repository: Option<FleetRepository>,
    pub(super) remotes: Vec<String>,
    pub(super) scanner: Scanner,
    /// Seeded anew for each run, so that no repository can be written to collide.
    pub(super) hasher: foldhash::quality::RandomState,
    pub(super) renderings: Renderings,
    pub(super) views: Mutex<HashMap<u64, Snapshot>>,
}

/// What a replay reads in place of its scene's files and its fleet's objects.
#[derive(Default)]
pub struct PartialRollout {
    pub revision: Option<Revision>,
    pub objects: Vec<(ObjectId, Object)>,
}

impl Renderer {
    pub fn new(repository: Repository) -> Self {
        let parser = Arc::<ParseCache>::default();
        Self {
            remotes: repository.remote_urls(),
            repository,
            kustomize: Kustomize::new(parser.clone(), None),
            kustomizes: Mutex::default(),
            helm: Arc::default(),
            fetcher: None,
            fleet_repository: None,
            parser,
            scanner: Scanner::default(),
            hasher: Default::default(),
            renderings: Renderings::default(),
            views: Mutex::default(),
        }
    }

    /// Lets it download what is not in the repository.
    pub fn fetching(self, fetcher: Fetcher) -> Self {
        Self { fetcher: Some(Arc::new(fetcher)), ..self }
    }

    /// Takes the roots from the repository of owners, in place of any here.
    pub fn owned_by(self, fleet: FleetRepository) -> Self {
        Self { fleet_repository: Some(fleet), ..self }
    }

    pub fn fetches(&self) -> bool {
        self.fetcher.is_some()
    }

    /// The fleet of one revision on its own.
    pub fn fleet(&self, revision: &Revision, layout: &Layout) -> Fleet {
        let options = self.scene(revision, layout);
        if self.fetches() {
            options.prefetch(&RenderOptions { opened: Some(&Opened::default()), ..options }.discover());
        }
        let mut fleet = options.discover();
        Scopes::defined_in([&fleet]).correct(&mut fleet);
        fleet
    }

    pub fn scene<'a>(&'a self, revision: &'a Revision, layout: &'a Layout) -> RenderOptions<'a> {
        RenderOptions { renderer: self, revision, layout, live: None, ignores_pins: false, opened: None }
    }
}

/// These leave ids as the list of cluster-scoped kinds has them; see [`Scopes`].
impl RenderOptions<'_> {
    /// Finds the roots, starting from those of the live fleet, and renders them.
    pub fn discover(self) -> Fleet {
        let _base = self.base_section();
        self.renderer.fleet_repository.as_ref().map_or_else(|| discovery::discover(self), |fleet| fleet.render(self))
    }

    /// A scene with nothing live is one of what has been merged.
    pub(super) fn base_section(&self) -> Option<BaseSection> {
        self.live.is_none().then(BaseSection::begin)
    }

    /// Renders the roots of `fleet` once more.
    pub fn repeat(self, fleet: &Fleet, last_applied: &LastApplied) -> Fleet {
        self.traversal(&fleet.sources, last_applied).fleet(fleet.roots.clone(), None)
    }

    /// Renders only `owners`, from the roots of `fleet` that are among them.
    pub fn excerpt(self, fleet: &Fleet, owners: &HashSet<OwnerKey>) -> Fleet {
        let roots = fleet.roots.iter().filter(|root| owners.contains(&root.key())).cloned().collect();
        Traversal { only: Some(owners), ..self.traversal(&fleet.sources, &LastApplied::default()) }.fleet(roots, None)
    }

    /// `fleet`, which this scene gave with fewer owners opened, with only what that changes rendered anew.
    pub fn reopen(self, fleet: &Fleet) -> Fleet {
        self.traversal(&fleet.sources, &LastApplied::default()).fleet(fleet.roots.clone(), Some(fleet))
    }

    /// What `spec` gives on its own, with no owner in it followed and nothing downloaded.
    pub fn build(self, spec: Spec) -> Arc<Rendering> {
        let root = Root::implicit("", Evidence::Manifests, spec, "", None);
        let job = Job { key: root.key(), manifest: root.manifest.clone(), parent: None, root: &root, depth: 0 };
        let opened = Opened([(root.key(), Reach::Offline(Reason::NotFetched))].into_iter().collect());
        let scene = RenderOptions { opened: Some(&opened), ..self };
        let traversal =
            Traversal { scene, sources: &Arc::default(), last_applied: &LastApplied::default(), only: None };
        traversal.render(&job, [None, None], &Default::default()).rendering
    }

    /// One owner, with its spec as it is, on this scene's files and among the objects of `fleet`.
    pub fn replay(self, owner: &Owner, fleet: &Fleet, rollout: &PartialRollout) -> Option<Owner> {
        let of_its_cluster = fleet.roots.iter().filter(|root| root.cluster == owner.root);
        let root = of_its_cluster.min_by_key(|root| root.key() != owner.key)?;
        let job = Job {
            key: owner.key.clone(),
            manifest: owner.manifest.clone(),
            parent: owner.parent.clone(),
            root,
            depth: 0,
        };
        let (last_applied, known) = (LastApplied::default(), [Some(&*fleet.index), None]);
        let traversal = self.traversal(&fleet.sources, &last_applied);
        // Behind a suspended source the files are the same whenever the rest arrives.
        let artifact = owner.suspended_source.as_ref().and_then(|source| source.artifact.as_deref());
        let objects = artifact.into_iter().chain([rollout]).flat_map(|it| it.objects.iter().cloned()).collect();
        let rollout = PartialRollout { revision: artifact.unwrap_or(rollout).revision.clone(), objects };
        Some(traversal.render_midway(&job, known, Default::default(), &rollout))
    }
}

impl<'a> RenderOptions<'a> {
    pub(super) fn traversal(self, sources: &'a Arc<Sources>, last_applied: &'a LastApplied) -> Traversal<'a> {
        Traversal { scene: self, sources, last_applied, only: None }
    }
}
