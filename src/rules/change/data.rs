//! Whether what takes the place of some data starts without it.

use super::mounts;
use crate::plan;
use crate::rules::prelude::*;

/// The fields with which a new claim or database is filled from another one, or from a backup.
const RESTORE_FIELDS: [&str; 9] = [
    "spec.dataSource",
    "spec.dataSourceRef",
    "spec.bootstrap.recovery",
    "spec.bootstrap.pg_basebackup",
    "spec.bootstrap.initdb.import",
    "spec.bootstrapFrom",
    "spec.clone",
    "spec.standby",
    "spec.restore",
];

/// The fields of a PersistentVolume's `spec` that do not say where its data is.
const VOLUME_SETTINGS: [&str; 8] = [
    "accessModes",
    "capacity",
    "claimRef",
    "mountOptions",
    "persistentVolumeReclaimPolicy",
    "storageClassName",
    "volumeAttributesClassName",
    "volumeMode",
];

fn claim_templates(applied: &Applied) -> &[Node] {
    if applied.id.is("apps", "StatefulSet") { applied.object.node.items_at("spec.volumeClaimTemplates") } else { &[] }
}

/// The object that takes the place of one which holds data, unless it is given that data.
pub fn empty_successor<'a>(cx: &ChangeContext<'a>, change: &'a Change) -> Option<&'a Change> {
    let old = &change.before.as_ref()?.applied;
    if old.policy.is_disposable || (!cx.policy.holds_data(&old.object) && claim_templates(old).is_empty()) {
        return None;
    }
    let starts_empty = |new: &Applied| !is_restored(new, old) || gets_another_volume(cx, &change.cluster, new, old);
    cx.successor(change).filter(|new| new.cluster != change.cluster || starts_empty(&new.owned().applied))
}

/// Whether the change adds the PersistentVolume that the new claim names, on other storage than the old claim's.
fn gets_another_volume(cx: &ChangeContext, cluster: &str, new: &Applied, old: &Applied) -> bool {
    let storage = |fleet: &Fleet, claim: &Applied| {
        let id = ObjectId::new("", "PersistentVolume", "", claim.object.node.text_at("spec.volumeName"));
        let mut spec = fleet.owners_of(cluster, &id).next()?.1.object.node.at("spec")?.clone();
        VOLUME_SETTINGS.iter().for_each(|key| _ = spec.remove(key));
        Some(spec)
    };
    let Some(plan) = cx.plan.filter(|plan| storage(&plan.base, new).is_none()) else { return false };
    storage(&plan.base, old).zip(storage(&plan.head, new)).is_some_and(|(old, new)| old != new)
}

fn is_restored(new: &Applied, old: &Applied) -> bool {
    let (node, before) = (&new.object.node, &old.object.node);
    // An operator's object that only stands for a database or a bucket names the same one.
    let names_the_same = |path| node.at(path).is_some() && node.at(path) == before.at(path);
    let is_adopted = ["spec.bucketName", "spec.topicName"].into_iter().any(names_the_same)
        || (names_the_same("spec.name") && ["spec.cluster", "spec.mariaDbRef"].into_iter().any(names_the_same));
    // `shop2` holds `shop`, and is no sign of it.
    let is_longer = new.id.name != old.id.name && new.id.name.contains(old.id.name.as_str());
    let names_the_old_one = |text: &str| match is_longer {
        true => text.split(new.id.name.as_str()).any(|part| part.contains(old.id.name.as_str())),
        false => text.contains(old.id.name.as_str()),
    };
    let is_filled = |path: &str| {
        let Some(seed) = node.at(path) else { return false };
        if new.id.kind != mounts::CLAIM {
            let mut is_named = false;
            for source in [seed].into_iter().chain(node.at("spec.externalClusters")) {
                source.visit(&mut |node| is_named |= names_the_old_one(node.text()));
            }
            return is_named || before.at(path).is_none();
        }
        match seed.text_at("kind") {
            mounts::CLAIM => {
                let namespace = seed.at("namespace").map_or(new.id.namespace.as_str(), Node::text);
                seed.text_at("name") == old.id.name && namespace == old.id.namespace
            }
            // A restore that is part of the app's pattern is renamed with it, and finds no backup under the new name.
            kind => before.at(path).is_none_or(|it| it.text_at("kind") != kind),
        }
    };
    is_adopted || names_another_volume(new, old) || RESTORE_FIELDS.into_iter().any(is_filled)
}

/// Such a claim binds to that volume or to none, so the old one cannot be handed to it.
fn names_another_volume(new: &Applied, old: &Applied) -> bool {
    let [new, old] = [new, old].map(|it| it.object.node.text_at("spec.volumeName"));
    !new.is_empty() && new != old
}

/// Whether an owner whose chart is unseen installs it at head under another release name or namespace.
pub fn installs_new_release<'a>(cx: &ChangeContext<'a>, old: &'a Owner) -> bool {
    let (Some(plan), Some(new)) = (cx.plan, cx.owner_at_head(old)) else { return false };
    !old.inventory.unseen_values.is_empty() && spec_edits::renames_release(old, new, [&plan.base, &plan.head])
}

/// Whether the values of one of the owner's unseen charts ask for a claim.
pub fn has_unseen_claims(owner: &Owner) -> bool {
    owner.inventory.unseen_values.iter().any(|(_, values)| crate::render::upgrade::asks_for_a_claim(values))
}

/// How to get the data to a successor that the plan does not add yet, as when its owner is pinned.
pub fn later_transfer(cx: &ChangeContext, change: &Change) -> Option<Vec<Task>> {
    let (old, new) = (&change.before.as_ref()?.applied, change.successor.as_ref()?);
    let plan = cx.plan.filter(|_| change.after.is_none() && cx.policy.holds_data(&old.object))?;
    let is_known = super::find(plan, &change.cluster, new).is_some_and(|it| it.fate == Fate::Added);
    let task = match new.kind == mounts::CLAIM {
        true => Task::Rebind(old.id.clone(), new.clone()),
        false => Task::Restore(format!("`{}`", old.id), format!("`{new}`")),
    };
    (!is_known && !old.policy.is_disposable).then(|| vec![task, Task::Acknowledge(old.id.clone())])
}

/// How to get the data of `change` to `successor`.
pub fn transfer(change: &Change, successor: &Change) -> Vec<Task> {
    let (old, new) = (&change.owned().applied, &successor.owned().applied);
    let claims = match old.id.kind == mounts::CLAIM {
        true => vec![(old.id.clone(), new.id.clone())],
        false => plan::claims_of(old).into_iter().zip(plan::claims_of(new)).collect(),
    };
    let mut tasks = if change.cluster != successor.cluster {
        let [from, to] = [change, successor].map(|it| format!("`{}` in `{}`", it.id, it.cluster));
        vec![Task::Restore(from, to)]
    } else if claims.is_empty() || names_another_volume(new, old) {
        vec![Task::Restore(format!("`{}`", old.id), format!("`{}`", new.id))]
    } else {
        claims.into_iter().map(|(old, new)| Task::Rebind(old, new)).collect()
    };
    tasks.push(Task::Acknowledge(change.id.clone()));
    tasks
}
