//! Counts what a change loses under base's own layout, where the change edits the layout.

use foldhash::HashSet;

use super::side_renderer::SideRenderer;
use super::{Change, FallbackLoss, Plan, Risk};
use crate::manifest::{Object, Span};
use crate::render::Layout;
use crate::snapshot::Revision;

/// A layout may give one manifest's object another name, or another cluster.
fn manifest(object: &Object) -> (Span, &str) {
    (object.provenance.document, object.kind())
}

pub fn add_losses(plan: &mut Plan, other: Plan) {
    let lost = plan.changes.iter().filter(|change| change.fate.is_lost()).map(|change| &change.owned().applied.object);
    let unowned = plan.fallback.losses.iter().filter_map(FallbackLoss::object);
    let known: HashSet<_> = lost.chain(unowned).map(manifest).collect();
    let is_new = |change: &Change| change.fate.is_lost() && !known.contains(&manifest(&change.owned().applied.object));
    let changes: Vec<_> = other.changes.into_iter().filter(is_new).collect();
    let mut losses = other.fallback.losses;
    losses.retain(|it| it.object().is_some_and(|it| !known.contains(&manifest(it))));
    plan.fallback.losses.append(&mut losses);
    plan.override_changes(changes);

    let is_loss = |risk: &Risk| matches!(risk, Risk::Pruned | Risk::OutOfSight(_) | Risk::Storage(..));
    let known: HashSet<_> = plan.blind_spots.iter().filter(|it| is_loss(&it.risk)).map(|it| it.place).collect();
    plan.blind_spots.extend(other.blind_spots.into_iter().filter(|it| is_loss(&it.risk) && !known.contains(&it.place)));
}

/// Whether the keys that head adds to `own`, base's layout, would hide what base is known to hold.
pub fn hides_owners(sides: SideRenderer, own: &Layout, base: &Revision) -> bool {
    let fleet = |base_layout| sides.discovery.discover(SideRenderer { base_layout, ..sides }.base_options(base));
    sides.base_layout != own && {
        let (own, completed) = (fleet(own), fleet(sides.base_layout));
        let mut known = own.owners().iter().filter(|owner| owner.rendering.is_rendered());
        known.any(|owner| completed.owner(&owner.key).is_some_and(|it| !it.rendering.is_rendered()))
    }
}
