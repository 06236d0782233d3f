//! Field specs: which field of which kinds a transformer reaches.

use std::borrow::Cow;

use ecow::{EcoString, EcoVec};

use super::res_id::Gvk;
use super::{Result, edit};
use crate::limits;
use crate::manifest::{Node, Span};

#[derive(Clone, Debug, Default)]
pub struct FieldSpec {
    pub gvk: Gvk,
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
    /// `None` for an index, a wildcard or a `[key=value]` filter, which a field spec cannot have.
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
        // No object is deeper than this, and the extra step lets `rewrite` refuse a longer path.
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

pub type Visit<'a> = &'a mut dyn FnMut(&Node) -> Result<Option<Node>>;

impl FieldSpec {
    pub fn existing(path: impl Into<SpecPath>) -> Self {
        Self { path: path.into(), ..Self::default() }
    }

    pub fn creating(path: &str) -> Self {
        Self { create: true, ..Self::existing(path) }
    }

    pub fn list(nodes: &[Node]) -> Vec<Self> {
        let read = |node: &Node| Self {
            gvk: Gvk::from_node(node),
            path: node.text_at("path").into(),
            create: node.flag_at("create"),
        };
        nodes.iter().map(read).collect()
    }

    /// Lets `visit` replace the field in `node`, whatever its kind.
    pub fn rewrite(&self, node: &Node, leaf: Leaf, visit: Visit) -> Result<Option<Node>> {
        let limit = limits::YAML_DEPTH;
        if self.create && self.path.steps.len() > limit + 1 {
            return Err(past_limit!(node.span, "a field spec is longer than the limit of {limit} steps"));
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
            bail!(node.span, "kustomize looks for {} here, and needs a mapping or a list", self.path.text);
        }
        let Some(key) = key else {
            let path = &self.path.text;
            bail!(node.span, "the field spec `{path}` may only name keys, and cannot be used here");
        };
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
    let unescaped = || step.replace(&format!("\\{separator}"), &separator.to_string());
    (if step.contains(separator) { unescaped().into() } else { step.into() }, rest)
}

/// `FsSlice.MergeAll`: adds each of `more`, unless `specs` has its path for the same or a narrower kind.
pub fn merge(specs: &mut Vec<FieldSpec>, more: &[FieldSpec], span: Span) -> Result {
    for new in more {
        match specs.iter().find(|old| old.path.text == new.path.text && new.gvk.covers(&old.gvk)) {
            Some(old) if old.create != new.create => {
                bail!(span, "two field specs for `{}` disagree on `create`", new.path.text)
            }
            Some(_) => {}
            None => specs.push(new.clone()),
        }
    }
    Ok(())
}
