//! Lines of text with their secrets hidden. A line with any secret on it keeps only its key.

use std::sync::LazyLock;

use regex::{Captures, regex};

use super::position::{LAST_APPLIED, Position, Role, VALUES_FIELDS};
use super::{HIDDEN, credential};
use crate::manifest::{FilePath, Span, Style, parse};
use crate::report::prelude::*;

/// What the nodes of a text name as their file.
pub fn no_file() -> FilePath {
    static NO_FILE: LazyLock<FilePath> = LazyLock::new(|| FilePath::new(""));
    *NO_FILE
}

/// `lines` stand at `top`, and are part of `whole`.
pub fn masked(lines: &[&str], whole: &str, top: Position) -> Vec<String> {
    let by_line = masked_by_line(lines, whole, top);
    let documents = parse(&lines.join("\n"), Span { file: no_file(), line: 1 }).unwrap_or_default();
    if documents.is_empty() || documents.iter().any(|it| it.as_scalar().is_some() && !it.is_null()) {
        return by_line;
    }
    let twins: Vec<_> = documents.iter().map(|it| top.masked(it).unwrap_or_else(|| it.clone())).collect();
    let mut notes = Notes { starts: vec![None; lines.len()], block_lines: HashMap::default() };
    documents.iter().zip(&twins).for_each(|(document, twin)| notes.add(document, twin, None));

    let mut is_within_secret = false;
    let mask = |((&line, start), by_line): ((&&str, Option<Start>), String)| {
        let key = written_key(line).filter(|key| start.is_some_and(|start| start.first_key == Some(key)));
        // In flow style a value may end on the line on which the next field starts.
        let ends_secret = is_within_secret && key.is_none() && line.contains(',');
        is_within_secret = start.map_or(is_within_secret, |start| start.is_secret);
        match notes.block_lines.get(line.trim()) {
            _ if is_within_secret || ends_secret => hidden(line, key),
            Some(masked) => line.replacen(line.trim(), masked, 1),
            // A comment may be a secret that is switched off, or the plain text of one.
            None if line.trim_start().starts_with('#') => by_line,
            None => match line.split_once(" #") {
                Some((code, comment)) if credential::has_key(comment) => format!("{code} # {HIDDEN}"),
                _ => credential::without_inline(line).unwrap_or_else(|| line.into()),
            },
        }
    };
    lines.iter().zip(notes.starts.iter().copied()).zip(by_line).map(mask).collect()
}

/// What starts on a line.
#[derive(Clone, Copy, Default)]
struct Start<'a> {
    is_secret: bool,
    first_key: Option<&'a str>,
}

struct Notes<'a> {
    starts: Vec<Option<Start<'a>>>,
    /// What to show for the secret lines of block scalars that are otherwise shown.
    block_lines: HashMap<&'a str, &'a str>,
}

impl<'a> Notes<'a> {
    /// Walks a tree beside its masked twin.
    fn add(&mut self, node: &'a Node, twin: &'a Node, key: Option<&'a str>) {
        let differs = twin.text() != node.text();
        let is_by_line = twin.text() != HIDDEN && node.as_scalar().is_some_and(|it| it.style == Style::Block);
        if differs && is_by_line {
            let pairs = node.text().lines().map(str::trim).zip(twin.text().lines().map(str::trim));
            self.block_lines.extend(pairs.filter(|(line, masked)| line != masked));
        }
        if let Some(start) = self.starts.get_mut((node.span.line as usize).wrapping_sub(1)) {
            let start = start.get_or_insert_default();
            start.is_secret |= twin.text() == HIDDEN || key == Some(HIDDEN) || (differs && !is_by_line);
            start.first_key = start.first_key.or(key);
        }
        node.items().iter().zip(twin.items()).for_each(|(item, twin)| self.add(item, twin, None));
        node.fields().iter().zip(twin.fields()).for_each(|(it, twin)| self.add(&it.node, &twin.node, Some(&twin.key)));
    }
}

/// For text that is not YAML, or a template. A line without a key counts under the last one, and values last to its end.
pub fn masked_by_line<'a>(lines: &[&'a str], whole: &str, mut position: Position<'a>) -> Vec<String> {
    let may_be_data = mentions_secrets(whole);
    let (mut name, mut hidden_below) = ("", usize::MAX);
    let mask = |&line: &&'a str| {
        let ((lead, rest), key) = (split_lead(line), written_key(line));
        let text = key.map_or(rest, |key| &rest[key.len() + 1..]).trim();
        match key {
            Some("value") => position = position.named(name),
            Some(key) => (position.section, position.key) = ("", key),
            None => {}
        }
        name = if key == Some("name") { text } else { name };
        if key.is_some_and(|key| VALUES_FIELDS.contains(&key) || key == "helm") {
            position.role = Role::Value;
        }
        let is_below = lead.len() > hidden_below || rest.is_empty();
        if !is_below {
            hidden_below = if key.is_some_and(credential::names_a_secret) { lead.len() } else { usize::MAX };
        }
        let is_identity = matches!(key, Some("apiVersion" | "kind" | "type" | "namespace")) && lead.len() <= 2;
        let is_secret = (is_below && !key.is_some_and(credential::is_public))
            || (may_be_data && !is_identity)
            || position.hides(text)
            || credential::has_key(text);
        match is_secret && !matches!(text, "true" | "false" | "|" | "|-" | "---") {
            true if line.split_once("{{").is_some_and(|(_, rest)| rest.contains("}}")) => without_literals(line, key),
            true => hidden(line, key),
            false => credential::without_inline(line).unwrap_or_else(|| line.into()),
        }
    };
    lines.iter().map(mask).collect()
}

/// Whether text that cannot be parsed may hold a Secret's data.
fn mentions_secrets(text: &str) -> bool {
    let bare = text.replace(['"', '\'', ' ', '\t'], "").replace("\\n", "\n").to_ascii_lowercase();
    let has_key = |key| bare.match_indices(key).any(|(at, _)| !bare[..at].ends_with(char::is_alphanumeric));
    ["kind:secret", "stringdata", "secretgen", "privatekey---", LAST_APPLIED].iter().any(|word| bare.contains(word))
        || (has_key("data:") && !bare.contains("kind:configmap"))
        || (has_key("op:") && has_key("path:/data"))
}

/// A template's line with its actions, but for the strings in them that are neither names nor complaints.
fn without_literals(line: &str, key: Option<&str>) -> String {
    let action = regex!(r"\{\{.*?\}\}");
    let literal =
        regex!(r#"((?:include|template|define|required|fail) +)?("(?:\\.|[^"\\])*"?|`[^`]*`?)|/\*.*|[0-9]{4,}"#);
    let hide = |it: &Captures| if it.get(1).is_some() { it[0].into() } else { HIDDEN.to_owned() };
    let (lead, rest) = line.split_at(split_lead(line).0.len() + key.map_or(0, |key| key.len() + 1));
    let mut actions = action.find_iter(rest).map(|action| literal.replace_all(action.as_str(), hide));
    let around = action.split(rest).map(|text| if text.contains(char::is_alphanumeric) { " *** " } else { text });
    around.fold(lead.to_owned(), |shown, text| shown + text + &actions.next().unwrap_or_default())
}

/// The line's indentation with its list and comment marks, and the rest.
fn split_lead(line: &str) -> (&str, &str) {
    let rest = line.trim_start();
    let rest = rest.strip_prefix("- ").or(rest.strip_prefix("# ")).unwrap_or(rest).trim_start();
    line.split_at(line.len() - rest.len())
}

fn written_key(line: &str) -> Option<&str> {
    let (key, value) = split_lead(line).1.split_once(':')?;
    let is_plain = key.chars().all(|character| character.is_ascii_alphanumeric() || "-_./".contains(character));
    (is_plain && (value.is_empty() || value.starts_with(' '))).then_some(key)
}

fn hidden(line: &str, key: Option<&str>) -> String {
    let (lead, rest) = split_lead(line);
    let has_no_value = rest.is_empty() || key.is_some_and(|key| rest.trim_end().len() == key.len() + 1);
    let key = key.map(|key| format!("{key}: ")).unwrap_or_default();
    if has_no_value { line.into() } else { format!("{lead}{key}{HIDDEN}") }
}
