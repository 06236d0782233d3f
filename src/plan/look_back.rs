//! Picks the owners for which base may not be what the cluster holds, where that bears on the change.

use std::cell::LazyCell;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::edits::Edits;
use super::history::HistoryQuery;
use super::immutable::{has_fixed_fields, refused_change};
use super::waiting::{self, is_waiting, leaves_nothing};
use crate::manifest::{ObjectId, Origin};
use crate::render::{Applied, Fleet, Guard, Owner, OwnerKey};
use crate::snapshot::path;

pub fn queries<'a>(
    base: &'a Fleet,
    head: &Fleet,
    edits: &Edits,
    blocked: &[HashSet<OwnerKey>; 2],
) -> Vec<HistoryQuery<'a>> {
    let losing = LazyCell::new(|| losing(base, head));
    let removes_unread = LazyCell::new(|| removes_unread_manifest(base, edits));
    // An owner whose spec does not arrive prunes by the spec that it has.
    let mut stale_owners = HashMap::<_, Vec<_>>::default();
    let mut above_losses = HashSet::default();
    for child in base.owners() {
        let Some(parent) = child.parent.as_ref().and_then(|key| base.owner(key)) else { continue };
        let is_stale = is_waiting(parent, &blocked[0]) || parent.rendering.skips_updates_of(&child.key.id);
        // Its suspension may not have arrived either, and others wait for it.
        let holds_others_back = || child.order.suspension.is_some() && !losing.is_empty();
        if is_stale && (losing.contains(&child.key) || holds_others_back() || *removes_unread) {
            stale_owners.entry(&parent.key).or_default().push(child.key.id.clone());
        }
        if waiting::is_manual(parent) && losing.contains(&child.key) {
            above_losses.insert(&parent.key);
        }
    }
    let query = |before: &'a Arc<Owner>| {
        let has_losing_child = above_losses.contains(&before.key);
        let stale_owners = stale_owners.get(&before.key).cloned().unwrap_or_default();
        query(before, head.owner(&before.key).map(Arc::as_ref), stale_owners, has_losing_child, blocked)
    };
    base.owners().par_iter().filter_map(query).collect()
}

/// For an audit, which has no head: the protected objects that are never updated.
pub fn of_protection<'a>(fleet: &'a Fleet) -> Vec<HistoryQuery<'a>> {
    let query = |owner: &'a Arc<Owner>| {
        let objects = owner.rendering.objects.iter().filter(|it| it.policy.barrier.is_some() && is_protected(it));
        let objects: Vec<_> = objects.map(|applied| applied.id.clone()).collect();
        (!objects.is_empty()).then(|| HistoryQuery { objects, ..HistoryQuery::of(owner) })
    };
    fleet.owners().iter().filter_map(query).collect()
}

fn query<'a>(
    before: &'a Arc<Owner>,
    after: Option<&Owner>,
    stale_owners: Vec<ObjectId>,
    has_losing_child: bool,
    [blocked_before, blocked_after]: &[HashSet<OwnerKey>; 2],
) -> Option<HistoryQuery<'a>> {
    let mut query = HistoryQuery { objects: stale_owners, ..HistoryQuery::of(before) };
    if before.rendering.outcome.is_broken() {
        // An owner that stays broken prunes nothing.
        let is_recent_only = after.is_some_and(|it| it.rendering.outcome.is_broken());
        return Some(HistoryQuery { is_recent_only, ..query });
    }
    if before.rendering.lacks_a_download() && after.is_none_or(|it| !it.rendering.may_stall()) {
        // The version may have been withdrawn since it was applied, so only a recent one that exists tells more.
        return Some(HistoryQuery { is_recent_only: true, ..query });
    }
    let was_waiting = is_waiting(before, blocked_before);
    let is_resumed = was_waiting && after.is_none_or(|after| !is_waiting(after, blocked_after));
    let mut is_at_stake = is_resumed || (before.suspended_source.is_some() && before.parent.is_some());
    if before.prune_policy.prunes_leftovers && before.rendering.is_rendered() {
        query.wants_leftovers = after.is_some_and(|after| starts_to_prune(before, after));
        query.reads_all_recent = after.map_or(before.prune_policy.cascades, |_| query.wants_leftovers);
    }
    query.reads_all_recent |= has_losing_child;
    let is_compared =
        after.is_none_or(|it| it.rendering.is_rendered() && !Arc::ptr_eq(&it.rendering, &before.rendering));
    for old in before.rendering.objects.iter().take_while(|_| is_compared) {
        let new = after.and_then(|after| after.rendering.get(&old.id));
        if receives_missed_updates(before, after, old, new) {
            query.objects.push(old.id.clone());
        }
        is_at_stake |= was_waiting && new.is_none();
        query.reads_all_recent |= new.map_or_else(|| is_protected(old), |new| may_end_a_refusal(old, new));
    }
    // A round with fewer downloads may have looked back already.
    let was_recalled = !Arc::ptr_eq(&before.rendering, &before.inventory);
    (is_at_stake || was_recalled || query.reads_all_recent || !query.objects.is_empty()).then_some(query)
}

fn starts_to_prune(before: &Owner, after: &Owner) -> bool {
    let lets_go = before.prune_policy.keeps.is_some() && before.prune_policy.keeps != after.prune_policy.keeps;
    leaves_nothing(after) && (!leaves_nothing(before) || lets_go)
}

/// Whether the object has missed updates, and the change removes it, marks it or lets them through.
fn receives_missed_updates(before: &Owner, after: Option<&Owner>, old: &Applied, new: Option<&Applied>) -> bool {
    let ignored = |owner: &Owner| owner.rendering.ignored_fields.get(&old.id).cloned();
    match (old.policy.barrier, after.zip(new)) {
        (Some(_), None) => true,
        (Some(_), Some((_, new))) => new.policy.barrier.is_none() || !new.has_guards_of(old),
        (None, Some((after, _))) => ignored(before).is_some_and(|fields| Some(fields) != ignored(after)),
        (None, None) => false,
    }
}

/// Protection counts only if the apply that brought it went through.
pub fn is_protected(applied: &Applied) -> bool {
    !applied.policy.is_untracked && [applied.policy.prune, applied.policy.cascade].contains(&Guard::Blocked)
}

/// A fixed field that changes may be changing back, and force may be meant for one that changed earlier.
fn may_end_a_refusal(old: &Applied, new: &Applied) -> bool {
    let starts_to_force = old.policy.force.map(|it| it.mode) != new.policy.force.map(|it| it.mode);
    has_fixed_fields(&old.id) && (starts_to_force || refused_change(&old.object, &new.object).is_some())
}

/// The owners that go or that an object leaves, and all those above them.
fn losing<'a>(base: &'a Fleet, head: &Fleet) -> HashSet<&'a OwnerKey> {
    let loses = |before: &&Arc<Owner>| {
        head.owner(&before.key).is_none_or(|after| {
            let is_rotated =
                |old: &Applied| matches!(&old.object.provenance.origin, Origin::Generator { hash } if !hash.is_empty());
            !Arc::ptr_eq(&before.rendering, &after.rendering)
                && before.rendering.objects.iter().any(|old| after.rendering.get(&old.id).is_none() && !is_rotated(old))
        })
    };
    let lineage = |owner| std::iter::successors(Some(owner), |it: &&'a Arc<Owner>| base.owner(it.parent.as_ref()?));
    base.owners().iter().filter(loses).flat_map(lineage).map(|owner| &owner.key).collect()
}

/// Whether the change removes a manifest that no owner reads at base. An owner with a stale spec still may.
fn removes_unread_manifest(base: &Fleet, edits: &Edits) -> bool {
    let removed = edits.paths.iter().copied().filter(|it| path::is_yaml(it) && edits.removes(it));
    let mut unread: HashSet<&str> = removed.collect();
    let mut inputs = base.owners().iter().flat_map(|owner| owner.input_paths());
    !unread.is_empty() && !inputs.any(|input| unread.remove(&*input) && unread.is_empty())
}
