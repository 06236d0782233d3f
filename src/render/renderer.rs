//! The entry to this stage: revisions in, fleets out, with the caches that they share.

use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;

use super::discovery::{self, Scanner};
use super::helm::Helm;
use super::renderings::Renderings;
use super::traverse::{Job, LastApplied, Traversal};
use super::{Fleet, Layout, Owner, Reach, RenderOptions, Scopes};
use crate::fetch::Fetcher;
use crate::kustomize::Kustomize;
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

    pub fn fetches(&self) -> bool {
        self.fetcher.is_some()
    }

    /// The fleet of one revision on its own.
    pub fn fleet(&self, revision: &Revision, layout: &Layout) -> Fleet {
        let mut fleet = self.scene(revision, layout).discover();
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
        discovery::discover(self)
    }

    /// A scene with nothing live is one of what has been merged.
    pub(super) fn base_section(&self) -> Option<BaseSection> {
        self.live.is_none().then(BaseSection::begin)
    }

    /// Renders the roots of `fleet` once more.
    pub fn repeat(self, fleet: &Fleet, held: &LastApplied) -> Fleet {
        Traversal { scene: self, sources: &fleet.sources, held }.fleet(fleet.roots.clone(), None)
    }

    /// `fleet`, which this scene gave with fewer owners opened, with only what that changes rendered anew.
    pub fn reopen(self, fleet: &Fleet) -> Fleet {
        Traversal { scene: self, sources: &fleet.sources, held: &LastApplied::default() }
            .fleet(fleet.roots.clone(), Some(fleet))
    }

    /// One owner, with its spec as it is, on this scene's files and among the objects of `fleet`.
    pub fn replay(self, owner: &Owner, fleet: &Fleet, rollout: &PartialRollout) -> Option<Owner> {
        let root = fleet.roots.iter().find(|root| root.cluster == owner.root)?;
        let job = Job {
            key: owner.key.clone(),
            manifest: owner.manifest.clone(),
            parent: owner.parent.clone(),
            root,
            depth: 0,
        };
        let scene = RenderOptions { revision: rollout.revision.as_ref().unwrap_or(self.revision), ..self };
        let traversal = Traversal { scene, sources: &fleet.sources, held: &LastApplied::default() };
        let anchors = rollout.objects.iter().map(|(id, it)| ((owner.key.home.clone(), id.clone()), it.clone()));
        Some(traversal.render(&job, [Some(&fleet.index), None], &anchors.collect()))
    }
}
