//! Small replacements of text that may make an edit, likeliest first. Nodes know their line and no more, so
//! these are guesses, for the caller to verify.

use std::ops::Range;

use ecow::EcoString;
use serde_json::{Value, json};

use crate::manifest::{Node, needs_quotes};
use crate::remedy::Operation;

/// Places tried for one edit. The right one is nearly always the first.
const GUESSES: usize = 16;

pub type Splice = (Range<usize>, String);

/// One YAML document.
pub struct Source<'a> {
    pub text: &'a str,
    /// The number of its first line.
    pub first: u32,
    pub newline: &'a str,
    /// A template's annotations get theirs before any that a condition may surround.
    pub adds_first: bool,
}

impl Source<'_> {
    pub fn splices(&self, manifest: &Node, path: &[EcoString], operation: &Operation) -> Vec<Splice> {
        let (mut node, mut missing) = (manifest, path);
        while let Some((child, rest)) = missing.split_first().and_then(|(key, rest)| Some((node.child(key)?, rest))) {
            (node, missing) = (child, rest);
        }
        let step = self.step(manifest.get("metadata").unwrap_or(manifest));
        let nested = |value| missing.iter().rev().fold(value, |inner, key| json!({key.as_str(): inner}));
        match operation {
            Operation::Set(value) if missing.is_empty() => self.replacements(node, &path[path.len() - 1], value),
            Operation::Set(value) => self.additions(node, &nested(value.clone()), step),
            Operation::Append(item) if missing.is_empty() && node.is_seq() => self.appendices(node, item, step),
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

    /// Gives `map`, which may be null, the fields of `value`.
    fn additions(&self, map: &Node, value: &Value, step: usize) -> Vec<Splice> {
        let first = map.fields().first().map(|field| &field.node);
        let block = self.block(value, first.map_or_else(|| self.indent(map) + step, |it| self.indent(it)), step);
        let scalars = map
            .fields()
            .iter()
            .rev()
            .map(|field| &field.node)
            .filter(|node| node.as_scalar().is_some() && !node.is_null());
        let opening = Some(map).filter(|_| self.adds_first && map.get("name").is_none());
        let line_ends = opening.into_iter().chain(scalars.take(GUESSES)).chain([map]).map(|node| self.line(node).end);
        let mut splices: Vec<_> = line_ends.map(|end| (end..end, block.clone())).collect();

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
            splices.push((end..end, field));
        }
        if map.is_null() {
            let nulls = ["null", "~"].into_iter().flat_map(|token| self.occurrences(map, token));
            splices.extend(nulls.map(|range| (range, whole.clone())));
        }
        splices
    }

    /// Puts `item` at the end of `list`.
    fn appendices(&self, list: &Node, item: &Value, step: usize) -> Vec<Splice> {
        let mut splices = Vec::new();
        if let Some(last) = list.items().last() {
            let depth = |line: &str| line.len() - line.trim_start().len();
            let Range { start, mut end } = self.line(last);
            let (dash, mut at) = (depth(&self.text[start..end]), start);
            for line in self.text[start..].split_inclusive('\n') {
                let is_content = !line.trim().is_empty() && (depth(line) > dash || !line.trim().starts_with('#'));
                if is_content && at > start && depth(line) <= dash {
                    break;
                } else if is_content {
                    end = at + line.trim_end_matches(['\r', '\n']).len();
                }
                at += line.len();
            }
            splices.push((end..end, self.block(&json!([item]), dash, step)));
        }
        let flow = self.flow(item);
        for Range { start, .. } in self.occurrences(list, "]") {
            let end = self.text[..start].trim_end().len();
            splices.extend([format!(", {flow}"), flow.clone()].map(|text| (end..end, text)));
        }
        splices
    }

    /// Takes the item `text` out of `list`, and the list's key with its last item.
    fn removals(&self, list: &Node, text: &str) -> Vec<Splice> {
        let Some(item) = list.items().iter().find(|item| item.text() == text) else { return Vec::new() };
        let (line, key) = (self.line(item), self.line(list));
        let ending = |line: &Range<usize>| (line.end + self.newline.len()).min(self.text.len());
        let mut ranges = vec![key.start.min(line.start)..ending(&line), line.start..ending(&line)];
        for token in [format!("\"{text}\""), format!("'{text}'"), text.to_owned()] {
            for Range { start, end } in self.occurrences(item, &token) {
                let next = self.text[end..]
                    .trim_start()
                    .strip_prefix(',')
                    .map(|rest| self.text.len() - rest.trim_start().len());
                let previous = self.text[..start].trim_end().strip_suffix(',').map(str::len);
                ranges.extend(
                    [next.map(|next| start..next), previous.map(|it| it..end), Some(start..end)].into_iter().flatten(),
                );
            }
        }
        ranges.into_iter().map(|range| (range, String::new())).collect()
    }

    /// Puts `value` in the place of `old`, the value of `key`.
    fn replacements(&self, old: &Node, key: &str, value: &Value) -> Vec<Splice> {
        let after = |token: &str| self.occurrences(old, token).into_iter().map(|found| found.end..found.end);
        let spots = match old.as_scalar().map_or("", |scalar| scalar.text.trim()) {
            "" => after("\"").chain(after("'")).collect(),
            text => self.occurrences(old, text),
        };
        let bare = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let forms = |spot: Range<usize>| [(spot.clone(), bare.clone()), (spot, value.to_string())];
        let appended = after(&format!("{key}:")).map(|spot| (spot, format!(" {}", scalar(value, false))));
        let aliases = self.occurrences(old, "*").into_iter().map(|Range { start, end }| {
            let name = self.text[end..].split([' ', ',', '}', '\r', '\n']).next().unwrap_or_default();
            (start..end + name.len(), scalar(value, true))
        });
        appended.chain(spots.into_iter().flat_map(forms)).chain(aliases).collect()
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
