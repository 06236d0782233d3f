//! An immutable field changes and nothing forces it, so the owner will stall.

use super::{Review, grouped};
use crate::rules::wording::{Draft, Who, Wording};

pub fn check(review: &Review) -> Vec<Draft> {
    let refused = review.changes().filter_map(|change| Some((change, change.immutable.as_ref()?)));
    let drafts = grouped(refused, |(_, field)| (field.place, &field.path)).into_iter().map(|group| {
        let (changes, field): (Vec<_>, _) = (group.iter().map(|(change, _)| *change).collect(), group[0].1);
        let owners = Who::of(changes.iter().map(|change| &change.owned().owner.key.id));
        let path = &field.path;
        Draft::new(field.place, review.subjects(&changes), |who| {
            let message = format!("The API server will refuse the new `{path}` of {who}, so {owners} will stall");
            Wording::new(message, format!("`{path}` cannot be updated in place")).advise([
                format!("Put `{path}` back, or make the change on a new object beside this one"),
                "If the object holds no data, you can instead delete it by hand after the merge".into(),
            ])
        })
    });
    drafts.collect()
}
