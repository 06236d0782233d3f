//! What the repository tells an unseen input says that it is about to lose data.

use super::UNSEEN_STATE;
use super::unseen_patches::{self, Effect};
use crate::kustomize::Unseen;
use crate::render::upgrade::StorageLoss;
use crate::rules::prelude::*;

pub fn check(cx: &ChangeContext) -> Vec<Violation> {
    let risks = cx.blind_spots().filter_map(|spot| match &spot.risk {
        Risk::Storage(StorageLoss::Definitions, _) if keeps_definitions(cx, &spot.owner) => None,
        Risk::Storage(loss, how) => Some((spot, *loss, how)),
        _ => None,
    });
    let violations = grouped(risks, |(spot, _, how)| (spot.place, &spot.unseen.name, *how)).into_iter().map(|group| {
        let (BlindSpot { unseen, place, .. }, loss, how) = group[0];
        let owners: Vec<_> = group.iter().map(|(spot, ..)| &*spot.owner).collect();
        let (lost, fix) = match loss {
            StorageLoss::Definitions => {
                ("its CRDs, and every object of their kinds", owners.iter().map(|it| keep_definitions(it)).collect())
            }
            StorageLoss::Claim => ("a volume", Remedy::default()),
        };
        let label = "this changes what an unread chart keeps";
        violation(cx, *place, &owners, unseen, Wording::new(format!("may lose {lost}: {how}"), label), fix)
    });
    let patches = unseen_patches::new_with(Effect::Deletes, cx).into_iter().map(|group| {
        let (patch, owners) = (&group[0], Vec::from_iter(group.iter().map(|patch| patch.owner)));
        let message = format!("may lose data: a patch deletes {}", patch.target);
        let wording = Wording::new(message, "this patch deletes an unread object");
        violation(cx, Place::head(patch.span), &owners, patch.input, wording, Remedy::default())
    });
    violations.chain(patches).collect()
}

/// `wording` has a message that lacks its subject.
fn violation(
    cx: &ChangeContext,
    place: Place,
    owners: &[&Owner],
    unseen: &Unseen,
    wording: Wording,
    fix: Remedy,
) -> Violation {
    let read = "Run with `--fetch` to see what goes and how to keep it, or compare the two versions yourself";
    let accept = "If nothing that is needed goes, acknowledge the change by the owner's name";
    let keep = "To keep the CRDs, use two merges: first add a post-renderer that annotates each with \
        `helm.sh/resource-policy: keep`, and make this change once the cluster has that";
    let by_hand = Remedy::by_hand([read, accept].map(|text| Task::Other(text.into())).into());
    let (advice, fix) = if fix.has_edits() { (keep, fix) } else { (read, by_hand) };
    let subjects = owners.iter().map(|owner| cx.owner_subject(owner, Some(UNSEEN_STATE))).collect();
    let violation = Violation::new(place, subjects, |names| {
        Wording { message: format!("{names} {}", wording.message), ..wording }
            .because([format!("The {} `{}` was not read: {}", unseen.kind, unseen.name, unseen.reason)])
            .advise([advice, accept])
    });
    violation.with_fix(fix)
}

fn keep_definitions(owner: &Owner) -> Remedy {
    Remedy::first(Vec::from_iter(spec_edits::keep_definitions(owner)))
}

fn keeps_definitions(cx: &ChangeContext, owner: &Owner) -> bool {
    cx.plan.and_then(|plan| plan.base.owner(&owner.key)).is_some_and(|it| spec_edits::spares_definitions(it))
}
