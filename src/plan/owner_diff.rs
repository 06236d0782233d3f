//! The fates of the objects of an owner that is there on both sides.

use std::cell::OnceCell;
use std::sync::Arc;

use super::ledger::{CauseChain, Ledger};
use super::{Cause, Edit, Place, Step, prune, uninstall, unseen, update};
use crate::manifest::Node;
use crate::render::{Applied, Owner};

/// An object of base that head has changed or dropped, with head's version if its owner still tracks one.
pub type Difference<'a> = (&'a Applied, Option<&'a Applied>);

pub fn differences<'a>(before: &'a Owner, after: &'a Owner) -> Vec<Difference<'a>> {
    if Arc::ptr_eq(&before.inventory, &after.inventory) || before.cluster != after.cluster {
        return Vec::new();
    }
    let pair = |old: &'a Applied| {
        (old, after.inventory.get(&old.id).filter(|new| !new.policy.is_untracked || old.policy.is_untracked))
    };
    before.inventory.objects.iter().map(pair).filter(|(old, new)| new.is_none_or(|new| !is_same(old, new))).collect()
}

pub fn compare(ledger: &mut Ledger, before: &Arc<Owner>, after: &Arc<Owner>, differences: &[Difference]) {
    if before.cluster != after.cluster {
        let chain = CauseChain::new(ledger.blame.owner(before, after)).then(Step::Redirected(before.key.id.clone()));
        return before.inventory.objects.iter().for_each(|applied| ledger.spare(before, applied, chain.clone(), false));
    }
    if let Some(cause) = reinstallation(ledger, before, after) {
        let chain = ledger.upon_apply(after, cause, Step::Reinstalled);
        uninstall::uninstall(ledger, before, Some(after), &chain, false);
    }
    if Arc::ptr_eq(&before.inventory, &after.inventory) {
        return;
    }
    let is_synced = before.inventory.objects.len() != after.inventory.objects.len() || !differences.is_empty();
    let mut leaving = Vec::new();
    for &(applied, now) in differences {
        match now {
            Some(now) => update::apply(ledger, (before, applied), (after, now)),
            None => leaving.push(applied),
        }
    }
    let leaving = unseen::certainly_gone(ledger, before, after, leaving);
    prune::prune(ledger, before, after, &leaving, None, &OnceCell::new());
    if is_synced {
        let kept = before.inventory.objects.iter().filter_map(|old| Some((old, after.inventory.get(&old.id)?)));
        kept.for_each(|(old, new)| update::replace_always(ledger, (before, old), (after, new)));
    }
}

fn reinstallation(ledger: &Ledger, before: &Owner, after: &Owner) -> Option<Cause> {
    let mut pairs = before.prune_policy.installation.iter().zip(&after.prune_policy.installation);
    let (old, new) = pairs.find(|(old, new)| old.value != new.value && !after.rendering.outcome.is_broken())?;
    let places = [Place::head(new.span), Place::base(old.span)];
    let changed = places.into_iter().find(|place| ledger.blame.edits.is_changed(*place));
    Some(changed.map_or_else(|| ledger.blame.owner(before, after), |place| Cause { place, edit: Edit::Renamed }))
}

/// The namespace that a build writes into a cluster-scoped object never reaches the cluster.
fn is_same(old: &Applied, new: &Applied) -> bool {
    let without_namespace = |applied: &Applied| -> Node {
        let mut node = applied.object.node.clone();
        node.get_mut("metadata").and_then(|metadata| metadata.remove("namespace"));
        node
    };
    old.object.node == new.object.node
        || (old.id.namespace.is_empty() && without_namespace(old) == without_namespace(new))
}
