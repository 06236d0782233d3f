//! A backup schedule goes, and the data that it covered stays.

use super::{chain, per_cause};
use crate::rules::prelude::*;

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

/// A cluster, a namespace or all of them, and a kind and a name or all data there.
type Coverage<'a> = (&'a str, Option<&'a str>, Option<[&'a str; 2]>);

pub fn check<'a>(cx: &ChangeContext<'a>) -> Vec<Violation> {
    let is_gone = |change: &&Change| change.fate != Fate::Recreated && change.after.is_none();
    let schedules: Vec<_> = cx.losses().filter(is_gone).filter(|change| scope(&change.id).is_some()).collect();
    if schedules.is_empty() {
        return Vec::new();
    }
    let exposed = without_backup(cx, &schedules.iter().map(|change| &change.cluster).collect());
    let first_exposed = |change: &'a Change| {
        let coverage = coverage_of(&change.cluster, &change.owned().applied);
        coverage.iter().filter_map(|it| exposed.get(it)).min().map(|(_, id)| *id)
    };
    let report = |changes: &[&'a Change]| {
        let (data, outcome) = (Names::of(changes.iter().filter_map(|it| first_exposed(it))), chain::outcome(changes));
        let message = |names: Names| format!("{data} stay{} without a backup, since {names} {outcome}", data.s());
        let advice = "Keep the schedule until another one has made a backup of this data";
        chain::violation(cx, changes, message, vec![advice.into()])
    };
    per_cause(schedules.into_iter().filter(|change| first_exposed(change).is_some()), |_| "", report)
}

fn scope(id: &ObjectId) -> Option<&'static Scope> {
    SCHEDULES.iter().find(|(group, kind, _)| id.is(group, kind)).map(|(.., scope)| scope)
}

/// Empty unless the object is a schedule.
fn coverage_of<'a>(cluster: &'a str, Applied { id, object, .. }: &'a Applied) -> Vec<Coverage<'a>> {
    let namespace = Some(id.namespace.as_str());
    match scope(id) {
        Some(Scope::Named(kind, field)) => vec![(cluster, namespace, Some([kind, object.node.text_at(field)]))],
        Some(Scope::OwnNamespace) => vec![(cluster, namespace, None)],
        Some(Scope::Namespaces(field)) => match object.node.items_at(field) {
            [] => vec![(cluster, None, None)],
            listed => listed.iter().map(|it| (cluster, Some(it.text()).filter(|it| *it != "*"), None)).collect(),
        },
        None => Vec::new(),
    }
}

/// For each coverage, the first data object in it that no schedule at head covers, with its position in the fleet.
fn without_backup<'a>(
    cx: &ChangeContext<'a>,
    clusters: &HashSet<&ClusterName>,
) -> HashMap<Coverage<'a>, (usize, &'a ObjectId)> {
    let owners = || cx.head.owners().iter().filter(|owner| clusters.contains(&owner.cluster));
    let objects = || owners().flat_map(|owner| owner.inventory.objects.iter().map(|it| (owner.cluster.as_str(), it)));
    let mut covered: HashSet<_> = objects().flat_map(|(cluster, it)| coverage_of(cluster, it)).collect();
    // A new object that looks like another tool's schedule is taken to cover its namespace.
    let is_backup = |id: &ObjectId| ["Backup", "Snapshot", "Schedule"].iter().any(|word| id.kind.contains(word));
    let added = cx.changes().filter(|it| it.fate == Fate::Added && is_backup(&it.id) && scope(&it.id).is_none());
    covered.extend(added.map(|it| (it.cluster.as_str(), Some(it.id.namespace.as_str()), None)));
    let mut exposed = HashMap::default();
    for (position, (cluster, data)) in objects().filter(|(_, it)| cx.policy.holds_data(&it.object)).enumerate() {
        let (namespace, name) = (Some(data.id.namespace.as_str()), Some([data.id.kind.as_str(), &data.id.name]));
        let around = [(cluster, namespace, name), (cluster, namespace, None), (cluster, None, None)];
        if !around.iter().any(|it| covered.contains(it)) {
            around.into_iter().for_each(|it| _ = exposed.entry(it).or_insert((position, &data.id)));
        }
    }
    exposed
}
