//! JSON or YAML held in a string, which a replacement can reach into.

use super::usage::Usage;
use super::{Result, edit, go_json, round_trip};
use crate::manifest::{self, Fault, Node, ScalarKind, Span, Style, Value};

/// Lines count from 1 in the string, so that [`print`] can look at them.
pub fn parse(holder: &Node, span: Span, usage: &Usage) -> Result<Node> {
    let text = edit::raw_text(holder);
    usage.spend(text.len(), span)?;
    match manifest::Reader::Kustomize.parse_within(text, holder.span.at_line(1), &usage.budget) {
        Ok(documents) if !text.trim().is_empty() => Ok(documents.first().cloned().unwrap_or(Node::null(holder.span))),
        Err(fault) if fault.is_past_a_limit => Err(Fault { span, ..fault }),
        _ => bail!(span, "the path goes on past {}, which holds no JSON or YAML", holder.span),
    }
}

/// `changed` as Go writes it, given the `original` document and its `text`.
pub fn print(changed: &Node, original: &Node, text: &str) -> Result<String> {
    if text.trim_start().starts_with(['{', '[']) {
        let is_indented = text.contains('\n') && text.contains("  ");
        return Ok(go_json::text(round_trip::normalize(changed)?.as_ref().unwrap_or(changed), is_indented));
    }
    let mut printer = Printer { lines: text.lines().collect(), lines_done: 0, out: String::new() };
    printer.block(changed, Some(original), 0);
    printer.comments_before(u32::MAX, 0);
    Ok(printer.out.trim().into())
}

/// Go keeps order, quotes, flow style and comments, and makes its own indentation. Nodes keep only
/// the order, so the rest is read from the line that each original node is on.
struct Printer<'a> {
    lines: Vec<&'a str>,
    lines_done: usize,
    out: String,
}

/// Each child with its key, if it has one, and with what was in its place in `original`.
fn children<'n>(node: &'n Node, original: Option<&'n Node>) -> Vec<(Option<&'n str>, &'n Node, Option<&'n Node>)> {
    let (items, fields) = original.map_or((&[][..], &[][..]), |original| (original.items(), original.fields()));
    let new_items = node.items().iter().enumerate().map(|(index, item)| (None, item, items.get(index)));
    let new_fields = node.fields().iter().enumerate().map(|(index, field)| {
        (Some(&*field.key), &field.node, fields.get(index).filter(|old| old.key == field.key).map(|old| &old.node))
    });
    new_items.chain(new_fields).collect()
}

impl<'a> Printer<'a> {
    fn line(&self, original: Option<&Node>) -> &'a str {
        original.and_then(|node| self.lines.get(node.span.line as usize - 1)).copied().unwrap_or_default()
    }

    fn comments_before(&mut self, line: u32, indent: usize) {
        let end = self.lines.len().min(line as usize - 1).max(self.lines_done);
        for comment in self.lines[self.lines_done..end].iter().map(|line| line.trim()).filter(|l| l.starts_with('#')) {
            self.out.extend([&" ".repeat(indent), comment, "\n"]);
        }
        self.lines_done = end;
    }

    /// Writes a list or mapping whose entries start at column `indent`.
    fn block(&mut self, node: &Node, original: Option<&Node>, indent: usize) {
        for (key, child, old) in children(node, original) {
            if self.out.is_empty() || self.out.ends_with('\n') {
                self.comments_before(old.map_or(1, |old| old.span.line), indent);
                self.out.push_str(&" ".repeat(indent));
            }
            let line = self.line(old);
            let written = match key {
                Some(key) => {
                    line.split_once(key).map_or("", |(_, rest)| rest.trim_start_matches(['"', '\'', ':', ' ']))
                }
                None => line.trim_start_matches(['-', ' ']),
            };
            self.out.push_str(&key.map_or("-".into(), |key| quoted(key, "", line) + ":"));
            let after_value = old.map(edit::raw_text).and_then(|old| line.rsplit_once(old).filter(|_| !old.is_empty()));
            let comment = after_value.map_or(line, |(_, rest)| rest).split_once(" #");
            let comment = comment.map(|(_, comment)| format!(" #{comment}")).unwrap_or_default();
            if child.text().contains('\n') && child.as_scalar().is_some_and(|scalar| scalar.style != Style::Quoted) {
                self.out.push_str(if child.text().ends_with('\n') { " |\n" } else { " |-\n" });
                for text in child.text().lines() {
                    self.out.extend([&" ".repeat(if text.is_empty() { 0 } else { indent + 2 }), text, "\n"]);
                }
                self.lines_done += 1 + old.map_or(0, |old| old.text().lines().count());
            } else if child.as_scalar().is_some() || edit::is_blank(child) || written.starts_with(['[', '{']) {
                let value = self.flow(child, old);
                self.out.extend([if value.is_empty() { "" } else { " " }, &value, &comment, "\n"]);
            } else {
                self.out.extend(if key.is_some() { [&comment, "\n"] } else { [" ", ""] });
                self.block(child, old, if key.is_some() && child.is_seq() { indent } else { indent + 2 });
            }
        }
    }

    fn flow(&self, node: &Node, original: Option<&Node>) -> String {
        let entries = children(node, original).into_iter().map(|(key, child, old)| {
            key.map(|key| quoted(key, "", self.line(old)) + ": ").unwrap_or_default() + &self.flow(child, old)
        });
        let entries = entries.collect::<Vec<_>>().join(", ");
        let Value::Scalar(scalar) = &node.value else {
            return if node.is_seq() { format!("[{entries}]") } else { format!("{{{entries}}}") };
        };
        let (text, own_kind) = (scalar.text.as_str(), ScalarKind::of(&scalar.text));
        let in_single_quotes = format!("'{}'", original.map_or("", edit::raw_text).replace('\'', "''"));
        match scalar.kind {
            _ if scalar.style == Style::Quoted && self.line(original).contains(&in_single_quotes) => {
                quoted(text, "'", "")
            }
            _ if scalar.style == Style::Quoted => quoted(text, "\"", ""),
            ScalarKind::String if own_kind != ScalarKind::String => quoted(text, "\"", ""),
            ScalarKind::String if manifest::breaks_plain_syntax(text) => quoted(text, "'", ""),
            kind if kind == own_kind => text.into(),
            kind => format!("!!{} {text}", format!("{kind:?}").to_lowercase()),
        }
    }
}

/// `text` between `quote`s or, without one, between those that `line` has around it.
fn quoted(text: &str, quote: &str, line: &str) -> String {
    let found = || ["\"", "'"].into_iter().find(|quote| line.contains(&[quote, text, quote, ":"].concat()));
    match if quote.is_empty() { found() } else { Some(quote) } {
        None => text.into(),
        Some("'") if !text.contains('\n') => format!("'{}'", text.replace('\'', "''")),
        Some(_) => serde_json::Value::from(text).to_string(),
    }
}
