//! The entry to this stage: the controllers, and the caches that all revisions share.

use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::{Mutex, RwLock};

use super::charts::Helm;
use super::rendering_cache::RenderingCache;
use super::{Controller, FleetRepository, Focus, Layout, RenderDepth, RenderOptions};
use crate::fetch::Fetcher;
use crate::kustomize::Kustomize;
use crate::manifest::{ObjectId, ParseCache, Reader};
use crate::snapshot::{Repository, Revision, Snapshot};

pub struct Renderer {
    pub controllers: &'static [&'static dyn Controller],
    pub repository: Repository,
    pub parser: Arc<ParseCache>,
    /// For the files that Helm reads as values.
    pub values_parser: Arc<ParseCache>,
    /// It reads nothing beyond the files; see [`super::Context::kustomize`].
    pub kustomize: Kustomize,
    pub(super) kustomizes: Mutex<HashMap<RenderDepth, Arc<Kustomize>>>,
    pub(super) helm: Arc<Helm>,
    /// Lets it download what is not in the repository.
    pub fetcher: Option<Arc<Fetcher>>,
    /// The roots are taken from it, in place of any here.
    pub fleet_repository: Option<FleetRepository>,
    pub focus: RwLock<Option<Focus>>,
    pub remotes: Vec<String>,
    /// Seeded anew for each run, so that no repository can be written to collide.
    pub(super) hasher: foldhash::quality::RandomState,
    pub(super) renderings: RenderingCache,
    pub(super) views: Mutex<HashMap<u64, Snapshot>>,
    /// The directories that are known to hold no symlink. Revisions share most of theirs.
    pub(super) linkless: Mutex<foldhash::HashSet<crate::snapshot::ContentId>>,
}

impl Renderer {
    pub fn new(repository: Repository, controllers: &'static [&'static dyn Controller]) -> Self {
        let parser = Arc::<ParseCache>::default();
        Self {
            remotes: repository.remote_urls(),
            repository,
            kustomize: Kustomize::new(parser.clone(), None),
            kustomizes: Mutex::default(),
            helm: Arc::default(),
            fetcher: None,
            focus: RwLock::default(),
            fleet_repository: None,
            parser,
            values_parser: Arc::new(ParseCache::new(Reader::Helm)),
            controllers,
            hasher: Default::default(),
            renderings: RenderingCache::default(),
            views: Mutex::default(),
            linkless: Mutex::default(),
        }
    }

    pub fn fetches(&self) -> bool {
        self.fetcher.is_some()
    }

    pub fn options<'a>(&'a self, revision: &'a Revision, layout: &'a Layout) -> RenderOptions<'a> {
        RenderOptions { renderer: self, revision, layout, live: None, ignores_pins: false, depths: None }
    }

    pub fn controller_of(&self, id: &ObjectId) -> Option<&'static dyn Controller> {
        self.controllers.iter().copied().find(|controller| controller.owns(id))
    }

    /// Drops what was rendered while fewer downloads were allowed.
    pub fn clear_caches(&self) {
        self.renderings.clear();
        self.kustomizes.lock().clear();
        self.helm.forget();
    }
}
