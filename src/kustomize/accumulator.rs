//! kustomize's `ResAccumulator`: the resources, vars and transformer config that a kustomization has collected.

use std::collections::BTreeMap;

use ecow::{EcoString, EcoVec};
use foldhash::{HashMap, HashMapExt};

use super::res_id::ResId;
use super::resource::Resource;
use super::schema::Schema;
use super::transformer_config::ActiveConfig;
use super::usage::{EDIT_STEPS, Usage};
use super::{Build, Result, tables};
use crate::limits;
use crate::manifest::{Node, Span};

/// Up to this many objects, a scan is faster than an index.
const FEW: usize = 32;
/// Roughly the bytes that one more copy of a resource, or one more previous id, takes up.
const BOOKKEEPING: usize = 256;

type Change<'a> = &'a mut dyn FnMut(&mut Resource, &mut Usage) -> Result;

#[derive(Default)]
pub struct ResAccumulator {
    /// A deleted resource leaves a hole, so that positions stay valid.
    slots: Vec<Option<Resource>>,
    /// The positions of the resources that have or had each name.
    by_name: Option<HashMap<EcoString, Vec<usize>>>,
    may_have_duplicates: bool,
    /// All of the result but its `objects`.
    pub output: Build,
    pub config: ActiveConfig,
    pub schema: Schema,
    pub vars: BTreeMap<EcoString, Node>,
    pub usage: Usage,
    /// The directories that were entered, for finding cycles.
    pub directories: Vec<EcoString>,
    pub has_charts: bool,
}

impl ResAccumulator {
    pub fn new(schema: Schema, usage: Usage) -> Self {
        Self { schema, usage, ..Self::default() }
    }

    /// Whether a missing target may be among the inputs that could not be read.
    pub fn is_partial(&self) -> bool {
        !self.output.unseen.is_empty()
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

    /// Runs `add`, and notes that all it added was included by the line `entry`.
    pub fn include(&mut self, entry: Span, add: impl FnOnce(&mut Self) -> Result) -> Result {
        let (resources, deleted, unseen) = (self.end(), self.output.deleted.len(), self.output.unseen.len());
        add(self)?;
        let limit = limits::OWNER_OBJECTS;
        if self.output.deleted.len() + self.output.unseen.len() > limit {
            return Err(past_limit!(entry, "the build passes the limit of {limit} deleted or unseen objects"));
        }
        self.since(resources).for_each(|resource| resource.object.provenance.included_by.push(entry));
        self.output.deleted[deleted..].iter_mut().for_each(|(object, _)| object.provenance.included_by.push(entry));
        self.output.unseen[unseen..].iter_mut().for_each(|unseen| unseen.included_by.push(entry));
        Ok(())
    }

    /// Takes `schema` for the rest of the build, unless an earlier `openapi` field has set one.
    pub fn set_schema(&mut self, schema: &Schema) -> Result {
        if self.schema.is_set() || !schema.is_set() {
            return Ok(());
        }
        let has_unknown_kind = self.iter().any(|(_, it)| tables::kind(&it.id.api_version, &it.id.kind).is_none());
        self.schema = schema.clone();
        if let Schema::Custom { keeps_built_in, .. } = &mut self.schema {
            *keeps_built_in |= has_unknown_kind;
        }
        // An empty edit reads each id again, with its new scope.
        self.edit_all(&[], &mut |_, _| Ok(()))
    }

    pub fn merge_vars<'a>(&mut self, vars: impl IntoIterator<Item = &'a Node>) -> Result {
        for var in vars {
            if let Some(first) = self.vars.insert(var.text_at("name").into(), var.clone()) {
                bail!(var.span, "the var `{}` is already defined at {}", var.text_at("name"), first.span);
            }
        }
        Ok(())
    }

    /// The positions of the resources that pass `test`. With a `name`, only those that have or had it need be tested.
    pub fn find(&mut self, name: Option<&str>, span: Span, test: impl Fn(&Resource) -> bool) -> Result<Vec<usize>> {
        let Some(name) = name.filter(|_| self.slots.len() > FEW) else {
            self.usage.spend(self.slots.len(), span)?;
            return Ok(self.iter().filter(|(_, resource)| test(resource)).map(|(position, _)| position).collect());
        };
        if self.by_name.is_none() {
            let mut by_name = HashMap::with_capacity(self.slots.len());
            self.iter().for_each(|(position, resource)| index(&mut by_name, resource, position));
            self.by_name = Some(by_name);
        }
        let named = self.by_name.iter().filter_map(|by_name| by_name.get(name)).flatten();
        Ok(named.copied().filter(|position| self.get(*position).is_some_and(&test)).collect())
    }

    /// The positions of the resources that have or had `id`.
    pub fn find_by_id(&mut self, id: &ResId, span: Span) -> Result<Vec<usize>> {
        let id = self.schema.scoped(id.clone());
        self.find(Some(&id.name), span, |resource| resource.ids().any(|other| other.key() == id.key()))
    }

    /// Changes one resource. If that writes its kind, name or namespace, `causes` and the lines of the new values
    /// are added to its provenance.
    pub fn edit(&mut self, position: usize, causes: &[Span], change: Change) -> Result {
        causes.first().map_or(Ok(()), |cause| self.usage.spend(EDIT_STEPS, *cause))?;
        let Some(Some(resource)) = self.slots.get_mut(position) else { return Ok(()) };
        let (before, previous_ids) = (naming_lines(resource.node()), resource.build.previous_ids.len());
        change(resource, &mut self.usage)?;
        if let Some(cause) = causes.first().filter(|_| resource.build.previous_ids.len() > previous_ids) {
            self.usage.add_bytes(BOOKKEEPING + 2 * resource.id.name.len(), *cause)?;
        }
        resource.shared_labels.spread(&mut resource.object.node);
        let (id, after) = (self.schema.scoped(ResId::of(resource.node())), naming_lines(resource.node()));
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
            resource.build.previous_ids.make_mut().iter_mut().for_each(|old| old.api_version = id.api_version.clone());
        }
        self.may_have_duplicates |= id != resource.id;
        resource.id = id;
        if let Some(by_name) = &mut self.by_name {
            index(by_name, resource, position);
        }
        Ok(())
    }

    pub fn edit_all(&mut self, causes: &[Span], change: Change) -> Result {
        (0..self.end()).try_for_each(|position| self.edit(position, causes, change))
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
                bail!(span, "the build has {} twice: {places}", resource.id);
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
