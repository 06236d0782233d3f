//! A generator's parameters, and their way into a template in either syntax.

use std::cell::RefCell;
use std::rc::Rc;

use ecow::{EcoString, eco_format};
use foldhash::HashMap;

use super::placeholder;
use crate::controllers::template::{Budget, Data, Dialect, Failure, Template};
use crate::manifest::{Fault, Field, Node, Span, Value};

/// What one Application is made from.
#[derive(Clone)]
pub struct Parameters {
    /// Nested for Go templates; else one level, with keys such as `path.basename`.
    pub values: Node,
    /// The directories, files, elements and Secrets that give them, the most particular first.
    pub origins: Vec<Span>,
    pub unknown_keys: UnknownKeys,
    /// The cluster, if nothing but a list's element says that it exists.
    pub listed_cluster: Option<EcoString>,
    /// The clusters that are taken to exist may not: some lists serve several Argo CDs.
    pub is_doubtful: bool,
}

/// The parameters that the controller has and Git does not show.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum UnknownKeys {
    None,
    /// A cluster's labels and annotations, and the `values` of the generators that those would select it for.
    Metadata,
    Any,
}

impl Parameters {
    pub fn new(values: Node, origin: Span) -> Self {
        Self {
            values,
            origins: vec![origin],
            unknown_keys: UnknownKeys::None,
            listed_cluster: None,
            is_doubtful: false,
        }
    }

    pub fn may_have(&self, key: &str) -> bool {
        self.unknown_keys == UnknownKeys::Any
            || (self.unknown_keys == UnknownKeys::Metadata
                && ["metadata.", "values."].iter().any(|it| key.starts_with(it)))
    }
}

/// The error on which an ApplicationSet stops, before it changes any Application.
pub struct GeneratorError {
    pub failure: Failure,
    pub span: Span,
}

impl From<Fault> for GeneratorError {
    fn from(fault: Fault) -> Self {
        Self { span: fault.span, failure: fault.into() }
    }
}

/// One level of strings, under keys such as `a.b.0`.
pub fn flattened(node: &Node) -> Node {
    fn walk(node: &Node, key: &str, fields: &mut Vec<(EcoString, Node)>) {
        let below = |name: &str| if key.is_empty() { name.to_owned() } else { format!("{key}.{name}") };
        match &node.value {
            Value::Scalar(_) => fields.push((key.into(), Node::string(node.text(), node.span))),
            Value::Seq(items) => items.iter().zip(0..).for_each(|(it, n)| walk(it, &below(&n.to_string()), fields)),
            Value::Map(map) => map.0.iter().for_each(|field| walk(&field.node, &below(&field.key), fields)),
        }
    }
    let mut fields = Vec::new();
    walk(node, "", &mut fields);
    Node::map(fields, node.span)
}

/// What one node or parameter counts as in the budget, which so bounds their memory.
const NODE_STEPS: usize = 10;

/// Fills in the templates of one set.
pub struct Templater {
    /// `None` for the older, flat syntax.
    dialect: Option<Dialect>,
    /// The place of parameters that are written on no line.
    pub nowhere: Span,
    pub budget: Budget,
    parsed: RefCell<HashMap<EcoString, Rc<Template>>>,
}

impl Templater {
    pub fn new(set: &Node) -> Self {
        let is_strict = set.items_at("spec.goTemplateOptions").iter().any(|it| it.text() == "missingkey=error");
        let dialect = set.flag_at("spec.goTemplate").then_some(Dialect::ApplicationSet { is_strict });
        Self { dialect, nowhere: set.span, budget: Budget::default(), parsed: RefCell::default() }
    }

    pub fn is_flat(&self) -> bool {
        self.dialect.is_none()
    }

    /// Nested values in the form that this set's syntax reads.
    pub fn shaped(&self, values: Node) -> Node {
        if self.is_flat() { flattened(&values) } else { values }
    }

    pub fn text(&self, text: &str) -> Node {
        Node::string(text, self.nowhere)
    }

    pub fn spend(&self, steps: usize) -> Result<(), GeneratorError> {
        self.budget
            .steps(NODE_STEPS.saturating_mul(steps))
            .map_err(|error| GeneratorError { failure: error.into(), span: self.nowhere })
    }

    /// `template` with every string and key filled in. A string that takes in a parameter moves to that one's line.
    pub fn fill(&self, template: &Node, parameters: &Parameters) -> Result<Node, GeneratorError> {
        let data =
            self.dialect.filter(|_| parameters.unknown_keys == UnknownKeys::None).map(|it| it.data(&parameters.values));
        Ok(self.changed(template, parameters, data.as_ref())?.unwrap_or_else(|| template.clone()))
    }

    /// `None` if nothing changes, so that Applications share what they can of their template.
    fn changed(
        &self,
        node: &Node,
        parameters: &Parameters,
        data: Option<&Data>,
    ) -> Result<Option<Node>, GeneratorError> {
        self.spend(1)?;
        let string = |text: &str| {
            let filled = text.as_bytes().windows(2).any(|it| it == b"{{").then(|| match self.dialect {
                Some(dialect) => self.run(text, dialect, parameters, data),
                None => self.substitute(text, parameters),
            });
            filled.transpose().map_err(|failure| GeneratorError { failure, span: node.span })
        };
        let mut result = None;
        if let Some((text, span)) = string(node.text())? {
            result = Some(Node::string(text, span.filter(|span| *span != self.nowhere).unwrap_or(node.span)));
        }
        for (position, item) in node.items().iter().enumerate() {
            if let Some(item) = self.changed(item, parameters, data)?
                && let Value::Seq(items) = &mut result.get_or_insert_with(|| node.clone()).value
            {
                items.make_mut()[position] = item;
            }
        }
        for (position, field) in node.fields().iter().enumerate() {
            let (key, value) = (string(&field.key)?, self.changed(&field.node, parameters, data)?);
            if (key.is_some() || value.is_some())
                && let Some(map) = result.get_or_insert_with(|| node.clone()).as_map_mut()
            {
                let key = key.map_or_else(|| field.key.clone(), |(key, _)| key.into());
                map.0.make_mut()[position] = Field::new(key, value.unwrap_or_else(|| field.node.clone()));
            }
        }
        Ok(result)
    }

    /// An unknown key stays as it is written.
    fn substitute(&self, mut rest: &str, parameters: &Parameters) -> Result<(String, Option<Span>), Failure> {
        let (mut text, mut span) = (String::new(), None);
        while let Some((before, after)) = rest.split_once("{{")
            && let Some((tag, after)) = after.split_once("}}")
        {
            let value = parameters.values.get(tag.trim());
            let filled = match value {
                Some(value) => value.text(),
                None if parameters.may_have(tag.trim()) => &*placeholder(tag.trim()),
                None => &format!("{{{{{tag}}}}}"),
            };
            self.budget.bytes(4 * (before.len() + filled.len() + parameters.values.fields().len()))?;
            text.extend([before, filled]);
            (span, rest) = (value.map(|it| it.span).or(span), after);
        }
        Ok((text + rest, span))
    }

    fn run(
        &self,
        text: &str,
        dialect: Dialect,
        parameters: &Parameters,
        data: Option<&Data>,
    ) -> Result<(String, Option<Span>), Failure> {
        let explained = |failure| match failure {
            Failure::Unknown(name) if parameters.values.get(&name).is_some() => {
                Failure::Invalid(eco_format!("with `goTemplate`, the parameter `{name}` is written `.{name}`"))
            }
            failure => failure,
        };
        let known = self.parsed.borrow().get(text).cloned();
        let template = known.map_or_else(|| Template::parse(text, dialect).map(Rc::new), Ok).map_err(explained)?;
        self.parsed.borrow_mut().entry(text.into()).or_insert_with(|| template.clone());
        let output = match data {
            Some(data) => template.execute(data, &self.budget),
            None => template.execute(&dialect.data(&self.with_placeholders(&template, parameters)), &self.budget),
        }?;
        let mut used = template.references.iter().rev().filter_map(|keys| look_up(&parameters.values, keys));
        Ok((output.text, used.find(|node| node.as_scalar().is_some()).map(|node| node.span)))
    }

    /// The values, with a placeholder for each unknown one that `template` reads.
    fn with_placeholders(&self, template: &Template, parameters: &Parameters) -> Node {
        let mut references: Vec<_> = template.references.iter().collect();
        references.sort_by_key(|keys| std::cmp::Reverse(keys.len()));
        let mut values = parameters.values.clone();
        for keys in references.into_iter().filter(|keys| keys.len() < crate::limits::YAML_DEPTH) {
            let keys: Vec<_> = keys.iter().map(EcoString::as_str).collect();
            if look_up(&values, &keys).is_none() && parameters.may_have(&keys.join(".")) {
                values.set(&keys, self.text(&placeholder(&keys.join("."))));
            }
        }
        values
    }
}

fn look_up<'a>(values: &'a Node, keys: &[impl AsRef<str>]) -> Option<&'a Node> {
    keys.iter().try_fold(values, |node, key| node.get(key.as_ref()))
}
