//! The fates settled so far. A worse fate replaces a milder one, and each loss waits to be followed up.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use foldhash::HashSet;

use super::blame::Blame;
use super::{BlindSpot, Cause, Change, Fate, OwnedObject, Step, waiting};
use crate::manifest::{Node, Object, ObjectId};
use crate::render::{Applied, BarrierKind, ClusterName, Fleet, Owner, OwnerKey};

pub type Key = (ClusterName, ObjectId);
pub type IsStateful<'a> = &'a dyn Fn(&Object) -> bool;
/// An object, and an owner whose inventory has it.
pub type Owned<'a> = (&'a Arc<Owner>, &'a Applied);

pub fn key(owner: &Owner, applied: &Applied) -> Key {
    (owner.cluster.clone(), applied.id.clone())
}

/// How a cause reaches an object.
#[derive(Clone)]
pub struct CauseChain {
    pub cause: Cause,
    pub steps: Vec<Step>,
    pub race: bool,
    pub is_deferred: bool,
}

impl CauseChain {
    pub fn new(cause: Cause) -> Self {
        Self { cause, steps: Vec::new(), race: false, is_deferred: false }
    }

    pub fn of(change: &Change) -> Option<Self> {
        let is_deferred = change.fate == Fate::Deferred;
        Some(Self { cause: change.cause.clone()?, steps: change.chain.clone(), race: change.race, is_deferred })
    }

    pub fn then(&self, step: Step) -> Self {
        let mut chain = self.clone();
        chain.is_deferred |= matches!(step, Step::Waits(_));
        chain.steps.push(step);
        chain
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
    pub base: &'a Fleet,
    pub head: &'a Fleet,
    pub is_stateful: IsStateful<'a>,
    /// Boxed, since the map's nodes are half empty and move their values about.
    pub changes: BTreeMap<Key, Box<Change>>,
    pub blind_spots: Vec<BlindSpot>,
    /// Changes whose consequences are still to be drawn.
    pub pending: VecDeque<Key>,
    /// Owners that head renders but that are deleted all the same, so that they apply nothing.
    pub deleted_owners: HashSet<OwnerKey>,
    /// Head's owners whose apply the API server refuses, so that they do not get to prune.
    pub refused: HashSet<OwnerKey>,
}

impl<'a> Ledger<'a> {
    pub fn new(blame: &'a Blame<'a>, is_stateful: IsStateful<'a>) -> Self {
        let (base, head) = (&blame.sides.base, &blame.sides.head);
        let (changes, blind_spots, pending, deleted_owners, refused) = Default::default();
        Self { blame, base, head, is_stateful, changes, blind_spots, pending, deleted_owners, refused }
    }

    /// The chain of a `step` that `owner` takes as soon as it applies head.
    pub fn upon_apply(&self, owner: &Owner, cause: Cause, step: fn(ObjectId) -> Step) -> CauseChain {
        CauseChain::new(cause).then(step(owner.key.id.clone())).waiting(self.waits_to_apply(owner))
    }

    /// Who applies the object at head.
    pub fn head_owner(&self, cluster: &str, id: &ObjectId) -> Option<Owned<'a>> {
        self.head.owners_of(cluster, id).find(|(owner, _)| !self.deleted_owners.contains(&owner.key))
    }

    /// Whether the controller's settings, such as `resource.exclusions`, hide the object on both sides.
    pub fn is_excluded(&self, owner: &Owner, applied: &Applied) -> bool {
        [self.base, self.head].iter().all(|fleet| owner.excludes(&applied.id, fleet))
    }

    /// An overlay that is applied once by hand often lists what its own owners then apply, and they decide its fate.
    fn is_taken_over(&self, owner: &Owner, applied: &Applied) -> bool {
        let is_below = |(other, _): Owned| !other.is_implicit() && other.root == owner.root;
        owner.is_implicit() && self.base.owners_of(&owner.cluster, &applied.id).any(is_below)
    }

    /// Gives base's object `fate`, unless it already has one as bad. The change is returned if it does.
    pub fn settle(&mut self, (owner, applied): Owned, fate: Fate, chain: Option<CauseChain>) -> Option<&mut Change> {
        let (race, is_deferred) = chain.as_ref().map_or((false, false), |chain| (chain.race, chain.is_deferred));
        let fate = if fate.is_lost() && is_deferred { Fate::Deferred } else { fate };
        let key = key(owner, applied);
        // A sure loss is worse than one that may happen, and a move that may go wrong is worse than a safe one.
        let rank = |fate: Fate, race: bool| (fate, race != fate.is_lost());
        let known = self.changes.get(&key);
        let was_never_there = applied.policy.is_refused && fate >= Fate::Moved;
        let is_no_worse = known.is_some_and(|known| rank(known.fate, known.race) >= rank(fate, race));
        if was_never_there || is_no_worse || self.is_taken_over(owner, applied) {
            return None;
        }
        let after = self.head_owner(&owner.cluster, &applied.id);
        let change = Change {
            race: race && fate != Fate::Orphaned,
            before: Some(OwnedObject::new(owner, applied)),
            after: after.map(|(owner, applied)| OwnedObject::new(owner, applied)),
            is_expected: fate.is_lost() && self.blame.is_expected(&applied.object, self.head.owner(&owner.key)),
            successor: known.and_then(|known| known.successor.clone()),
            cause: chain.as_ref().map(|chain| chain.cause.clone()),
            chain: chain.filter(|_| fate >= Fate::Orphaned).map(|chain| chain.steps).unwrap_or_default(),
            ..Change::new(key.clone(), fate)
        };
        if fate >= Fate::Orphaned {
            self.pending.push_back(key.clone());
        }
        Some(self.changes.entry(key).insert_entry(Box::new(change)).into_mut())
    }

    /// The object stays in the cluster: with another owner if one applies it, else on its own.
    pub fn spare(&mut self, owner: &Arc<Owner>, applied: &Applied, chain: CauseChain, is_kept: bool) {
        // An owner that still renders it, as a hook, has let go of it all the same.
        let has_let_go =
            |(next, new): Owned| next.key == owner.key && new.policy.is_untracked && !applied.policy.is_untracked;
        let old = (owner, applied);
        match self.head_owner(&owner.cluster, &applied.id).filter(|it| !has_let_go(*it)) {
            Some((next, _)) if next.key == owner.key => {}
            Some(_) => _ = self.settle(old, Fate::Moved, Some(chain.racing(false))),
            None => _ = self.settle(old, Fate::Orphaned, Some(chain)).map(|change| change.is_kept = is_kept),
        }
    }

    /// The object is deleted, and created again if some owner applies it. With `races_if_applied`, another owner
    /// may adopt it before the deletion.
    pub fn lose(&mut self, owner: &Arc<Owner>, applied: &Applied, chain: CauseChain, races_if_applied: bool) {
        let waits = |next: &Owner| next.key != owner.key && !chain.is_deferred && self.waits_to_apply(next).is_some();
        let creator =
            self.head_owner(&owner.cluster, &applied.id).filter(|(next, new)| is_created(new) && !waits(next));
        let may_adopt_first = |(next, new): Owned| {
            next.key != owner.key && (is_adopted(owner, next, new) || owner.prune_policy.tracking.may_check_ownership())
        };
        let race =
            chain.race || applied.policy.may_be_protected || (races_if_applied && creator.is_some_and(may_adopt_first));
        let fate = if creator.is_some() { Fate::Recreated } else { Fate::Deleted };
        self.settle((owner, applied), fate, Some(chain.racing(race)));
    }

    pub fn note_successor(&mut self, owner: &Owner, applied: &Applied, successor: Option<&Applied>) {
        if let Some(change) = self.changes.get_mut(&key(owner, applied)) {
            change.successor = successor.map(|successor| successor.id.clone()).or(change.successor.take());
        }
    }

    /// What the owner waits for before it prunes.
    pub fn waits(&self, owner: &Owner) -> Option<&'static str> {
        self.waits_to_apply(owner).or(self.refused.contains(&owner.key).then_some(waiting::REFUSAL))
    }

    /// What the owner waits for before it acts on head with the spec that it has here.
    pub fn waits_to_apply(&self, owner: &Owner) -> Option<&'static str> {
        let before = self.base.owner(&owner.key);
        let was_suspended = before.is_some_and(|it| it.suspended_source.is_some());
        let has_new_spec = || before.is_some_and(|it| it.manifest.node != owner.manifest.node);
        let parent = || self.head.owner(owner.parent.as_ref()?);
        let lacks_source = was_suspended && owner.suspended_source.is_some() && !owner.is_pinned;
        let is_blocked =
            self.blame.sides.blocked.contains(&owner.key) || self.blame.sides.awaits_a_removed_owner(owner);
        let lacks_spec = || has_new_spec() && parent().is_some_and(|it| self.waits(it).is_some());
        (owner.order.waits.or(lacks_source.then_some(waiting::SOURCE)))
            .or(is_blocked.then_some(waiting::DEPENDENCY))
            .or_else(|| lacks_spec().then_some(waiting::PARENT))
    }
}

/// Whether `old` spares the object once `new` has applied it as `adopted`.
pub fn is_adopted(old: &Owner, new: &Owner, adopted: &Applied) -> bool {
    let is_annotated = |&(key, value): &(&str, &str)| adopted.object.annotation(key).map(Node::text) == Some(value);
    let brings_protection = old.lint.advice.protection.iter().any(is_annotated);
    !adopted.policy.is_frozen && (old.prune_policy.tracking.yields_to(new.prune_policy.tracking) || brings_protection)
}

/// Whether its owner creates it when it is missing.
fn is_created(applied: &Applied) -> bool {
    applied.policy.barrier.is_none_or(|it| !matches!(it.kind, BarrierKind::Excluded | BarrierKind::Duplicate))
}
