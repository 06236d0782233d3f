//! Many objects are lost in one cluster.

use super::{cause, chain};
use crate::rules::prelude::*;

pub fn check(cx: &ChangeContext) -> Vec<Violation> {
    if cx.losses().next().is_none() {
        return Vec::new();
    }
    let max = cx.policy.count("mass-deletion", "max");
    let open = cx.losses().filter(|change| !cx.is_acknowledged(change));
    let over = grouped(open, |change| &change.cluster).into_iter().filter(|changes| changes.len() > max);
    let with_main_cause = over.filter_map(|changes| {
        let largest = grouped(&changes, |change| cause(change)).into_iter().rev().max_by_key(Vec::len)?;
        Some((cause(largest[0]), changes))
    });
    let violations = grouped(with_main_cause, |(cause, _)| cause.clone()).into_iter().map(|clusters| {
        let (cause, first) = &clusters[0];
        let changes: Vec<_> = clusters.iter().flat_map(|(_, changes)| changes).copied().collect();
        let location = match clusters.len() {
            1 => format!("`{}`", first[0].cluster),
            count => format!("{count} clusters"),
        };
        let message = format!("{} objects will be lost in {location}, where the limit is {max}", changes.len());
        Violation::new(cause.place, cx.subjects(&changes), |_| {
            Wording::new(message, chain::label(&cause.edit))
                .advise(["Read the list, then acknowledge it or spread the change over several merges"])
        })
    });
    violations.collect()
}
