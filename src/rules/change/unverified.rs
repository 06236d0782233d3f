//! An input that cannot be read has changed.

use super::unseen_patches::{self, Effect};
use crate::rules::prelude::*;

pub fn check(cx: &ChangeContext) -> Vec<Violation> {
    let changed = cx.blind_spots().filter_map(|spot| match &spot.risk {
        Risk::Updated => Some((spot, None)),
        Risk::Doubtful(how) => Some((spot, Some(how))),
        Risk::Storage(..) | Risk::Pruned | Risk::OutOfSight(_) => None,
    });
    let groups = grouped(changed, |(spot, doubt)| (spot.place, &spot.unseen.name, *doubt));
    let violations = groups.iter().map(|group| {
        let (BlindSpot { unseen, place, .. }, doubt) = group[0];
        let (input, error) = (format!("{} `{}`", unseen.kind, unseen.name), unseen.reason.download_error());
        let subjects = group.iter().map(|(spot, _)| cx.owner_subject(&spot.owner, None)).collect();
        let violation = Violation::new(*place, subjects, |names| {
            let unknown = format!("The {input} is new or changed, and what that deletes from {names} is unknown");
            let wording = match (doubt, error) {
                (Some(how), _) => {
                    let message = format!("What {names} deletes is unknown, and this is no routine update: {how}");
                    Wording::new(message, "this chart was not read")
                        .advise(["Run with `--fetch`, or compare the two versions yourself"])
                }
                (None, Some(error)) => Wording::new(format!("{unknown}: {}", error.cause), "this could not be read")
                    .advise(error.remedy.iter().map(|remedy| format!("To have it read: {remedy}"))),
                (None, None) => Wording::new(unknown, "this was not read"),
            };
            wording.because([format!("The {input} was not read: {}", unseen.reason)])
        });
        Violation { is_quiet: doubt.is_none() && error.is_none(), ..violation }
    });
    let patches = unseen_patches::new_with(Effect::Renames, cx).into_iter().map(|group| {
        let subjects = group.iter().map(|patch| cx.owner_subject(patch.owner, None)).collect();
        Violation::new(Place::head(group[0].span), subjects, |names| {
            let message = format!("{names} may lose data: a patch renames {}", group[0].target);
            Wording::new(message, "this patch renames an unread object")
                .advise(["Run with `--fetch` to see whether the object is there under its old name"])
        })
    });
    violations.chain(patches).collect()
}
