//! Field specs: which field of which kinds a transformer reaches.

use std::borrow::Cow;

use ecow::EcoString;

use super::resource::{Id, Resource};
use super::{Result, edit};
use crate::limits;
use crate::manifest::{Node, Span};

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
    /// Keys joined by `/`. Lists on the way are entered.
    pub path: EcoString,
    pub create: bool,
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
    pub fn existing(path: impl Into<EcoString>) -> Self {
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
        if self.create && self.path.len() > limits::YAML_DEPTH && self.path.matches('/').count() > limits::YAML_DEPTH {
            return Err(fault!(node.span, "a field spec is longer than the limit of {} steps", limits::YAML_DEPTH));
        }
        let path = self.path.strip_prefix('/').unwrap_or(&self.path);
        self.walk(node, Some(path), if self.create { leaf } else { Leaf::Existing }, visit)
    }

    fn walk(&self, node: &Node, path: Option<&str>, leaf: Leaf, visit: Visit) -> Result<Option<Node>> {
        let Some(path) = path else { return visit(node) };
        if node.is_null() {
            return Ok(None);
        } else if node.is_seq() {
            return edit::children(node, |_, item| self.walk(item, Some(path), leaf, visit));
        } else if !node.is_map() {
            return Err(fault!(node.span, "kustomize looks for {} here, and needs a mapping or a list", self.path));
        }
        let (step, rest) = first_step(path, '/');
        let (key, is_list) = step.strip_suffix("[]").map_or((&*step, false), |key| (key, true));
        if matches!(key, "" | "*" | "-") || key.starts_with('[') || key.parse::<i64>().is_ok() {
            return Err(fault!(
                node.span,
                "the field spec `{}` may only name keys, and cannot be used here",
                self.path
            ));
        }
        let child = node.get(key);
        let made = match (child, leaf) {
            (Some(child), _) if !child.is_null() => None,
            _ if is_list => child.map(|child| Node::seq([], child.span)),
            (_, Leaf::Existing) => None,
            (_, Leaf::Scalar(span)) if rest.is_none() => Some(edit::untyped("", span)),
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
        match specs.iter().find(|old| old.path == new.path && new.of.covers(&old.of)) {
            Some(old) if old.create != new.create => {
                return Err(fault!(span, "two field specs for `{}` disagree on `create`", new.path));
            }
            Some(_) => {}
            None => specs.push(new.clone()),
        }
    }
    Ok(())
}
