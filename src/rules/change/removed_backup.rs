//! A backup schedule goes, and the data that it covered stays.

use foldhash::HashMap;

use super::{Review, by_cause, story};
use crate::manifest::ObjectId;
use crate::plan::{Change, Fate};
use crate::render::Applied;
use crate::rules::wording::{Draft, Who};

/// What a schedule covers.
enum Scope {
    /// The object of this kind, in its own namespace, that the field names.
    Named(&'static str, &'static str),
    /// All data in its own namespace.
    OwnNamespace,
    /// All data in the namespaces that the field lists, or in all if it lists none.
    Namespaces(&'static str),
}

const SCHEDULES: [(&str, &str, Scope); 9] = [
    ("volsync.backube", "ReplicationSource", Scope::Named("PersistentVolumeClaim", "spec.sourcePVC")),
    ("postgresql.cnpg.io", "ScheduledBackup", Scope::Named("Cluster", "spec.cluster.name")),
    ("k8s.mariadb.com", "Backup", Scope::Named("MariaDB", "spec.mariaDbRef.name")),
    ("k8s.mariadb.com", "PhysicalBackup", Scope::Named("MariaDB", "spec.mariaDbRef.name")),
    (
        "gemini.fairwinds.com",
        "SnapshotGroup",
        Scope::Named("PersistentVolumeClaim", "spec.persistentVolumeClaim.claimName"),
    ),
    ("snapscheduler.backube", "SnapshotSchedule", Scope::OwnNamespace),
    ("k8up.io", "Schedule", Scope::OwnNamespace),
    ("stash.appscode.com", "BackupConfiguration", Scope::OwnNamespace),
    ("velero.io", "Schedule", Scope::Namespaces("spec.template.includedNamespaces")),
];

pub fn check(review: &Review) -> Vec<Draft> {
    let is_gone = |change: &&Change| change.fate.is_lost() && change.fate != Fate::Recreated && change.after.is_none();
    let schedules = review.changes().filter(is_gone).filter(|change| scope(&change.id).is_some());
    let uncovered: Vec<_> = schedules.filter_map(|change| Some((change, left_bare(review, change)?))).collect();
    let bare: HashMap<_, _> = uncovered.iter().map(|(change, data)| ((&change.cluster, &change.id), *data)).collect();
    let drafts = by_cause(uncovered.iter().map(|(change, _)| *change), |_| "").into_iter().map(|changes| {
        let data = Who::of(changes.iter().map(|change| bare[&(&change.cluster, &change.id)]));
        let message =
            |who: Who| format!("{data} stay{} without a backup, since {who} {}", data.s(), story::outcome(&changes));
        story::draft(
            review,
            &changes,
            message,
            vec!["Keep the schedule until another one has made a backup of this data".into()],
        )
    });
    drafts.collect()
}

fn scope(id: &ObjectId) -> Option<&'static Scope> {
    SCHEDULES.iter().find(|(group, kind, _)| id.is(group, kind)).map(|(.., scope)| scope)
}

fn covers(schedule: &Applied, data: &ObjectId) -> bool {
    let (node, is_beside) = (&schedule.object.node, schedule.id.namespace == data.namespace);
    match scope(&schedule.id) {
        Some(Scope::Named(kind, field)) => is_beside && data.kind == *kind && node.text_at(field) == data.name,
        Some(Scope::OwnNamespace) => is_beside,
        Some(Scope::Namespaces(field)) => {
            let listed = node.items_at(field);
            listed.is_empty() || listed.iter().any(|it| it.text() == "*" || it.text() == data.namespace)
        }
        None => false,
    }
}

/// Some data at head that the schedule covered, and that nothing else is seen to cover.
fn left_bare<'a>(review: &Review<'a>, change: &Change) -> Option<&'a ObjectId> {
    let owners = || review.head.owners().iter().filter(|owner| owner.cluster == change.cluster);
    let of_kind = |kind| owners().flat_map(move |owner| owner.inventory.of_kind(kind));
    let is_covered = |data: &ObjectId| {
        SCHEDULES.iter().flat_map(|(_, kind, _)| of_kind(kind)).any(|it| covers(it, data))
            || is_newly_covered(review, change, data)
    };
    let schedule = &change.owned().applied;
    let objects: Box<dyn Iterator<Item = &Applied>> = match scope(&change.id)? {
        Scope::Named(kind, _) => Box::new(of_kind(kind)),
        _ => Box::new(owners().flat_map(|owner| &owner.inventory.objects)),
    };
    let covered = objects.filter(|it| covers(schedule, &it.id) && review.policy.holds_data(&it.object));
    covered.map(|it| &it.id).find(|data| !is_covered(data))
}

/// Whether the change adds what looks like another tool's schedule for the data.
fn is_newly_covered(review: &Review, change: &Change, data: &ObjectId) -> bool {
    let is_backup =
        |id: &ObjectId| scope(id).is_none() && ["Backup", "Snapshot", "Schedule"].iter().any(|it| id.kind.contains(it));
    let mut added = review.changes().filter(|it| it.fate == Fate::Added && it.cluster == change.cluster);
    added.any(|it| it.id.namespace == data.namespace && is_backup(&it.id))
}
