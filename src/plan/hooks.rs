//! A live object that becomes a hook. The controller deletes a hook by its name, whoever applied it.

use super::ledger::Ledger;
use super::{Cause, Edit, Fate, Place, Step};
use crate::render::{Applied, HookDeletion, Owner};

pub fn replace_by_hooks(ledger: &mut Ledger, after: &Owner) {
    let Ledger { base, is_stateful, .. } = *ledger;
    for hook in &after.inventory.objects {
        let Some(deletion) = hook.policy.hook_deletion else { continue };
        let holders = || base.owners_of(&after.cluster, &hook.id);
        // A hook that no sync deletes, such as a claim for `pre-install`, keeps its data until one does.
        let keeps_data = |live: &Applied| {
            is_stateful(&live.object) && matches!(live.policy.hook_deletion, None | Some(HookDeletion::ByPruning))
        };
        let was_transient = holders().any(|(_, live)| live.policy.is_hook && !keeps_data(live));
        let Some((before, live)) = holders().next().filter(|_| !was_transient) else { continue };
        let is_pruned = || before.key == after.key && after.prune_policy.can_prune(live.policy);
        let fate = match deletion {
            HookDeletion::AfterRun => Fate::Deleted,
            HookDeletion::ByPruning if !is_pruned() => continue,
            HookDeletion::BeforeRun | HookDeletion::ByPruning => Fate::Recreated,
        };
        // Replacing a stateless object is what hooks are for, and its delete policy is in the diff.
        let is_routine = !is_stateful(&live.object) && base.as_owner(&after.cluster, &hook.id).is_none();
        if is_routine && fate == Fate::Recreated {
            continue;
        }
        let [old, new] = [live, hook].map(|it| it.object.node.at("metadata.annotations"));
        let place = ledger.blame.difference(old, new).unwrap_or_else(|| match before.key == after.key {
            true => ledger.blame.owner(before, after).place,
            false => Place::head(hook.object.provenance.document),
        });
        let chain = ledger.upon_apply(after, Cause { place, edit: Edit::Hooked }, Step::Hooked);
        if let Some(change) = ledger.settle((before, live), fate, Some(chain)) {
            change.is_expected = is_routine;
        }
    }
}
