//! Puts the steps of a plan in order.

use std::cell::OnceCell;
use std::sync::Arc;

use foldhash::HashSet;

use super::blame::Blame;
use super::edits::Edits;
use super::ledger::Ledger;
use super::removal::Removals;
use super::sides::Sides;
use super::{Change, Fallback, Fate, OwnedObject, OwnerChange, Plan, Step, claims, lazy_render, unseen};
use crate::discovery::Discovery;
use crate::manifest::Object;
use crate::render::{Layout, Outcome, Owner, PartialRollout, RenderDepths, RenderOptions};
use crate::snapshot::Revision;

pub type IsStateful<'a> = &'a dyn Fn(&Object) -> bool;

pub struct Planner<'a> {
    pub discovery: &'a Discovery,
    pub base_layout: &'a Layout,
    /// Base's layout without the keys that only head has.
    pub own_base_layout: &'a Layout,
    pub head_layout: &'a Layout,
    pub is_stateful: IsStateful<'a>,
    /// Whether the config says that nothing applies a file.
    pub is_unmanaged: &'a dyn Fn(&str) -> bool,
    /// The owners whose charts and downloads are read from the start. A plan adds those that it needs.
    pub depths: &'a RenderDepths,
}

const PIN: &str = "until its pin moves on";

impl Planner<'_> {
    pub fn plan(&self, base: &Revision, head: &Revision) -> Plan {
        let judged = |planner: &Planner| {
            let plan = |planner: &Planner| {
                let plan = planner.plan_under_layouts(base, head);
                Plan { fallback: Fallback::of(&plan, self.discovery, self.is_unmanaged), ..plan }
            };
            let first = plan(planner);
            let Some(depths) = &lazy_render::open_possible_readers(&first, self.is_unmanaged) else { return first };
            RenderOptions { depths: Some(depths), ..self.discovery.renderer.options(base, planner.base_layout) }
                .prefetch(&first.base);
            plan(&Planner { depths, ..*planner })
        };
        let own = self.own_base_layout;
        let mut plan =
            judged(&Planner { base_layout: if self.is_blinded(base) { own } else { self.base_layout }, ..*self });
        // A change must not loosen its own gate by what it says of the layout.
        if self.head_layout != own {
            plan.add_losses_of(judged(&Planner { base_layout: own, head_layout: own, ..*self }));
        }
        plan
    }

    fn plan_under_layouts(&self, base: &Revision, head: &Revision) -> Plan {
        let edits = Edits::new(base.files.clone(), head.files.clone());
        let (mut depths, mut earlier) = (self.depths.clone(), None);
        // Each round takes some owner a step further, and no owner has more than two steps to take.
        loop {
            let planner = Planner { depths: &depths.clone(), ..*self };
            let fleets = planner.fleets(base, head, &edits, earlier.as_ref());
            let fleets = &*earlier.insert(fleets);
            let is_pinned = fleets[1].owners().iter().any(|owner| owner.is_pinned) && !edits.paths.is_empty();
            let unpinned = is_pinned.then(|| planner.unpinned(fleets));
            let mut revise =
                |fleets| lazy_render::open_differing(fleets, self.discovery.renderer.fetches(), &mut depths);
            if revise(fleets) || unpinned.as_ref().is_some_and(revise) {
                continue;
            }
            let mut plan = planner.compare(Sides::new(fleets.clone()), &edits, false);
            if let Some(unpinned) = unpinned {
                plan.defer(planner.compare(Sides::new(unpinned), &edits, true));
            }
            if !lazy_render::open_affected(&plan, &mut depths) {
                return plan;
            }
        }
    }

    fn compare(&self, sides: Sides, edits: &Edits, ignores_pins: bool) -> Plan {
        let (base, head) = (&sides.base, &sides.head);
        let blame = Blame { sides: &sides, edits, removals: Removals::new(edits, &self.discovery.renderer.parser) };
        let options = RenderOptions { ignores_pins, ..self.head_options(&head.revision, base) };
        let replay = |owner: &Owner, rollout: &PartialRollout| {
            Some(Arc::new(sides.scopes.corrected(&options.replay(owner, head, rollout)?)))
        };
        let mut ledger = Ledger::new(&blame);
        let mut owners = Vec::new();
        for after in head.owners() {
            let before = base.owner(&after.key);
            if before.is_none_or(|before| differs(before, after, edits)) {
                before.inspect(|before| ledger.compare(before, after, self.is_stateful));
                ledger.replace_by_hooks(after, self.is_stateful);
                unseen::compare(&mut ledger, before, after);
                let cause = before.and_then(|before| cause_of_emptiness(&blame, before, after));
                owners.push(OwnerChange { before: before.cloned(), after: after.clone(), cause });
            }
        }
        ledger.follow_up(&replay);
        ledger.update_adopted(self.is_stateful);
        base.owners().iter().for_each(|before| ledger.race(before, &replay, ignores_pins));
        ledger.follow_up(&replay);
        ledger.delete_claims_of_sets();
        note_additions(&mut ledger, &owners);
        excuse_idle_owners(&mut ledger);
        let at_risk = ledger.at_risk(&replay);
        let (changes, blind_spots) = (ledger.changes.into_values().collect(), ledger.blind_spots);
        let changed_paths = edits.paths.iter().map(|path| (*path).to_owned()).collect();
        Plan {
            base: base.clone(),
            head: head.clone(),
            changes,
            at_risk,
            owners,
            blind_spots,
            changed_paths,
            fallback: Fallback::default(),
        }
    }
}

fn differs(before: &Owner, after: &Owner, edits: &Edits) -> bool {
    let (old, new) = (&before.rendering, &after.rendering);
    let has_other_inputs = || after.input_paths().chain(before.input_paths()).any(|path| edits.touches(&path));
    before.manifest.node != after.manifest.node
        || before.cluster != after.cluster
        || (new.is_rendered() && !Arc::ptr_eq(&before.inventory, &after.inventory))
        || match (old.outcome.is_broken(), new.outcome.is_broken()) {
            (true, true) => {
                std::mem::discriminant(&old.outcome) != std::mem::discriminant(&new.outcome) || has_other_inputs()
            }
            _ => !Arc::ptr_eq(old, new),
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
    let is_plain =
        blame.edits.touches(stops_at.file.as_str()) || after.input_paths().any(|it| blame.edits.touches(&it));
    let is_moved = after.path.as_ref().is_some_and(|it| blame.edits.removes(&it.directory));
    (!is_plain && !is_moved).then(|| blame.setting(before, after))?
}

fn note_additions(ledger: &mut Ledger, owners: &[OwnerChange]) {
    let base = &ledger.blame.sides.base;
    for OwnerChange { after, .. } in owners.iter().filter(|change| !ledger.deleted_owners.contains(&change.after.key)) {
        for applied in
            after.inventory.objects.iter().filter(|it| base.owners_of(&after.cluster, &it.id).next().is_none())
        {
            let key = (after.cluster.clone(), applied.id.clone());
            let added =
                Change { after: Some(OwnedObject::new(after, applied)), ..Change::new(key.clone(), Fate::Added) };
            ledger.changes.entry(key).or_insert(added);
        }
    }
}

/// An owner whose loss takes nothing with it is no surprise, however it comes about. Nor is a generated one that
/// goes with the manifest of what generates it.
fn excuse_idle_owners(ledger: &mut Ledger) {
    let base = &ledger.blame.sides.base;
    let lost = ledger.changes.values().filter(|change| change.fate.is_lost());
    let cascaded = lost.filter(|change| change.chain.iter().any(|step| matches!(step, Step::Cascade(_))));
    let mut destructive: HashSet<_> = cascaded.map(|change| change.owned().owner.key.clone()).collect();
    destructive.extend(
        ledger.blind_spots.iter().filter(|spot| spot.risk == super::Risk::Pruned).map(|spot| spot.owner.key.clone()),
    );
    for change in ledger.changes.values_mut().filter(|change| change.fate.is_lost() && !change.holds_unseen_data) {
        let Some(owner) = base.as_owner(&change.cluster, &change.id) else { continue };
        let is_generated = owner.manifest.provenance.origin.is_templated();
        change.is_expected |= !destructive.contains(&owner.key)
            || (is_generated && ledger.blame.is_expected(&change.owned().owner.manifest, None));
    }
}

impl Plan {
    /// Adds what `later`, the plan once every pin has caught up, loses and this one does not.
    fn defer(&mut self, later: Self) {
        let mut deferred = Vec::new();
        for mut change in later.changes.into_iter().filter(|change| change.fate.is_lost()) {
            let is_held = self.head.owners_of(&change.cluster, &change.id).next().is_some()
                || claims::is_made_in(&self.head, &change);
            let is_out_of_sight =
                self.head.owner(&change.owned().owner.key).is_none_or(|it| !it.inventory.is_rendered());
            let position =
                self.changes.binary_search_by(|it| (&it.cluster, &it.id).cmp(&(&change.cluster, &change.id)));
            if (is_held || is_out_of_sight)
                && !position.is_ok_and(|position| self.changes[position].fate >= Fate::Orphaned)
            {
                if change.owned().owner.suspended_source.is_none() {
                    change.chain.push(Step::Waits(PIN));
                }
                deferred.push(Change { fate: Fate::Deferred, ..change });
            }
        }
        deferred.append(&mut self.changes);
        deferred.sort_by(|a, b| (&a.cluster, &a.id).cmp(&(&b.cluster, &b.id)));
        deferred.dedup_by(|a, b| (&a.cluster, &a.id) == (&b.cluster, &b.id));
        self.changes = deferred;
        let pruned: Vec<_> = later.blind_spots.into_iter().filter(|spot| unseen::is_pruned_later(spot, self)).collect();
        self.blind_spots.extend(pruned);

        // What will stop building is best said now, while the change that breaks it is in view.
        let breaks_later = |change: &OwnerChange| {
            let builds_now =
                self.head.owner(&change.after.key).is_some_and(|it| it.is_pinned && !it.rendering.outcome.is_broken());
            builds_now
                && change.after.rendering.outcome.is_broken()
                && change.before.as_ref().is_some_and(|it| it.rendering.is_rendered())
        };
        let breaking: Vec<_> = later.owners.into_iter().filter(breaks_later).collect();
        self.owners.extend(breaking);
    }
}
