//! Counts what a change loses under base's own layout, where the change edits the layout.

use foldhash::HashSet;

use super::{Change, FallbackLoss, Lost, Plan, Planner, Risk};
use crate::manifest::{Object, Span};
use crate::render::RenderOptions;
use crate::snapshot::Revision;

/// A layout may give one manifest's object another name, or another cluster.
fn manifest(object: &Object) -> (Span, &str) {
    (object.provenance.document, object.kind())
}

impl Planner<'_> {
    /// Whether the keys that head adds to the layout would hide from view what base is known to hold.
    pub(super) fn is_blinded(&self, base: &Revision) -> bool {
        let fleet = |layout| {
            self.discovery
                .discover(RenderOptions { depths: Some(self.depths), ..self.discovery.renderer.options(base, layout) })
        };
        self.base_layout != self.own_base_layout && {
            let (own, completed) = (fleet(self.own_base_layout), fleet(self.base_layout));
            let mut known = own.owners().iter().filter(|owner| owner.rendering.is_rendered());
            known.any(|owner| completed.owner(&owner.key).is_some_and(|it| !it.rendering.is_rendered()))
        }
    }
}

impl Plan {
    pub(super) fn add_losses_of(&mut self, other: Self) {
        let lost =
            self.changes.iter().filter(|change| change.fate.is_lost()).map(|change| &change.owned().applied.object);
        let unowned = self.fallback.losses.iter().filter_map(FallbackLoss::object);
        let known: HashSet<_> = lost.chain(unowned).map(manifest).collect();
        let is_new =
            |change: &Change| change.fate.is_lost() && !known.contains(&manifest(&change.owned().applied.object));
        let mut changes: Vec<_> = other.changes.into_iter().filter(is_new).collect();
        let losses =
            other.fallback.losses.into_iter().filter(|it| it.object().is_some_and(|it| !known.contains(&manifest(it))));
        let losses: Vec<_> = losses.collect();
        self.fallback.losses.extend(losses);

        changes.append(&mut self.changes);
        changes.sort_by(|a, b| (&a.cluster, &a.id).cmp(&(&b.cluster, &b.id)));
        changes.dedup_by(|a, b| (&a.cluster, &a.id) == (&b.cluster, &b.id));
        self.changes = changes;

        let is_loss = |risk: &Risk| matches!(risk, Risk::Pruned | Risk::OutOfSight(_) | Risk::Storage(..));
        let known: HashSet<_> = self.blind_spots.iter().filter(|it| is_loss(&it.risk)).map(|it| it.place).collect();
        self.blind_spots
            .extend(other.blind_spots.into_iter().filter(|it| is_loss(&it.risk) && !known.contains(&it.place)));
    }
}

impl FallbackLoss {
    fn object(&self) -> Option<&Object> {
        if let Lost::Object(_, object) = &self.lost { Some(object) } else { None }
    }
}
