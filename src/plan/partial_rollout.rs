//! A change reaches an owner in parts: the files from its source, its spec from its parent, and its variables or
//! values from whoever applies those. These are the partial rollouts of old and new parts that it may render.

use std::sync::Arc;

use foldhash::HashSet;

use super::sides::Sides;
use super::waiting::waits_for;
use crate::limits;
use crate::manifest::{Node, Object, ObjectId};
use crate::render::{Fleet, Owner, OwnerKey, PartialRollout};

/// An owner that applies a changed part of another's input. What it applies arrives together.
struct Supplier<'a> {
    key: &'a OwnerKey,
    has_spec: bool,
    objects: Vec<ObjectId>,
}

pub struct RolloutState<'a> {
    /// The owner, from the side whose spec it has.
    pub owner: &'a Arc<Owner>,
    pub has_old_spec: bool,
    pub rollout: PartialRollout,
}

pub struct Rollout<'a> {
    sides: &'a Sides,
    before: &'a Arc<Owner>,
    after: Option<&'a Arc<Owner>>,
    suppliers: Vec<Supplier<'a>>,
}

impl<'a> Rollout<'a> {
    /// `None` if no more than its files change.
    pub fn of(before: &'a Arc<Owner>, sides: &'a Sides, has_variables: bool) -> Option<Self> {
        let after = sides.head.owner(&before.key);
        let mut rollout = Self { sides, before, after, suppliers: Vec::new() };
        if after.is_none_or(|after| after.manifest.node.get("spec") != before.manifest.node.get("spec")) {
            let key = before.parent.as_ref().unwrap_or(&before.key);
            rollout.suppliers.push(Supplier { key, has_spec: true, objects: Vec::new() });
        }
        if let Some(after) = after.filter(|after| has_variables && !Arc::ptr_eq(&before.rendering, &after.rendering)) {
            before.needs().into_iter().chain(after.needs()).for_each(|id| rollout.add_input(id));
        }
        (!rollout.suppliers.is_empty()).then_some(rollout)
    }

    fn add_input(&mut self, id: ObjectId) {
        let [old, new] = [&self.sides.base, &self.sides.head].map(|it| it.owners_of(&self.before.key.home, &id).next());
        let is_changed = old.map(|(_, it)| &it.object.node) != new.map(|(_, it)| &it.object.node);
        let Some((owner, _)) = new.or(old).filter(|_| is_changed) else { return };
        let has_room = self.suppliers.len() < limits::RACING_SUPPLIERS;
        match self.suppliers.iter_mut().find(|supplier| *supplier.key == owner.key) {
            Some(supplier) if supplier.objects.contains(&id) => {}
            Some(supplier) => supplier.objects.push(id),
            None if has_room => self.suppliers.push(Supplier { key: &owner.key, has_spec: false, objects: vec![id] }),
            None => {}
        }
    }

    pub fn has_changed_variables(&self) -> bool {
        self.suppliers.iter().any(|supplier| !supplier.objects.is_empty())
    }

    /// Whether it reads a pinned revision before and after the change, through a source that differs.
    pub fn moves_a_pin(&self) -> bool {
        self.has_changed_variables()
            && self.before.is_pinned
            && self.after.is_some_and(|it| it.is_pinned)
            && self.old_sources().next().is_some()
    }

    /// What it looks up, apart from its variables and values, and the change edits.
    fn old_sources(&self) -> impl Iterator<Item = (ObjectId, Object)> {
        let (needs, head) = (self.before.needs(), &self.sides.head);
        let found = self.before.looked_up().map(|it| (it.id(), it.clone()));
        found.filter(move |(id, old)| {
            !needs.contains(id) && head.owners_of(&self.before.key.home, id).any(|(_, new)| new.object.node != old.node)
        })
    }

    /// Every partial rollout but base and head themselves.
    pub fn states(&self, are_files_changed: bool) -> impl Iterator<Item = RolloutState<'a>> {
        let everyone = (1usize << self.suppliers.len()) - 1;
        let with_new_files = (1..=everyone).filter(move |late| are_files_changed || *late != everyone);
        let with_old_files = (0..everyone).filter(move |_| are_files_changed);
        let all = with_new_files.map(|late| (late, false)).chain(with_old_files.map(|late| (late, true)));
        all.filter_map(|(set, has_old_files)| {
            let members = |is_late| {
                let all = self.suppliers.iter().enumerate();
                all.filter(|(index, _)| (set >> index & 1 == 1) == is_late).map(|(_, it)| it).collect::<Vec<_>>()
            };
            self.state(&members(true), &members(false), has_old_files)
        })
    }

    /// `None` if it cannot come about, or if the owner would only stall.
    fn state(&self, late: &[&Supplier], early: &[&Supplier], has_old_files: bool) -> Option<RolloutState<'a>> {
        let Sides { base, head, .. } = self.sides;
        let has_old_spec = late.iter().any(|supplier| supplier.has_spec);
        let (owner, fleet) = if has_old_spec { (self.before, base) } else { (self.after?, head) };
        let awaits_the_late = |dependent: &Owner, fleet: &Fleet| {
            late.iter().filter_map(|it| fleet.owner(it.key)).any(|supplier| waits_for(dependent, supplier, fleet))
        };
        let is_too_early = |supplier: &&Supplier| {
            let mut known = [base, head].into_iter().filter_map(|fleet| Some((fleet.owner(supplier.key)?, fleet)));
            known.all(|(supplier, fleet)| awaits_the_late(supplier, fleet))
        };
        // Once one owner has applied a revision, every other owner of that source is given the same.
        let has_own_source = |supplier: &&Supplier| {
            let source = head.owner(supplier.key).map_or("", |it| it.order.source.as_str());
            !source.is_empty() && !owner.order.source.is_empty() && source != owner.order.source
        };
        let supplies_objects = |supplier: &&Supplier| !supplier.objects.is_empty();
        let is_possible = match has_old_files {
            true => early.iter().any(supplies_objects) && early.iter().all(has_own_source),
            false => !awaits_the_late(owner, fleet),
        };
        if !is_possible || early.iter().any(is_too_early) {
            return None;
        }
        let mut old_objects: Vec<_> = self.old_sources().filter(|_| has_old_files && self.before.is_pinned).collect();
        let [needs, old_needs] = [owner, self.before].map(|it| HashSet::from_iter(it.needs()));
        for id in late.iter().flat_map(|supplier| &supplier.objects).filter(|id| needs.contains(id)) {
            let old = match base.owners_of(&owner.key.home, id).next() {
                Some((_, old)) => old.object.clone(),
                // It was made by hand, with contents that are not known.
                None if old_needs.contains(id) => continue,
                None if owner.can_do_without(id) => Object::new(Node::empty_map(owner.manifest.node.span)),
                None => return None,
            };
            old_objects.push((id.clone(), old));
        }
        let rollout = PartialRollout { revision: has_old_files.then(|| base.revision.clone()), objects: old_objects };
        Some(RolloutState { owner, has_old_spec, rollout })
    }
}
