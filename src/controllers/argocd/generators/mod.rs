//! An ApplicationSet's generators: from each, the sets of parameters that it gives.

mod cluster;
mod combined;
mod git;
mod narrowing;

use std::cell::RefCell;

use ecow::{EcoString, eco_format};

use super::clusters::Cluster;
use super::parameters::{NodeTemplate, Parameters, Templater, UnknownKeys, flattened};
use crate::controllers::selector;
use crate::controllers::template::TemplateError;
use crate::kustomize::{InputKind, Naming, Reason, Unseen};
use crate::limits;
use crate::manifest::{self, Fault, Node, ScalarKind};
use crate::render::{Context, Fingerprint, has_variable};
use crate::snapshot::Files;

type Generated = Result<Vec<Parameters>, TemplateError>;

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
        check_limit(&sets, entry)?;
        Ok(sets)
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
        let unknown = Parameters::partial(Node::empty_map(settings.span), settings.span, UnknownKeys::Any);
        self.with_values(vec![unknown], settings)
    }

    fn note_unseen(&self, name: &str, settings: &Node, reason: Reason, naming: Naming) {
        let all = &mut self.notes.borrow_mut().unseen;
        // The second generator of a matrix runs many times.
        if !all.iter().any(|known| known.span == settings.span) {
            let unseen = Fingerprint::of([settings]).unseen(InputKind::Generator, name, reason, settings.span);
            all.push(Unseen { naming, ..unseen });
        }
    }

    /// `appendTemplatedValues`: adds the generator's own `values`, which may draw on the other parameters.
    fn with_values(&self, mut sets: Vec<Parameters>, settings: &Node) -> Generated {
        let template = settings.at("values").map(NodeTemplate::of);
        for set in &mut sets {
            self.templater.spend(1 + set.values.fields().len())?;
            let Some(template) = &template else { continue };
            let values = Node::map([("values", self.templater.fill(template, set)?)], template.node.span);
            for field in self.templater.shaped(values).fields() {
                set.values.set(&[&field.key], field.node.clone());
            }
        }
        Ok(sets)
    }
}

fn check_limit(sets: &[Parameters], generator: &Node) -> Result<(), Fault> {
    let message = || eco_format!("it generates more than the limit of {} Applications", limits::OWNER_OBJECTS);
    if sets.len() > limits::OWNER_OBJECTS { Err(Fault::past_limit(generator.span, message())) } else { Ok(()) }
}

/// The `mergeKeys` of one set of parameters, for a hash table. Only what is no string is compared as JSON.
fn merge_key(identity: &Node) -> Vec<(EcoString, Result<EcoString, String>)> {
    let value = |node: &Node| match node.as_scalar() {
        Some(it) if matches!(it.kind, ScalarKind::String | ScalarKind::Timestamp) => Ok(it.text.clone()),
        _ => Err(node.to_json().to_string()),
    };
    identity.fields().iter().map(|field| (field.key.clone(), value(&field.node))).collect()
}
