//! A stateless object is lost in plain sight.

use super::unowned_deletion::{self, Gravity};
use super::{Review, by_cause, story};
use crate::rules::wording::Draft;

pub fn check(review: &Review) -> Vec<Draft> {
    let routine = review.losses().filter(|change| review.is_expected(change) && review.holds(change).is_none());
    let groups = by_cause(routine, |_| "");
    let drafts = groups.iter().map(|it| {
        story::draft(
            review,
            it,
            |who| format!("{who} {}{}", story::outcome(it), story::as_renamed(review, it, who)),
            Vec::new(),
        )
    });
    drafts.chain(unowned_deletion::in_unseen_files(review, Gravity::Routine)).collect()
}
