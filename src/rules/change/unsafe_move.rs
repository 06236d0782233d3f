//! An object changes hands, and its old owner may prune it first.

use foldhash::HashSet;

use super::{Review, UNSEEN_STATE, cause, grouped, remedy, safeguard};
use crate::manifest::ObjectId;
use crate::plan::{Change, Fate};
use crate::render::{ClusterName, Guard, OwnerKey};
use crate::rules::wording::{Draft, Wording};
use crate::rules::{Severity, stateful};

pub fn check(review: &Review) -> Vec<Draft> {
    let racing = review.changes().filter(|change| change.fate == Fate::Moved && change.race);
    let moves =
        racing.filter_map(|change| Some((change, &change.before.as_ref()?.owner, &change.after.as_ref()?.owner)));
    let drafts = grouped(moves, |(_, old, new)| (&old.key.id, &new.key.id)).into_iter().map(|moves| {
        let (first, old, new) = moves[0];
        let subjects: Vec<_> =
            moves.iter().map(|(change, ..)| review.subject(change, at_stake(review, change))).collect();
        let is_settled = subjects.iter().all(|subject| subject.allowed);
        let risks_data = subjects.iter().any(|subject| subject.holds.is_some() && (is_settled || !subject.allowed));
        let mut owners_of = review.plan.into_iter().flat_map(|plan| plan.base.owners_of(&first.cluster, &first.id));
        let was_shared = owners_of.any(|(owner, _)| owner.key == new.key);
        let behind = moves.iter().find_map(|(change, ..)| {
            let data = reached(review, &change.cluster, &change.id, &mut HashSet::default())?;
            (*data != change.id).then(|| format!("Deleting `{}` also deletes `{data}`", change.id))
        });
        let fix = safeguard::for_changes(review, &Vec::from_iter(moves.iter().map(|(change, ..)| *change)));
        let draft = Draft::new(cause(first).place, subjects, |who| {
            let (old_id, new_id) = (&old.key.id, &new.key.id);
            let harm = if risks_data { ", data and all," } else { "" };
            let message = format!("{who} may be deleted{harm} before `{new_id}` adopts {}", who.it());
            let handover = if was_shared {
                format!("`{old_id}` and `{new_id}` both apply {0}, and the last to have done so owns {0}", who.it())
            } else {
                format!("`{old_id}` stops rendering {0}, and `{new_id}` starts to render {0}", who.it())
            };
            Wording::new(message, "this hands the object to another owner")
                .because([handover, "Nothing makes the new owner apply before the old one prunes".into()])
                .because(behind)
                .advise(remedy::sentence("To move safely", &fix))
                .advise(remedy::by_hand(&fix))
        });
        Draft { severity: risks_data.then_some(Severity::Error), fix, ..draft }
    });
    drafts.collect()
}

/// What the object holds or, if it is an owner, what its deletion would reach.
fn at_stake(review: &Review, change: &Change) -> Option<&'static str> {
    review.holds(change).or_else(|| {
        let data = reached(review, &change.cluster, &change.id, &mut HashSet::default())?;
        Some(if *data == change.id { UNSEEN_STATE } else { "the stateful objects that it applies" })
    })
}

/// A stateful object that goes with an owner, a claim for choice. It is the owner itself if its contents are unseen.
fn reached<'a>(
    review: &Review<'a>,
    cluster: &ClusterName,
    id: &ObjectId,
    seen: &mut HashSet<&'a OwnerKey>,
) -> Option<&'a ObjectId> {
    let owner = review
        .plan?
        .base
        .as_owner(cluster, id)
        .filter(|owner| owner.prune_policy.cascades && seen.insert(&owner.key))?;
    if stateful::holds_unseen_data(owner) {
        return Some(&owner.key.id);
    }
    let taken = owner.inventory.objects.iter().filter(|it| it.policy.cascade != Guard::Blocked && !it.policy.is_hook);
    let stateful = taken.filter_map(|it| match review.policy.is_stateful(&it.object) {
        true => Some(&it.id),
        false => reached(review, &owner.cluster, &it.id, seen),
    });
    stateful.min_by_key(|id| id.kind != "PersistentVolumeClaim")
}
