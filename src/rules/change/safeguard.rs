//! Chooses the remedy for an object that a change loses, or puts at risk.

use super::data;
use crate::render::Guard;
use crate::rules::prelude::*;

/// For those of `changes` that are not acknowledged. Empty if any that holds data has none.
pub fn for_changes<'a>(cx: &ChangeContext<'a>, changes: &[&'a Change]) -> Remedy {
    let open = changes.iter().filter(|change| !cx.is_acknowledged(change));
    let remedies =
        open.map(|change| Some(for_change(cx, change)).filter(|it| !it.is_empty() || cx.holds(change).is_none()));
    remedies.collect::<Option<_>>().unwrap_or_default()
}

/// For an owner whose unseen objects are deleted, or whose known ones go out of sight.
pub fn for_unseen<'a>(cx: &ChangeContext<'a>, owner: &Owner) -> Remedy {
    let Some((plan, old)) = cx.plan.and_then(|plan| Some((plan, plan.base.owner(&owner.key)?))) else {
        return Remedy::default();
    };
    let remedy = match (keep_release(cx, old), cx.change_to(old).filter(|change| change.fate.is_lost())) {
        (Some(remedy), _) => remedy,
        (None, Some(change)) if survives(change) => hand_over(cx, change),
        (None, _) if data::installs_new_release(cx, old) => Remedy::by_hand(unseen_claims(old)),
        (None, Some(change)) => {
            [containers(cx, change), Remedy::first(spec_edits::orphan(old, &plan.base))].into_iter().collect()
        }

        (None, None) => Remedy::first(Vec::from_iter(spec_edits::stop_pruning(old))),
    };
    or_by_hand(cx, remedy, &old.key.id)
}

/// Turns each edit that no merge would deliver into a command. `subject` is what it was to save.
fn or_by_hand(cx: &ChangeContext, mut remedy: Remedy, subject: &ObjectId) -> Remedy {
    let Some(plan) = cx.plan else { return remedy };
    for edit in std::mem::take(&mut remedy.first) {
        let is_stale = || match edit.target(&plan.base) {
            None => Some("it is there, and no longer in Git"),
            Some(object) => edit.is_made_in(&object.node).then_some("the edit is in Git, and has not reached it"),
        };
        match edit.barrier(&plan.base).map(barrier_reason).or_else(is_stale) {
            Some(why) => remedy.by_hand.extend([Task::EditLive(edit, why), Task::Acknowledge(subject.clone())]),
            None => remedy.first.push(edit),
        }
    }
    remedy
}

fn for_change<'a>(cx: &ChangeContext<'a>, change: &'a Change) -> Remedy {
    let (Some(plan), Some(OwnedObject { owner, .. })) = (cx.plan, &change.before) else { return Remedy::default() };
    for step in &change.chain {
        match step {
            // No protection stops these.
            Step::Forced(_) | Step::Hooked(_) => return Remedy::default(),
            Step::ScaledDown(set) => {
                let retain = vec![spec_edits::retain_claims(owner, set)];
                return Remedy { first: retain.clone(), ..Remedy::along(retain) };
            }
            _ => {}
        }
    }
    if let Some(own) = plan.base.as_owner(&change.cluster, &change.id).filter(|_| change.holds_unseen_data) {
        return for_unseen(cx, own);
    }
    let is_stateful = cx.holds(change).is_some();
    let own = if let Some(remedy) = keep_release(cx, owner) {
        remedy
    } else if let Some(successor) = data::empty_successor(cx, change) {
        return Remedy::by_hand(data::transfer(change, successor));
    } else if let Some(tasks) = data::later_transfer(cx, change) {
        return Remedy::by_hand(tasks);
    } else if !is_taken_by_its_owner(cx, change) {
        Remedy::default()
    } else if survives(change) {
        hand_over(cx, change)
    } else if is_stateful {
        protect(cx, change)
    } else {
        Remedy::default()
    };
    let remedy = if is_stateful { [containers(cx, change), own].into_iter().collect() } else { own };
    let remedy = or_by_hand(cx, remedy, &change.id);
    // What holds no data is created again, which is not worth a command.
    let is_worth_it = is_stateful || plan.base.as_owner(&change.cluster, &change.id).is_some();
    if is_worth_it || remedy.by_hand.is_empty() { remedy } else { Remedy::default() }
}

/// Some owner applies the object at head.
fn survives(change: &Change) -> bool {
    change.after.is_some() && (change.fate.is_lost() || change.race)
}

/// Pins the name of a Helm release that the change renames only as a side effect.
pub fn keep_release<'a>(cx: &ChangeContext<'a>, old: &'a Owner) -> Option<Remedy> {
    let (plan, new) = (cx.plan?, cx.owner_at_head(old)?);
    let mut along = spec_edits::pin_release(old, new, [&plan.base, &plan.head]);
    along.extend(spec_edits::upgrade_in_place(old, new));
    let first = if old.key == new.key { Vec::new() } else { spec_edits::orphan(old, &plan.base) };
    (!along.is_empty()).then(|| Remedy { first, ..Remedy::along(along) })
}

/// Gets an object to its new owner, with all that it applies in turn.
fn hand_over<'a>(cx: &ChangeContext<'a>, mut change: &'a Change) -> Remedy {
    let Some(plan) = cx.plan else { return Remedy::default() };
    let old_owner = |change: &'a Change| &*change.before.as_ref().unwrap_or(change.owned()).owner;
    // A root may apply itself.
    while let Some(above) = cx.change_to(old_owner(change)).filter(|it| survives(it) && old_owner(it).key.id != it.id) {
        change = above;
    }
    let owner = old_owner(change);
    let is_gone = cx.change_to(owner).is_some_and(|it| it.fate.is_lost());
    // A release that nothing takes over is better uninstalled than left behind.
    let is_succeeded = !owner.prune_policy.is_stateful_when_unseen || cx.owner_at_head(owner).is_some();
    let is_whole = is_succeeded && !cx.loses_objects_for_good(owner);
    let has_no_protection = spec_edits::protect(owner, &change.id).is_empty();
    let orphan = spec_edits::orphan(owner, &plan.base);
    // Letting go does not stop an owner from pruning before it is deleted.
    let is_gone =
        is_gone && !change.chain.iter().any(|it| matches!(it, Step::PrunedByOldSpec(_) | Step::PrunedMidway(_)));
    if has_no_protection || (is_gone && !orphan.is_empty() && (is_whole || is_frozen(change))) {
        Remedy::first(orphan)
    } else {
        protect(cx, change)
    }
}

/// No merge will ever deliver an annotation to the object.
fn is_frozen(change: &Change) -> bool {
    change.before.as_ref().and_then(|it| it.owner.barrier(&it.applied)).is_some_and(|barrier| barrier.is_lasting())
}

fn protect(cx: &ChangeContext, change: &Change) -> Remedy {
    let Some(OwnedObject { owner, .. }) = &change.before else { return Remedy::default() };
    let is_pruned = || cx.change_to(owner).is_none_or(|it| !it.fate.is_lost());
    let instead = spec_edits::stop_pruning(owner).filter(|_| is_frozen(change) && is_pruned());
    Remedy::first(instead.map_or_else(|| spec_edits::protect(owner, &change.id), |edit| vec![edit]))
}

/// Protecting a Namespace, a CRD or a StatefulSet saves what it would have taken.
fn containers<'a>(cx: &ChangeContext<'a>, change: &Change) -> Remedy {
    let save = |it: &'a Change| if survives(it) { hand_over(cx, it) } else { protect(cx, it) };
    let container = |step: &Step| match step {
        Step::Contained(id) => super::find(cx.plan?, &change.cluster, id),
        _ => None,
    };
    change.chain.iter().filter_map(container).map(save).collect()
}

/// Whether the object would still go if its Namespace and its CRD stayed.
fn is_taken_by_its_owner(cx: &ChangeContext, change: &Change) -> bool {
    if !change.chain.iter().any(|step| matches!(step, Step::Contained(_))) {
        return true;
    }
    let OwnedObject { owner, applied } = change.owned();
    let is_listed = |owner: &Owner| owner.inventory.get(&change.id).is_some();
    let uninstalls = |step: &Step| matches!(step, Step::Cascade(id) | Step::Reinstalled(id) if *id == owner.key.id);
    let is_uninstalled = change.chain.iter().any(uninstalls) && applied.policy.cascade != Guard::Blocked;
    let is_pruned =
        cx.head.owner(&owner.key).is_some_and(|it| !is_listed(it) && it.prune_policy.can_prune(applied.policy));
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
