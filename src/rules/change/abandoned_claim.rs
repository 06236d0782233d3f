//! A protected claim is renamed, so its app starts on an empty volume.

use super::{Review, by_cause, story};
use crate::plan::{Change, Fate};
use crate::rules::wording::{Draft, Who};

pub fn check(review: &Review) -> Vec<Draft> {
    let is_abandoned = |change: &&Change| {
        let is_left = change.fate == Fate::Orphaned && change.id.is("", "PersistentVolumeClaim");
        is_left && change.successor.is_some() && !is_cloned(review, change)
    };
    let groups = by_cause(review.changes().filter(is_abandoned), |file| file);
    let drafts = groups.iter().map(|changes| {
        let message = |who: Who| {
            let successor =
                who.pick("its successor starts on an empty volume", "their successors start on empty volumes");
            format!("{who} will be left behind with the data, and {successor}")
        };
        let remedy = [
            "Keep the claim's name and namespace, or point the app at the existing claim",
            "To rename it within its namespace, make the new claim a clone: name the old one in `spec.dataSource`",
        ];
        story::draft(review, changes, message, remedy.map(String::from).into())
    });
    drafts.collect()
}

fn is_cloned(review: &Review, change: &Change) -> bool {
    let beside = change.successor.iter().filter(|successor| successor.namespace == change.id.namespace);
    beside.flat_map(|successor| review.head.holders(&change.cluster, successor)).any(|(_, claim)| {
        let mut sources =
            ["spec.dataSource", "spec.dataSourceRef"].into_iter().filter_map(|it| claim.object.node.at(it));
        sources.any(|source| source.text_at("kind") == change.id.kind && source.text_at("name") == change.id.name)
    })
}
