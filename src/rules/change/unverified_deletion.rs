//! Contents that cannot be read are pruned, or known objects go out of sight.

use super::unowned_deletion::{self, Gravity};
use super::{Review, grouped, remedy, safeguard};
use crate::manifest::ObjectId;
use crate::plan::{BlindSpot, Risk};
use crate::remedy::{Purpose, Remedy};
use crate::rules::Subject;
use crate::rules::wording::{Draft, Who, Wording};

pub fn check(review: &Review) -> Vec<Draft> {
    let risky = review.blind_spots().filter(|spot| matches!(spot.risk, Risk::Pruned | Risk::OutOfSight(_)));
    let drafts = grouped(risky, |spot| (spot.place, spot.risk == Risk::Pruned)).into_iter().map(|spots| {
        let BlindSpot { risk, unseen, place, .. } = spots[0];
        let input = format!("{} `{}`", unseen.kind, unseen.name);
        let subjects = spots.iter().map(|spot| {
            let holds = hides_data(review, spot).then_some("the stateful objects that it applies");
            review.owner_subject(&spot.owner, holds)
        });
        // The owner's name must not be a way round `never`.
        let known = spots.iter().flat_map(|spot| out_of_sight(spot).iter().map(|id| (&spot.owner.cluster, id)));
        let forbidden = known.filter(|(cluster, id)| review.policy.forbids(cluster, id));
        let forbidden = forbidden.map(|(cluster, id)| Subject::new(cluster, id, None));
        let fix: Remedy = spots.iter().map(|spot| safeguard::for_unseen(review, &spot.owner)).collect();
        let is_reinstalled = fix.along.iter().any(|edit| edit.purpose == Purpose::UpgradeInPlace);
        let draft = Draft::new(*place, subjects.chain(forbidden).collect(), |_| {
            let who = Who::of(spots.iter().map(|spot| &spot.owner.key.id));
            let wording = if *risk == Risk::Pruned {
                let message =
                    format!("Whatever {who} applied from the {input} will be deleted, and what that is cannot be seen");
                Wording::new(message, "this takes unknown objects with it")
                    .because(is_reinstalled.then(|| {
                        "Under a chart of another name, the controller uninstalls the release and installs it again"
                            .into()
                    }))
                    .advise(remedy::sentence("To keep the objects", &fix))
                    .advise([
                        "List the owner's objects in the cluster, and acknowledge the loss if none of them is needed",
                    ])
            } else {
                let known = Who::of(spots.iter().flat_map(|spot| out_of_sight(spot)));
                let message =
                    format!("{who} will prune {known} unless the {input} has {}, which cannot be seen", known.it());
                Wording::new(message, "what this renders cannot be read")
                    .advise(remedy::sentence("To keep whatever it lacks", &fix))
                    .advise(["Check that the new source renders the same objects, then acknowledge the change"])
            };
            wording.because([format!("The {input} was not read: {}", unseen.reason)])
        });
        Draft { fix, ..draft }
    });
    drafts.chain(unowned_deletion::in_unseen_files(review, Gravity::Grave)).collect()
}

fn out_of_sight(spot: &BlindSpot) -> &[ObjectId] {
    if let Risk::OutOfSight(ids) = &spot.risk { ids } else { &[] }
}

fn hides_data(review: &Review, spot: &BlindSpot) -> bool {
    let Some(before) = review.plan.and_then(|plan| plan.base.owner(&spot.owner.key)) else { return false };
    out_of_sight(spot).iter().filter_map(|id| before.inventory.get(id)).any(|it| review.policy.is_stateful(&it.object))
}
