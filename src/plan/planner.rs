//! Puts the steps of a plan in order.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::mem::{discriminant, take};
use std::sync::Arc;

use foldhash::HashSet;
use rayon::prelude::*;

use super::blame::Blame;
use super::edits::Edits;
use super::ledger::{Ledger, key};
use super::removal::Removals;
use super::side_renderer::SideRenderer;
use super::sides::Sides;
use super::trials::Trials;
use super::{
    Change, Fallback, Fate, IsStateful, OwnedObject, OwnerChange, Plan, Risk, Step, cascade, claims, hooks,
    lazy_render, other_layout, owner_diff, pins, race, unseen, update,
};
use crate::discovery::Discovery;
use crate::render::{Applied, Layout, OWNERS_PER_JOB, Outcome, Owner, PartialRollout, RenderDepths, RenderOptions};
use crate::snapshot::Revision;

pub struct Planner<'a> {
    pub discovery: &'a Discovery,
    pub base_layout: &'a Layout,
    /// Base's layout without the keys that only head has.
    pub own_base_layout: &'a Layout,
    pub head_layout: &'a Layout,
    pub is_stateful: IsStateful<'a>,
    /// Whether the config says that nothing applies a file.
    pub is_unmanaged: &'a (dyn Fn(&str) -> bool + Sync),
}

impl Planner<'_> {
    pub fn plan(&self, base: &Revision, head: &Revision) -> Plan {
        let is_partial = |plan: &Plan| plan.base.is_partial() || plan.head.is_partial();
        // A file that no owner was seen to read may be another cluster's. That matters only if it loses something.
        let needs_all = |plan: &Plan| is_partial(plan) && !plan.fallback.losses.is_empty();
        let sides = [(base, self.own_base_layout), (head, self.head_layout)];
        let mut plan =
            self.discovery.focused(&sides, || self.under_layouts(base, head), |it| [&it.base, &it.head], needs_all);
        if is_partial(&plan) {
            plan.fallback.files.clear();
        }
        plan
    }

    fn under_layouts(&self, base: &Revision, head: &Revision) -> Plan {
        let Self { discovery, base_layout, own_base_layout: own, head_layout, .. } = *self;
        let mut sides = SideRenderer { discovery, base_layout, head_layout, depths: &RenderDepths::default() };
        if other_layout::hides_owners(sides, own, base) {
            sides.base_layout = own;
        }
        let mut plan = self.with_fallback(sides, base, head);
        // A change must not loosen its own gate by what it says of the layout.
        if head_layout != own {
            let under_base_layout = SideRenderer { base_layout: own, head_layout: own, ..sides };
            other_layout::add_losses(&mut plan, self.with_fallback(under_base_layout, base, head));
        }
        plan
    }

    fn with_fallback(&self, sides: SideRenderer, base: &Revision, head: &Revision) -> Plan {
        let plan = |sides: SideRenderer| {
            let plan = self.of_owners(sides, base, head);
            Plan { fallback: Fallback::of(&plan, self.discovery, self.is_unmanaged), ..plan }
        };
        let first = plan(sides);
        let Some(depths) = &lazy_render::download_possible_readers(&first, self.is_unmanaged) else { return first };
        let sides = SideRenderer { depths, ..sides };
        sides.base_options(base).prefetch(&first.base);
        plan(sides)
    }

    fn of_owners(&self, sides: SideRenderer, base: &Revision, head: &Revision) -> Plan {
        let edits = Edits::new(base.files.clone(), head.files.clone());
        let (mut depths, mut earlier) = (sides.depths.clone(), None);
        // This ends: each round changes some owner's `RenderDepth`, which happens at most twice for each.
        loop {
            let sides = SideRenderer { depths: &depths.clone(), ..sides };
            let fleets = sides.fleets(base, head, &edits, earlier.as_ref());
            let fleets = &*earlier.insert(fleets);
            let is_pinned = fleets[1].owners().iter().any(|owner| owner.is_pinned) && !edits.paths.is_empty();
            let unpinned = is_pinned.then(|| sides.unpinned(fleets));
            let fetches = self.discovery.renderer.fetches();
            let mut revise = |fleets| lazy_render::download_differing(fleets, fetches, &mut depths);
            if revise(fleets) || unpinned.as_ref().is_some_and(revise) {
                continue;
            }
            let mut plan = self.compare(sides, Sides::new(fleets.clone()), &edits, false);
            if let Some(unpinned) = unpinned {
                pins::defer(&mut plan, self.compare(sides, Sides::new(unpinned), &edits, true));
            }
            if !lazy_render::download_affected(&plan, &mut depths) {
                return plan;
            }
        }
    }

    fn compare(&self, renderer: SideRenderer, sides: Sides, edits: &Edits, ignores_pins: bool) -> Plan {
        let (base, head) = (&sides.base, &sides.head);
        head.index_all();
        let options = RenderOptions { ignores_pins, ..renderer.head_options(&head.revision, base) };
        let removals = Removals::new(edits, &self.discovery.renderer.parser);
        let blame = Blame { sides: &sides, edits, removals, trials: Trials::new(&sides, edits, options) };
        let replay = |owner: &Owner, rollout: &PartialRollout| {
            Some(Arc::new(sides.scopes.corrected(&options.replay(owner, head, rollout)?)))
        };
        let ledger = &mut Ledger::new(&blame, self.is_stateful);
        let mut owners = Vec::new();
        let paths = &edits.paths;
        let pairs = head.owners().par_iter().with_min_len(OWNERS_PER_JOB).map(|after| (base.owner(&after.key), after));
        let pairs: Vec<_> = pairs.filter(|(before, after)| before.is_none_or(|it| differs(it, after, paths))).collect();
        let differences = pairs.par_iter().map(|(before, after)| Some(owner_diff::differences((*before)?, after)));
        let differences: Vec<_> = differences.collect();
        for ((before, after), differences) in pairs.into_iter().zip(differences) {
            before.zip(differences).inspect(|(before, it)| owner_diff::compare(ledger, before, after, it));
            hooks::replace_by_hooks(ledger, after);
            unseen::compare(ledger, before, after);
            let cause = before.and_then(|before| cause_of_emptiness(&blame, before, after));
            owners.push(OwnerChange { before: before.cloned(), after: after.clone(), cause });
        }
        cascade::follow_up(ledger, &replay);
        update::update_adopted(ledger);
        base.owners().iter().for_each(|before| race::race(ledger, before, &replay, ignores_pins));
        cascade::follow_up(ledger, &replay);
        claims::delete_claims_of_sets(ledger);
        note_additions(ledger, &owners);
        expect_harmless_owners(ledger);
        let at_risk = cascade::at_risk(ledger, &replay);
        let (changes, blind_spots) =
            (take(&mut ledger.changes).into_values().map(|it| *it).collect(), take(&mut ledger.blind_spots));
        let changed_paths = edits.paths.clone();
        let (base, head) = (base.clone(), head.clone());
        Plan { base, head, changes, at_risk, owners, blind_spots, changed_paths, fallback: Fallback::default() }
    }
}

fn differs(before: &Owner, after: &Owner, changed_paths: &BTreeSet<&str>) -> bool {
    let (old, new) = (&before.rendering, &after.rendering);
    let has_other_inputs =
        || after.input_paths().chain(before.input_paths()).any(|path| changed_paths.contains(&*path));
    before.manifest.node != after.manifest.node
        || before.cluster != after.cluster
        || (new.is_rendered() && !Arc::ptr_eq(&before.inventory, &after.inventory))
        || match old.outcome.is_broken() && new.outcome.is_broken() {
            true => discriminant(&old.outcome) != discriminant(&new.outcome) || has_other_inputs(),
            false => !Arc::ptr_eq(old, new),
        }
}

/// The edit that leaves an owner with nothing to apply, unless its own failure points at that.
fn cause_of_emptiness(blame: &Blame, before: &Arc<Owner>, after: &Owner) -> Option<super::Cause> {
    let stops_at = match &after.rendering.outcome {
        Outcome::Failed(fault) => fault.span,
        Outcome::MissingPath => after.path.as_ref()?.span,
        _ if !after.rendering.is_empty() => return None,
        // The edit that empties an owner is the one that takes its objects away.
        _ => {
            let departure =
                before.inventory.objects.first().map(|it| blame.departure(before, after, it, None, &OnceCell::new()));
            return Some(departure.unwrap_or_else(|| blame.owner(before, after)));
        }
    };
    let is_edited =
        blame.edits.touches(stops_at.file.as_str()) || after.input_paths().any(|it| blame.edits.touches(&it));
    let is_moved = after.path.as_ref().is_some_and(|it| blame.edits.removes(&it.directory));
    (!is_edited && !is_moved).then(|| blame.setting(before, after))?
}

fn note_additions(ledger: &mut Ledger, owners: &[OwnerChange]) {
    let base = ledger.base;
    for OwnerChange { before, after, .. } in owners.iter().filter(|it| !ledger.deleted_owners.contains(&it.after.key)) {
        // Asking its own owner first mostly spares indexing the cluster.
        let own = before.as_ref().filter(|before| before.cluster == after.cluster);
        let is_new = |it: &&Applied| {
            own.is_none_or(|own| own.inventory.get(&it.id).is_none())
                && base.owners_of(&after.cluster, &it.id).next().is_none()
        };
        for applied in after.inventory.objects.iter().filter(is_new) {
            let (key, after) = (key(after, applied), Some(OwnedObject::new(after, applied)));
            ledger.changes.entry(key.clone()).or_insert(Box::new(Change { after, ..Change::new(key, Fate::Added) }));
        }
    }
}

/// The loss of an owner is expected if nothing cascades from it. So is that of a generated one which
/// goes with the manifest of what generates it.
fn expect_harmless_owners(ledger: &mut Ledger) {
    let base = ledger.base;
    let lost = ledger.changes.values().filter(|change| change.fate.is_lost());
    let cascaded = lost.filter(|change| change.chain.iter().any(|step| matches!(step, Step::Cascade(_))));
    let mut destructive: HashSet<_> = cascaded.map(|change| change.owned().owner.key.clone()).collect();
    let pruned = ledger.blind_spots.iter().filter(|spot| spot.risk == Risk::Pruned);
    destructive.extend(pruned.map(|spot| spot.owner.key.clone()));
    for change in ledger.changes.values_mut().filter(|change| change.fate.is_lost() && !change.holds_unseen_data) {
        let Some(owner) = base.as_owner(&change.cluster, &change.id) else { continue };
        let is_generated = owner.manifest.provenance.origin.is_templated();
        change.is_expected |= !destructive.contains(&owner.key)
            || (is_generated && ledger.blame.is_expected(&change.owned().owner.manifest, None));
    }
}
