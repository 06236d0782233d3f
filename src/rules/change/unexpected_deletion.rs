//! An object is lost although the change does not remove its manifest.

use super::{Review, by_cause, remedy, safeguard, story};
use crate::rules::wording::{Draft, Who};
use crate::snapshot::path;

pub fn check(review: &Review) -> Vec<Draft> {
    let groups = by_cause(review.losses().filter(|change| !review.is_expected(change)), path::parent);
    let drafts = groups.iter().map(|changes| {
        let message = |who: Who| {
            let manifest = who.pick("its manifest", "their manifests");
            format!("{who} {}, although the change does not remove {manifest}", story::outcome(changes))
        };
        let fix = safeguard::for_changes(review, changes);
        let draft = story::draft(review, changes, message, remedy::for_surprise(review, changes, &fix));
        Draft { fix, ..draft }
    });
    drafts.collect()
}
