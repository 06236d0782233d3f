//! Chooses the remedy for an object that a change loses, or puts at risk.

use super::{Review, data};
use crate::manifest::ObjectId;
use crate::plan::{Change, Fate, OwnedObject, Step};
use crate::remedy::{Remedy, Task, levers};
use crate::render::{Guard, Owner};
use crate::rules::barrier;

/// For those of `changes` that are not acknowledged. Empty if any that holds data has none.
pub fn for_changes<'a>(review: &Review<'a>, changes: &[&'a Change]) -> Remedy {
    let open = changes.iter().filter(|change| !review.is_acknowledged(change));
    let remedies = open
        .map(|change| Some(for_change(review, change)).filter(|it| !it.is_empty() || review.holds(change).is_none()));
    remedies.collect::<Option<_>>().unwrap_or_default()
}

/// For an owner whose unseen objects are deleted, or whose known ones go out of sight.
pub fn for_unseen<'a>(review: &Review<'a>, owner: &Owner) -> Remedy {
    let Some((plan, old)) = review.plan.and_then(|plan| Some((plan, plan.base.owner(&owner.key)?))) else {
        return Remedy::default();
    };
    let remedy = match (keep_release(review, old), review.change_to(old).filter(|change| change.fate.is_lost())) {
        (Some(remedy), _) => remedy,
        (None, Some(change)) if survives(change) => hand_over(review, change),
        (None, Some(_)) if data::starts_afresh(review, old) => Remedy::by_hand(unseen_claims(old)),
        (None, Some(change)) => {
            [containers(review, change), Remedy::first(levers::orphan(old, &plan.base))].into_iter().collect()
        }
        (None, None) if data::starts_afresh(review, old) => Remedy::by_hand(unseen_claims(old)),
        (None, None) => Remedy::first(Vec::from_iter(levers::stop_pruning(old))),
    };
    or_by_hand(review, remedy, &old.key.id)
}

/// Turns each edit that no merge would deliver into a command. `subject` is what it was to save.
fn or_by_hand(review: &Review, mut remedy: Remedy, subject: &ObjectId) -> Remedy {
    let Some(plan) = review.plan else { return remedy };
    for edit in std::mem::take(&mut remedy.first) {
        let is_stale = || match edit.target(&plan.base) {
            None => Some("it is there, and no longer in Git"),
            Some(object) => edit.is_made_in(&object.node).then_some("the edit is in Git, and has not reached it"),
        };
        match edit.barrier(&plan.base).map(barrier::reason).or_else(is_stale) {
            Some(why) => remedy.by_hand.extend([Task::EditLive(edit, why), Task::Acknowledge(subject.clone())]),
            None => remedy.first.push(edit),
        }
    }
    remedy
}

fn for_change<'a>(review: &Review<'a>, change: &'a Change) -> Remedy {
    let (Some(plan), Some(OwnedObject { owner, .. })) = (review.plan, &change.before) else { return Remedy::default() };
    for step in &change.chain {
        match step {
            // No protection stops these.
            Step::Forced(_) | Step::Hooked(_) => return Remedy::default(),
            Step::ScaledDown(set) => {
                let retain = vec![levers::retain_claims(owner, set)];
                return Remedy { first: retain.clone(), ..Remedy::along(retain) };
            }
            _ => {}
        }
    }
    if let Some(own) = plan.base.as_owner(&change.cluster, &change.id).filter(|_| change.holds_unseen_data) {
        return for_unseen(review, own);
    }
    let is_stateful = review.holds(change).is_some();
    let own = if let Some(remedy) = keep_release(review, owner) {
        remedy
    } else if let Some(successor) = data::empty_successor(review, change) {
        return Remedy::by_hand(data::transfer(change, successor));
    } else if let Some(tasks) = data::later_transfer(review, change) {
        return Remedy::by_hand(tasks);
    } else if !is_taken_by_its_owner(review, change) {
        Remedy::default()
    } else if survives(change) {
        hand_over(review, change)
    } else if is_stateful {
        protect(review, change)
    } else {
        Remedy::default()
    };
    let remedy = if is_stateful { [containers(review, change), own].into_iter().collect() } else { own };
    let remedy = or_by_hand(review, remedy, &change.id);
    // What holds no data is created again, which is not worth a command.
    if is_stateful || remedy.by_hand.is_empty() || plan.base.as_owner(&change.cluster, &change.id).is_some() {
        remedy
    } else {
        Remedy::default()
    }
}

/// Some owner applies the object at head.
fn survives(change: &Change) -> bool {
    change.after.is_some() && (change.fate.is_lost() || change.race)
}

/// A release whose objects get other names only as a side effect keeps them.
pub fn keep_release<'a>(review: &Review<'a>, old: &'a Owner) -> Option<Remedy> {
    let (plan, new) = (review.plan?, review.heir(old)?);
    let mut along = levers::pin_release(old, new, [&plan.base, &plan.head]);
    along.extend(levers::upgrade_in_place(old, new));
    let first = if old.key == new.key { Vec::new() } else { levers::orphan(old, &plan.base) };
    (!along.is_empty()).then(|| Remedy { first, ..Remedy::along(along) })
}

/// Gets an object to its new owner, with all that it applies in turn.
fn hand_over<'a>(review: &Review<'a>, mut change: &'a Change) -> Remedy {
    let Some(plan) = review.plan else { return Remedy::default() };
    let giver = |change: &'a Change| &*change.before.as_ref().unwrap_or(change.owned()).owner;
    // A root may apply itself.
    while let Some(above) = review.change_to(giver(change)).filter(|it| survives(it) && giver(it).key.id != it.id) {
        change = above;
    }
    let owner = giver(change);
    let is_gone = review.change_to(owner).is_some_and(|it| it.fate.is_lost());
    // A release that nothing takes over is better uninstalled than left behind.
    let is_succeeded = !owner.prune_policy.is_stateful_when_unseen || review.heir(owner).is_some();
    let is_whole = is_succeeded && !review.loses_objects_for_good(owner);
    let has_no_protection = levers::protect(owner, &change.id).is_empty();
    let orphan = levers::orphan(owner, &plan.base);
    // Letting go does not stop an owner from pruning before it is deleted.
    let is_gone =
        is_gone && !change.chain.iter().any(|it| matches!(it, Step::PrunedByOldSpec(_) | Step::PrunedMidway(_)));
    if has_no_protection || (is_gone && !orphan.is_empty() && (is_whole || is_frozen(change))) {
        Remedy::first(orphan)
    } else {
        protect(review, change)
    }
}

/// No merge will ever deliver an annotation to the object.
fn is_frozen(change: &Change) -> bool {
    change.before.as_ref().and_then(|it| it.owner.barrier(&it.applied)).is_some_and(|barrier| barrier.is_lasting())
}

fn protect(review: &Review, change: &Change) -> Remedy {
    let Some(OwnedObject { owner, .. }) = &change.before else { return Remedy::default() };
    let is_pruned = || review.change_to(owner).is_none_or(|it| !it.fate.is_lost());
    let instead = levers::stop_pruning(owner).filter(|_| is_frozen(change) && is_pruned());
    Remedy::first(instead.map_or_else(|| levers::protect(owner, &change.id), |edit| vec![edit]))
}

/// Protecting a Namespace, a CRD or a StatefulSet saves what it would have taken.
fn containers<'a>(review: &Review<'a>, change: &Change) -> Remedy {
    let save = |it: &'a Change| if survives(it) { hand_over(review, it) } else { protect(review, it) };
    let container = |step: &Step| match step {
        Step::Contained(id) => super::find(review.plan?, &change.cluster, id),
        _ => None,
    };
    change.chain.iter().filter_map(container).map(save).collect()
}

/// Whether the object would still go if its Namespace and its CRD stayed.
fn is_taken_by_its_owner(review: &Review, change: &Change) -> bool {
    if !change.chain.iter().any(|step| matches!(step, Step::Contained(_))) {
        return true;
    }
    let OwnedObject { owner, applied } = change.owned();
    let is_listed = |owner: &Owner| owner.inventory.get(&change.id).is_some();
    let uninstalls = |step: &Step| matches!(step, Step::Cascade(id) | Step::Reinstalled(id) if *id == owner.key.id);
    let is_uninstalled = change.chain.iter().any(uninstalls) && applied.policy.cascade != Guard::Blocked;
    let is_pruned =
        review.head.owner(&owner.key).is_some_and(|it| !is_listed(it) && it.prune_policy.can_prune(applied.policy));
    is_listed(owner) && (is_uninstalled || is_pruned)
}

/// For a release that starts afresh, and whose claims have no known names.
pub fn unseen_claims(old: &Owner) -> Vec<Task> {
    let id = &old.key.id;
    let text = format!(
        "See whether the unread chart of `{id}` makes a claim. `--fetch` reads it, and gives the steps for each"
    );
    vec![Task::Other(text), Task::Acknowledge(id.clone())]
}

/// It is deleted, and no owner applies it at head.
pub fn is_gone_for_good(change: &Change) -> bool {
    change.after.is_none() && change.fate >= Fate::Deferred
}
