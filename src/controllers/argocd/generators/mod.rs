//! An ApplicationSet's generators: from each, the sets of parameters that it gives.

mod cluster;
mod combined;
mod git;
mod narrowing;

use std::cell::RefCell;

use ecow::eco_format;

use super::clusters::Cluster;
use super::parameters::{GeneratorError, Parameters, Templater, UnknownKeys, flattened};
use crate::controllers::selector;
use crate::kustomize::{InputKind, Naming, Reason, Unseen};
use crate::limits;
use crate::manifest::{self, Fault, Node, ScalarKind};
use crate::render::Fingerprint;
use crate::render::{Context, has_variable};
use crate::snapshot::Files;

type Generated = Result<Vec<Parameters>, GeneratorError>;

const NEEDS_A_SERVICE: [&str; 4] = ["scmProvider", "pullRequest", "clusterDecisionResource", "plugin"];

pub struct Generators<'a> {
    pub templater: &'a Templater,
    pub context: &'a Context<'a>,
    /// The revision's files, with what is read recorded.
    pub files: &'a dyn Files,
    pub clusters: &'a [Cluster],
    /// What was assumed about clusters at base.
    pub previous: &'a [Node],
    pub notes: RefCell<Notes>,
}

#[derive(Default)]
pub struct Notes {
    pub unseen: Vec<Unseen>,
    pub assumptions: Vec<Node>,
}

/// An entry's type and settings.
pub fn kind(entry: &Node) -> Option<(&str, &Node)> {
    let is_type =
        |key: &str| ["list", "git", "clusters", "matrix", "merge"].contains(&key) || NEEDS_A_SERVICE.contains(&key);
    let field = entry.fields().iter().find(|field| is_type(&field.key) && !field.node.is_null())?;
    Some((&field.key, &field.node))
}

/// Every generator of a set, nested ones too.
pub fn all(entries: &[Node]) -> Vec<(&str, &Node)> {
    entries.iter().filter_map(kind).flat_map(|it| [it].into_iter().chain(all(it.1.items_at("generators")))).collect()
}

impl Generators<'_> {
    /// `listed` holds the `mergeKeys` of each set of parameters that a surrounding `merge` lays over these.
    pub fn generate(&self, entry: &Node, listed: &[Node]) -> Generated {
        let mut sets = match kind(entry) {
            Some(("list", settings)) => self.list(settings)?,
            Some(("git", settings)) => git::generate(self, settings)?,
            Some(("clusters", settings)) => cluster::generate(self, settings, listed)?,
            Some(("matrix", settings)) => combined::matrix(self, settings)?,
            Some(("merge", settings)) => combined::merge(self, settings)?,
            Some((kind, settings)) => self.unknown(kind, settings, Reason::Service)?,
            None => return Err(Fault::new(entry.span, "this is no generator that Argo CD knows").into()),
        };
        if let Some(selector) = entry.at("selector") {
            sets.retain(|set| {
                let values = flattened(&set.values);
                let is_unknown = |key: &str| values.get(key).map_or(set.may_have(key), |it| has_variable(it.text()));
                selector::may_match(selector, Some(&values), is_unknown)
            });
        }
        self.bound(sets.len(), entry)?;
        Ok(sets)
    }

    fn bound(&self, count: usize, generator: &Node) -> Result<(), GeneratorError> {
        if count > limits::OWNER_OBJECTS {
            let message = eco_format!("it generates more than the limit of {} Applications", limits::OWNER_OBJECTS);
            return Err(Fault::past_limit(generator.span, message).into());
        }
        Ok(())
    }

    fn list(&self, settings: &Node) -> Generated {
        let embedded = settings.at("elementsYaml").map(manifest::parse_embedded).transpose()?;
        let embedded = embedded.iter().flatten().flat_map(Node::items);
        let is_string = |node: &Node| node.as_scalar().is_some_and(|it| it.as_yaml_1_1().kind == ScalarKind::String);
        for element in settings.items_at("elements").iter().filter(|_| self.templater.is_flat()) {
            let mut values = element.fields().iter().filter(|it| it.key != "values").chain(element.fields_at("values"));
            if let Some(field) = values.find(|field| !is_string(&field.node)) {
                let message = eco_format!("without `goTemplate`, `{}` must be a string", field.key);
                return Err(Fault::new(field.node.span, message).into());
            }
        }
        let parameters = |element: &Node| {
            let values = self.templater.shaped(element.clone().into_yaml_1_1());
            self.templater.spend(1 + values.fields().len())?;
            match element.is_map() {
                true => Ok(Parameters::new(values, element.span)),
                false => Err(Fault::new(element.span, "a list generator's element must be a mapping").into()),
            }
        };
        settings.items_at("elements").iter().chain(embedded).map(parameters).collect()
    }

    /// One set of unknown parameters stands for all that the generator gives.
    fn unknown(&self, kind: &str, settings: &Node, reason: Reason) -> Generated {
        self.note_unseen(kind, settings, reason, Naming::default());
        let unknown = Parameters {
            unknown_keys: UnknownKeys::Any,
            ..Parameters::new(Node::empty_map(settings.span), settings.span)
        };
        Ok(vec![self.with_values(unknown, settings)?])
    }

    fn note_unseen(&self, name: &str, settings: &Node, reason: Reason, naming: Naming) {
        let all = &mut self.notes.borrow_mut().unseen;
        // The second generator of a matrix runs many times.
        if !all.iter().any(|known| known.span == settings.span) {
            all.push(Unseen {
                naming,
                ..Fingerprint::of([settings]).unseen(InputKind::Generator, name, reason, settings.span)
            });
        }
    }

    /// Adds the generator's own `values`, which may draw on the other parameters.
    fn with_values(&self, mut parameters: Parameters, settings: &Node) -> Result<Parameters, GeneratorError> {
        self.templater.spend(1 + parameters.values.fields().len())?;
        if let Some(values) = settings.at("values") {
            let values = Node::map([("values", self.templater.fill(values, &parameters)?)], values.span);
            for field in self.templater.shaped(values).fields() {
                parameters.values.set(&[&field.key], field.node.clone());
            }
        }
        Ok(parameters)
    }
}
