//! The ways to render one revision: whole, in part, or one owner at a time.

use std::sync::Arc;

use foldhash::HashSet;
use rayon::prelude::*;

use super::traverse::{Job, Traversal};
use super::{
    Evidence, Fleet, LastApplied, Layout, Owner, OwnerKey, RenderDepth, RenderDepths, Renderer, Rendering, Root,
    RootSpec, Sources,
};
use crate::kustomize::{Reason, Unseen};
use crate::manifest::{Object, ObjectId};
use crate::snapshot::Revision;

/// What is the same for every owner of one fleet.
#[derive(Clone, Copy)]
pub struct RenderOptions<'a> {
    pub renderer: &'a Renderer,
    pub revision: &'a Revision,
    pub layout: &'a Layout,
    /// What the clusters hold when this revision arrives. `None` on the base side.
    pub live: Option<&'a Fleet>,
    /// Render what will be applied once every pin has caught up with the revision.
    pub ignores_pins: bool,
    /// The only owners for which downloads are made. `None` stands for all.
    pub depths: Option<&'a RenderDepths>,
}

/// The files and objects that an owner reads while only a part of a change has reached it.
#[derive(Default)]
pub struct PartialRollout {
    pub revision: Option<Revision>,
    pub objects: Vec<(ObjectId, Object)>,
}

/// These leave ids as the list of cluster-scoped kinds has them; see [`super::Scopes`].
impl<'a> RenderOptions<'a> {
    /// `earlier` is a fleet of the same revision and layout, from other roots or with other depths.
    pub fn fleet(self, sources: &Arc<Sources>, roots: Vec<Root>, earlier: Option<&Fleet>) -> Fleet {
        self.traversal(sources, &LastApplied::default()).fleet(roots, earlier)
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

    /// `fleet` again, with the owners rendered anew whose [`RenderDepth`] differs.
    pub fn reopen(self, fleet: &Fleet) -> Fleet {
        self.fleet(&fleet.sources, fleet.roots.clone(), Some(fleet))
    }

    /// What `spec` gives on its own, with no owner in it followed and nothing downloaded.
    pub fn build(self, spec: RootSpec) -> Arc<Rendering> {
        let root = Root::implicit("", Evidence::Manifests, spec, "", None);
        let job = Job { key: root.key(), manifest: root.manifest.clone(), parent: None, root: &root, level: 0 };
        let depths = RenderDepths([(root.key(), RenderDepth::Offline(Reason::NotFetched))].into_iter().collect());
        let options = RenderOptions { depths: Some(&depths), ..self };
        options
            .traversal(&Arc::default(), &LastApplied::default())
            .render(&job, [None, None], &Default::default())
            .rendering
    }

    /// One owner, with its spec as it is, on this revision's files and among the objects of `fleet`.
    pub fn replay(self, owner: &Owner, fleet: &Fleet, rollout: &PartialRollout) -> Option<Owner> {
        let of_its_cluster = fleet.roots.iter().filter(|root| root.cluster == owner.root);
        let root = of_its_cluster.min_by_key(|root| root.key() != owner.key)?;
        let job = Job {
            key: owner.key.clone(),
            manifest: owner.manifest.clone(),
            parent: owner.parent.clone(),
            root,
            level: 0,
        };
        let (last_applied, known) = (LastApplied::default(), [Some(&*fleet.index), None]);
        let traversal = self.traversal(&fleet.sources, &last_applied);
        // Behind a suspended source the files are the same whenever the rest arrives.
        let artifact = owner.suspended_source.as_ref().and_then(|source| source.artifact.as_deref());
        let objects = artifact.into_iter().chain([rollout]).flat_map(|it| it.objects.iter().cloned()).collect();
        let rollout = PartialRollout { revision: artifact.unwrap_or(rollout).revision.clone(), objects };
        Some(traversal.render_partial(&job, known, Default::default(), &rollout))
    }

    /// Starts the downloads that `fleet` skipped and these options call for, so that they run side by side.
    pub fn prefetch(self, fleet: &Fleet) {
        if !self.renderer.fetches() {
            return;
        }
        let owners = Vec::from_iter(fleet.owners().iter().filter(|owner| {
            owner.rendering.unseen.iter().any(Unseen::is_skipped)
                && self.depths.is_none_or(|depths| *depths.depth(&owner.key) == RenderDepth::Full)
        }));
        let depths = RenderDepths(owners.iter().map(|owner| (owner.key.clone(), RenderDepth::Prefetching)).collect());
        let options = RenderOptions { depths: Some(&depths), ..self };
        owners.par_iter().for_each(|owner| _ = options.replay(owner, fleet, &PartialRollout::default()));
    }

    fn traversal(self, sources: &'a Arc<Sources>, last_applied: &'a LastApplied) -> Traversal<'a> {
        Traversal { options: self, sources, last_applied, only: None }
    }
}
