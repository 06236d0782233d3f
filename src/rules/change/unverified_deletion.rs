//! Contents that cannot be read are pruned, or known objects go out of sight.

use super::unowned_deletion::{self, Seriousness};
use super::{remedy, safeguard};
use crate::remedy::Purpose;
use crate::rules::prelude::*;

pub fn check(cx: &ChangeContext) -> Vec<Violation> {
    let risky = cx.blind_spots().filter(|spot| matches!(spot.risk, Risk::Pruned | Risk::OutOfSight(_)));
    let mut violations = per_group(risky, |spot| (spot.place, spot.risk == Risk::Pruned), |spots| violation(cx, spots));
    violations.extend(unowned_deletion::in_unseen_files(cx, Seriousness::Serious));
    violations
}

fn violation(cx: &ChangeContext, spots: &[&BlindSpot]) -> Violation {
    let BlindSpot { risk, unseen, place, .. } = spots[0];
    let input = format!("{} `{}`", unseen.kind, unseen.name);
    let holds = |spot| hides_data(cx, spot).then_some("the stateful objects that it applies");
    let subjects = spots.iter().map(|spot| cx.owner_subject(&spot.owner, holds(spot)));
    // The owner's name must not be a way round `never`.
    let known = spots.iter().flat_map(|spot| out_of_sight(spot).iter().map(|id| (&spot.owner.cluster, id)));
    let forbidden = known.filter(|(cluster, id)| cx.policy.forbids(cluster, id));
    let forbidden = forbidden.map(|(cluster, id)| Subject::new(cluster, id, None));
    let fix: Remedy = spots.iter().map(|spot| safeguard::for_unseen(cx, &spot.owner)).collect();
    let is_reinstalled = fix.along.iter().any(|edit| edit.purpose == Purpose::UpgradeInPlace);
    let names = Names::of(spots.iter().map(|spot| &spot.owner.key.id));
    let wording = if *risk == Risk::Pruned {
        let message =
            format!("Whatever {names} applied from the {input} will be deleted, and what that is cannot be seen");
        let reinstall = "Under a chart of another name, the controller uninstalls the release and installs it again";
        Wording::new(message, "this takes unknown objects with it")
            .because(is_reinstalled.then(|| reinstall.into()))
            .advise(remedy::sentence("To keep the objects", &fix))
            .advise(["List the owner's objects in the cluster, and acknowledge the loss if none of them is needed"])
    } else {
        let known = Names::of(spots.iter().flat_map(|spot| out_of_sight(spot)));
        let message = format!("{names} will prune {known} unless the {input} has {}, which cannot be seen", known.it());
        Wording::new(message, "what this renders cannot be read")
            .advise(remedy::sentence("To keep whatever it lacks", &fix))
            .advise(["Check that the new source renders the same objects, then acknowledge the change"])
    };
    let wording = wording.because([format!("The {input} was not read: {}", unseen.reason)]);
    Violation::new(*place, subjects.chain(forbidden).collect(), |_| wording).with_fix(fix)
}

fn out_of_sight(spot: &BlindSpot) -> &[ObjectId] {
    if let Risk::OutOfSight(ids) = &spot.risk { ids } else { &[] }
}

fn hides_data(cx: &ChangeContext, spot: &BlindSpot) -> bool {
    let Some(before) = cx.plan.and_then(|plan| plan.base.owner(&spot.owner.key)) else { return false };
    out_of_sight(spot).iter().filter_map(|id| before.inventory.get(id)).any(|it| cx.policy.is_stateful(&it.object))
}
