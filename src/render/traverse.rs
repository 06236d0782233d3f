//! Follows owners down from the roots, in parallel, until what each has read is what the fleet holds.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use ecow::eco_format;
use foldhash::HashSet;
use rayon::prelude::*;

use super::context::{Anchors, Lookup};
use super::controller::controller_of;
use super::downloads::fail_if_missing;
use super::fleet::Index;
use super::{
    Context, Fleet, LastApplied, Outcome, Owner, OwnerKey, PartialRollout, Reach, RenderOptions, RenderedOwner,
    Rendering, Root, Sources, SuspendedSource, last_applied,
};
use crate::limits;
use crate::manifest::{Fault, Object};
use crate::meter::{self, cost};
use crate::snapshot::Error;

/// An owner may read what a later one renders, and even its own output. Real fleets settle in two passes.
const PASSES: usize = 12;

pub(super) struct Traversal<'a> {
    pub scene: RenderOptions<'a>,
    pub sources: &'a Arc<Sources>,
    pub last_applied: &'a LastApplied,
    /// The only owners to follow. `None` stands for all.
    pub only: Option<&'a HashSet<OwnerKey>>,
}

/// An owner that is yet to be rendered.
#[derive(Clone)]
pub(super) struct Job<'a> {
    pub key: OwnerKey,
    pub manifest: Object,
    pub parent: Option<OwnerKey>,
    pub root: &'a Root,
    pub depth: usize,
}

impl Traversal<'_> {
    /// `earlier` is a fleet of the same revision and layout, from other roots or with fewer owners opened.
    pub fn fleet(&self, roots: Vec<Root>, earlier: Option<&Fleet>) -> Fleet {
        let _base = self.scene.base_section();
        let mut attempt = self.scene.live.map(|live| live.index.clone());
        let mut done = earlier.map(|fleet| fleet.index.clone());
        let mut manifests: Vec<_> = roots.iter().map(|root| self.live_manifest(root)).collect();
        let repository = &self.scene.renderer.repository;
        let mut anchors = Anchors::default();
        for _ in 0..PASSES {
            let jobs = roots.iter().zip(&manifests).map(|(root, manifest)| Job {
                key: root.key(),
                manifest: manifest.clone(),
                parent: None,
                root,
                depth: 0,
            });
            let pass = || self.pass(jobs.collect(), attempt.as_deref(), done.as_deref(), &anchors);
            // After a fault no result is reported, so the quickest one will do.
            let index = (!repository.has_fault())
                .then(pass)
                .and_then(|it| it.map_err(|it| repository.note_fault(it)).ok())
                .unwrap_or_default();
            let mut is_settled =
                index.owners.iter().all(|owner| owner.lookups.iter().all(|it| it.holds(&index, &owner.key.home)));
            // A root that the fleet itself applies takes its spec from there.
            for (root, manifest) in roots.iter().zip(&mut manifests) {
                let key = root.key();
                if let Some((holder, _)) = index.holders(&key.home, &key.id).next()
                    && let Some(built) = holder.rendering.get(&key.id).filter(|_| holder.rendering.is_rendered())
                    && !Lookup::One(key.id, Some(manifest.clone())).holds(&index, &key.home)
                {
                    (*manifest, is_settled) = (built.object.clone(), false);
                }
            }
            let is_anchored = anchor(&index, &mut anchors);
            attempt = Some(Arc::new(index));
            done = attempt.clone().filter(|_| !is_anchored);
            is_settled &= !is_anchored;
            if is_settled {
                break;
            }
        }
        let (revision, sources) = (self.scene.revision.clone(), self.sources.clone());
        Fleet { revision, roots, sources, index: attempt.unwrap_or_default() }
    }

    /// An implicit root has no spec in the cluster, so it is whatever the search for roots makes it.
    fn live_manifest(&self, root: &Root) -> Object {
        let live = self.scene.live.and_then(|live| live.owner(&root.key())).filter(|owner| !owner.is_implicit());
        live.map_or(&root.manifest, |owner| &owner.manifest).clone()
    }

    /// Look-ups fall back on `attempt`, and the owners in `done` are kept where nothing has changed for them.
    fn pass(
        &self,
        mut waiting: Vec<Job>,
        attempt: Option<&Index>,
        done: Option<&Index>,
        anchors: &Anchors,
    ) -> Result<Index, Error> {
        let mut index = Index::default();
        let mut seen: HashSet<_> = waiting.iter().map(|job| job.key.clone()).collect();
        let [objects, bytes] = [0, 0].map(AtomicUsize::new);
        while !waiting.is_empty() {
            if seen.len() > limits::FLEET_OWNERS {
                return Err(too_much(&format!("{} owners", limits::FLEET_OWNERS)));
            }
            let (mut ready, rest): (Vec<_>, Vec<_>) =
                waiting.into_iter().partition(|job| attempt.is_some() || job.is_ready(&index));
            waiting = rest;
            // What nobody applies lives only in the cluster.
            if ready.is_empty() {
                ready = std::mem::take(&mut waiting);
            }
            let render = |job: &Job| {
                let kept =
                    done.and_then(|done| job.result_in(done, &index)).filter(|it| self.would_repeat(it)).cloned();
                let owner = kept.unwrap_or_else(|| Arc::new(self.render(job, [Some(&index), attempt], anchors)));
                let add = |total: &AtomicUsize, more: usize| total.fetch_add(more, Ordering::Relaxed) + more;
                let counts =
                    [add(&objects, owner.inventory.objects.len()), add(&bytes, owner.inventory.substituted_bytes)];
                (counts[0] <= limits::FLEET_OBJECTS && counts[1] <= limits::FLEET_SUBSTITUTED_BYTES).then_some(owner)
            };
            // Owners differ in cost a thousandfold, so no thread may set a run of them aside for itself.
            let jobs = ready.par_iter().with_max_len(1 + ready.len() / 256);
            let rendered = jobs.map(render).collect::<Option<Vec<_>>>();
            // Which total gives out first depends on the threads, so one message names both.
            let rendered = rendered.ok_or_else(|| {
                let (objects, size) = (limits::FLEET_OBJECTS, limits::FLEET_SUBSTITUTED_BYTES >> 20);
                too_much(&format!("{objects} objects, or of {size} MiB from variables"))
            })?;
            for (job, owner) in ready.iter().zip(rendered) {
                for applied in owner.inventory.objects.iter().filter(|applied| controller_of(&applied.id).is_some()) {
                    let key = OwnerKey { home: owner.cluster.clone(), id: applied.id.clone() };
                    if self.only.is_none_or(|only| only.contains(&key)) && seen.insert(key.clone()) {
                        let (manifest, parent) = (applied.object.clone(), Some(owner.key.clone()));
                        waiting.push(Job { key, manifest, parent, root: job.root, depth: job.depth + 1 });
                    }
                }
                index.add(owner);
            }
        }
        Ok(index)
    }

    fn reach(&self, key: &OwnerKey) -> &Reach {
        self.scene.opened.map_or(&Reach::AnyVersion, |opened| opened.reach(key))
    }

    fn live_owner(&self, key: &OwnerKey) -> Option<&Arc<Owner>> {
        self.scene.live?.owner(key)
    }

    /// Whether the scene is, for this owner, what it was when the owner was rendered.
    fn would_repeat(&self, owner: &Owner) -> bool {
        owner.reach == *self.reach(&owner.key)
            && owner.live.as_ref().map(Arc::as_ptr) == self.live_owner(&owner.key).map(Arc::as_ptr)
    }

    pub fn render(&self, job: &Job, known: [Option<&Index>; 2], anchors: &Anchors) -> Owner {
        let current = self.render_current(job, known, anchors);
        let Some(source) = &current.suspended_source else { return current };
        let Some(artifact) = self.artifact(&job.key, source) else { return current };
        let stale = self.render_midway(job, known, anchors.clone(), artifact);
        let suspended_source = Some(SuspendedSource { artifact: Some(artifact.clone()), ..source.clone() });
        let lookups = [current.lookups, stale.lookups].concat();
        Owner { is_pinned: true, suspended_source, lookups, ..stale }
    }

    /// What the owner's suspended source still serves.
    fn artifact(&self, key: &OwnerKey, source: &SuspendedSource) -> Option<&Arc<PartialRollout>> {
        let live = self.live_owner(key).and_then(|live| live.suspended_source.as_ref());
        let unchanged = || live.filter(|live| live.id == source.id)?.artifact.as_ref();
        self.last_applied.artifacts.get(key).or_else(unchanged).filter(|_| !self.scene.ignores_pins)
    }

    /// The owner, with the files and objects of `rollout` in place of the fleet's.
    pub fn render_midway(
        &self,
        job: &Job,
        known: [Option<&Index>; 2],
        mut anchors: Anchors,
        rollout: &PartialRollout,
    ) -> Owner {
        anchors.extend(rollout.objects.iter().map(|(id, it)| ((job.key.home.clone(), id.clone()), it.clone())));
        let scene = RenderOptions { revision: rollout.revision.as_ref().unwrap_or(self.scene.revision), ..self.scene };
        Traversal { scene, ..*self }.render_current(job, known, &anchors)
    }

    fn render_current(&self, job: &Job, known: [Option<&Index>; 2], anchors: &Anchors) -> Owner {
        let (scene, notes) = (self.scene, Default::default());
        let reach = self.reach(&job.key);
        meter::add(cost::OWNER);
        let context =
            Context { scene, root: job.root, home: &job.key.home, reach, sources: self.sources, known, anchors, notes };
        let mut rendered = match controller_of(&job.key.id).filter(|_| job.depth <= limits::OWNER_DEPTH) {
            Some(controller) => controller.render(&job.manifest, &context),
            None => {
                let message = eco_format!("owners nest deeper than the limit of {} levels", limits::OWNER_DEPTH);
                let rendering =
                    Arc::new(Rendering::failed(Fault::past_limit(job.manifest.provenance.document, message)));
                RenderedOwner { rendering, ..RenderedOwner::default() }
            }
        };
        if scene.live.is_some() {
            fail_if_missing(&mut rendered.rendering, self.live_owner(&job.key).map(|live| &*live.rendering));
        }
        let notes = context.notes.into_inner();
        let recalled = self.last_applied.inventories.get(&job.key).cloned();
        let inventory =
            recalled.unwrap_or_else(|| last_applied::inventory(&rendered, self.live_owner(&job.key).map(Arc::as_ref)));
        Owner {
            key: job.key.clone(),
            parent: job.parent.clone(),
            root: job.root.cluster.clone(),
            manifest: job.manifest.clone(),
            cluster: rendered.cluster.unwrap_or_else(|| job.key.home.clone()),
            path: rendered.path,
            sync_policy: rendered.sync_policy,
            is_pinned: rendered.is_pinned,
            render_inputs: rendered.render_inputs,
            suspended_source: notes.suspended_source,
            inventory,
            rendering: rendered.rendering,
            inputs: notes.inputs,
            lookups: notes.lookups,
            reach: reach.clone(),
            live: self.live_owner(&job.key).cloned(),
        }
    }
}

/// Owners can multiply at each level, and many can each stay just under their own limits.
fn too_much(limit: &str) -> Error {
    let remedy = "look for an owner that renders copies of itself, or name fewer `roots:` in the config";
    Error::new(format!("a revision renders more than the limit of {limit}"), remedy)
}

/// A root that its own source sends to another revision or repository finds that source's old self there, which
/// would send it back. What sent it away is fixed for the passes that follow. Says whether anything was.
fn anchor(index: &Index, anchors: &mut Anchors) -> bool {
    let count = anchors.len();
    let roots = index.owners.iter().filter(|owner| owner.parent.is_none());
    for root in roots.filter(|root| root.is_pinned || root.rendering.outcome == Outcome::Opaque) {
        for lookup in &root.lookups {
            if let Lookup::One(id, Some(answer)) = lookup {
                anchors.insert((root.key.home.clone(), id.clone()), answer.clone());
            }
        }
    }
    anchors.len() > count
}

impl Job<'_> {
    /// The owner from an earlier pass, if neither its spec nor what it looked up has changed, `so_far`.
    fn result_in<'a>(&self, done: &'a Index, so_far: &Index) -> Option<&'a Arc<Owner>> {
        let home = &self.key.home;
        let holds = |lookup: &Lookup| match lookup {
            Lookup::One(id, _) if so_far.find(home, id).is_some() => lookup.holds(so_far, home),
            _ => lookup.holds(done, home),
        };
        done.owner(&self.key).filter(|owner| {
            std::ptr::eq(owner.manifest.node.fields(), self.manifest.node.fields())
                && (&owner.parent, &owner.root) == (&self.parent, &self.root.cluster)
                && owner.manifest.provenance.included_by == self.manifest.provenance.included_by
                && owner.lookups.iter().all(holds)
        })
    }

    fn is_ready(&self, index: &Index) -> bool {
        let needs = controller_of(&self.key.id).map(|controller| controller.needs(&self.manifest));
        needs.iter().flatten().all(|id| index.find(&self.key.home, id).is_some())
    }
}
