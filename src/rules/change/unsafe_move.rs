//! An object changes hands, and its old owner may prune it first.

use super::{UNSEEN_STATE, cause, remedy, safeguard};
use crate::render::Guard;
use crate::rules::prelude::*;

pub fn check(cx: &ChangeContext) -> Vec<Violation> {
    let racing = cx.changes().filter(|change| change.fate == Fate::Moved && change.race);
    let moves =
        racing.filter_map(|change| Some((change, &change.before.as_ref()?.owner, &change.after.as_ref()?.owner)));
    let violations = grouped(moves, |(_, old, new)| (&old.key.id, &new.key.id)).into_iter().map(|moves| {
        let (first, old, new) = moves[0];
        let subjects: Vec<_> = moves.iter().map(|(change, ..)| cx.subject(change, at_stake(cx, change))).collect();
        let is_settled = subjects.iter().all(|subject| subject.allowed);
        let risks_data = subjects.iter().any(|subject| subject.holds.is_some() && (is_settled || !subject.allowed));
        let mut owners_of = cx.plan.into_iter().flat_map(|plan| plan.base.owners_of(&first.cluster, &first.id));
        let was_shared = owners_of.any(|(owner, _)| owner.key == new.key);
        let behind = moves.iter().find_map(|(change, ..)| {
            let data = reached(cx, &change.cluster, &change.id, &mut HashSet::default())?;
            (*data != change.id).then(|| format!("Deleting `{}` also deletes `{data}`", change.id))
        });
        let fix = safeguard::for_changes(cx, &Vec::from_iter(moves.iter().map(|(change, ..)| *change)));
        let violation = Violation::new(cause(first).place, subjects, |names| {
            let (old_id, new_id) = (&old.key.id, &new.key.id);
            let harm = if risks_data { ", data and all," } else { "" };
            let message = format!("{names} may be deleted{harm} before `{new_id}` adopts {}", names.it());
            let handover = if was_shared {
                format!("`{old_id}` and `{new_id}` both apply {0}, and the last to have done so owns {0}", names.it())
            } else {
                format!("`{old_id}` stops rendering {0}, and `{new_id}` starts to render {0}", names.it())
            };
            Wording::new(message, "this hands the object to another owner")
                .because([handover, "Nothing makes the new owner apply before the old one prunes".into()])
                .because(behind)
                .advise(remedy::sentence("To move safely", &fix))
                .advise(remedy::by_hand(&fix))
        });
        Violation { severity: risks_data.then_some(Severity::Error), fix, ..violation }
    });
    violations.collect()
}

/// What is lost with the object or, if it is an owner, with what it applies.
fn at_stake(cx: &ChangeContext, change: &Change) -> Option<&'static str> {
    cx.holds(change).or_else(|| {
        let data = reached(cx, &change.cluster, &change.id, &mut HashSet::default())?;
        Some(if *data == change.id { UNSEEN_STATE } else { "the stateful objects that it applies" })
    })
}

/// A stateful object that goes with an owner, preferably a claim. It is the owner itself if its contents are unseen.
fn reached<'a>(
    cx: &ChangeContext<'a>,
    cluster: &ClusterName,
    id: &ObjectId,
    seen: &mut HashSet<&'a OwnerKey>,
) -> Option<&'a ObjectId> {
    let owner = cx.plan?.base.as_owner(cluster, id);
    let owner = owner.filter(|owner| owner.prune_policy.cascades && seen.insert(&owner.key))?;
    if stateful::holds_unseen_data(owner) {
        return Some(&owner.key.id);
    }
    let taken = owner.inventory.objects.iter().filter(|it| it.policy.cascade != Guard::Blocked && !it.policy.is_hook);
    let stateful = taken.filter_map(|it| match cx.policy.is_stateful(&it.object) {
        true => Some(&it.id),
        false => reached(cx, &owner.cluster, &it.id, seen),
    });
    stateful.min_by_key(|id| id.kind != "PersistentVolumeClaim")
}
