//! An object that leaves one owner's render and is in another's.

use std::sync::Arc;

use super::Fate;
use super::ledger::{CauseChain, Ledger, is_adopted};
use super::order::Order;
use super::uninstall;
use crate::render::{Applied, Owner};

/// `before` prunes an object that `adopter` applies as `adopted`.
pub fn hand_over(
    ledger: &mut Ledger,
    (before, applied): (&Arc<Owner>, &Applied),
    (adopter, adopted): (&Owner, &Applied),
    order: Order,
    chain: CauseChain,
) {
    if !is_adopted(before, adopter, adopted) {
        return ledger.lose(before, applied, chain, false);
    }
    let adopter_waits = ledger.waits_to_apply(adopter).is_some();
    let is_adopted_first = order.pruner_waits || (chain.is_deferred && !adopter_waits);
    let is_pruned_first = order.adopter_waits || (adopter_waits && !chain.is_deferred);
    // If both owners applied it at base, either may have labelled it last.
    let was_shared =
        ledger.blame.sides.base.owners_of(&before.cluster, &applied.id).any(|(owner, _)| owner.key == adopter.key);
    match (is_adopted_first, is_pruned_first && !was_shared) {
        (true, _) => _ = ledger.settle(before, applied, Fate::Moved, Some(chain.racing(false))),
        (false, true) => {
            uninstall::cascade_by_new_spec(ledger, before, applied, &chain);
            ledger.lose(before, applied, chain, false);
        }
        (false, false) => {
            uninstall::cascade_by_new_spec(ledger, before, applied, &chain);
            ledger.settle(before, applied, Fate::Moved, Some(chain.racing(true)));
        }
    }
}
