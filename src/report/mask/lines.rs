//! Source lines with their secrets hidden.

use std::borrow::Cow;

use foldhash::HashMap;

use super::HIDDEN;
use super::setting::names_a_secret;
use super::structure::mentions_secrets;
use crate::manifest::{Node, Span, Style, parse};

/// What starts on a line.
#[derive(Clone, Copy, Default)]
struct Start<'a> {
    is_secret: bool,
    first_key: Option<&'a str>,
}

/// `None` unless it is one mapping or list.
pub fn parsed(document: &[&str]) -> Option<Node> {
    let parsed = parse(&document.join("\n"), Span::start_of("")).unwrap_or_default();
    parsed.first().filter(|node| parsed.len() == 1 && node.as_scalar().is_none()).cloned()
}

/// Only the keys of a `document` that does not parse, if the text of its `file` may hold a Secret.
pub fn masked_unparsed<'a>(document: &[&'a str], file: &str) -> Option<Vec<Cow<'a, str>>> {
    mentions_secrets(file).then(|| document.iter().map(|line| hidden(line, written_key(line))).collect())
}

/// The lines of the `document` that parses to `node`, without what its masked `twin` hides. Beside a
/// Secret's own data, a comment may be the plain text of a value.
pub fn lines_of_twin<'a>(document: &[&'a str], node: &Node, twin: &Node, has_data: bool) -> Vec<Cow<'a, str>> {
    let mut notes = Notes { starts: vec![None; document.len()], block_lines: HashMap::default() };
    notes.add(node, twin, None);
    let Notes { starts, block_lines } = notes;
    // A comment may be a Secret that is switched off.
    let comments: Vec<_> = document.iter().filter_map(|line| line.trim_start().strip_prefix('#')).collect();
    let hides_comments = has_data || mentions_secrets(&comments.join("\n"));
    let is_secret_comment = |line| hides_comments || written_key(line).is_some_and(names_a_secret);

    let mut is_within_secret = false;
    let mask = |(&line, start): (&&'a str, Option<Start>)| {
        let key = written_key(line).filter(|key| start.is_some_and(|start| start.first_key == Some(key)));
        // In flow style a value may end on the line on which the next field starts.
        let ends_secret = is_within_secret && key.is_none() && line.contains(',');
        is_within_secret = start.map_or(is_within_secret, |start| start.is_secret);
        let is_hidden =
            is_within_secret || ends_secret || (line.trim_start().starts_with('#') && is_secret_comment(line));
        match block_lines.get(line.trim()) {
            _ if is_hidden => hidden(line, key),
            Some(masked) => line.replacen(line.trim(), masked, 1).into(),
            None => line.into(),
        }
    };
    document.iter().zip(starts).map(mask).collect()
}

struct Notes<'a> {
    starts: Vec<Option<Start<'a>>>,
    /// What to show for the secret lines of block scalars that are otherwise shown.
    block_lines: HashMap<&'a str, &'a str>,
}

impl<'a> Notes<'a> {
    /// Walks a tree beside its masked twin.
    fn add(&mut self, node: &'a Node, masked: &'a Node, key: Option<&'a str>) {
        let differs = masked.text() != node.text();
        let is_by_line = masked.text() != HIDDEN && node.as_scalar().is_some_and(|it| it.style == Style::Block);
        if differs && is_by_line {
            let pairs = node.text().lines().map(str::trim).zip(masked.text().lines().map(str::trim));
            self.block_lines.extend(pairs.filter(|(line, masked)| line != masked));
        }
        if let Some(start) = self.starts.get_mut((node.span.line as usize).wrapping_sub(1)) {
            let start = start.get_or_insert_default();
            start.is_secret |= masked.text() == HIDDEN || (differs && !is_by_line);
            start.first_key = start.first_key.or(key);
        }
        for (item, twin) in node.items().iter().zip(masked.items()) {
            self.add(item, twin, None);
        }
        for (field, twin) in node.fields().iter().zip(masked.fields()) {
            self.add(&field.node, &twin.node, Some(&field.key));
        }
    }
}

/// The line's indentation with its list and comment marks, and the rest.
pub fn split_lead(line: &str) -> (&str, &str) {
    let rest = line.trim_start();
    let rest = rest.strip_prefix("- ").or(rest.strip_prefix("# ")).unwrap_or(rest).trim_start();
    line.split_at(line.len() - rest.len())
}

pub fn written_key(line: &str) -> Option<&str> {
    let (key, value) = split_lead(line).1.split_once(':')?;
    let is_plain = key.chars().all(|character| character.is_ascii_alphanumeric() || "-_./".contains(character));
    (is_plain && (value.is_empty() || value.starts_with(' '))).then_some(key)
}

pub fn hidden<'a>(line: &'a str, key: Option<&str>) -> Cow<'a, str> {
    let (lead, rest) = split_lead(line);
    match key {
        _ if rest.is_empty() => line.into(),
        Some(key) if rest.trim_end().len() == key.len() + 1 => line.into(),
        Some(key) => format!("{lead}{key}: {HIDDEN}").into(),
        None => format!("{lead}{HIDDEN}").into(),
    }
}

#[cfg(test)]
mod tests {
    use super::super::structure::masked_document;
    use super::*;

    fn masked(text: &str) -> String {
        let lines: Vec<_> = text.lines().collect();
        match parsed(&lines) {
            Some(node) => {
                let twin = masked_document(&node);
                lines_of_twin(&lines, &node, twin.as_ref().unwrap_or(&node), twin.is_some()).join("\n")
            }
            None => masked_unparsed(&lines, text).map_or(text.into(), |lines| lines.join("\n")),
        }
    }

    #[test]
    fn no_way_of_writing_a_secret_shows_it() {
        for text in [
            "kind: Secret\nstringData:\n  name: hunter2",
            "{kind: Secret, data: {a: hunter2}, metadata: {name: x}}",
            "{\"kind\": \"Secret\", \"data\": {\"a\":\n\"hunter2\"}, \"metadata\": {}}",
            "kind: Secret\nstringData:\n  key: |\n    hunter2: x\n\n    # hunter2\n    - hunter2\ntype: Opaque",
            "kind: Secret\nmetadata:\n  labels:\n    a: &p hunter2\nstringData:\n  a: *p",
            "kind: Secret\nstringData:\npassword: hunter2",
            "kind: Secret\ndata:\n  # hunter2\n  a: aHVudGVyMg== # hunter2",
            "kind: Secret\nstringData:\n\ta: hunter2\n<<<<<<< HEAD\nb: [hunter2",
            "kind: Service\n# stringData:\n#   a: hunter2",
            "# kind: Secret\n# data:\n#   a: hunter2",
            "kind: List\nitems:\n- kind: Secret\n  data: {a: hunter2}",
            "metadata:\n  annotations:\n    kubectl.kubernetes.io/last-applied-configuration: |\n      {\"a\": \"hunter2\"}",
            "secretGenerator:\n- name: x\n  literals:\n  - a=hunter2\n  - |\n    b=hunter2",
            "SecretGenerator: [{name: x, Literals: [a=hunter2]}]",
            "- op: add\n  value: hunter2\n  path: /data/a",
            "kind: any\ndata:\n  a: hunter2",
            "patches:\n- patch: |\n    - {op: add, path: /stringData, value: {a: hunter2}}",
            "patches:\n- patch: \"kind: x\\ndata:\\n  a: hunter2\"",
            "patchesStrategicMerge:\n- |\n  kind: Secret\n  data:\n   a: hunter2\n  b: [",
            "values:\n  extra: |\n    kind: Secret\n    data:\n      a: hunter2",
        ] {
            assert!(!masked(text).contains("hunter2"), "{}", masked(text));
        }
    }

    #[test]
    fn all_else_is_shown() {
        let secret = "kind: Secret\nstringData: {a: b}\nmetadata: {name: x, namespace: y}\ndata:\n  k: v";
        assert_eq!(masked(secret), "kind: Secret\nstringData: ***\nmetadata: {name: x, namespace: y}\ndata:\n  k: ***");
        for text in [
            "kind: ConfigMap\ndata:\n  a: b # why",
            "resources:\n- a.yaml\n# - b.yaml\nconfigMapGenerator:\n- literals: [a=b]",
            "patches:\n- patch: |\n    $patch: delete\n    kind: Secret\n    metadata: {name: x}",
            "kind: Pod\nmetadata:\n\tmountPath: /data",
        ] {
            assert_eq!(masked(text), text);
        }
    }
}
