//! An object that leaves one owner's render and is in another's.

use std::sync::Arc;

use super::cascade::Replay;
use super::ledger::{CauseChain, Key, Ledger};
use super::order::Order;
use super::{Change, Fate, OwnedObject};
use crate::manifest::Node;
use crate::render::{Applied, BarrierKind, Owner};

/// Whether `old` spares the object once `new` has applied it as `adopted`.
pub fn is_adopted(old: &Owner, new: &Owner, adopted: &Applied) -> bool {
    let brings_protection = old
        .lint
        .advice
        .protection
        .iter()
        .any(|&(key, value)| adopted.object.annotation(key).map(Node::text) == Some(value));
    !adopted.policy.is_frozen && (old.prune_policy.tracking.yields_to(new.prune_policy.tracking) || brings_protection)
}

/// Whether its owner creates it when it is missing.
pub fn is_created(applied: &Applied) -> bool {
    applied.policy.barrier.is_none_or(|it| !matches!(it.kind, BarrierKind::Excluded | BarrierKind::Duplicate))
}

impl Ledger<'_> {
    /// The further losses if every move that races goes wrong.
    pub fn at_risk(&self, replay: Replay) -> Vec<Change> {
        let mut worst = Ledger::new(self.blame);
        for change in self.changes.values().filter(|change| change.fate == Fate::Moved && change.race) {
            if let Some(OwnedObject { owner, applied }) = &change.before {
                worst.settle(owner, applied, Fate::Recreated, CauseChain::of(change));
            }
        }
        worst.follow_up(replay);
        worst.delete_claims_of_sets();
        let is_news = |(key, change): &(Key, Change)| {
            change.fate.is_lost() && self.changes.get(key).is_none_or(|known| !known.fate.is_lost() && !known.race)
        };
        worst.changes.into_iter().filter(is_news).map(|(_, change)| change).collect()
    }

    /// `before` prunes an object that `holder` applies as `held`.
    pub fn hand_over(
        &mut self,
        (before, applied): (&Arc<Owner>, &Applied),
        (holder, held): (&Owner, &Applied),
        order: Order,
        trail: CauseChain,
    ) {
        if !is_adopted(before, holder, held) {
            return self.lose(before, applied, trail, false);
        }
        let holder_waits = self.waits_to_apply(holder).is_some();
        let is_adopted_first = order.pruner_waits || (trail.is_deferred && !holder_waits);
        let is_pruned_first = order.holder_waits || (holder_waits && !trail.is_deferred);
        // One that the other owner already had is that owner's as often as not.
        let was_shared =
            self.blame.sides.base.owners_of(&before.cluster, &applied.id).any(|(owner, _)| owner.key == holder.key);
        match (is_adopted_first, is_pruned_first && !was_shared) {
            (true, _) => _ = self.settle(before, applied, Fate::Moved, Some(trail.racing(false))),
            (false, true) => {
                self.cascade_by_new_spec(before, applied, &trail);
                self.lose(before, applied, trail, false);
            }
            (false, false) => {
                self.cascade_by_new_spec(before, applied, &trail);
                self.settle(before, applied, Fate::Moved, Some(trail.racing(true)));
            }
        }
    }
}
