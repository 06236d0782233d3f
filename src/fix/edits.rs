//! Small edits that may set an annotation, likeliest first. Nodes know their line and no more, so
//! these are guesses, for the caller to verify.

use std::ops::Range;

use crate::manifest::{Node, needs_quotes};

/// Places tried for one edit. The right one is nearly always the first.
const GUESSES: usize = 16;

type Edit = (Range<usize>, String);

/// Versions of `text`, whose first line is number `first`, in which `manifest` may have the annotation.
pub fn edits<'a>(
    text: &'a str,
    first: u32,
    newline: &'a str,
    manifest: &Node,
    key: &str,
    value: &str,
) -> impl Iterator<Item = String> + use<'a> {
    let source = Source { text, first, newline };
    let metadata = manifest.get("metadata").unwrap_or(manifest);
    let step = source.step(metadata);
    let edits = match metadata.get("annotations").map(|all| (all, all.get(key))) {
        None => source.additions(metadata, &["annotations", key], value, step),
        Some((all, None)) => source.additions(all, &[key], value, step),
        Some((_, Some(old))) => source.replacements(old, key, value),
    };
    edits.into_iter().map(|(range, new)| [&text[..range.start], &new, &text[range.end..]].concat())
}

struct Source<'a> {
    text: &'a str,
    first: u32,
    newline: &'a str,
}

impl Source<'_> {
    /// The node's line, without its ending.
    fn line(&self, node: &Node) -> Range<usize> {
        let before = self.text.split_inclusive('\n').take(node.span.line.saturating_sub(self.first) as usize);
        let start = before.map(str::len).sum::<usize>();
        start..start + self.text[start..].lines().next().map_or(0, str::len)
    }

    /// What stands before the node's key, with a list's dash as a space.
    fn indent(&self, node: &Node) -> String {
        let lead = self.text[self.line(node)].chars().take_while(|it| matches!(it, ' ' | '\t' | '-'));
        lead.map(|it| if it == '-' { ' ' } else { it }).collect()
    }

    /// One level of indentation, as `map` has it.
    fn step(&self, map: &Node) -> usize {
        let inner = map.fields().first().map_or(0, |field| self.indent(&field.node).len());
        inner.checked_sub(self.indent(map).len()).filter(|step| *step > 0).unwrap_or(2)
    }

    /// Where `token` stands, from the node's line on.
    fn occurrences(&self, node: &Node, token: &str) -> Vec<Range<usize>> {
        let start = self.line(node).start;
        let found = self.text[start..].match_indices(token).take(GUESSES);
        found.map(|(at, _)| start + at..start + at + token.len()).collect()
    }

    /// Edits that give `map`, which may be null, the value under the nested `keys`.
    fn additions(&self, map: &Node, keys: &[&str], value: &str, step: usize) -> Vec<Edit> {
        let first = map.fields().first().map(|field| &field.node);
        let indent = first.map_or_else(|| self.indent(map) + &" ".repeat(step), |first| self.indent(first));
        let level = |(depth, key)| format!("{}{indent}{}{key}:", self.newline, " ".repeat(depth * step));
        let block = format!("{} {}", keys.iter().enumerate().map(level).collect::<String>(), written(value, false));
        let scalars = map.fields().iter().rev().map(|field| &field.node).filter(|node| node.as_scalar().is_some());
        let line_ends = scalars.take(GUESSES).chain([map]).map(|node| self.line(node).end);
        let mut edits: Vec<_> = line_ends.map(|end| (end..end, block.clone())).collect();

        let flow = self.flow_field(keys, value);
        for Range { end, .. } in self.occurrences(map, "{") {
            let field = match first {
                None => flow.clone(),
                Some(_) if self.text[end..].starts_with(self.newline) => format!("{}{indent}{flow},", self.newline),
                Some(_) => format!("{flow}, "),
            };
            edits.push((end..end, field));
        }
        if map.is_null() {
            let nulls = ["null", "~"].into_iter().flat_map(|token| self.occurrences(map, token));
            edits.extend(nulls.map(|range| (range, format!("{{{flow}}}"))));
        }
        edits
    }

    /// The nested `keys` and their value as a field of a flow mapping, which in JSON must stay JSON.
    fn flow_field(&self, keys: &[&str], value: &str) -> String {
        let is_json = self.text.contains("\"metadata\"");
        let word = |text: &str| if is_json { quoted(text) } else { written(text, true) };
        match keys {
            [key, inner @ ..] if !inner.is_empty() => format!("{}: {{{}}}", word(key), self.flow_field(inner, value)),
            _ => format!("{}: {}", word(&keys.concat()), word(value)),
        }
    }

    /// Edits that put `value` in the place of `old`, the value of `key`.
    fn replacements(&self, old: &Node, key: &str, value: &str) -> Vec<Edit> {
        let after = |token: &str| self.occurrences(old, token).into_iter().map(|found| found.end..found.end);
        let spots = match old.as_scalar().map_or("", |scalar| scalar.text.trim()) {
            "" => after("\"").chain(after("'")).collect(),
            text => self.occurrences(old, text),
        };
        let forms = |spot: Range<usize>| [(spot.clone(), value.to_owned()), (spot, quoted(value))];
        let bare = after(&format!("{key}:")).map(|spot| (spot, format!(" {}", written(value, false))));
        bare.chain(spots.into_iter().flat_map(forms)).collect()
    }
}

fn written(text: &str, is_in_flow: bool) -> String {
    if needs_quotes(text) || (is_in_flow && text.contains(',')) { quoted(text) } else { text.into() }
}

fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}
