//! Small replacements of text that may make an edit, likeliest first. Nodes know their line and no more, so
//! these are guesses, for the caller to verify.

use std::ops::Range;

use ecow::EcoString;
use serde_json::{Value, json};

use crate::manifest::{Node, needs_quotes};
use crate::remedy::{Operation, nested};

/// Places tried for one edit. The right one is nearly always the first.
const GUESSES: usize = 16;

pub type Replacement = (Range<usize>, String);

/// One YAML document.
pub struct Document<'a> {
    pub text: &'a str,
    /// The number of its first line.
    pub first: u32,
    pub newline: &'a str,
    /// Add the field above the others, since in a template those may be inside an `if`.
    pub adds_first: bool,
}

impl Document<'_> {
    pub fn candidates(&self, manifest: &Node, path: &[EcoString], operation: &Operation) -> Vec<Replacement> {
        let (mut node, mut missing) = (manifest, path);
        while let Some((child, rest)) = missing.split_first().and_then(|(key, rest)| Some((node.child(key)?, rest))) {
            (node, missing) = (child, rest);
        }
        let step = self.step(manifest.get("metadata").unwrap_or(manifest));
        let nested = |value| nested(missing, value);
        match operation {
            Operation::Set(value) if missing.is_empty() => self.overwrites(node, &path[path.len() - 1], value),
            Operation::Set(value) => self.additions(node, &nested(value.clone()), step),
            Operation::Append(item) if missing.is_empty() && node.is_seq() => self.appends(node, item, step),
            Operation::Append(item) => self.additions(node, &nested(json!([item])), step),
            Operation::Remove(text) => self.removals(node, text),
        }
    }

    /// The node's line, without its ending.
    fn line(&self, node: &Node) -> Range<usize> {
        let before = self.text.split_inclusive('\n').take(node.span.line.saturating_sub(self.first) as usize);
        let start = before.map(str::len).sum::<usize>();
        start..start + self.text[start..].lines().next().map_or(0, str::len)
    }

    /// The width of what stands before the node's key, a list's dash included.
    fn indent(&self, node: &Node) -> usize {
        self.text[self.line(node)].bytes().take_while(|it| matches!(it, b' ' | b'\t' | b'-')).count()
    }

    /// One level of indentation, as `map` has it.
    fn step(&self, map: &Node) -> usize {
        let inner = map.fields().first().map_or(0, |field| self.indent(&field.node));
        inner.checked_sub(self.indent(map)).filter(|step| *step > 0).unwrap_or(2)
    }

    /// Where `token` stands, from the node's line on.
    fn occurrences(&self, node: &Node, token: &str) -> Vec<Range<usize>> {
        let start = self.line(node).start;
        let found = self.text[start..].match_indices(token).take(GUESSES);
        found.map(|(at, _)| start + at..start + at + token.len()).collect()
    }

    /// Adds the fields of `value` to `map`, which may be null.
    fn additions(&self, map: &Node, value: &Value, step: usize) -> Vec<Replacement> {
        let first = map.fields().first().map(|field| &field.node);
        let block = self.block(value, first.map_or_else(|| self.indent(map) + step, |it| self.indent(it)), step);
        let values = map.fields().iter().rev().map(|field| &field.node);
        let scalars = values.filter(|node| node.as_scalar().is_some() && !node.is_null());
        let opening = Some(map).filter(|_| self.adds_first && map.get("name").is_none());
        let line_ends = opening.into_iter().chain(scalars.take(GUESSES)).chain([map]).map(|node| self.line(node).end);
        let mut candidates: Vec<_> = line_ends.map(|end| (end..end, block.clone())).collect();

        let whole = self.flow(value);
        let fields = &whole[1..whole.len() - 1];
        for Range { end, .. } in self.occurrences(map, "{") {
            let field = match first {
                None => fields.into(),
                Some(first) if self.text[end..].starts_with(self.newline) => {
                    let line = self.line(first);
                    format!("{}{}{fields},", self.newline, &self.text[line.start..line.start + self.indent(first)])
                }
                Some(_) => format!("{fields}, "),
            };
            candidates.push((end..end, field));
        }
        if map.is_null() {
            let nulls = ["null", "~"].into_iter().flat_map(|token| self.occurrences(map, token));
            candidates.extend(nulls.map(|range| (range, whole.clone())));
        }
        candidates
    }

    /// Puts `item` at the end of `list`.
    fn appends(&self, list: &Node, item: &Value, step: usize) -> Vec<Replacement> {
        let mut candidates = Vec::new();
        if let Some(last) = list.items().last() {
            let depth = |line: &str| line.len() - line.trim_start().len();
            let Range { start, mut end } = self.line(last);
            // The dash may have a line to itself, or share it with a comment.
            let dashed = self.text[..end].lines().rev().find(|line| line.trim_start().starts_with('-'));
            let (dash, mut at) = (dashed.map_or(0, depth), start);
            for line in self.text[start..].split_inclusive('\n') {
                let is_content = !line.trim().is_empty() && (depth(line) > dash || !line.trim().starts_with('#'));
                if is_content && at > start && depth(line) <= dash {
                    break;
                } else if is_content {
                    end = at + line.trim_end_matches(['\r', '\n']).len();
                }
                at += line.len();
            }
            candidates.push((end..end, self.block(&json!([item]), dash, step)));
        }
        let flow = self.flow(item);
        for Range { start, .. } in self.occurrences(list, "]") {
            let end = self.text[..start].trim_end().len();
            candidates.extend([format!(", {flow}"), flow.clone()].map(|text| (end..end, text)));
        }
        candidates
    }

    /// Takes the item `text` out of `list`, and the list's key with its last item.
    fn removals(&self, list: &Node, text: &str) -> Vec<Replacement> {
        let Some(item) = list.items().iter().find(|item| item.text() == text) else { return Vec::new() };
        let (line, key) = (self.line(item), self.line(list));
        let ending = |line: &Range<usize>| (line.end + self.newline.len()).min(self.text.len());
        let mut ranges = vec![key.start.min(line.start)..ending(&line), line.start..ending(&line)];
        for token in [format!("\"{text}\""), format!("'{text}'"), text.to_owned()] {
            for Range { start, end } in self.occurrences(item, &token) {
                let next = self.text[end..].trim_start().strip_prefix(',');
                ranges.extend(next.map(|rest| start..self.text.len() - rest.trim_start().len()));
                ranges.extend(self.text[..start].trim_end().strip_suffix(',').map(|previous| previous.len()..end));
                ranges.push(start..end);
            }
        }
        ranges.into_iter().map(|range| (range, String::new())).collect()
    }

    /// Puts `value` in the place of `old`, the value of `key`.
    fn overwrites(&self, old: &Node, key: &str, value: &Value) -> Vec<Replacement> {
        let after = |token: &str| self.occurrences(old, token).into_iter().map(|found| found.end..found.end);
        let spots = match old.as_scalar().map_or("", |scalar| scalar.text.trim()) {
            "" => after("\"").chain(after("'")).collect(),
            text => self.occurrences(old, text),
        };
        let bare = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let derived = |spot: Range<usize>| [(spot.clone(), bare.clone()), (spot, value.to_string())];
        let appended = after(&format!("{key}:")).map(|spot| (spot, format!(" {}", scalar(value, false))));
        let aliases = self.occurrences(old, "*").into_iter().map(|Range { start, end }| {
            let name = self.text[end..].split([' ', ',', '}', '\r', '\n']).next().unwrap_or_default();
            (start..end + name.len(), scalar(value, true))
        });
        appended.chain(spots.into_iter().flat_map(derived)).chain(aliases).collect()
    }

    /// A mapping or a list in block style, with a line break before each line.
    fn block(&self, value: &Value, indent: usize, step: usize) -> String {
        let lead = format!("{}{}", self.newline, " ".repeat(indent));
        match value {
            Value::Object(fields) => {
                let field = |(key, value): (&String, _)| {
                    format!("{lead}{}:{}", scalar(&key.as_str().into(), false), self.block(value, indent + step, step))
                };
                fields.iter().map(field).collect()
            }
            Value::Array(items) => {
                let item = |item| format!("{lead}- {}", self.block(item, indent + 2, step).trim_start());
                items.iter().map(item).collect()
            }
            Value::String(text) if text.ends_with('\n') => {
                text.lines().fold(" |".into(), |block, line| format!("{block}{lead}{line}"))
            }
            _ => format!(" {}", scalar(value, false)),
        }
    }

    /// `value` in flow style. In JSON it must stay JSON.
    fn flow(&self, value: &Value) -> String {
        let list = |parts: Vec<String>| parts.join(", ");
        match value {
            Value::Object(fields) => {
                let field =
                    |(key, value): (&String, _)| format!("{}: {}", self.flow(&key.as_str().into()), self.flow(value));
                format!("{{{}}}", list(fields.iter().map(field).collect()))
            }
            Value::Array(items) => format!("[{}]", list(items.iter().map(|item| self.flow(item)).collect())),
            _ if self.text.contains("\"metadata\"") => value.to_string(),
            _ => scalar(value, true),
        }
    }
}

fn scalar(value: &Value, is_in_flow: bool) -> String {
    let is_plain = |text: &&str| !(needs_quotes(text) || (is_in_flow && text.contains([',', '[', ']', '{', '}'])));
    value.as_str().filter(is_plain).map_or_else(|| value.to_string(), str::to_owned)
}
