//! Data is left behind, while what takes its place starts empty.

use super::{Review, by_cause, data, remedy, safeguard, story};
use crate::plan::{Change, Fate};
use crate::remedy::Remedy;
use crate::render::Owner;
use crate::rules::wording::{Draft, Who};

pub fn check<'a>(review: &Review<'a>) -> Vec<Draft> {
    let is_abandoned = |change: &&'a Change| {
        (change.fate == Fate::Orphaned && data::empty_successor(review, change).is_some())
            || abandoned_release(review, change).is_some()
    };
    let abandoned = review.changes().filter(|it| it.fate >= Fate::Orphaned).filter(is_abandoned);
    let drafts = by_cause(abandoned, |file| file).into_iter().map(|changes| {
        let message = |who: Who| {
            let named = changes.iter().find(|change| Some(&change.id) == who.first);
            let successor = match named.and_then(|it| Some((it, review.successor(it)?))) {
                Some((old, new)) if old.cluster != new.cluster => format!("its successor in `{}`", new.cluster),
                Some((_, new)) => format!("`{}`", new.id),
                None => "its successor".into(),
            };
            let empty = format!("{successor} starts empty");
            let left = match named.and_then(|change| abandoned_release(review, change)) {
                Some(_) => format!("The release of {who}"),
                None => who.to_string(),
            };
            format!(
                "{left} will be left behind with the data, and {}",
                who.pick(&empty, "their successors start empty")
            )
        };
        let fix = changes.iter().filter(|change| !review.is_acknowledged(change)).map(|it| fix(review, it)).collect();
        let mut draft = story::draft(review, &changes, message, remedy::keep_the_data(&fix));
        if changes.iter().any(|change| review.successor(change).is_some_and(|new| is_claim_beside(change, new))) {
            let clone =
                "Within a namespace, the new claim can instead be a clone: name the old one in `spec.dataSource`";
            draft.wording.remedy.push(clone.into());
        }
        draft.subjects.iter_mut().for_each(|subject| _ = subject.holds.get_or_insert(super::UNSEEN_STATE.into()));
        Draft { fix, ..draft }
    });
    drafts.collect()
}

/// The owner that `change` is about, if it leaves an unseen release with storage that its heir does not take over.
fn abandoned_release<'a>(review: &Review<'a>, change: &Change) -> Option<&'a Owner> {
    let owner = review.plan?.base.as_owner(&change.cluster, &change.id)?;
    let is_left = change.after.is_none() && (change.fate == Fate::Orphaned || !owner.prune_policy.cascades);
    (is_left && data::has_unseen_claims(owner) && data::starts_afresh(review, owner)).then_some(owner)
}

fn fix<'a>(review: &Review<'a>, change: &'a Change) -> Remedy {
    let release = abandoned_release(review, change);
    let by_hand = || match data::empty_successor(review, change) {
        Some(successor) => data::transfer(change, successor),
        None => release.map(safeguard::unseen_claims).unwrap_or_default(),
    };
    safeguard::keep_release(review, release.unwrap_or(&change.owned().owner))
        .unwrap_or_else(|| Remedy::by_hand(by_hand()))
}

fn is_claim_beside(old: &Change, new: &Change) -> bool {
    old.id.is("", super::mounts::CLAIM) && (&old.cluster, &old.id.namespace) == (&new.cluster, &new.id.namespace)
}
