//! Follows owners down from the roots, in parallel, until what each has read is what the fleet holds.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use ecow::eco_format;
use foldhash::{HashSet, HashSetExt};
use rayon::prelude::*;

use super::context::{Lookup, Overrides};
use super::fleet::Index;
use super::{
    BaseSection, Context, Fleet, Focus, LastApplied, OWNERS_PER_JOB, Outcome, Owner, OwnerKey, PartialRollout,
    RenderDepth, RenderOptions, RenderedOwner, Rendering, Root, Sources, SuspendedSource, has_variable, last_applied,
    spread,
};
use crate::fetch::ErrorKind;
use crate::limits;
use crate::manifest::{Fault, Object};
use crate::snapshot::Error;

/// An owner may read what a later one renders, and even its own output. Real fleets settle in two passes.
const PASSES: usize = 12;

pub(super) struct Traversal<'a> {
    pub options: RenderOptions<'a>,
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
    pub level: usize,
}

impl Traversal<'_> {
    /// `earlier` is a fleet of the same revision and layout, from other roots or with other depths.
    pub fn fleet(&self, roots: Vec<Root>, earlier: Option<&Fleet>) -> Fleet {
        let base = BaseSection::of(self.options);
        let mut attempt = self.options.live.map(|live| live.index.clone());
        let mut done = earlier.map(|fleet| fleet.index.clone());
        let mut manifests: Vec<_> = roots.iter().map(|root| self.live_manifest(root)).collect();
        let repository = &self.options.renderer.repository;
        let mut overrides = Overrides::default();
        for _ in 0..PASSES {
            let jobs = roots.iter().zip(&manifests).map(|(root, manifest)| Job {
                key: root.key(),
                manifest: manifest.clone(),
                parent: None,
                root,
                level: 0,
            });
            let pass = || self.pass(jobs.collect(), attempt.as_deref(), done.as_deref(), &overrides);
            // After a fault no result is reported, so the quickest one will do.
            let index = (!repository.has_fault())
                .then(pass)
                .and_then(|it| it.map_err(|it| repository.note_fault(it)).ok())
                .unwrap_or_default();
            let mut is_settled = index
                .owners
                .par_iter()
                .with_min_len(OWNERS_PER_JOB)
                .all(|owner| owner.lookups.iter().all(|it| it.holds(&index, &owner.key.home)));
            // A root that the fleet itself applies takes its spec from there.
            for (root, manifest) in roots.iter().zip(&mut manifests) {
                let key = root.key();
                if let Some((holder, _)) = index.owners_of(&key.home, &key.id).next()
                    && let Some(built) = holder.rendering.get(&key.id).filter(|_| holder.rendering.is_rendered())
                    && !Lookup::One(key.id, Some(manifest.clone())).holds(&index, &key.home)
                {
                    (*manifest, is_settled) = (built.object.clone(), false);
                }
            }
            let is_overridden = pin_root_sources(&index, &mut overrides);
            attempt = Some(Arc::new(index));
            done = attempt.clone().filter(|_| !is_overridden);
            is_settled &= !is_overridden;
            if is_settled {
                break;
            }
        }
        let (revision, sources) = (self.options.revision.clone(), self.sources.clone());
        let index = attempt.unwrap_or_default();
        base.inspect(|base| base.note_objects(index.owners.iter().map(|it| it.inventory.objects.len()).sum()));
        Fleet { revision, roots, sources, index }
    }

    /// An implicit root has no spec in the cluster, so it is whatever the search for roots makes it.
    fn live_manifest(&self, root: &Root) -> Object {
        let live = self.options.live.and_then(|live| live.owner(&root.key())).filter(|owner| !owner.is_implicit());
        live.map_or(&root.manifest, |owner| &owner.manifest).clone()
    }

    /// Look-ups fall back on `attempt`, and the owners in `done` are kept where nothing has changed for them.
    fn pass(
        &self,
        mut waiting: Vec<Job>,
        attempt: Option<&Index>,
        done: Option<&Index>,
        overrides: &Overrides,
    ) -> Result<Index, Error> {
        let expected = done.or(attempt).map_or(0, |index| index.owners.len());
        let (mut index, mut seen) = (Index::with_capacity(expected), HashSet::with_capacity(expected));
        seen.extend(waiting.iter().map(|job| job.key.clone()));
        let [objects, bytes] = [0, 0].map(AtomicUsize::new);
        while !waiting.is_empty() {
            if seen.len() > limits::FLEET_OWNERS {
                return Err(too_much(&format!("{} owners", limits::FLEET_OWNERS)));
            }
            let mut ready = waiting;
            waiting = ready.extract_if(.., |job| attempt.is_none() && !self.is_ready(job, &index)).collect();
            // The `substituteFrom` and `valuesFrom` objects that they wait for are only in the cluster.
            if ready.is_empty() {
                ready = std::mem::take(&mut waiting);
            }
            let render = |job: &Job| {
                let kept =
                    done.and_then(|done| job.result_in(done, &index)).filter(|it| self.would_repeat(it)).cloned();
                let owner = kept.unwrap_or_else(|| Arc::new(self.render(job, [Some(&index), attempt], overrides)));
                let add = |total: &AtomicUsize, more: usize| total.fetch_add(more, Ordering::Relaxed) + more;
                let counts =
                    [add(&objects, owner.inventory.objects.len()), add(&bytes, owner.inventory.substituted_bytes)];
                let objects = &owner.inventory.objects;
                let is_owner = |at: &usize| self.options.renderer.controller_of(&objects[*at].id).is_some();
                let children: Vec<_> = (0..objects.len()).filter(is_owner).collect();
                (counts[0] <= limits::FLEET_OBJECTS && counts[1] <= limits::FLEET_SUBSTITUTED_BYTES)
                    .then_some((owner, children))
            };
            let rendered = spread::try_map(&ready, render);
            // Which total passes its limit first depends on the threads, so one message names both.
            let rendered = rendered.ok_or_else(|| {
                let (objects, size) = (limits::FLEET_OBJECTS, limits::FLEET_SUBSTITUTED_BYTES >> 20);
                too_much(&format!("{objects} objects, or of {size} MiB from variables"))
            })?;
            waiting.reserve(rendered.iter().map(|(_, children)| children.len()).sum());
            for (job, (owner, children)) in ready.iter().zip(rendered) {
                for applied in children.into_iter().map(|position| &owner.inventory.objects[position]) {
                    let key = OwnerKey { home: owner.cluster.clone(), id: applied.id.clone() };
                    if self.only.is_none_or(|only| only.contains(&key)) && seen.insert(key.clone()) {
                        let (manifest, parent) = (applied.object.clone(), Some(owner.key.clone()));
                        waiting.push(Job { key, manifest, parent, root: job.root, level: job.level + 1 });
                    }
                }
                index.add(owner);
            }
        }
        Ok(index)
    }

    fn is_ready(&self, job: &Job, index: &Index) -> bool {
        let needs = self.options.renderer.controller_of(&job.key.id).map(|controller| controller.needs(&job.manifest));
        needs.iter().flatten().all(|id| index.find(&job.key.home, id).is_some())
    }

    fn depth(&self, key: &OwnerKey) -> &RenderDepth {
        self.options.depths.map_or(&RenderDepth::AnyVersion, |depths| depths.depth(key))
    }

    fn live_owner(&self, key: &OwnerKey) -> Option<&Arc<Owner>> {
        self.options.live?.owner(key)
    }

    /// Whether the options are, for this owner, what they were when it was rendered.
    fn would_repeat(&self, owner: &Owner) -> bool {
        owner.depth == *self.depth(&owner.key)
            && owner.live.as_ref().map(Arc::as_ptr) == self.live_owner(&owner.key).map(Arc::as_ptr)
    }

    pub fn render(&self, job: &Job, known: [Option<&Index>; 2], overrides: &Overrides) -> Owner {
        let current = self.render_current(job, known, overrides);
        let Some(source) = &current.suspended_source else { return current };
        let Some(artifact) = self.artifact(&job.key, source) else { return current };
        let stale = self.render_partial(job, known, overrides.clone(), artifact);
        let suspended_source = Some(SuspendedSource { artifact: Some(artifact.clone()), ..source.clone() });
        let lookups = [current.lookups, stale.lookups].concat();
        Owner { is_pinned: true, suspended_source, lookups, ..stale }
    }

    /// What the owner's suspended source still serves.
    fn artifact(&self, key: &OwnerKey, source: &SuspendedSource) -> Option<&Arc<PartialRollout>> {
        let live = self.live_owner(key).and_then(|live| live.suspended_source.as_ref());
        let unchanged = || live.filter(|live| live.id == source.id)?.artifact.as_ref();
        self.last_applied.artifacts.get(key).or_else(unchanged).filter(|_| !self.options.ignores_pins)
    }

    /// The owner, with the files and objects of `rollout` in place of the fleet's.
    pub fn render_partial(
        &self,
        job: &Job,
        known: [Option<&Index>; 2],
        mut overrides: Overrides,
        rollout: &PartialRollout,
    ) -> Owner {
        overrides.extend(rollout.objects.iter().map(|(id, it)| ((job.key.home.clone(), id.clone()), it.clone())));
        let options =
            RenderOptions { revision: rollout.revision.as_ref().unwrap_or(self.options.revision), ..self.options };
        Traversal { options, ..*self }.render_current(job, known, &overrides)
    }

    fn render_current(&self, job: &Job, known: [Option<&Index>; 2], overrides: &Overrides) -> Owner {
        let (options, notes) = (self.options, Default::default());
        let depth = self.depth(&job.key);
        let context = Context {
            options,
            root: job.root,
            home: &job.key.home,
            depth,
            sources: self.sources,
            known,
            overrides,
            notes,
        };
        let controller = options.renderer.controller_of(&job.key.id).expect("only owners become jobs");
        let is_left_out = |focus: &Focus| focus.leaves_out(job.root);
        let mut rendered = if options.renderer.focus.read().as_ref().is_some_and(is_left_out) {
            RenderedOwner { rendering: Focus::left_out().clone(), ..RenderedOwner::default() }
        } else if job.level <= limits::OWNER_DEPTH {
            controller.render(&job.manifest, &context)
        } else {
            let message = eco_format!("owners nest deeper than the limit of {} levels", limits::OWNER_DEPTH);
            let rendering = Arc::new(Rendering::failed(Fault::past_limit(job.manifest.provenance.document, message)));
            RenderedOwner { rendering, ..RenderedOwner::default() }
        };
        if options.live.is_some() {
            fail_if_missing(&mut rendered.rendering, self.live_owner(&job.key).map(|live| &*live.rendering));
        }
        let notes = context.notes.into_inner();
        let last_applied = self.last_applied.inventories.get(&job.key).cloned();
        let inventory = last_applied
            .unwrap_or_else(|| last_applied::inventory(&rendered, self.live_owner(&job.key).map(Arc::as_ref)));
        Owner {
            key: job.key.clone(),
            controller,
            parent: job.parent.clone(),
            root: job.root.cluster.clone(),
            manifest: job.manifest.clone(),
            cluster: rendered.cluster.unwrap_or_else(|| job.key.home.clone()),
            path: rendered.path,
            prune_policy: rendered.sync_policy.prune,
            order: rendered.sync_policy.order,
            lint: rendered.sync_policy.lint,
            is_pinned: rendered.is_pinned,
            render_inputs: rendered.render_inputs,
            suspended_source: notes.suspended_source,
            inventory,
            rendering: rendered.rendering,
            inputs: notes.inputs,
            lookups: notes.lookups,
            depth: depth.clone(),
            live: self.live_owner(&job.key).cloned(),
        }
    }
}

/// Owners can multiply at each level, and many can each stay just under their own limits.
fn too_much(limit: &str) -> Error {
    let remedy = "look for an owner that renders copies of itself, or name fewer `roots:` in the config";
    Error::new(format!("a revision renders more than the limit of {limit}"), remedy)
}

/// A root whose source is changed to another revision or repository would find the old source there, and switch
/// back. The changed source is kept for the passes that follow. Says whether there was any.
fn pin_root_sources(index: &Index, overrides: &mut Overrides) -> bool {
    let count = overrides.len();
    let roots = index.owners.iter().filter(|owner| owner.parent.is_none());
    for root in roots.filter(|root| root.is_pinned || root.rendering.outcome == Outcome::Opaque) {
        for lookup in &root.lookups {
            if let Lookup::One(id, Some(answer)) = lookup {
                overrides.insert((root.key.home.clone(), id.clone()), answer.clone());
            }
        }
    }
    overrides.len() > count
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
}

/// A version that does not exist stalls the controller, so a change that brings one in breaks the owner. If the
/// owner's downloads already failed `before`, the server may only be hiding them.
fn fail_if_missing(rendering: &mut Arc<Rendering>, before: Option<&Rendering>) {
    if before.is_some_and(|before| before.unseen.iter().any(|unseen| unseen.reason.download_error().is_some())) {
        return;
    }
    let fault = rendering.unseen.iter().find_map(|unseen| {
        let error = unseen.reason.download_error().filter(|error| error.kind == ErrorKind::Missing)?;
        (!has_variable(&unseen.version)).then(|| Fault::new(unseen.span, error.cause.clone()))
    });
    if let Some(fault) = fault {
        *rendering = Arc::new(Rendering { secrets: rendering.secrets.clone(), ..Rendering::failed(fault) });
    }
}
