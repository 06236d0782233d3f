//! All that a kustomization has gathered so far, and the limits on it.

use std::collections::BTreeMap;

use ecow::{EcoString, EcoVec};
use foldhash::{HashMap, HashMapExt};

use super::config::Configured;
use super::resource::{Id, Resource};
use super::schema::Schema;
use super::{Result, Unseen};
use crate::limits;
use crate::manifest::{Node, Object, Span};
use crate::meter::{self, cost};

/// Up to this many objects, looking through them beats an index.
const FEW: usize = 32;
/// Roughly the bytes that one more copy of a resource, or one more id in its past, takes up.
const BOOKKEEPING: usize = 256;

#[derive(Clone, Default)]
pub struct Gathered {
    /// A deleted resource leaves a hole, so that positions stay valid.
    slots: Vec<Option<Resource>>,
    /// The positions of the resources that have or had each name.
    by_name: Option<HashMap<EcoString, Vec<usize>>>,
    may_have_duplicates: bool,
    pub deleted: Vec<(Object, Span)>,
    pub unseen: Vec<Unseen>,
    pub secrets: super::SecretMarks,
    pub unseen_values: Vec<(EcoString, Node)>,
    pub charts: Vec<super::SeenChart>,
    pub config: Configured,
    pub schema: Schema,
    pub vars: BTreeMap<EcoString, Node>,
    pub usage: Usage,
    /// A base's steps do not count for those who include it, since it is built once.
    steps: usize,
    /// The directories that were entered, for finding cycles.
    pub directories: Vec<EcoString>,
    pub has_charts: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub kustomizations: usize,
    pub depth: usize,
    pub bytes: usize,
    pub generated_bytes: usize,
}

impl Usage {
    pub fn add(&mut self, more: Self, span: Span) -> Result {
        self.kustomizations += more.kustomizations;
        self.depth = self.depth.max(more.depth);
        self.bytes = self.bytes.saturating_add(more.bytes);
        self.generated_bytes += more.generated_bytes;
        let passed = [
            (self.kustomizations, limits::BUILD_KUSTOMIZATIONS, "kustomizations"),
            (self.bytes >> 20, limits::BUILD_BYTES >> 20, "MiB of objects"),
            (self.generated_bytes >> 20, limits::GENERATED_BYTES >> 20, "MiB of generated data"),
        ];
        match passed.into_iter().find(|(used, limit, _)| used > limit) {
            Some((_, limit, unit)) => Err(past_limit!(span, "the build grows past the limit of {limit} {unit}")),
            None => Ok(()),
        }
    }

    pub fn add_bytes(&mut self, bytes: usize, span: Span) -> Result {
        self.add(Self { bytes, ..Self::default() }, span)
    }
}

impl Gathered {
    /// Whether a missing target may be among the things that could not be read.
    pub fn is_partial(&self) -> bool {
        !self.unseen.is_empty()
    }

    /// Steps that the next [`Self::spend`] judges.
    pub fn count(&mut self, steps: usize) {
        self.steps += steps;
        meter::add(steps);
    }

    /// Refuses to go on with the line `span` once the steps are used up.
    pub fn spend(&mut self, steps: usize, span: Span) -> Result {
        self.count(steps);
        if self.steps > limits::BUILD_STEPS {
            return Err(past_limit!(span, "the build takes more than the limit of {} steps", limits::BUILD_STEPS));
        }
        Ok(())
    }

    /// The position that the next resource will take.
    pub fn end(&self) -> usize {
        self.slots.len()
    }

    pub fn get(&self, position: usize) -> Option<&Resource> {
        self.slots.get(position)?.as_ref()
    }

    pub fn iter(&self) -> impl Iterator<Item = (usize, &Resource)> {
        self.slots.iter().enumerate().filter_map(|(position, slot)| Some((position, slot.as_ref()?)))
    }

    /// The resources from `position` on, for changes that leave ids alone.
    pub fn since(&mut self, position: usize) -> impl Iterator<Item = &mut Resource> {
        self.slots[position..].iter_mut().flatten()
    }

    pub fn named_by(&mut self, position: usize) -> Option<&mut EcoVec<Span>> {
        Some(&mut self.slots.get_mut(position)?.as_mut()?.object.provenance.named_by)
    }

    pub fn take_resources(&mut self) -> Vec<Resource> {
        self.by_name = None;
        std::mem::take(&mut self.slots).into_iter().flatten().collect()
    }

    /// Adds `resource`, which the line `span` brings in.
    pub fn push(&mut self, mut resource: Resource, span: Span) -> Result {
        if self.slots.len() == limits::OWNER_OBJECTS {
            return Err(past_limit!(span, "the build grows past the limit of {} objects", limits::OWNER_OBJECTS));
        }
        self.usage.add_bytes(resource.size + BOOKKEEPING, span)?;
        meter::add(cost::EDIT / 4);
        resource.id = self.schema.scoped(resource.id);
        if let Some(by_name) = &mut self.by_name {
            index(by_name, &resource, self.slots.len());
        }
        self.slots.push(Some(resource));
        self.may_have_duplicates = true;
        Ok(())
    }

    pub fn take(&mut self, position: usize) -> Option<Resource> {
        self.slots.get_mut(position)?.take()
    }

    /// The positions of the resources that pass `test`. A `name` that they must have or have had
    /// spares looking at the others.
    pub fn find(&mut self, name: Option<&str>, mut test: impl FnMut(&Resource) -> bool) -> Vec<usize> {
        let Some(name) = name.filter(|_| self.slots.len() > FEW) else {
            self.count(cost::LOOK * self.slots.len());
            return self.iter().filter(|(_, resource)| test(resource)).map(|(position, _)| position).collect();
        };
        if self.by_name.is_none() {
            let mut by_name = HashMap::with_capacity(self.slots.len());
            self.iter().for_each(|(position, resource)| index(&mut by_name, resource, position));
            self.by_name = Some(by_name);
        }
        let named = self.by_name.iter().filter_map(|by_name| by_name.get(name)).flatten();
        named.copied().filter(|position| self.get(*position).is_some_and(&mut test)).collect()
    }

    /// The positions of the resources that have or had `id`.
    pub fn find_by_id(&mut self, id: &Id) -> Vec<usize> {
        let id = self.schema.scoped(id.clone());
        self.find(Some(&id.name), |resource| resource.ids().any(|other| other.key() == id.key()))
    }

    /// Changes one resource. If that writes its kind, name or namespace, blame learns of `causes`
    /// and of the lines that the new values come from.
    pub fn edit(&mut self, position: usize, causes: &[Span], change: impl FnOnce(&mut Resource) -> Result) -> Result {
        causes.first().map_or(Ok(()), |cause| self.spend(cost::EDIT, *cause))?;
        let Some(Some(resource)) = self.slots.get_mut(position) else { return Ok(()) };
        let (before, past_ids) = (naming_lines(resource.node()), resource.past.ids.len());
        change(resource)?;
        if let Some(cause) = causes.first().filter(|_| resource.past.ids.len() > past_ids) {
            self.usage.add_bytes(BOOKKEEPING + 2 * resource.id.name.len(), *cause)?;
        }
        resource.twins.spread(&mut resource.object.node);
        let (id, after) = (self.schema.scoped(Id::of(resource.node())), naming_lines(resource.node()));
        if id == resource.id && before == after {
            return Ok(());
        }
        let named_by = &mut resource.object.provenance.named_by;
        for span in causes.iter().chain(after.iter().flatten()) {
            if !named_by.contains(span) {
                named_by.push(*span);
            }
        }
        if id.api_version != resource.id.api_version {
            resource.past.ids.make_mut().iter_mut().for_each(|past| past.api_version = id.api_version.clone());
        }
        self.may_have_duplicates |= id != resource.id;
        resource.id = id;
        if let Some(by_name) = &mut self.by_name {
            index(by_name, resource, position);
        }
        Ok(())
    }

    pub fn edit_all(&mut self, causes: &[Span], mut change: impl FnMut(&mut Resource) -> Result) -> Result {
        (0..self.end()).try_for_each(|position| self.edit(position, causes, &mut change))
    }

    /// Refuses two resources with one id, at `span` or else at the line that brought in the second.
    pub fn check_unique(&mut self, span: Option<Span>) -> Result {
        if !std::mem::take(&mut self.may_have_duplicates) {
            return Ok(());
        }
        let mut seen = HashMap::with_capacity(self.slots.len());
        for (_, resource) in self.iter() {
            if let Some(first) = seen.insert(resource.id.key(), resource) {
                let (first, second) = (&first.object.provenance, &resource.object.provenance);
                let span = span.or(second.included_by.last().copied()).unwrap_or(second.document);
                let places = match (first.document, second.document) {
                    (first, second) if first == second => format!("{first} is included twice"),
                    (first, second) => format!("from {first} and from {second}"),
                };
                return Err(fault!(span, "the build has {} twice: {places}", resource.id));
            }
        }
        Ok(())
    }
}

fn index(by_name: &mut HashMap<EcoString, Vec<usize>>, resource: &Resource, position: usize) {
    for id in resource.ids() {
        let positions = by_name.entry(id.name.clone()).or_default();
        if let Err(at) = positions.binary_search(&position) {
            positions.insert(at, position);
        }
    }
}

fn naming_lines(node: &Node) -> [Option<Span>; 3] {
    let metadata = |key| node.get("metadata")?.get(key);
    [node.get("kind"), metadata("name"), metadata("namespace")].map(|field| field.map(|field| field.span))
}
