//! Changes that reach into inputs which cannot be read.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::blame::Blame;
use super::in_view::InView;
use super::ledger::Ledger;
use super::storage::Sign;
use super::{BlindSpot, Place, Plan, Risk, Side, publisher, storage, subcharts};
use crate::kustomize::{InputKind, Unseen};
use crate::manifest::Node;
use crate::meter::{self, cost};
use crate::render::{Applied, Guard, Outcome, Owner};

fn is_same_input(a: &Unseen, b: &Unseen) -> bool {
    a.kind == b.kind && a.name == b.name
}

/// Whether two addresses may be of one project, at another host, owner or path.
fn is_same_project(a: &str, b: &str) -> bool {
    fn project(address: &str) -> &str {
        let rest = address.split_once("://").map_or(address, |(_, rest)| rest);
        let name = match rest.split_once("//") {
            Some((repository, _)) => repository.rsplit('/').next(),
            None => rest.split(['/', ':']).take(3).last(),
        };
        name.unwrap_or(rest).split('.').next().unwrap_or(rest)
    }
    a.contains(project(b)) || b.contains(project(a))
}

fn only_in<'a>(own: &'a Owner, other: &'a Owner) -> impl Iterator<Item = &'a Unseen> {
    let others: HashSet<_> = other.inventory.unseen.iter().map(|it| (it.kind, &it.name)).collect();
    own.inventory.unseen_contents().filter(move |unseen| !others.contains(&(unseen.kind, &unseen.name)))
}

/// Whether the change writes `new` where one of `entries` stood. What is in no list is replaced by anything.
fn replaces(ledger: &Ledger, new: &Unseen, entries: &[crate::manifest::Span]) -> bool {
    meter::add(cost::FILE_LOOK_UP * (1 + entries.len()));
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
pub fn accounted_for<'a>(
    ledger: &mut Ledger,
    before: &Owner,
    after: &Arc<Owner>,
    mut leaving: Vec<&'a Applied>,
) -> Vec<&'a Applied> {
    for unseen in only_in(after, before).filter(|_| after.sync_policy.prunes) {
        meter::add(cost::FILE_LOOK_UP * leaving.len());
        let is_hidden = |applied: &mut &Applied| {
            let is_applied = ledger.holder(&after.cluster, &applied.id).is_some();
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
        let prunes = after.sync_policy.prunes || before.is_some_and(|it| it.sync_policy.prunes);
        let risk = if prunes { risk } else { Risk::Updated };
        return ledger
            .blind_spots
            .extend(after.rendering.unseen.first().map(|unseen| spot(risk, unseen, place_of(unseen))));
    }
    // Each unseen input is looked for among the others.
    let inputs = after.rendering.unseen.len() + known.map_or(0, |known| known.unseen.len());
    meter::add(inputs * inputs / 2);
    let mut found = Vec::new();
    for unseen in &after.rendering.unseen {
        let is_reported =
            ledger.blind_spots.iter().rev().take_while(|it| it.owner.key == after.key).any(|it| it.unseen == *unseen);
        let mut olds =
            known.into_iter().flat_map(|known| &known.unseen).filter(|old| is_same_input(old, unseen)).peekable();
        let is_news = olds.peek().is_some() || unseen.holds_objects();
        if is_news && !is_reported && !olds.any(|old| old.version == unseen.version) {
            let values = known.and_then(|known| known.values_of(unseen)).zip(after.rendering.values_of(unseen));
            let (mut risk, place) = update(blame, values);
            if risk == Risk::Updated
                && let Some(doubt) = before.and_then(|before| doubt(before, after, unseen))
            {
                risk = Risk::Doubtful(doubt.into());
            }
            found.push(spot(risk, unseen, place.unwrap_or_else(|| place_of(unseen))));
        }
    }
    if let Some(before) = before
        .filter(|before| before.cluster == after.cluster && (after.sync_policy.prunes || before.sync_policy.prunes))
    {
        let (arrived, mut in_view) = (Vec::from_iter(only_in(after, before)), None);
        for unseen in only_in(before, after).filter(|_| !after.rendering.outcome.is_broken()) {
            let entries: Vec<_> = std::iter::once(unseen.span).chain(unseen.included_by.iter().copied()).collect();
            let is_whole = before.inventory.outcome == Outcome::Opaque;
            // Another chart has other objects. A release of its own says so itself, by being reinstalled.
            let is_swap = |new: &Unseen| match [unseen.kind, new.kind] {
                [InputKind::Chart, InputKind::Chart] => !(is_whole && after.sync_policy.is_stateful_when_unseen),
                [InputKind::RemoteBase, InputKind::RemoteBase] => !is_same_project(&unseen.name, &new.name),
                _ => false,
            };
            let is_replaced = arrived.iter().any(|new| !is_swap(new) && (is_whole || replaces(ledger, new, &entries)));
            let seen = in_view.get_or_insert_with(|| InView::new(before, after)).take(unseen);
            if seen.is_some()
                || (is_whole && after.sync_policy.is_stateful_when_unseen && after.rendering.is_rendered())
            {
                // A chart that comes into view is upgraded like any other.
                let values = before.inventory.values_of(unseen).zip(seen.and_then(|chart| chart.values.as_ref()));
                let (risk, place) = update(blame, values);
                found.push(spot(risk, unseen, place.unwrap_or_else(|| blame.owner(before, after).place)));
            } else if !is_replaced && !before.sync_policy.is_idle_when_unseen {
                let unlisted =
                    || blame.unlisting(&entries, before.manifest.provenance.document, true).map(|cause| cause.place);
                found.push(spot(Risk::Pruned, unseen, unlisted().unwrap_or_else(|| blame.owner(before, after).place)));
            }
        }
        if !before.sync_policy.is_idle_when_unseen && after.sync_policy.inherited_prune != Guard::Blocked {
            found.extend(displaced(blame, before, after).map(|(unseen, place)| spot(Risk::Pruned, unseen, place)));
        }
        if after.sync_policy.prunes
            && after.sync_policy.inherited_prune != Guard::Blocked
            && !after.rendering.outcome.is_broken()
        {
            for chart in &before.inventory.unseen {
                let is_about_it = |spot: &BlindSpot, risk| spot.risk == risk && is_same_input(&spot.unseen, chart);
                let dropped = subcharts::dropped(blame, before, after, chart);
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
    match values.and_then(|(old, new)| storage::loss(old, new)) {
        Some(Sign { loss, how, before, after }) => {
            (loss.map_or(Risk::Doubtful(how.clone()), |loss| Risk::Storage(loss, how)), blame.difference(before, after))
        }
        None => (Risk::Updated, None),
    }
}

/// Why an update of an unseen chart is no routine one, although its values show no loss.
fn doubt(before: &Owner, after: &Owner, new: &Unseen) -> Option<&'static str> {
    let old = before.inventory.unseen.iter().find(|old| is_same_input(old, new))?;
    let values = before.inventory.values_of(old)?;
    let major = |chart: &Unseen| chart.version.trim_start_matches('v').split_once('.')?.0.parse::<u32>().ok();
    if publisher::has_changed(before, after, &new.name) {
        return Some("the chart comes from another publisher");
    }
    let is_major = major(old).zip(major(new)).is_some_and(|(old, new)| old != new);
    (is_major && storage::asks_for_a_claim(values))
        .then_some("the chart makes a claim, and takes another major version")
}

/// Whether `spot`, from the plan once every pin has caught up, prunes what the cluster holds and `plan` lets stand.
pub fn is_pruned_later(spot: &BlindSpot, plan: &Plan) -> bool {
    let is_part_of = |held: &Unseen| {
        meter::add(cost::LOOK);
        is_same_input(held, &spot.unseen) || [held.kind, spot.unseen.kind] == [InputKind::Chart, InputKind::Dependency]
    };
    let is_reported = |known: &BlindSpot| {
        meter::add(cost::LOOK);
        known.risk == Risk::Pruned && known.owner.key == spot.owner.key && is_same_input(&known.unseen, &spot.unseen)
    };
    spot.risk == Risk::Pruned
        && plan.head.owner(&spot.owner.key).is_some_and(|owner| owner.inventory.unseen.iter().any(is_part_of))
        && !plan.blind_spots.iter().any(is_reported)
}

/// The inputs that are still there, but whose objects get another namespace or name, each with the line that does it.
fn displaced<'a>(blame: &'a Blame, before: &'a Owner, after: &'a Owner) -> impl Iterator<Item = (&'a Unseen, Place)> {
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
