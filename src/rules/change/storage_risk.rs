//! What the repository tells an unseen input says that it is about to lose data.

use super::unseen_patches::{self, Effect};
use super::{Review, UNSEEN_STATE, grouped};
use crate::kustomize::Unseen;
use crate::plan::{BlindSpot, Place, Risk};
use crate::remedy::{Remedy, Task, levers};
use crate::render::Owner;
use crate::render::upgrade::StorageLoss;
use crate::rules::wording::{Draft, Wording};

pub fn check(review: &Review) -> Vec<Draft> {
    let risks = review.blind_spots().filter_map(|spot| match &spot.risk {
        Risk::Storage(StorageLoss::Definitions, _) if keeps_definitions(review, &spot.owner) => None,
        Risk::Storage(loss, how) => Some((spot, *loss, how)),
        _ => None,
    });
    let drafts = grouped(risks, |(spot, _, how)| (spot.place, &spot.unseen.name, *how)).into_iter().map(|group| {
        let (BlindSpot { unseen, place, .. }, loss, how) = group[0];
        let owners: Vec<_> = group.iter().map(|(spot, ..)| &*spot.owner).collect();
        let (lost, fix) = match loss {
            StorageLoss::Definitions => {
                ("its CRDs, and every object of their kinds", owners.iter().map(|it| keep_definitions(it)).collect())
            }
            StorageLoss::Claim => ("a volume", Remedy::default()),
        };
        let label = "this changes what an unread chart keeps";
        draft(review, *place, &owners, unseen, Wording::new(format!("may lose {lost}: {how}"), label), fix)
    });
    let patches =
        grouped(unseen_patches::new_with(Effect::Deletes, review), |patch| patch.span).into_iter().map(|group| {
            let (patch, owners) = (&group[0], Vec::from_iter(group.iter().map(|patch| patch.owner)));
            let wording = Wording::new(
                format!("may lose data: a patch deletes {}", patch.target),
                "this patch deletes an unread object",
            );
            draft(review, Place::head(patch.span), &owners, patch.input, wording, Remedy::default())
        });
    drafts.chain(patches).collect()
}

/// `wording` has a message that lacks its subject.
fn draft(
    review: &Review,
    place: Place,
    owners: &[&Owner],
    unseen: &Unseen,
    wording: Wording,
    mut fix: Remedy,
) -> Draft {
    let read = "Run with `--fetch` to see what goes and how to keep it, or compare the two versions yourself";
    let accept = "If nothing that is needed goes, acknowledge the change by the owner's name";
    let advice = match fix.has_edits() {
        true => {
            "To keep the CRDs, use two merges: first add a post-renderer that annotates each with \
                 `helm.sh/resource-policy: keep`, and make this change once the cluster has that"
        }
        false => read,
    };
    if !fix.has_edits() {
        fix.by_hand = [read, accept].map(|text| Task::Other(text.into())).into();
    }
    let subjects = owners.iter().map(|owner| review.owner_subject(owner, Some(UNSEEN_STATE))).collect();
    let draft = Draft::new(place, subjects, |who| {
        Wording { message: format!("{who} {}", wording.message), ..wording }
            .because([format!("The {} `{}` was not read: {}", unseen.kind, unseen.name, unseen.reason)])
            .advise([advice, accept])
    });
    Draft { fix, ..draft }
}

fn keep_definitions(owner: &Owner) -> Remedy {
    Remedy::first(Vec::from_iter(levers::keep_definitions(owner)))
}

fn keeps_definitions(review: &Review, owner: &Owner) -> bool {
    review.plan.and_then(|plan| plan.base.owner(&owner.key)).is_some_and(|it| levers::spares_definitions(it))
}
