//! A program's JSON as objects, each placed at the line that names it.

use std::cell::LazyCell;
use std::sync::{Arc, LazyLock};

use foldhash::{HashMap, HashSet};
use regex::bytes::Regex;
use serde_json::Value as Json;

use crate::limits;
use crate::manifest::{Fault, Node, Object, Origin, Span};

/// How far apart the kind and the name of one object are written.
const NEARBY_LINES: u32 = 4;
const SHORTEST_PASSWORD: usize = 6;

/// `sources` are the program and what it imported.
pub fn objects(json: &str, sources: &[(Span, Arc<[u8]>)]) -> Result<Vec<Object>, Fault> {
    let body = body(&sources[0]);
    let refuse = |what: &str| Fault::new(body, format!("Jsonnet gives {what}"));
    let too_much = |limit: &str| Fault::past_limit(body, format!("Jsonnet gives more than the limit of {limit}"));
    let json: Json = serde_json::from_str(json).map_err(|_| too_much("128 levels of nesting"))?;
    let mut pending: Vec<_> = json.as_array().map_or(std::slice::from_ref(&json), Vec::as_slice).iter().rev().collect();
    let (literals, mut objects) = (LazyCell::new(|| literals(sources)), Vec::new());
    while let Some(json) = pending.pop() {
        let text = |pointer| json.pointer(pointer).and_then(Json::as_str).unwrap_or_default();
        let (kind, name) = (text("/kind"), text("/metadata/name"));
        match json.get("items") {
            _ if json.is_null() => {}
            _ if kind.is_empty() => return Err(refuse("something that is not a Kubernetes object: it has no `kind`")),
            Some(Json::Array(items)) => pending.extend(items.iter().rev()),
            Some(Json::Null) => {}
            // The API server makes up the rest of such a name, so the object is a new one on every sync.
            _ if name.is_empty() && !text("/metadata/generateName").is_empty() => {}
            _ if name.is_empty() => return Err(refuse(&format!("a {kind} with no name"))),
            _ if objects.len() == limits::OWNER_OBJECTS => {
                return Err(too_much(&format!("{} objects", limits::OWNER_OBJECTS)));
            }
            _ => {
                let mut object = Object::new(Node::from_json(json, place(&literals, kind, name).unwrap_or(body)));
                object.provenance.origin = Origin::Template;
                objects.push(object);
            }
        }
    }
    Ok(objects)
}

/// The first line of a file that is neither a comment nor part of a `local`.
fn body((start, text): &(Span, Arc<[u8]>)) -> Span {
    let opens = |line: &[u8]| {
        line.first().is_some_and(|it| it.is_ascii_alphabetic() || b"[{(".contains(it)) && !line.starts_with(b"local")
    };
    start.at_line(1 + text.split(|byte| *byte == b'\n').position(opens).unwrap_or(0) as u32)
}

/// Where each string that could be a kind or a name is written, sorted.
type Literals<'a> = HashMap<&'a [u8], Vec<Span>>;

fn literals(sources: &[(Span, Arc<[u8]>)]) -> Literals<'_> {
    static QUOTED: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"['"][A-Za-z0-9:._-]+['"]"#).expect("it is valid"));
    let mut found = Literals::default();
    for (start, text) in sources {
        for (line, number) in text.split(|byte| *byte == b'\n').zip(1..) {
            for quoted in QUOTED.find_iter(line) {
                found.entry(&line[quoted.start() + 1..quoted.end() - 1]).or_default().push(start.at_line(number));
            }
        }
    }
    found.values_mut().for_each(|spans| spans.sort());
    found
}

/// Each distinct string of one long word, under the local or the field that it follows.
pub fn strings(sources: &[(Span, Arc<[u8]>)]) -> Vec<Node> {
    let named =
        regex::regex!(r#"(?:([A-Za-z0-9_]+)['"]? *(?:=|:+) *)?(?:'((?:[^'\\\n]|\\.)*)'|"((?:[^"\\\n]|\\.)*)")"#);
    // All of a program's objects stand in its files, so a string with a place would be hidden in each, common or not.
    let (nowhere, mut strings, mut seen) = (Span::start_of(""), Vec::new(), HashSet::default());
    for text in sources.iter().filter_map(|(_, text)| str::from_utf8(text).ok()) {
        for found in named.captures_iter(text) {
            let [name, single, double] = [1, 2, 3].map(|group| found.get(group).map_or("", |it| it.as_str()));
            let text = single.max(double);
            if text.len() >= SHORTEST_PASSWORD && !text.contains(' ') && seen.insert((name, text)) {
                strings.push(Node::map([(name, Node::string(text, nowhere))], nowhere));
            }
        }
    }
    strings
}

/// Evaluation keeps no positions, so this guesses: the line with `name` that has `kind` nearest above it.
fn place(literals: &Literals, kind: &str, name: &str) -> Option<Span> {
    let kinds = literals.get(kind.as_bytes())?;
    let with_distance = |name: &Span| {
        let kind = kinds[..kinds.partition_point(|kind| kind <= name)].last().filter(|kind| kind.file == name.file)?;
        Some((name.line - kind.line, *name)).filter(|(distance, _)| *distance <= NEARBY_LINES)
    };
    literals.get(name.as_bytes())?.iter().filter_map(with_distance).min().map(|(_, span)| span)
}
