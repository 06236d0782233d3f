//! What a change loses only once a source that is pinned to a tag, a commit or another branch catches up with it.

use super::{Change, Fate, OwnerChange, Plan, Step, claims, unseen};

const PIN: &str = "until its pin moves on";
const VERSION: &str = "until its chart has a new version";

/// Adds what `later`, the plan once every pin has caught up, loses and `plan` does not.
pub fn defer(plan: &mut Plan, later: Plan) {
    let mut deferred = Vec::new();
    for mut change in later.changes.into_iter().filter(|change| change.fate.is_lost()) {
        let is_held = plan.head.owners_of(&change.cluster, &change.id).next().is_some()
            || claims::is_made_in(&plan.head, &change);
        let is_out_of_sight = plan.head.owner(&change.owned().owner.key).is_none_or(|it| !it.inventory.is_rendered());
        let position = plan.changes.binary_search_by(|it| (&it.cluster, &it.id).cmp(&(&change.cluster, &change.id)));
        if (is_held || is_out_of_sight) && !position.is_ok_and(|position| plan.changes[position].fate >= Fate::Orphaned)
        {
            if change.owned().owner.suspended_source.is_none() {
                let is_packaged = change.owned().owner.lint.packaged_by_version.is_some();
                change.chain.push(Step::Waits(if is_packaged { VERSION } else { PIN }));
            }
            deferred.push(Change { fate: Fate::Deferred, ..change });
        }
    }
    plan.override_changes(deferred);
    let pruned: Vec<_> = later.blind_spots.into_iter().filter(|spot| unseen::is_pruned_later(spot, plan)).collect();
    plan.blind_spots.extend(pruned);

    // What will stop building is best said now, while the change that breaks it is in view.
    let breaks_later = |OwnerChange { before, after, .. }: &OwnerChange| {
        let builds_now =
            plan.head.owner(&after.key).is_some_and(|it| it.is_pinned && !it.rendering.outcome.is_broken());
        builds_now
            && after.rendering.outcome.is_broken()
            && before.as_ref().is_some_and(|it| it.rendering.is_rendered())
    };
    let breaking: Vec<_> = later.owners.into_iter().filter(breaks_later).collect();
    plan.owners.extend(breaking);
}
