//! An object that holds data or identity is lost.

use super::{Review, by_cause, remedy, safeguard, story};
use crate::rules::wording::{Draft, Who};
use crate::snapshot::path;

pub fn check(review: &Review) -> Vec<Draft> {
    let groups = by_cause(review.losses().filter(|change| review.holds(change).is_some()), path::parent);
    let drafts = groups.iter().map(|changes| {
        let message = |who: Who| {
            let named = changes.iter().find(|change| Some(&change.id) == who.first);
            let holds = who.pick(named.and_then(|change| review.holds(change)).unwrap_or_default(), "what they hold");
            format!("{who} {}, and a revert does not bring back {holds}", story::outcome(changes))
        };
        let fix = safeguard::for_changes(review, changes);
        let draft = story::draft(review, changes, message, remedy::for_data(changes, &fix));
        Draft { fix, ..draft }
    });
    drafts.collect()
}
