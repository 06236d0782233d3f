//! An input that cannot be read has changed.

use super::{Review, grouped};
use crate::plan::{BlindSpot, Risk};
use crate::rules::wording::{Draft, Wording};

pub fn check(review: &Review) -> Vec<Draft> {
    let changed = review.blind_spots().filter_map(|spot| match &spot.risk {
        Risk::Updated => Some((spot, None)),
        Risk::Storage(how) => Some((spot, Some(how))),
        Risk::Pruned | Risk::OutOfSight(_) => None,
    });
    let drafts =
        grouped(changed, |(spot, storage)| (spot.place, &spot.unseen.name, *storage)).into_iter().map(|group| {
            let (BlindSpot { unseen, place, .. }, storage) = group[0];
            let input = format!("{} `{}`", unseen.kind, unseen.name);
            let subjects = group.iter().map(|(spot, _)| review.owner_subject(&spot.owner, None)).collect();
            let draft = Draft::new(*place, subjects, |who| {
                let wording = match storage {
                    Some(how) => Wording::new(
                        format!("{who} may lose a volume: {how}"),
                        "this changes the storage of an unread chart",
                    )
                    .advise(["Render both versions yourself, and protect any claim that goes in a merge of its own"]),
                    None => Wording::new(
                        format!("The {input} is new or changed, and what that deletes from {who} is unknown"),
                        "this was not read",
                    ),
                };
                wording.because([format!("The {input} was not read: {}", unseen.reason)])
            });
            Draft { is_quiet: storage.is_none() && unseen.reason.download_error().is_none(), ..draft }
        });
    drafts.collect()
}
