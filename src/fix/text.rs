//! Makes one edit in a file's text. It is kept only if the result parses to just what was meant.

use std::ops::Range;

use ecow::EcoString;
use serde_json::Value;

use super::Refusal;
use super::replacements::Document;
use crate::manifest::{Documents, Node, Object, Origin, Span, is_document_start, parse};
use crate::remedy::{Edit, Operation};

/// An edit, and the manifest that is to have it. It finds that manifest again in another version of the file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TextEdit {
    pub document: Span,
    kind: EcoString,
    /// As it is written. `None` in a template.
    name: Option<EcoString>,
    path: Vec<EcoString>,
    operation: Operation,
}

impl TextEdit {
    /// `None` unless the object is written out, or has a template of its own.
    pub fn new(edit: &Edit, object: &Object) -> Option<Self> {
        let name = match object.provenance.origin {
            Origin::Document => Some(object.provenance.written_name.clone()),
            Origin::Template => None,
            _ => return None,
        };
        let (path, operation) = (edit.path.clone(), edit.operation.clone());
        Some(Self { document: object.provenance.document, kind: object.kind().into(), name, path, operation })
    }

    /// Makes the edit, unless the file has had it all along.
    pub fn apply(&self, file: &mut File) -> Result<(), Refusal> {
        let is_annotation = self.name.is_none() && self.path.get(1).is_some_and(|key| key == "annotations");
        let next = file.documents.partition_point(|(first, _)| *first <= self.document.line);
        let found = (0..next).rev().chain(next..file.documents.len()).find_map(|index| {
            let (first, text) = &file.documents[index];
            if !self.name.iter().chain([&self.kind]).all(|word| text.contains(word.as_str())) {
                return None;
            }
            let text = if is_annotation { with_annotations_hoisted(text) } else { text.clone() };
            let readable = if self.name.is_none() { without_actions(&text) } else { text.clone() };
            let parsed = parse(&readable, self.document.at_line(*first)).ok()?;
            Some((self.find(&parsed)?.clone(), parsed, text, readable, index))
        });
        let (manifest, parsed, mut text, readable, index) = found.ok_or(Refusal::NotWritten)?;
        let (first, document) = &mut file.documents[index];
        let field = self.path.iter().try_fold(&manifest, |node, key| node.child(key));
        if self.operation.holds_for(field) {
            return Ok(());
        }
        if parsed.iter().any(|document| document.get("sops").is_some()) {
            return Err(Refusal::Encrypted);
        }
        let operation = match &self.operation {
            Operation::Set(value) => Operation::Set(Operation::merged(field, value)),
            other => other.clone(),
        };
        let meanings = [false, true].map(|drops_empty| self.meaning(&parsed, &manifest, &operation, drops_empty));
        let source = Document { text: &readable, first: *first, newline: file.newline, adds_first: is_annotation };
        let is_right = |(at, new): &(Range<usize>, String)| {
            let replaced = [&readable[..at.start], new, &readable[at.end..]].concat();
            text.get(at.clone()) == readable.get(at.clone())
                && parse(&replaced, self.document).is_ok_and(|it| meanings.contains(&it))
        };
        let (at, new) =
            source.candidates(&manifest, &self.path, &operation).into_iter().find(is_right).ok_or(Refusal::Shared)?;
        text.replace_range(at, &new);
        *document = text;
        Ok(())
    }

    /// Of the manifests with its kind and name, the one nearest to its line.
    fn find<'a>(&self, documents: &'a Documents) -> Option<&'a Node> {
        let mut found = Vec::new();
        for document in documents {
            document.visit(&mut |node| {
                let is_named = self.name.as_ref().is_none_or(|name| node.text_at("metadata.name") == *name);
                let is_of_kind = node.text_at("kind") == self.kind && node.get("metadata").is_some();
                found.extend((is_of_kind && is_named).then_some(node));
            });
        }
        found.into_iter().min_by_key(|node| node.span.line.abs_diff(self.document.line))
    }

    /// What `documents` should parse to after the edit. A list that is left empty may be dropped.
    fn meaning(&self, documents: &Documents, manifest: &Node, operation: &Operation, drops_empty: bool) -> Documents {
        let mut meant = documents.clone();
        for document in meant.make_mut() {
            document.visit_mut(&mut |node| {
                if node.span == manifest.span && node == manifest {
                    *node = edited(Some(manifest), &self.path, operation, drops_empty).unwrap_or(manifest.clone());
                }
            });
        }
        meant
    }
}

/// `node` after the operation at `path`, or `None` if nothing is left of it.
fn edited(node: Option<&Node>, path: &[EcoString], operation: &Operation, drops_empty: bool) -> Option<Node> {
    let span = node.map_or(Span::start_of(""), |node| node.span);
    let read = |value: &Value| Some(Node::from_json(value, span));
    let mut items = node.map_or(&[][..], Node::items).to_vec();
    let Some((key, rest)) = path.split_first() else {
        match operation {
            Operation::Set(value) => return read(value),
            Operation::Append(item) => items.extend(read(item)),
            Operation::Remove(text) => items.retain(|item| item.text() != text),
        }
        return (!items.is_empty() || !drops_empty).then(|| Node::seq(items, span));
    };
    let child = edited(node.and_then(|node| node.child(key)), rest, operation, drops_empty);
    if let Some(item) = key.parse().ok().and_then(|index: usize| items.get_mut(index)) {
        *item = child?;
        return Some(Node::seq(items, span));
    }
    let mut map = node.cloned().unwrap_or_else(|| Node::empty_map(span));
    match child {
        Some(child) => map.set(&[key], child),
        None => _ = map.remove(key),
    }
    Some(map)
}

/// A file's text, cut so that an edit reads and moves only its own document.
pub struct File {
    byte_order_mark: String,
    /// Each with the number that its first line had.
    documents: Vec<(u32, String)>,
    newline: &'static str,
}

impl File {
    pub fn new(text: &str) -> Self {
        let body = text.trim_start_matches('\u{feff}');
        let mut documents = vec![(1, String::new())];
        for (line, number) in body.split_inclusive('\n').zip(1..) {
            match documents.last_mut().filter(|_| !is_document_start(line)) {
                Some((_, document)) => document.push_str(line),
                None => documents.push((number, line.into())),
            }
        }
        let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
        Self { byte_order_mark: text[..text.len() - body.len()].into(), documents, newline }
    }

    pub fn text(&self) -> String {
        self.documents.iter().fold(self.byte_order_mark.clone(), |text, (_, document)| text + document)
    }
}

/// Moves an `annotations:` that opens a conditional block to just above it, so that what is added there always holds.
fn with_annotations_hoisted(template: &str) -> String {
    let mut lines: Vec<_> = template.split_inclusive('\n').collect();
    let opens = |line: &str| {
        let action = line.trim().strip_prefix("{{").map(|rest| rest.trim_start_matches(['-', ' ']));
        action.is_some_and(|it| (it.starts_with("if ") || it.starts_with("with ")) && !it.contains("{{"))
    };
    if let Some(at) = lines.windows(2).position(|pair| opens(pair[0]) && pair[1].trim_end() == "  annotations:") {
        lines.swap(at, at + 1);
    }
    lines.concat()
}

/// A template as YAML, with every byte in its place: an action becomes a word, or blanks if its line holds nothing else.
fn without_actions(template: &str) -> String {
    const ACTION: &str = "\0";
    let blank = |action: &regex::Captures| -> String {
        action[0].bytes().map(|byte| if matches!(byte, b'\r' | b'\n') { char::from(byte) } else { '\0' }).collect()
    };
    let marked = regex::regex!(r"(?s)\{\{.*?(?:\}\}|\z)").replace_all(template, blank);
    let filled = |line: &str| line.replace(ACTION, if line.replace(ACTION, "").trim().is_empty() { " " } else { "x" });
    marked.split_inclusive('\n').map(filled).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edited(text: &str, line: u32, path: &str, operation: Operation) -> Result<String, Refusal> {
        let edit = TextEdit {
            document: Span::start_of("f").at_line(line),
            kind: "K".into(),
            name: (!text.contains("{{")).then(|| "n".into()),
            path: path.split('.').map(Into::into).collect(),
            operation,
        };
        let mut file = File::new(text);
        edit.apply(&mut file).map(|()| file.text())
    }

    fn annotated(text: &str, line: u32, value: &str) -> Result<String, Refusal> {
        edited(text, line, "metadata.annotations.a/b", Operation::Set(value.into()))
    }

    /// The text without and with what `«` and `»` enclose.
    fn sides(case: &str) -> (String, String) {
        let parts: Vec<_> =
            format!("kind: K\nmetadata: {{name: n}}\n{case}").split(['«', '»']).map(String::from).collect();
        ([&*parts[0], &parts[2]].concat(), parts.concat())
    }

    #[test]
    fn an_item_goes_to_the_end_of_its_list() {
        for case in [
            "spec:\n  x: y«\n  list:\n    - a: b\n      c: |\n        d\n        e»\n",
            "spec:\n  list:\n  - a: |\n      x\n\n      # y«\n  - a: b\n    c: |\n      d\n      e»\n\n  # z\n  z: 1\n",
            "spec:\n  list:\n    - # why\n      # so\n      a: x\n      z: 1«\n    - a: b\n      c: |\n        d\n        e»\n",
            "spec:\n  list: [x«, {a: b, c: \"d\\ne\\n\"}»]\n",
            "spec:\n  list: [«{a: b, c: \"d\\ne\\n\"}»]\n",
        ] {
            let (before, after) = sides(case);
            let item = Operation::Append(serde_json::json!({"a": "b", "c": "d\ne\n"}));
            assert_eq!(edited(&before, 1, "spec.list", item.clone()).as_ref(), Ok(&after));
            assert_eq!(edited(&after, 1, "spec.list", item).as_ref(), Ok(&after));
        }
    }

    #[test]
    fn an_item_is_taken_out_of_its_list() {
        for case in [
            "spec:\n«  list:\n    - a # why\n»  x: y\n",
            "spec:\n  list:\n  - b\n«  - a\n»",
            "spec: {list: [«a, »b]}\n",
            "spec: {list: [b«, 'a'»]}\n",
            "spec: {list: [«a»]}\n",
        ] {
            let (after, before) = sides(case);
            assert_eq!(edited(&before, 1, "spec.list", Operation::Remove("a".into())), Ok(after));
        }
    }

    #[test]
    fn a_template_is_edited_around_its_actions() {
        let case = "{{- if .Values.on }}\nkind: K\nmetadata:\n  name: {{ include \"n\" . }}-é«\n  annotations:\n    a/b: v»\n  \
                    labels:\n    {{- include \"labels\" . | nindent 4 }}\n{{- end }}\n";
        let parts: Vec<_> = case.split(['«', '»']).collect();
        assert_eq!(annotated(&[parts[0], parts[2]].concat(), 4, "v"), Ok(parts.concat()));
    }

    /// In each case `«` and `»` enclose what is added.
    #[test]
    fn only_the_annotation_is_added() {
        for case in [
            "kind: K\nmetadata:\n  name: n # why«\n  annotations:\n    a/b: off-limits»\nspec: {}\n",
            "kind: K\nmetadata:\n    name: n«\n    annotations:\n        a/b: off-limits»",
            "\u{feff}kind: K\r\nmetadata:\r\n  name: n«\r\n  annotations:\r\n    a/b: off-limits»\r\n",
            "kind: K\nmetadata:\n  name: n«\n  annotations:\n    a/b: off-limits»\n  labels:\n    x: y\n",
            "kind: K\nmetadata:\n  annotations: # c\n    x: y«\n    a/b: off-limits»\n  name: n\n",
            "kind: K\nmetadata:\n  annotations:«\n    a/b: off-limits»\n    x: |\n      y\n  name: n\n",
            "kind: K\nmetadata:\n  annotations:«\n    a/b: off-limits»\n  name: n\n",
            "kind: K\nmetadata:\n  annotations: {«a/b: off-limits»}\n  name: n\n",
            "kind: K\nmetadata:\n  annotations:\n    a/b:« off-limits» # c\n  name: n\n",
            "kind: K\nmetadata:\n  annotations:\n    a/b: \"«off-limits»\"\n  name: n\n",
            "{kind: K, spec: {}, metadata: {«annotations: {a/b: off-limits}, »name: n}}",
            "{\"kind\": \"K\", \"metadata\": {«\n\t\"annotations\": {\"a/b\": \"off-limits\"},»\n\t\"name\": \"n\"}}",
            "kind: K\nmetadata:\n  name: &n n«\n  annotations:\n    a/b: off-limits»\nspec: {x: *n}\n---\nkind: L\n",
        ] {
            let parts: Vec<_> = case.split(['«', '»']).collect();
            assert_eq!(annotated(&[parts[0], parts[2]].concat(), 1, "off-limits"), Ok(parts.concat()));
        }
    }

    #[test]
    fn an_annotation_is_added_outside_a_condition() {
        let template = |lines: &str| format!("kind: K\nmetadata:\n  name: n\n{lines}    c: d\n  {{{{- end }}}}\n");
        let edited = annotated(&template("  {{- if .Values.c }}\n  annotations:\n"), 3, "v");
        assert_eq!(edited, Ok(template("  annotations:\n    a/b: v\n  {{- if .Values.c }}\n")));
    }

    #[test]
    fn the_right_item_of_a_list_is_edited() {
        let list =
            "---\nkind: List\nitems:\n- kind: K\n  metadata:\n    name: m\n- kind: K\n  metadata:\n    name: n\n";
        assert_eq!(annotated(list, 7, "v"), Ok(format!("{list}    annotations:\n      a/b: v\n")));
    }

    #[test]
    fn options_are_merged() {
        let with = |annotations| format!("kind: K\nmetadata: {{name: n, annotations: {annotations}}}");
        for (before, after) in [
            ("{a/b: 'X=1, p=True'}", "{a/b: 'X=1,P=false'}"),
            ("{a/b: X=1}", "{a/b: \"X=1,P=false\"}"),
            ("null", "{a/b: P=false}"),
        ] {
            assert_eq!(annotated(&with(before), 1, "P=false"), Ok(with(after)));
        }
    }

    #[test]
    fn what_an_anchor_shares_is_left_alone() {
        for text in [
            "kind: K\nmetadata:\n  name: n\n  annotations: &all {x: y}\nspec: {copy: *all}\n",
            "kind: K\nspec: &all {x: y}\nmetadata:\n  name: n\n  annotations: *all\n",
        ] {
            assert_eq!(annotated(text, 1, "v"), Err(Refusal::Shared));
        }
    }
}
