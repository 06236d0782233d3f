//! The dotted paths of replacements and vars: `spec.containers.[name=app].ports.0`.

use super::field_spec::first_step;
use super::usage::Usage;
use super::{Result, edit, embedded, pattern};
use crate::limits;
use crate::manifest::{Node, Span, Value};

pub struct FieldPath {
    pub steps: Vec<String>,
    pub span: Span,
}

enum Step<'a> {
    Key(&'a str),
    Index(usize),
    /// `[key=value]`, or `[=value]` in a list of scalars.
    Item(&'a str, &'a str),
    Every,
}

pub struct PathWriter<'a> {
    /// Gets each field that the path reaches.
    pub write: &'a mut dyn FnMut(&mut Node, &mut Usage) -> Result,
    /// The empty value that a missing field starts from, under `options.create`.
    pub create: Option<&'a Node>,
    pub usage: &'a mut Usage,
}

impl FieldPath {
    pub fn new(path: &str, span: Span) -> Result<Self> {
        let mut steps: Vec<String> = Vec::new();
        let mut rest = Some(path.strip_prefix('.').unwrap_or(path));
        let is_open = |step: &str| step.starts_with('[') && !step.ends_with(']');
        while let Some((step, after)) = rest.map(|rest| first_step(rest, '.')) {
            let (mut step, is_bracketed) = (step.to_string(), is_open(&step));
            rest = after;
            while let Some((more, after)) = rest.filter(|_| is_open(&step)).map(|rest| first_step(rest, '.')) {
                step.extend([".", &more]);
                rest = after;
            }
            steps.push(if is_bracketed && !step.contains('=') { step.trim_matches(['[', ']']).into() } else { step });
        }
        Self::of_steps(steps, span)
    }

    pub fn of_steps(steps: Vec<String>, span: Span) -> Result<Self> {
        if steps.len() > limits::YAML_DEPTH {
            return Err(past_limit!(span, "this path is longer than the limit of {} steps", limits::YAML_DEPTH));
        }
        Ok(Self { steps, span })
    }

    fn step<'a>(&self, text: &'a str) -> Result<Step<'a>> {
        Ok(match (text.parse(), text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'))) {
            (Ok(index), _) => Step::Index(index),
            (_, Some(inner)) if let Some((key, value)) = inner.split_once('=') => Step::Item(key, value),
            (_, Some(_)) => bail!(self.span, "`{text}` must have the form `[key=value]`; a key needs no brackets"),
            _ if text == "*" => Step::Every,
            _ => Step::Key(text),
        })
    }

    fn expect(&self, node: &Node, step: &str, is_fit: bool, wanted: &str) -> Result {
        if is_fit || node.is_null() {
            return Ok(());
        }
        Err(fault!(self.span, "the step `{step}` needs {wanted}, and {} has none", node.span))
    }

    /// The one node that `steps` lead to, comparing values exactly.
    pub fn look_up<'a>(&self, mut node: &'a Node, steps: &[String]) -> Result<Option<&'a Node>> {
        for text in steps.iter().map(|step| step.trim()).filter(|step| !step.is_empty()) {
            let step = self.step(text)?;
            let is_key = matches!(step, Step::Key(key) if key != "-");
            let (is_fit, wanted) = if is_key { (node.is_map(), "a mapping") } else { (node.is_seq(), "a list") };
            self.expect(node, text, is_fit, wanted)?;
            let next = match step {
                Step::Key("-") => node.items().last(),
                Step::Key(key) => node.get(key),
                Step::Index(index) => node.items().get(index),
                Step::Item(key, value) => {
                    node.items().iter().find(|item| compared(item, key).map(edit::raw_text) == Some(value))
                }
                Step::Every => bail!(self.span, "`*` can only be used in a target"),
            };
            let Some(next) = next else { return Ok(None) };
            node = next;
        }
        Ok(Some(node))
    }

    /// Writes to every node that `steps` lead to, and counts them.
    pub fn write(&self, node: &mut Node, steps: &[String], writer: &mut PathWriter) -> Result<usize> {
        let Some((text, rest)) = steps.split_first() else { return (writer.write)(node, writer.usage).map(|()| 1) };
        let create = writer.create;
        let step = self.step(text)?;
        let fresh = create.map(|leaf| match rest.first().map(|next| self.step(next)) {
            None => leaf.clone(),
            Some(Ok(Step::Index(_) | Step::Item(..))) => Node::seq([], leaf.span),
            Some(_) => Node::empty_map(leaf.span),
        });
        if node.is_null() {
            // What kustomize creates below a null is lost, without an error.
            return Ok(usize::from(create.is_some() && !matches!(step, Step::Every)));
        }
        if let Step::Key(key) = step {
            self.expect(node, text, node.is_map(), "a mapping")?;
            if let Some(fresh) = fresh.filter(|_| node.get(key).is_none()) {
                node.set(&[key], fresh);
            }
            return match node.get_mut(key) {
                // A string reached through a pattern is searched like any other, but not written back.
                Some(child) if child.as_scalar().is_some() && !rest.is_empty() => {
                    self.write(&mut embedded::parse(child, self.span, writer.usage)?, rest, writer)
                }
                Some(child) => self.write(child, rest, writer),
                None => Ok(0),
            };
        }
        self.expect(node, text, node.is_seq(), "a list")?;
        let Value::Seq(items) = &mut node.value else { return Ok(0) };
        let mut chosen: Vec<usize> = match step {
            Step::Index(index) if index < items.len() + usize::from(create.is_some()) => vec![index],
            Step::Index(index) => bail!(self.span, "the list at {} has no item {index}", node.span),
            Step::Item(key, value) => self.matching(items, key, value)?,
            _ => (0..items.len()).collect(),
        };
        match (&step, fresh) {
            (Step::Index(index), Some(fresh)) if *index == items.len() => items.push(fresh),
            (Step::Item(key, value), Some(_)) if chosen.is_empty() => {
                let value = edit::untyped(*value, self.span);
                chosen.push(items.len());
                items.push(if key.is_empty() { value } else { Node::map([(*key, value)], self.span) });
            }
            _ => {}
        }
        let rest = if matches!(step, Step::Item("", _)) { &[] } else { rest };
        chosen.into_iter().map(|index| self.write(&mut items.make_mut()[index], rest, writer)).sum()
    }

    /// In a target, the value is a regular expression that may match any part of the field, quotes included.
    fn matching(&self, items: &[Node], key: &str, value: &str) -> Result<Vec<usize>> {
        let regex = (!pattern::is_plain(value)).then(|| pattern::compile(value, self.span)).transpose()?;
        let is_match = |field: &Node| match (&regex, edit::raw_text(field)) {
            (Some(regex), text) if edit::is_quoted(field) => regex.is_match(&format!("\"{text}\"")),
            (Some(regex), text) => regex.is_match(text),
            (None, text) => {
                value.is_empty()
                    || text.char_indices().any(|(at, _)| pattern::strip_plain(&text[at..], value).is_some())
            }
        };
        Ok((0..items.len()).filter(|index| compared(&items[*index], key).is_some_and(is_match)).collect())
    }
}

fn compared<'a>(item: &'a Node, key: &str) -> Option<&'a Node> {
    if key.is_empty() { Some(item) } else { item.get(key) }
}
