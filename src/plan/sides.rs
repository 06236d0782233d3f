//! Renders both sides, with the inventories that stalled owners really have.

use std::cell::OnceCell;
use std::sync::Arc;

use super::Planner;
use crate::limits;
use crate::render::{Fleet, LastApplied, Owner, PartialRollout, RenderOptions, Rendering, Scopes};
use crate::snapshot::Revision;

/// A stalled owner's inventory may hold further stalled owners.
const NESTED_STALLS: usize = 3;

pub struct Sides {
    pub base: Fleet,
    pub head: Fleet,
    pub scopes: Scopes,
}

struct Ancestor {
    revision: Revision,
    fleet: OnceCell<Fleet>,
}

impl Sides {
    pub fn new([mut base, mut head]: [Fleet; 2]) -> Self {
        let scopes = Scopes::defined_in([&base, &head]);
        scopes.correct(&mut base);
        scopes.correct(&mut head);
        Self { base, head, scopes }
    }
}

impl<'a> Planner<'a> {
    fn base_scene(&self, revision: &'a Revision) -> RenderOptions<'a> {
        RenderOptions { opened: Some(self.opened), ..self.renderer.scene(revision, self.base_layout) }
    }

    pub(super) fn head_scene(&self, revision: &'a Revision, base: &'a Fleet) -> RenderOptions<'a> {
        RenderOptions { live: Some(base), opened: Some(self.opened), ..self.renderer.scene(revision, self.head_layout) }
    }
}

impl Planner<'_> {
    /// Whether the keys that head adds to the layout would hide from view what base is known to hold.
    pub(super) fn is_blinded(&self, base: &Revision) -> bool {
        self.base_layout != self.own_base_layout && {
            let own = RenderOptions { layout: self.own_base_layout, ..self.base_scene(base) }.discover();
            let completed = self.base_scene(base).discover();
            let mut known = own.owners().iter().filter(|owner| owner.rendering.is_rendered());
            known.any(|owner| completed.owner(&owner.key).is_some_and(|it| !it.rendering.is_rendered()))
        }
    }

    /// Base and head. `earlier` are the same with fewer owners opened.
    pub(super) fn fleets(
        &self,
        base_revision: &Revision,
        head_revision: &Revision,
        earlier: Option<&[Fleet; 2]>,
    ) -> [Fleet; 2] {
        let render = |scene: RenderOptions, side: usize| {
            earlier.map_or_else(|| scene.discover(), |fleets| scene.reopen(&fleets[side]))
        };
        if let Some([base, head]) = earlier {
            self.base_scene(base_revision).prefetch(base);
            self.head_scene(head_revision, base).prefetch(head);
        }
        let mut base = render(self.base_scene(base_revision), 0);
        let mut head = render(self.head_scene(head_revision, &base), 1);
        let (mut held, mut ancestors) = (LastApplied::default(), Vec::new());
        for _ in 0..NESTED_STALLS {
            let is_resumed = |owner: &Owner| {
                owner.sync_policy.suspension.is_some()
                    && head.owner(&owner.key).is_some_and(|it| it.sync_policy.suspension.is_none())
            };
            let stalled = base.owners().iter().filter(|owner| owner.rendering.outcome.is_broken() || is_resumed(owner));
            let stalled = stalled.filter(|owner| !held.inventories.contains_key(&owner.key));
            let found =
                stalled.filter_map(|it| Some((it.key.clone(), self.last_built(it, &base, &head, &mut ancestors)?)));
            let found: Vec<_> = found.collect();
            if found.is_empty() {
                break;
            }
            held.inventories.extend(found);
            base = self.base_scene(base_revision).repeat(&base, &held);
            head = self.head_scene(head_revision, &base).discover();
        }
        [base, head]
    }

    /// Both sides as they will be applied once every pin has caught up.
    pub(super) fn unpinned(&self, [base, head]: &[Fleet; 2]) -> [Fleet; 2] {
        let held = LastApplied::default();
        let base = RenderOptions { ignores_pins: true, ..self.base_scene(&base.revision) }.repeat(base, &held);
        let head = RenderOptions { ignores_pins: true, ..self.head_scene(&head.revision, &base) }.repeat(head, &held);
        [base, head]
    }

    /// What the owner applied at the last of base's ancestors at which it built and was not suspended.
    fn last_built(
        &self,
        owner: &Owner,
        base: &Fleet,
        head: &Fleet,
        ancestors: &mut Vec<Ancestor>,
    ) -> Option<Arc<Rendering>> {
        let is_stalled_at_head = head.owner(&owner.key).is_some_and(|after| !after.rendering.is_rendered());
        let spec_files = [
            Some(owner.manifest.provenance.document),
            owner.path.as_ref().map(|path| path.span),
            owner.sync_policy.suspension,
        ];
        let mut newer = base.revision.clone();
        for distance in 0..limits::LOOK_BACK_COMMITS {
            if distance == ancestors.len() {
                ancestors.push(Ancestor { revision: self.renderer.repository.parent(&newer)?, fleet: OnceCell::new() });
            }
            let Ancestor { revision, fleet } = &ancestors[distance];
            let differs = |path: &str, other: &Revision| revision.files.entry(path) != other.files.entry(path);
            let has_other_spec = !owner.is_implicit()
                && spec_files.iter().flatten().any(|span| differs(span.file.as_str(), &base.revision));
            let rendering = if has_other_spec {
                // Whole fleets are costly, and an owner that stays stalled prunes nothing.
                if is_stalled_at_head {
                    return None;
                }
                let earlier = fleet.get_or_init(|| self.base_scene(revision).discover()).owner(&owner.key)?;
                earlier.sync_policy.suspension.is_none().then(|| earlier.rendering.clone())
            } else if owner.sync_policy.suspension.is_none() && owner.input_paths().any(|path| differs(&path, &newer)) {
                self.base_scene(revision).replay(owner, base, &PartialRollout::default()).map(|owner| owner.rendering)
            } else {
                None
            };
            if let Some(rendering) = rendering.filter(|rendering| rendering.is_rendered()) {
                return Some(rendering);
            }
            newer = revision.clone();
        }
        None
    }
}
