//! Field specs: which field of which kinds a transformer reaches.

use std::borrow::Cow;

use ecow::{EcoString, EcoVec};

use super::resource::{Id, Resource};
use super::{Result, edit};
use crate::limits;
use crate::manifest::{Node, Span};
use crate::meter::{self, cost};

/// A group, version and kind. An empty part stands for any.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Type {
    pub group: EcoString,
    pub version: EcoString,
    pub kind: EcoString,
}

impl Type {
    pub fn from_node(node: &Node) -> Self {
        let [group, version, kind] = ["group", "version", "kind"].map(|key| node.text_at(key).into());
        Self { group, version, kind }
    }

    pub fn selects(&self, id: &Id) -> bool {
        fits(&self.kind, &id.kind) && fits(&self.group, id.group()) && fits(&self.version, id.version())
    }

    fn covers(&self, other: &Self) -> bool {
        fits(&self.kind, &other.kind) && fits(&self.group, &other.group) && fits(&self.version, &other.version)
    }
}

fn fits(wanted: &str, actual: &str) -> bool {
    wanted.is_empty() || wanted == actual
}

#[derive(Clone, Debug, Default)]
pub struct FieldSpec {
    pub of: Type,
    pub path: SpecPath,
    pub create: bool,
}

/// Keys joined by `/`. Lists on the way are entered.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct SpecPath {
    pub text: EcoString,
    steps: EcoVec<Step>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Step {
    /// `None` for what other paths take for an index or a filter.
    key: Option<EcoString>,
    is_list: bool,
}

impl From<&str> for SpecPath {
    fn from(text: &str) -> Self {
        let step = |step: Cow<str>| {
            let (key, is_list) = step.strip_suffix("[]").map_or((&*step, false), |key| (key, true));
            let is_special = matches!(key, "" | "*" | "-") || key.starts_with('[') || key.parse::<i64>().is_ok();
            Step { key: (!is_special).then(|| key.into()), is_list }
        };
        // No object is deeper, and one more step shows that the path is too long.
        let steps = steps(text.strip_prefix('/').unwrap_or(text)).take(limits::YAML_DEPTH + 2);
        Self { text: text.into(), steps: steps.map(step).collect() }
    }
}

/// What a transformer writes at the end of a path, and so what `create` makes there.
#[derive(Clone, Copy)]
pub enum Leaf {
    Existing,
    Scalar(Span),
    Map(Span),
}

type Visit<'a> = &'a mut dyn FnMut(&Node) -> Result<Option<Node>>;

impl FieldSpec {
    pub fn existing(path: impl Into<SpecPath>) -> Self {
        Self { path: path.into(), ..Self::default() }
    }

    pub fn creating(path: &str) -> Self {
        Self { create: true, ..Self::existing(path) }
    }

    pub fn list(nodes: &[Node]) -> Vec<Self> {
        let read = |node: &Node| Self {
            of: Type::from_node(node),
            path: node.text_at("path").into(),
            create: node.flag_at("create"),
        };
        nodes.iter().map(read).collect()
    }

    /// Lets `visit` replace the field, if `resource` is of the spec's type.
    pub fn apply(&self, resource: &mut Resource, leaf: Leaf, visit: Visit) -> Result {
        if self.of.selects(&resource.id) { resource.rewrite(|node| self.rewrite(node, leaf, visit)) } else { Ok(()) }
    }

    pub fn rewrite(&self, node: &Node, leaf: Leaf, visit: Visit) -> Result<Option<Node>> {
        if self.create && self.path.steps.len() > limits::YAML_DEPTH + 1 {
            return Err(past_limit!(
                node.span,
                "a field spec is longer than the limit of {} steps",
                limits::YAML_DEPTH
            ));
        }
        self.walk(node, &self.path.steps, if self.create { leaf } else { Leaf::Existing }, visit)
    }

    fn walk(&self, node: &Node, steps: &[Step], leaf: Leaf, visit: Visit) -> Result<Option<Node>> {
        let Some((Step { key, is_list }, rest)) = steps.split_first() else { return visit(node) };
        if node.is_null() {
            return Ok(None);
        } else if node.is_seq() {
            return edit::children(node, |_, item| self.walk(item, steps, leaf, visit));
        } else if !node.is_map() {
            return Err(fault!(
                node.span,
                "kustomize looks for {} here, and needs a mapping or a list",
                self.path.text
            ));
        }
        let Some(key) = key else {
            let path = &self.path.text;
            return Err(fault!(node.span, "the field spec `{path}` may only name keys, and cannot be used here"));
        };
        meter::add(cost::LOOK + node.fields().len() / 4);
        let child = node.get(key);
        let made = match (child, leaf) {
            (Some(child), _) if !child.is_null() => None,
            _ if *is_list => child.map(|child| Node::seq([], child.span)),
            (_, Leaf::Existing) => None,
            (_, Leaf::Scalar(span)) if rest.is_empty() => Some(edit::untyped("", span)),
            (_, Leaf::Scalar(span) | Leaf::Map(span)) => Some(Node::empty_map(span)),
        };
        let Some(child) = made.as_ref().or(child) else { return Ok(None) };
        Ok(self.walk(child, rest, leaf, visit)?.or(made).map(|new| {
            let mut node = node.clone();
            node.set(&[key], new);
            node
        }))
    }
}

/// The steps of a path with `/` between them.
pub fn steps(path: &str) -> impl Iterator<Item = Cow<'_, str>> {
    let steps = std::iter::successors(Some(first_step(path, '/')), |(_, rest)| rest.map(|rest| first_step(rest, '/')));
    steps.map(|(step, _)| step)
}

/// The first step of `path` and the rest. A backslash keeps a separator inside the step.
pub fn first_step(path: &str, separator: char) -> (Cow<'_, str>, Option<&str>) {
    let end = path.match_indices(separator).map(|(at, _)| at).find(|at| !path[..*at].ends_with('\\'));
    let (step, rest) = end.map_or((path, None), |end| (&path[..end], Some(&path[end + 1..])));
    let is_escaped = step.contains(separator);
    (
        if is_escaped { step.replace(&format!("\\{separator}"), &separator.to_string()).into() } else { step.into() },
        rest,
    )
}

/// Adds each of `more`, unless `specs` has its path for that type or for a narrower one.
pub fn merge(specs: &mut Vec<FieldSpec>, more: &[FieldSpec], span: Span) -> Result {
    for new in more {
        match specs.iter().find(|old| old.path.text == new.path.text && new.of.covers(&old.of)) {
            Some(old) if old.create != new.create => {
                return Err(fault!(span, "two field specs for `{}` disagree on `create`", new.path.text));
            }
            Some(_) => {}
            None => specs.push(new.clone()),
        }
    }
    Ok(())
}
