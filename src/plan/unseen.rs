//! Changes to inputs that cannot be read, such as remote charts and bases.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::blame::Blame;
use super::ledger::Ledger;
use super::{BlindSpot, Place, Plan, Risk, Side};
use crate::kustomize::Unseen;
use crate::manifest::Node;
use crate::render::upgrade::{self, DroppedPart, LossSign, NewlyRendered, is_same_input};
use crate::render::{Applied, Guard, Outcome, Owner};

fn only_in<'a>(own: &'a Owner, other: &'a Owner) -> impl Iterator<Item = &'a Unseen> {
    let others: HashSet<_> = other.inventory.unseen.iter().map(|it| (it.kind, &it.name)).collect();
    own.inventory.unseen_contents().filter(move |unseen| !others.contains(&(unseen.kind, &unseen.name)))
}

/// Whether the change writes `new` where one of `entries` stood. What is in no list is replaced by anything.
fn replaces(ledger: &Ledger, new: &Unseen, entries: &[crate::manifest::Span]) -> bool {
    let edits = ledger.blame.edits;
    let stands_in = |entry: &crate::manifest::Span| {
        let (Some(hunk), Some(file)) =
            (edits.hunk(Place::base(*entry)), edits.counterpart(Side::Base, entry.file.as_str()))
        else {
            return false;
        };
        std::iter::once(&new.span)
            .chain(&new.included_by)
            .any(|span| span.file.as_str() == file && hunk.other.contains(&span.line))
    };
    entries.is_empty() || entries.iter().any(stands_in)
}

/// Those of `leaving` that are certainly gone. The rest may be in an unseen input that took their place.
pub fn certainly_gone<'a>(
    ledger: &mut Ledger,
    before: &Owner,
    after: &Arc<Owner>,
    mut leaving: Vec<&'a Applied>,
) -> Vec<&'a Applied> {
    for unseen in only_in(after, before).filter(|_| after.prune_policy.prunes) {
        let is_hidden = |applied: &mut &Applied| {
            let is_applied = ledger.head_owner(&after.cluster, &applied.id).is_some();
            !is_applied && replaces(ledger, unseen, &applied.object.provenance.included_by)
        };
        let hidden: Vec<_> = leaving.extract_if(.., is_hidden).map(|applied| applied.id.clone()).collect();
        if !hidden.is_empty() {
            let place = Place::head(unseen.span);
            ledger.blind_spots.push(BlindSpot {
                risk: Risk::OutOfSight(hidden),
                owner: after.clone(),
                unseen: unseen.clone(),
                place,
            });
        }
    }
    leaving
}

/// Notes how the unseen inputs of an owner differ. `before` is `None` for a new owner.
pub fn compare(ledger: &mut Ledger, before: Option<&Arc<Owner>>, after: &Arc<Owner>) {
    let blame = ledger.blame;
    let spot = |risk, unseen: &Unseen, place| BlindSpot { risk, owner: after.clone(), unseen: unseen.clone(), place };
    let place_of = |unseen: &Unseen| match before {
        Some(before) if !blame.edits.is_changed(Place::head(unseen.span)) => blame.owner(before, after).place,
        _ => Place::head(unseen.span),
    };
    let known = before.map(|before| &before.inventory);
    if let Some(known) =
        known.filter(|it| it.is_rendered() && !it.objects.is_empty() && after.rendering.outcome == Outcome::Opaque)
    {
        let risk = Risk::OutOfSight(known.objects.iter().map(|applied| applied.id.clone()).collect());
        let prunes = after.prune_policy.prunes || before.is_some_and(|it| it.prune_policy.prunes);
        let risk = if prunes { risk } else { Risk::Updated };
        return ledger
            .blind_spots
            .extend(after.rendering.unseen.first().map(|unseen| spot(risk, unseen, place_of(unseen))));
    }
    let mut found = Vec::new();
    for unseen in &after.rendering.unseen {
        let is_reported =
            ledger.blind_spots.iter().rev().take_while(|it| it.owner.key == after.key).any(|it| it.unseen == *unseen);
        let mut olds =
            known.into_iter().flat_map(|known| &known.unseen).filter(|old| is_same_input(old, unseen)).peekable();
        let is_new = olds.peek().is_some() || unseen.holds_objects();
        if is_new && !is_reported && !olds.any(|old| old.version == unseen.version) {
            let values = known.and_then(|known| known.values_of(unseen)).zip(after.rendering.values_of(unseen));
            let (mut risk, place) = update(blame, values);
            if risk == Risk::Updated
                && let Some(doubt) = before.and_then(|before| upgrade::doubt(before, after, unseen))
            {
                risk = Risk::Doubtful(doubt.into());
            }
            found.push(spot(risk, unseen, place.unwrap_or_else(|| place_of(unseen))));
        }
    }
    if let Some(before) = before
        .filter(|before| before.cluster == after.cluster && (after.prune_policy.prunes || before.prune_policy.prunes))
    {
        let (arrived, mut in_view) = (Vec::from_iter(only_in(after, before)), None);
        for unseen in only_in(before, after).filter(|_| !after.rendering.outcome.is_broken()) {
            let entries: Vec<_> = std::iter::once(unseen.span).chain(unseen.included_by.iter().copied()).collect();
            let is_whole = before.inventory.outcome == Outcome::Opaque;
            let is_swap = |new| upgrade::is_swap(unseen, new, is_whole && after.prune_policy.is_stateful_when_unseen);
            let is_replaced = arrived.iter().any(|new| !is_swap(new) && (is_whole || replaces(ledger, new, &entries)));
            let seen = in_view.get_or_insert_with(|| NewlyRendered::new(before, after)).take(unseen);
            if seen.is_some()
                || (is_whole && after.prune_policy.is_stateful_when_unseen && after.rendering.is_rendered())
            {
                // A chart that is newly rendered is an upgrade, and no removal.
                let values = before.inventory.values_of(unseen).zip(seen.and_then(|chart| chart.values.as_ref()));
                let (risk, place) = update(blame, values);
                found.push(spot(risk, unseen, place.unwrap_or_else(|| blame.owner(before, after).place)));
            } else if !is_replaced && !before.prune_policy.is_idle_when_unseen {
                let unlisted =
                    || blame.unlisting(&entries, before.manifest.provenance.document, true).map(|cause| cause.place);
                found.push(spot(Risk::Pruned, unseen, unlisted().unwrap_or_else(|| blame.owner(before, after).place)));
            }
        }
        if !before.prune_policy.is_idle_when_unseen && after.prune_policy.inherited_prune != Guard::Blocked {
            found.extend(renamed_inputs(blame, before, after).map(|(unseen, place)| spot(Risk::Pruned, unseen, place)));
        }
        if after.prune_policy.prunes
            && after.prune_policy.inherited_prune != Guard::Blocked
            && !after.rendering.outcome.is_broken()
        {
            for chart in &before.inventory.unseen {
                let is_about_it = |spot: &BlindSpot, risk| spot.risk == risk && is_same_input(&spot.unseen, chart);
                let placed = |DroppedPart { unseen, entry, values: [old, new] }| {
                    let place = blame.difference(Some(&entry), None).or_else(|| blame.difference(old, new));
                    (unseen, place.unwrap_or_else(|| blame.owner(before, after).place))
                };
                let dropped: Vec<_> = upgrade::dropped_parts(before, after, chart).into_iter().map(placed).collect();
                if !dropped.is_empty() && !found.iter().any(|spot| is_about_it(spot, Risk::Pruned)) {
                    let has_its_cause = |spot: &BlindSpot| {
                        matches!(spot.risk, Risk::Storage(..)) && dropped.iter().any(|(_, place)| *place == spot.place)
                    };
                    found.retain(|spot| !is_about_it(spot, Risk::Updated) && !has_its_cause(spot));
                    found.extend(dropped.iter().map(|(unseen, place)| spot(Risk::Pruned, unseen, *place)));
                }
            }
        }
    }
    ledger.blind_spots.append(&mut found);
}

/// The risk of updating an input, given its old and new values if it is a chart, with the line that raises that risk.
fn update(blame: &Blame, values: Option<(&Node, &Node)>) -> (Risk, Option<Place>) {
    match values.and_then(|(old, new)| upgrade::sign_of_loss(old, new)) {
        Some(LossSign { loss, how, before, after }) => {
            (loss.map_or(Risk::Doubtful(how.clone()), |loss| Risk::Storage(loss, how)), blame.difference(before, after))
        }
        None => (Risk::Updated, None),
    }
}

/// Whether `spot`, from the plan once every pin has caught up, prunes what the cluster holds and `plan` lets stand.
pub fn is_pruned_later(spot: &BlindSpot, plan: &Plan) -> bool {
    let is_reported = |known: &BlindSpot| {
        known.risk == Risk::Pruned && known.owner.key == spot.owner.key && is_same_input(&known.unseen, &spot.unseen)
    };
    spot.risk == Risk::Pruned
        && plan
            .head
            .owner(&spot.owner.key)
            .is_some_and(|owner| owner.inventory.unseen.iter().any(|it| upgrade::is_part_of(&spot.unseen, it)))
        && !plan.blind_spots.iter().any(is_reported)
}

/// The inputs that are still there, but whose objects get another namespace or name, each with the line that does it.
fn renamed_inputs<'a>(
    blame: &'a Blame,
    before: &'a Owner,
    after: &'a Owner,
) -> impl Iterator<Item = (&'a Unseen, Place)> {
    let mut at_head = HashMap::<_, Vec<_>>::default();
    for new in after.inventory.unseen_contents() {
        at_head.entry((new.kind, &new.name)).or_default().push(&new.naming);
    }
    before.inventory.unseen_contents().filter_map(move |old| {
        let namings = at_head.get(&(old.kind, &old.name))?;
        if namings.iter().any(|new| new.gives_the_same_ids(&old.naming)) {
            return None;
        }
        let written = namings.iter().flat_map(|new| new.set_by.iter().rev().copied().map(Place::head));
        let mut lines = written.chain(old.naming.set_by.iter().rev().copied().map(Place::base));
        let unlisted = || Some(blame.unlisting(&old.included_by, before.manifest.provenance.document, true)?.place);
        let place = unlisted().or_else(|| lines.find(|place| blame.edits.is_gone(*place)));
        Some((old, place.unwrap_or_else(|| blame.owner(before, after).place)))
    })
}
