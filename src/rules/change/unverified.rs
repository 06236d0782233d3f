//! An input that cannot be read has changed.

use super::unseen_patches::{self, Effect};
use super::{Review, grouped};
use crate::plan::{BlindSpot, Place, Risk};
use crate::rules::wording::{Draft, Wording};

pub fn check(review: &Review) -> Vec<Draft> {
    let changed = review.blind_spots().filter_map(|spot| match &spot.risk {
        Risk::Updated => Some((spot, None)),
        Risk::Doubtful(how) => Some((spot, Some(how))),
        Risk::Storage(..) | Risk::Pruned | Risk::OutOfSight(_) => None,
    });
    let drafts =
        grouped(changed, |(spot, storage)| (spot.place, &spot.unseen.name, *storage)).into_iter().map(|group| {
            let (BlindSpot { unseen, place, .. }, storage) = group[0];
            let input = format!("{} `{}`", unseen.kind, unseen.name);
            let subjects = group.iter().map(|(spot, _)| review.owner_subject(&spot.owner, None)).collect();
            let draft = Draft::new(*place, subjects, |who| {
                let wording = match storage {
                    Some(how) => Wording::new(
                        format!("What {who} deletes is unknown, and this is no routine update: {how}"),
                        "this chart was not read",
                    )
                    .advise(["Run with `--fetch`, or compare the two versions yourself"]),
                    None if let Some(error) = unseen.reason.download_error() => Wording::new(
                        format!(
                            "The {input} is new or changed, and what that deletes from {who} is unknown: {}",
                            error.cause
                        ),
                        "this could not be read",
                    )
                    .advise(error.remedy.iter().map(|remedy| format!("To have it read: {remedy}"))),
                    None => Wording::new(
                        format!("The {input} is new or changed, and what that deletes from {who} is unknown"),
                        "this was not read",
                    ),
                };
                wording.because([format!("The {input} was not read: {}", unseen.reason)])
            });
            Draft { is_quiet: storage.is_none() && unseen.reason.download_error().is_none(), ..draft }
        });
    let patches =
        grouped(unseen_patches::new_with(Effect::Renames, review), |patch| patch.span).into_iter().map(|group| {
            let subjects = group.iter().map(|patch| review.owner_subject(patch.owner, None)).collect();
            Draft::new(Place::head(group[0].span), subjects, |who| {
                Wording::new(
                    format!("{who} may lose data: a patch renames {}", group[0].target),
                    "this patch renames an unread object",
                )
                .advise(["Run with `--fetch` to see whether the object is there under its old name"])
            })
        });
    drafts.chain(patches).collect()
}
