//! Changes to inputs that cannot be read, such as remote charts and bases.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::blame::Blame;
use super::edits::Edits;
use super::ledger::Ledger;
use super::{BlindSpot, Place, Plan, Risk, Side};
use crate::kustomize::{InputKind, Unseen};
use crate::manifest::{Node, Span};
use crate::render::upgrade::{self, DroppedPart, LossSign, NewlyRendered, is_same_input};
use crate::render::{Applied, Guard, Outcome, Owner};

fn only_in<'a>(own: &'a Owner, other: &'a Owner) -> impl Iterator<Item = &'a Unseen> {
    let others: HashSet<_> = other.inventory.unseen.iter().map(|it| (it.kind, &it.name)).collect();
    own.inventory.unseen_contents().filter(move |unseen| !others.contains(&(unseen.kind, &unseen.name)))
}

/// Whether the change writes `new` where one of `entries` stood. With no entries, any new input counts.
fn replaces(edits: &Edits, new: &Unseen, entries: &[Span]) -> bool {
    let stands_in = |entry: &Span| {
        let (hunk, file) = (edits.hunk(Place::base(*entry))?, edits.counterpart(Side::Base, entry.file.as_str())?);
        let mut lines = new.included_by.iter().chain([&new.span]);
        lines.find(|it| it.file.as_str() == file && hunk.other.contains(&it.line))
    };
    entries.is_empty() || entries.iter().find_map(stands_in).is_some()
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
            !is_applied && replaces(ledger.blame.edits, unseen, &applied.object.provenance.included_by)
        };
        let hidden: Vec<_> = leaving.extract_if(.., is_hidden).map(|applied| applied.id.clone()).collect();
        if !hidden.is_empty() {
            ledger.blind_spots.push(BlindSpot::new(Risk::OutOfSight(hidden), after, unseen, Place::head(unseen.span)));
        }
    }
    leaving
}

/// Notes how the unseen inputs of an owner differ. `before` is `None` for a new owner.
pub fn compare(ledger: &mut Ledger, before: Option<&Arc<Owner>>, after: &Arc<Owner>) {
    let blame = ledger.blame;
    let place_of = |unseen: &Unseen| match before {
        Some(before) if !blame.edits.is_changed(Place::head(unseen.span)) => blame.owner(before, after).place,
        _ => Place::head(unseen.span),
    };
    let known = before.map(|before| &before.inventory);
    let prunes = after.prune_policy.prunes || before.is_some_and(|it| it.prune_policy.prunes);
    let is_opaque = after.rendering.outcome == Outcome::Opaque;
    if let Some(known) = known.filter(|it| is_opaque && it.is_rendered() && !it.objects.is_empty()) {
        let ids = known.objects.iter().map(|applied| applied.id.clone());
        let risk = if prunes { Risk::OutOfSight(ids.collect()) } else { Risk::Updated };
        // An Application is unseen because its generator is, and that tells why.
        let cause = after.rendering.unseen.iter().min_by_key(|it| it.kind == InputKind::Application);
        let spot = cause.map(|unseen| BlindSpot::new(risk, after, unseen, place_of(unseen)));
        return ledger.blind_spots.extend(spot);
    }
    let mut found = Vec::new();
    for unseen in &after.rendering.unseen {
        let mut reported = ledger.blind_spots.iter().rev().take_while(|it| it.owner.key == after.key);
        let mut olds = known.into_iter().flat_map(|it| &it.unseen).filter(|old| is_same_input(old, unseen)).peekable();
        let counts = olds.peek().is_some() || unseen.holds_objects();
        if counts && !reported.any(|it| it.unseen == *unseen) && !olds.any(|old| old.version == unseen.version) {
            let values = known.and_then(|known| known.values_of(unseen)).zip(after.rendering.values_of(unseen));
            let (risk, place) = update(blame, values);
            let doubt = before.filter(|_| risk == Risk::Updated).and_then(|it| upgrade::doubt(it, after, unseen));
            let risk = doubt.map_or(risk, |doubt| Risk::Doubtful(doubt.into()));
            found.push(BlindSpot::new(risk, after, unseen, place.unwrap_or_else(|| place_of(unseen))));
        }
    }
    if let Some(before) = before.filter(|before| before.cluster == after.cluster && prunes) {
        let mut losses = Losses { blame, before, after, found: &mut found };
        let (builds, is_guarded) =
            (!after.rendering.outcome.is_broken(), after.prune_policy.inherited_prune == Guard::Blocked);
        if builds {
            losses.add_removed();
        }
        if !is_guarded && !before.prune_policy.is_idle_when_unseen {
            losses.add_renamed();
        }
        if builds && !is_guarded && after.prune_policy.prunes {
            before.inventory.unseen.iter().for_each(|input| losses.add_dropped_parts(input));
        }
    }
    ledger.blind_spots.append(&mut found);
}

/// Finds the unseen inputs whose objects an owner prunes.
struct Losses<'a> {
    blame: &'a Blame<'a>,
    before: &'a Owner,
    after: &'a Arc<Owner>,
    found: &'a mut Vec<BlindSpot>,
}

impl Losses<'_> {
    /// With no line of its own, it stands at whatever changed the owner.
    fn spot(&self, risk: Risk, unseen: &Unseen, place: Option<Place>) -> BlindSpot {
        let place = place.unwrap_or_else(|| self.blame.owner(self.before, self.after).place);
        BlindSpot::new(risk, self.after, unseen, place)
    }

    fn unlisting(&self, entries: &[Span]) -> Option<Place> {
        Some(self.blame.unlisting(entries, self.before.manifest.provenance.document, true)?.place)
    }

    /// The inputs that are gone, with nothing unseen in their place.
    fn add_removed(&mut self) {
        let Self { blame, before, after, .. } = *self;
        let (arrived, mut rendered) = (Vec::from_iter(only_in(after, before)), None);
        let is_whole = before.inventory.outcome == Outcome::Opaque;
        let is_a_release = is_whole && after.prune_policy.is_stateful_when_unseen;
        for unseen in only_in(before, after) {
            let entries = [&[unseen.span], &unseen.included_by[..]].concat();
            let mut alike = arrived.iter().filter(|new| !upgrade::is_swap(unseen, new, is_a_release));
            let is_replaced = alike.any(|new| is_whole || replaces(blame.edits, new, &entries));
            let seen = rendered.get_or_insert_with(|| NewlyRendered::new(before, after)).take(unseen);
            if seen.is_some() || (is_a_release && after.rendering.is_rendered()) {
                // An input that is newly rendered is an upgrade, and no removal.
                let values = before.inventory.values_of(unseen).zip(seen.and_then(|chart| chart.values.as_ref()));
                let (risk, place) = update(blame, values);
                self.found.push(self.spot(risk, unseen, place));
            } else if !is_replaced && !before.prune_policy.is_idle_when_unseen {
                self.found.push(self.spot(Risk::Pruned, unseen, self.unlisting(&entries)));
            }
        }
    }

    /// The inputs that are still there, but whose objects get another namespace or name.
    fn add_renamed(&mut self) {
        let mut at_head = HashMap::<_, Vec<_>>::default();
        for new in self.after.inventory.unseen_contents() {
            at_head.entry((new.kind, &new.name)).or_default().push(&new.naming);
        }
        for old in self.before.inventory.unseen_contents() {
            let namings = at_head.get(&(old.kind, &old.name));
            let Some(namings) = namings.filter(|all| !all.iter().any(|new| new.gives_the_same_ids(&old.naming))) else {
                continue;
            };
            let written = namings.iter().flat_map(|new| new.set_by.iter().rev().copied().map(Place::head));
            let mut lines = written.chain(old.naming.set_by.iter().rev().copied().map(Place::base));
            let place = self.unlisting(&old.included_by).or_else(|| lines.find(|it| self.blame.edits.is_gone(*it)));
            self.found.push(self.spot(Risk::Pruned, old, place));
        }
    }

    /// The parts of `input` that its upgrade drops. They take the place of vaguer findings about the same edit.
    fn add_dropped_parts(&mut self, input: &Unseen) {
        let is_about_it = |spot: &BlindSpot, risk| spot.risk == risk && is_same_input(&spot.unseen, input);
        let spot = |DroppedPart { unseen, entry, values: [old, new] }| {
            let place = self.blame.difference(Some(&entry), None).or_else(|| self.blame.difference(old, new));
            self.spot(Risk::Pruned, &unseen, place)
        };
        let dropped: Vec<_> = upgrade::dropped_parts(self.before, self.after, input).into_iter().map(spot).collect();
        if !dropped.is_empty() && !self.found.iter().any(|spot| is_about_it(spot, Risk::Pruned)) {
            let has_its_cause = |spot: &BlindSpot| {
                matches!(spot.risk, Risk::Storage(..)) && dropped.iter().any(|it| it.place == spot.place)
            };
            self.found.retain(|spot| !is_about_it(spot, Risk::Updated) && !has_its_cause(spot));
            self.found.extend(dropped);
        }
    }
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
    let mut live = plan.head.owner(&spot.owner.key).into_iter().flat_map(|owner| &owner.inventory.unseen);
    spot.risk == Risk::Pruned
        && live.any(|it| upgrade::is_part_of(&spot.unseen, it))
        && !plan.blind_spots.iter().any(is_reported)
}
