//! An ArtifactGenerator's `pathPattern`, which makes its artifacts once for each directory that matches.

use ecow::EcoString;
use regex::Regex;

use crate::manifest::Node;
use crate::snapshot::{EntryKind, Files, path};

/// Each `{name}` of the pattern, with its part of a directory's path.
type Captures = Vec<(String, EcoString)>;

/// The entry of `artifacts` that makes the artifact `name`, with its captures filled in.
pub fn artifact_spec(artifact_specs: &[Node], name: &str, files: &dyn Files, pattern: &str) -> Option<Node> {
    directories(files, pattern)?.into_iter().find_map(|(_, captures)| {
        let lowered: Captures = captures.iter().map(|(key, value)| (key.clone(), value.to_lowercase())).collect();
        let mut artifact_spec = artifact_specs.iter().find(|it| filled(it.text_at("name"), &lowered) == name)?.clone();
        artifact_spec.visit_mut(&mut |node| {
            if node.text().contains('{') {
                *node = Node::string(filled(node.text(), &captures), node.span);
            }
        });
        Some(artifact_spec)
    })
}

fn filled(text: &str, captures: &Captures) -> EcoString {
    captures.iter().fold(text.into(), |text, (key, value)| text.replace(key, value))
}

/// `None` if the pattern is malformed.
fn directories(files: &dyn Files, pattern: &str) -> Option<Vec<(String, Captures)>> {
    let mut found = vec![(String::new(), Captures::new())];
    for segment in pattern.split('/') {
        let mut parts = segment.split('{');
        let (mut expression, mut keys) = (regex::escape(parts.next()?), Vec::new());
        for part in parts {
            let (key, literal) = part.split_once('}')?;
            keys.push(format!("{{{key}}}"));
            expression += &format!("(.+){}", regex::escape(literal));
        }
        let expression = Regex::new(&format!("^{expression}$")).ok()?;
        for (directory, captures) in std::mem::take(&mut found) {
            let listing = files.list(&directory).unwrap_or_default();
            let children = listing.iter().filter(|(_, entry)| entry.kind == EntryKind::Directory);
            found.extend(children.filter_map(|(name, _)| {
                let matched = expression.captures(name)?;
                let values = matched.iter().skip(1).flatten().map(|it| it.as_str().into());
                let all = captures.iter().cloned().chain(keys.iter().cloned().zip(values));
                Some((path::child(&directory, name), all.collect()))
            }));
        }
    }
    Some(found)
}
