//! What an owner prunes while only a part of the change has reached it.

use std::cell::{LazyCell, OnceCell};
use std::sync::Arc;

use ecow::EcoString;
use foldhash::HashSet;

use super::cascade::Replay;
use super::ledger::{CauseChain, Ledger, key};
use super::partial_rollout::Rollout;
use super::sides::Sides;
use super::{Fate, Step, prune};
use crate::manifest::ObjectId;
use crate::render::{Applied, Fleet, Owner, PartialRollout};

/// With `ignores_pins`, variables do not race: they arrive long before a pinned tag or commit moves.
pub fn race(ledger: &mut Ledger, before: &Arc<Owner>, replay: Replay, ignores_pins: bool) {
    let edits = ledger.blame.edits;
    let Some(rollout) = Rollout::of(before, ledger.blame.sides, !ignores_pins) else { return };
    let is_edited = before.input_paths().any(|path| edits.touches(&path) || edits.removes(&path));
    let step = if rollout.has_changed_variables() { Step::PrunedMidway } else { Step::PrunedByOldSpec };
    // A pin's source is applied together with the spec, so only variables can be out of step with it.
    let states = rollout
        .states(is_edited || rollout.moves_a_pin())
        .filter(|it| is_edited || !rollout.moves_a_pin() || !it.has_old_spec);
    for state in states.filter(|it| it.owner.order.waits.is_none()) {
        let Some(stale) = replay(state.owner, &state.rollout) else { continue };
        prune_at(ledger, before, &stale, state.has_old_spec, step);
        if rollout.has_changed_variables() {
            prune_below(ledger, before, &stale, replay);
        }
    }
}

/// `stale` may give an owner below it a spec that neither side has, as when its path holds an unset variable.
fn prune_below(ledger: &mut Ledger, parent: &Arc<Owner>, stale: &Owner, replay: Replay) {
    let Sides { base, head, .. } = ledger.blame.sides;
    if accepted_additions(stale, parent, head.owner(&parent.key)).is_none() {
        return;
    }
    for Applied { id, object, .. } in stale.inventory.objects.iter().filter(|it| !it.policy.is_frozen) {
        let [Some(before), Some(after)] = [base, head].map(|it| it.as_owner(&stale.cluster, id)) else { continue };
        if [before, after].iter().all(|it| it.manifest.node.get("spec") != object.node.get("spec")) {
            let mut midway = Owner::clone(after);
            midway.manifest = object.clone();
            let Some(stale) = replay(&midway, &PartialRollout::default()) else { continue };
            prune_at(ledger, before, &stale, false, Step::PrunedMidway);
        }
    }
}

/// `stale` is the owner as a partial rollout renders it.
fn prune_at(
    ledger: &mut Ledger,
    before: &Arc<Owner>,
    stale: &Arc<Owner>,
    has_old_spec: bool,
    step: fn(ObjectId) -> Step,
) {
    let (blame, after) = (ledger.blame, ledger.head.owner(&before.key));
    let Some(newly_named) = accepted_additions(stale, before, after).filter(|_| stale.prunes_by_itself()) else {
        return;
    };
    let (added, setting) = (OnceCell::new(), OnceCell::new());
    let in_settings = LazyCell::new(|| after.map(|after| blame.owner(before, after)));
    let is_suspended = |fleet: &Fleet| {
        before.parent.as_ref().and_then(|key| fleet.owner(key)).is_some_and(|it| it.order.suspension.is_some())
    };
    let keeps_its_spec = is_suspended(&blame.sides.base) && is_suspended(&blame.sides.head);
    let is_leaving = |id| stale.inventory.get(id).is_none() && !newly_named.contains(id);
    for applied in before.inventory.objects.iter().filter(|applied| is_leaving(&applied.id)) {
        let settled = ledger.changes.get(&key(before, applied));
        let is_still_applied = after.is_some_and(|after| after.inventory.get(&applied.id).is_some());
        // What the new spec lets go of in the end has its fate already.
        if settled.is_some_and(|change| matches!(change.fate, Fate::Rotated | Fate::Recreated | Fate::Deleted))
            || !(has_old_spec || is_still_applied)
            || !stale.prune_policy.can_prune(applied.policy)
        {
            continue;
        }
        let cause = is_still_applied.then(|| in_settings.clone()).flatten();
        let cause = cause.unwrap_or_else(|| blame.departure(before, stale, applied, None, &setting));
        let chain = CauseChain::new(cause).racing(!(has_old_spec && keeps_its_spec)).then(step(before.key.id.clone()));
        prune::prune(ledger, before, stale, &[applied], Some(&chain), &added);
    }
}

/// The ids that `stale` adds, as the API server gets them. `None` if its apply fails, since that prunes nothing.
fn accepted_additions(stale: &Owner, before: &Owner, after: Option<&Arc<Owner>>) -> Option<HashSet<ObjectId>> {
    let rendering = &stale.rendering;
    let is_held_back = stale.prune_policy.guards_empty && rendering.is_empty();
    if !rendering.is_rendered() || stale.cluster != before.cluster || is_held_back {
        return None;
    }
    // A variable that neither side expects from the cluster is most likely not there, so it counts as unset.
    let sides = || before.inventory.unseen.iter().chain(after.iter().flat_map(|after| &after.rendering.unseen));
    let variables = rendering.unseen.iter().filter(|unseen| !unseen.holds_objects());
    let known: HashSet<_> = sides().map(|known| &known.name).collect();
    let (in_the_cluster, unset): (Vec<_>, Vec<_>) = variables.partition(|it| known.contains(&it.name));
    let filled_in =
        |text: &EcoString| unset.iter().fold(text.clone(), |text, it| text.replace(&format!("${{{}}}", it.name), ""));
    let is_refused = |name: &str| {
        name.split('.').any(|label| label.is_empty() || label.starts_with('-') || label.ends_with('-'))
            || (name.contains("${") && in_the_cluster.is_empty())
    };
    let is_namespaced =
        |id: &ObjectId| before.inventory.of_kind(&id.kind).first().is_some_and(|it| !it.id.namespace.is_empty());
    let accepted = |id: &ObjectId| {
        let id = ObjectId::new(&id.group, &id.kind, &filled_in(&id.namespace), &filled_in(&id.name));
        let takes_any_name = id.group == "rbac.authorization.k8s.io" && !id.name.is_empty();
        let has_bad_namespace = if id.namespace.is_empty() { is_namespaced(&id) } else { is_refused(&id.namespace) };
        (!has_bad_namespace && (takes_any_name || !is_refused(&id.name))).then_some(id)
    };
    rendering.objects.iter().map(|it| &it.id).filter(|id| before.inventory.get(id).is_none()).map(accepted).collect()
}
