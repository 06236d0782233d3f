//! Sets annotations in a file's text. An edit is kept only if the result parses to just what was meant.

use super::edits::edits;
use crate::manifest::{Documents, Node, Span, is_document_start, parse};

/// An annotation, and the manifest that is to have it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Annotation<'a> {
    pub manifest: Span,
    pub kind: &'a str,
    pub name: &'a str,
    pub key: &'a str,
    pub value: &'a str,
}

impl Annotation<'_> {
    fn is_for(&self, node: &Node) -> bool {
        node.span == self.manifest && node.text_at("kind") == self.kind && node.text_at("metadata.name") == self.name
    }
}

type Outcome = Result<String, &'static str>;

/// The new text, and for each of `annotations`, which are in the order of their lines, what was set.
pub fn annotate(text: &str, annotations: &[&Annotation]) -> (String, Vec<Outcome>) {
    let body = text.trim_start_matches('\u{feff}');
    let mut documents = vec![(1, String::new())];
    for (line, number) in body.split_inclusive('\n').zip(1..) {
        match documents.last_mut().filter(|_| !is_document_start(line)) {
            Some((_, document)) => document.push_str(line),
            None => documents.push((number, line.into())),
        }
    }
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    // From the last one up, so that no edit moves a line that another is to find.
    let outcomes = annotations.iter().rev().map(|annotation| {
        let index = documents.partition_point(|(first, _)| *first <= annotation.manifest.line).saturating_sub(1);
        let (first, document) = &mut documents[index];
        annotate_document(document, annotation.manifest.at_line(*first), newline, annotation)
    });
    let mut outcomes: Vec<_> = outcomes.collect();
    outcomes.reverse();
    let parts = documents.iter().map(|(_, document)| document.as_str());
    ([&text[..text.len() - body.len()]].into_iter().chain(parts).collect(), outcomes)
}

fn annotate_document(text: &mut String, start: Span, newline: &str, annotation: &Annotation) -> Outcome {
    let documents = parse(text, start).unwrap_or_default();
    let manifest = find(&documents, annotation).ok_or("its manifest is not written out in this file")?;
    if documents.iter().any(|document| document.get("sops").is_some()) {
        return Err("the file is encrypted, and an edit would break its signature");
    }
    let old = manifest.at("metadata.annotations").and_then(|all| all.get(annotation.key)).map_or("", Node::text);
    let value = merged(old, annotation.value);
    if value == old {
        return Err("its manifest has the annotation, and a patch takes it away");
    }
    let mut meant = documents.clone();
    for document in meant.make_mut() {
        document.visit_mut(&mut |node| {
            if annotation.is_for(node) {
                node.set(&["metadata", "annotations", annotation.key], Node::string(value.as_str(), start));
            }
        });
    }
    let is_right = |edited: &String| parse(edited, start).is_ok_and(|parsed| parsed == meant);
    let edited = edits(text, start.line, newline, manifest, annotation.key, &value).find(is_right);
    *text =
        edited.ok_or("its metadata is shared through a YAML anchor, or written in a form that no small edit fits")?;
    Ok(format!("{}: {value}", annotation.key))
}

fn find<'a>(documents: &'a Documents, annotation: &Annotation) -> Option<&'a Node> {
    let mut found = None;
    for document in documents {
        document.visit(&mut |node| found = found.or(annotation.is_for(node).then_some(node)));
    }
    found
}

/// A list of `Name=value` options keeps those that `wanted` does not name. Any other value is replaced.
fn merged(old: &str, wanted: &str) -> String {
    let name = |option: &str| Some(option.split_once('=')?.0.trim().to_ascii_lowercase());
    let names: Vec<_> = wanted.split(',').map(name).collect();
    if names.contains(&None) {
        return wanted.into();
    }
    let kept = old.trim().split(',').filter(|option| !option.trim().is_empty() && !names.contains(&name(option)));
    kept.chain([wanted]).collect::<Vec<_>>().join(",")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn annotated(text: &str, line: u32, value: &str) -> Result<String, &'static str> {
        let manifest = Span::start_of("f").at_line(line);
        let (text, mut outcomes) = annotate(text, &[&Annotation { manifest, kind: "K", name: "n", key: "a/b", value }]);
        outcomes.remove(0).map(|_| text)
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
            assert!(annotated(text, 1, "v").unwrap_err().contains("anchor"));
        }
    }
}
