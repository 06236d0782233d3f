//! Source lines with their secrets hidden.

use std::borrow::Cow;
use std::collections::BTreeSet;

use super::HIDDEN;
use super::structure::{masked_document, mentions_secrets};
use crate::kustomize::FILE_NAMES;
use crate::manifest::{Node, Span, decode, parse};
use crate::render::Fleet;
use crate::snapshot::path;

/// Whether the whole file may be the value of a Secret: an env file, a key, or an input of a `secretGenerator`.
pub fn is_secret_source(fleet: &Fleet, file: &str, text: &str) -> bool {
    let is_kustomization = |file: &str| FILE_NAMES.contains(&path::file_name(file));
    if is_kustomization(file) {
        return false;
    }
    if !path::is_yaml(file) && !file.ends_with(".json") {
        return true;
    }
    if text.contains("apiVersion") && text.contains("metadata") {
        return false;
    }
    let readers = fleet.owners().iter().filter(|owner| owner.input_paths().any(|input| input == file));
    let inputs: BTreeSet<_> = readers.flat_map(|owner| owner.input_paths()).filter(|it| is_kustomization(it)).collect();
    inputs.iter().any(|kustomization| generates_secret_from(fleet, kustomization, file) == Some(true))
}

fn generates_secret_from(fleet: &Fleet, kustomization: &str, file: &str) -> Option<bool> {
    let start = Span::start_of(kustomization);
    let bytes = fleet.revision.files.read(kustomization).ok()?;
    let documents = parse(&decode(&bytes, start.file).ok()?, start).ok()?;
    let generators = documents.first()?.fields().iter().find(|it| it.key.eq_ignore_ascii_case("secretGenerator"))?;
    let mut is_named = false;
    generators.node.visit(&mut |node| {
        let source = node.text().rsplit('=').next().unwrap_or_default();
        is_named |= path::join(path::parent(kustomization), source).is_some_and(|source| source == file);
    });
    Some(is_named)
}

/// What starts on a line.
#[derive(Clone, Copy, Default)]
struct Start<'a> {
    is_secret: bool,
    first_key: Option<&'a str>,
}

/// The lines of one `document` of the text `file`. A line with any secret on it keeps only its key.
pub fn masked_lines<'a>(document: &[&'a str], file: &str) -> Vec<Cow<'a, str>> {
    let parsed = parse(&document.join("\n"), Span::start_of("")).unwrap_or_default();
    let Some(node) = parsed.first().filter(|node| parsed.len() == 1 && node.as_scalar().is_none()) else {
        let is_suspect = mentions_secrets(file);
        return document
            .iter()
            .map(|&line| if is_suspect { hidden(line, written_key(line)) } else { line.into() })
            .collect();
    };
    let mut starts = vec![None; document.len()];
    note_starts(node, &masked_document(node).unwrap_or_else(|| node.clone()), None, &mut starts);
    // A comment may be a Secret that is switched off, or the plain text of the value beside it.
    let comments: Vec<_> = document.iter().filter_map(|line| line.trim_start().strip_prefix('#')).collect();
    let hides_comments = starts.iter().flatten().any(|it| it.is_secret) || mentions_secrets(&comments.join("\n"));

    let mut is_within_secret = false;
    let mask = |(&line, start): (&&'a str, Option<Start>)| {
        let key = written_key(line).filter(|key| start.is_some_and(|start| start.first_key == Some(key)));
        // In flow style a value may end on the line on which the next field starts.
        let ends_secret = is_within_secret && key.is_none() && line.contains(',');
        is_within_secret = start.map_or(is_within_secret, |start| start.is_secret);
        let is_hidden = is_within_secret || ends_secret || (hides_comments && line.trim_start().starts_with('#'));
        if is_hidden { hidden(line, key) } else { line.into() }
    };
    document.iter().zip(starts).map(mask).collect()
}

/// Walks a tree beside its masked twin.
fn note_starts<'a>(node: &'a Node, masked: &Node, key: Option<&'a str>, starts: &mut [Option<Start<'a>>]) {
    if let Some(start) = starts.get_mut((node.span.line as usize).wrapping_sub(1)) {
        let start = start.get_or_insert_default();
        start.is_secret |= masked.text() == HIDDEN;
        start.first_key = start.first_key.or(key);
    }
    for (item, twin) in node.items().iter().zip(masked.items()) {
        note_starts(item, twin, None, starts);
    }
    for (field, twin) in node.fields().iter().zip(masked.fields()) {
        note_starts(&field.node, &twin.node, Some(&field.key), starts);
    }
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

fn hidden<'a>(line: &'a str, key: Option<&str>) -> Cow<'a, str> {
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
    use super::*;

    fn masked(text: &str) -> String {
        masked_lines(&text.lines().collect::<Vec<_>>(), text).join("\n")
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
