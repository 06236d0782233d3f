//! A generator's parameters, and their way into a template in either syntax.

use std::cell::RefCell;
use std::rc::Rc;

use ecow::{EcoString, eco_format};
use foldhash::HashMap;

use super::placeholder;
use crate::controllers::template::{Budget, Data, Dialect, Template, TemplateError};
use crate::manifest::{Fault, Field, Node, Span, Value};

/// What one Application is made from.
#[derive(Clone)]
pub struct Parameters {
    /// Nested for Go templates; else one level, with keys such as `path.basename`.
    pub values: Node,
    /// The directories, files, elements and Secrets that give them, the most particular first.
    pub origins: Vec<Span>,
    pub unknown_keys: UnknownKeys,
    /// The cluster's name, if it is known only from a list that a `merge` lays over the `clusters` generator.
    pub listed_cluster: Option<EcoString>,
    /// The cluster may not be registered here: some lists serve several Argo CD instances.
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
        let origins = vec![origin];
        Self { values, origins, unknown_keys: UnknownKeys::None, listed_cluster: None, is_doubtful: false }
    }

    /// For a stand-in, of which Git shows only `values`.
    pub fn partial(values: Node, origin: Span, unknown_keys: UnknownKeys) -> Self {
        Self { unknown_keys, ..Self::new(values, origin) }
    }

    pub fn is_partial(&self) -> bool {
        self.unknown_keys != UnknownKeys::None
    }

    pub fn may_have(&self, key: &str) -> bool {
        let is_metadata = key.starts_with("metadata.") || key.starts_with("values.");
        self.unknown_keys >= if is_metadata { UnknownKeys::Metadata } else { UnknownKeys::Any }
    }
}

/// One level of strings, under keys such as `a.b.0`.
pub fn flattened(node: &Node) -> Node {
    fn walk(node: &Node, key: &mut String, fields: &mut Vec<(EcoString, Node)>) {
        let length = key.len();
        let mut descend = |name: &str, child| {
            key.extend([if length == 0 { "" } else { "." }, name]);
            walk(child, key, fields);
            key.truncate(length);
        };
        match &node.value {
            Value::Scalar(_) => fields.push((key.as_str().into(), Node::string(node.text(), node.span))),
            Value::Seq(items) => items.iter().zip(0..).for_each(|(item, index)| descend(&index.to_string(), item)),
            Value::Map(map) => map.0.iter().for_each(|field| descend(&field.key, &field.node)),
        }
    }
    let mut fields = Vec::new();
    walk(node, &mut String::new(), &mut fields);
    Node::map(fields, node.span)
}

/// `str::split_once`, whose search for a string costs more to set up than these short texts take to scan.
fn split_at<'a>(text: &'a str, braces: &[u8; 2]) -> Option<(&'a str, &'a str)> {
    text.as_bytes().windows(2).position(|it| it == braces).map(|at| (&text[..at], &text[at + 2..]))
}

fn has_tag(text: &str) -> bool {
    split_at(text, b"{{").is_some()
}

/// A tree whose `{{ }}` are found once, so that its Applications share the rest of it unvisited.
pub struct NodeTemplate<'a> {
    pub node: &'a Node,
    /// The number of its nodes.
    size: usize,
    /// The items or fields with a tag in them, by position.
    tagged: Vec<(usize, Self)>,
}

impl<'a> NodeTemplate<'a> {
    pub fn of(node: &'a Node) -> Self {
        let mut template = Self { node, size: 1, tagged: Vec::new() };
        let fields = node.fields().iter().map(|field| (field.key.as_str(), &field.node));
        for (position, (key, child)) in node.items().iter().map(|item| ("", item)).chain(fields).enumerate() {
            let child = Self::of(child);
            template.size += child.size;
            if !child.tagged.is_empty() || has_tag(key) || has_tag(child.node.text()) {
                template.tagged.push((position, child));
            }
        }
        template
    }

    fn fill(&self, fill_text: &impl Fn(&str, Span) -> Result<Node, TemplateError>) -> Result<Node, TemplateError> {
        if has_tag(self.node.text()) {
            return fill_text(self.node.text(), self.node.span);
        }
        let mut node = self.node.clone();
        for (position, child) in &self.tagged {
            match &mut node.value {
                Value::Seq(items) => items.make_mut()[*position] = child.fill(fill_text)?,
                Value::Map(map) => {
                    let key = map.0[*position].key.clone();
                    let key = if has_tag(&key) { fill_text(&key, node.span)?.text().into() } else { key };
                    map.0.make_mut()[*position] = Field::new(key, child.fill(fill_text)?);
                }
                Value::Scalar(_) => {}
            }
        }
        Ok(node)
    }
}

/// The steps that one node or parameter costs, so that the budget also bounds memory.
const NODE_STEPS: usize = 10;

/// A text with its tags filled in, and the line of the last parameter that it uses.
type Filled = crate::helm::template::Result<(String, Option<Span>)>;

/// Fills in the templates of one set.
pub struct Templater {
    /// `None` for the older, flat syntax.
    dialect: Option<Dialect>,
    /// The place of parameters that are written on no line.
    pub nowhere: Span,
    budget: Budget,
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

    pub fn spend(&self, nodes: usize) -> Result<(), TemplateError> {
        self.budget.steps(NODE_STEPS.saturating_mul(nodes)).map_err(TemplateError::at(self.nowhere))
    }

    /// `RenderTemplateParams`: fills in every string and key. A string takes the line of the parameter that it uses.
    pub fn fill(&self, template: &NodeTemplate, parameters: &Parameters) -> Result<Node, TemplateError> {
        self.spend(template.size)?;
        let data = self.dialect.filter(|_| !parameters.is_partial()).map(|it| it.data(&parameters.values));
        template.fill(&|text, span| {
            let filled = match self.dialect {
                Some(dialect) => self.run(text, dialect, parameters, data.as_ref()),
                None => self.substitute(text, parameters),
            };
            match filled.map_err(TemplateError::at(span)) {
                Ok((text, used)) => Ok(Node::string(text, used.filter(|it| *it != self.nowhere).unwrap_or(span))),
                Err(TemplateError::UnknownFunction(name, _)) if parameters.values.get(&name).is_some() => {
                    let message = eco_format!("with `goTemplate`, the parameter `{name}` is written `.{name}`");
                    Err(Fault::new(span, message).into())
                }
                Err(error) => Err(error),
            }
        })
    }

    /// The older syntax, `fasttemplate`'s. An unknown key stays as it is written.
    fn substitute(&self, mut rest: &str, parameters: &Parameters) -> Filled {
        let (mut text, mut span) = (String::new(), None);
        while let Some((before, after)) = split_at(rest, b"{{")
            && let Some((tag, after)) = split_at(after, b"}}")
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

    fn run(&self, text: &str, dialect: Dialect, parameters: &Parameters, data: Option<&Data>) -> Filled {
        let known = self.parsed.borrow().get(text).cloned();
        let template = known.map_or_else(|| Template::parse(text, dialect).map(Rc::new), Ok)?;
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
