//! Many objects are lost in one cluster.

use super::{Review, cause, grouped, story};
use crate::rules::wording::{Draft, Wording};

pub fn check(review: &Review) -> Vec<Draft> {
    if review.losses().next().is_none() {
        return Vec::new();
    }
    let max = review.policy.count("mass-deletion", "max");
    let open = review.losses().filter(|change| !review.subject(change, review.holds(change)).allowed);
    let over = grouped(open, |change| &change.cluster).into_iter().filter(|changes| changes.len() > max);
    let with_main_cause = over.filter_map(|changes| {
        let largest = grouped(&changes, |change| cause(change)).into_iter().rev().max_by_key(Vec::len)?;
        Some((cause(largest[0]), changes))
    });
    let drafts = grouped(with_main_cause, |(cause, _)| cause.clone()).into_iter().map(|clusters| {
        let (cause, first) = &clusters[0];
        let changes: Vec<_> = clusters.iter().flat_map(|(_, changes)| changes).copied().collect();
        let location = match clusters.len() {
            1 => format!("`{}`", first[0].cluster),
            count => format!("{count} clusters"),
        };
        let message = format!("{} objects will be lost in {location}, where the limit is {max}", changes.len());
        Draft::new(cause.place, review.subjects(&changes), |_| {
            Wording::new(message, story::label(&cause.edit))
                .advise(["Read the list, then acknowledge it or spread the change over several merges"])
        })
    });
    drafts.collect()
}
