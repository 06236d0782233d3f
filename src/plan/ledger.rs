//! The fates settled so far. A worse fate replaces a milder one, and each loss waits to be followed up.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use foldhash::HashSet;

use super::adoption::{is_adopted, is_created};
use super::blame::Blame;
use super::{BlindSpot, Cause, Change, Fate, OwnedObject, Step, waiting};
use crate::manifest::ObjectId;
use crate::render::{Applied, ClusterName, Owner, OwnerKey, Tracking};

pub type Key = (ClusterName, ObjectId);

/// How a cause reaches an object.
#[derive(Clone)]
pub struct CauseChain {
    pub cause: Cause,
    pub chain: Vec<Step>,
    pub race: bool,
    pub is_deferred: bool,
}

impl CauseChain {
    pub fn new(cause: Cause) -> Self {
        Self { cause, chain: Vec::new(), race: false, is_deferred: false }
    }

    pub fn of(change: &Change) -> Option<Self> {
        let is_deferred = change.fate == Fate::Deferred;
        Some(Self { cause: change.cause.clone()?, chain: change.chain.clone(), race: change.race, is_deferred })
    }

    pub fn then(&self, step: Step) -> Self {
        let mut trail = self.clone();
        trail.is_deferred |= matches!(step, Step::Waits(_));
        trail.chain.push(step);
        trail
    }

    pub fn waiting(self, until: Option<&'static str>) -> Self {
        until.filter(|_| !self.is_deferred).map(|until| self.then(Step::Waits(until))).unwrap_or(self)
    }

    pub fn racing(self, race: bool) -> Self {
        Self { race, ..self }
    }
}

pub struct Ledger<'a> {
    pub blame: &'a Blame<'a>,
    pub changes: BTreeMap<Key, Change>,
    pub blind_spots: Vec<BlindSpot>,
    /// Changes whose consequences are still to be drawn.
    pub pending: VecDeque<Key>,
    /// Owners that head renders but that are deleted all the same, so that they apply nothing.
    pub deleted_owners: HashSet<OwnerKey>,
    /// Head's owners that wait for a stalled dependency.
    pub blocked: HashSet<OwnerKey>,
    /// Head's owners that wait for a dependency which is gone.
    pub stranded: HashSet<OwnerKey>,
    /// Head's owners whose apply the API server refuses, so that they do not get to prune.
    pub refused: HashSet<OwnerKey>,
}

impl<'a> Ledger<'a> {
    pub fn new(blame: &'a Blame<'a>) -> Self {
        Self {
            blame,
            changes: BTreeMap::new(),
            blind_spots: Vec::new(),
            pending: VecDeque::new(),
            deleted_owners: HashSet::default(),
            blocked: waiting::blocked(&blame.sides.head),
            stranded: waiting::stranded(blame.sides),
            refused: HashSet::default(),
        }
    }

    /// Who applies the object at head.
    pub fn holder(&self, cluster: &str, id: &ObjectId) -> Option<(&'a Arc<Owner>, &'a Applied)> {
        self.blame.sides.head.owners_of(cluster, id).find(|(owner, _)| !self.deleted_owners.contains(&owner.key))
    }

    /// Whether the owner's controller overlooks the object, before the change and after it.
    pub fn is_excluded(&self, owner: &Owner, applied: &Applied) -> bool {
        [&self.blame.sides.base, &self.blame.sides.head].iter().all(|fleet| owner.excludes(&applied.id, fleet))
    }

    /// An overlay that is applied once by hand often lists what its own owners then apply, and they decide its fate.
    fn is_taken_over(&self, owner: &Owner, applied: &Applied) -> bool {
        let owners_of = || self.blame.sides.base.owners_of(&owner.cluster, &applied.id);
        owner.is_implicit() && owners_of().any(|(holder, _)| !holder.is_implicit() && holder.root == owner.root)
    }

    /// Gives base's object `fate`, unless it already has one as bad. The change is returned if it does.
    pub fn settle(
        &mut self,
        owner: &Arc<Owner>,
        applied: &Applied,
        fate: Fate,
        trail: Option<CauseChain>,
    ) -> Option<&mut Change> {
        let fate =
            if fate.is_lost() && trail.as_ref().is_some_and(|trail| trail.is_deferred) { Fate::Deferred } else { fate };
        let race = trail.as_ref().is_some_and(|trail| trail.race);
        let key = (owner.cluster.clone(), applied.id.clone());
        // A sure loss is worse than one that may happen, and a move that may go wrong is worse than a safe one.
        let rank = |fate: Fate, race: bool| (fate, race != fate.is_lost());
        let known = self.changes.get(&key);
        let was_never_there = applied.policy.is_refused && fate >= Fate::Moved;
        let is_no_worse = known.is_some_and(|known| rank(known.fate, known.race) >= rank(fate, race));
        if was_never_there || is_no_worse || self.is_taken_over(owner, applied) {
            return None;
        }
        let after = self.holder(&owner.cluster, &applied.id);
        let change = Change {
            race: race && fate != Fate::Orphaned,
            before: Some(OwnedObject::new(owner, applied)),
            after: after.map(|(owner, applied)| OwnedObject::new(owner, applied)),
            is_expected: fate.is_lost()
                && self.blame.is_expected(&applied.object, self.blame.sides.head.owner(&owner.key)),
            successor: known.and_then(|known| known.successor.clone()),
            cause: trail.as_ref().map(|trail| trail.cause.clone()),
            chain: trail.filter(|_| fate >= Fate::Orphaned).map(|trail| trail.chain).unwrap_or_default(),
            ..Change::new(key.clone(), fate)
        };
        if fate >= Fate::Orphaned {
            self.pending.push_back(key.clone());
        }
        Some(self.changes.entry(key).insert_entry(change).into_mut())
    }

    /// The object stays in the cluster: with another owner if one applies it, else on its own.
    pub fn spare(&mut self, owner: &Arc<Owner>, applied: &Applied, trail: CauseChain, is_kept: bool) {
        // An owner that still renders it, as a hook, has let go of it all the same.
        let has_let_go = |(holder, held): &(&Arc<Owner>, &Applied)| {
            holder.key == owner.key && held.policy.is_untracked && !applied.policy.is_untracked
        };
        match self.holder(&owner.cluster, &applied.id).filter(|it| !has_let_go(it)) {
            Some((holder, _)) if holder.key == owner.key => {}
            Some(_) => _ = self.settle(owner, applied, Fate::Moved, Some(trail.racing(false))),
            None => _ = self.settle(owner, applied, Fate::Orphaned, Some(trail)).map(|change| change.is_kept = is_kept),
        }
    }

    /// The object is deleted, and created again if some owner applies it.
    pub fn lose(&mut self, owner: &Arc<Owner>, applied: &Applied, trail: CauseChain, races_if_applied: bool) {
        let trail = CauseChain { race: trail.race || applied.policy.may_be_protected, ..trail };
        let waits = |holder: &Owner| holder.key != owner.key && self.waits_to_apply(holder).is_some();
        match self
            .holder(&owner.cluster, &applied.id)
            .filter(|(holder, held)| is_created(held) && (trail.is_deferred || !waits(holder)))
        {
            Some((holder, held)) => {
                // Only recent versions of Helm check whose an object is before they uninstall it.
                let may_be_spared = is_adopted(owner, holder, held) || owner.prune_policy.tracking == Tracking::Release;
                let race = trail.race || (races_if_applied && holder.key != owner.key && may_be_spared);
                self.settle(owner, applied, Fate::Recreated, Some(trail.racing(race)))
            }
            None => self.settle(owner, applied, Fate::Deleted, Some(trail)),
        };
    }

    pub fn note_successor(&mut self, owner: &Owner, applied: &Applied, successor: Option<&Applied>) {
        if let Some(change) = self.changes.get_mut(&(owner.cluster.clone(), applied.id.clone())) {
            change.successor = successor.map(|successor| successor.id.clone()).or(change.successor.take());
        }
    }
}
