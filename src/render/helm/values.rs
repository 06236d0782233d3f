//! Helm's values, as trees that remember where each value was written.

use ecow::{EcoString, eco_format};
use sha2::{Digest as _, Sha256};

use crate::kustomize::{InputKind, Reason, Unseen};
use crate::limits;
use crate::manifest::{Documents, Fault, Node, Scalar, ScalarKind, Span, Value};
use crate::meter::{self, cost};

/// The values in a file's documents. `start` stands for a file that has none.
pub fn from_documents(documents: &Documents, start: Span) -> Result<Node, Fault> {
    let mut values = Node::empty_map(start);
    for document in documents.iter().filter(|document| !document.is_null()) {
        if !document.is_map() {
            return Err(Fault::new(document.span, "Helm values must be a mapping"));
        }
        merge(&mut values, &as_helm_reads(document));
    }
    Ok(values)
}

/// Helm reads YAML 1.1, in which `off` is a boolean. Few values need the copy that this takes.
pub fn as_helm_reads(values: &Node) -> Node {
    let mut differs = false;
    values.visit(&mut |node| differs |= node.as_scalar().is_some_and(|it| it.as_yaml_1_1().kind != it.kind));
    if differs { values.clone().into_yaml_1_1() } else { values.clone() }
}

/// Lays `stronger` over `values`: mappings key by key, all else whole. A null stays, to remove a chart's default.
pub fn merge(values: &mut Node, stronger: &Node) {
    if values.fields().is_empty() && stronger.is_map() {
        return values.clone_from(stronger);
    }
    if let Some(map) = values.as_map_mut() {
        map.update(
            stronger.fields(),
            |old, new| if old.is_map() && new.is_map() { merge(old, new) } else { old.clone_from(new) },
        );
    }
}

/// A value as `--set` reads it, or as `--set-string` does. `{a,b}` is a list.
pub fn typed(text: &str, is_string: bool, span: Span) -> Node {
    let scalar = |text: &str| {
        let lower = text.to_ascii_lowercase();
        let is_integer = text == "0" || (!text.starts_with('0') && text.parse::<i64>().is_ok());
        match !is_string && (is_integer || matches!(lower.as_str(), "true" | "false" | "null")) {
            true => Node::scalar(Scalar::plain(lower), span),
            false => Node::string(text, span),
        }
    };
    match text.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) {
        Some(list) => Node::seq(list.split(',').map(scalar), span),
        None => scalar(&text.replace("\\,", ",")),
    }
}

enum Step {
    Key(String),
    Index(usize),
}

/// Sets the value at a key as `--set` writes it: `a.b[0].c`, with `\.` for a dot in a name.
pub fn set(values: &mut Node, key: &str, value: Node) -> Result<(), Fault> {
    let span = value.span;
    let steps = steps(key).ok_or_else(|| Fault::new(span, eco_format!("`{key}` is not a key that Helm can set")))?;
    put(values, &steps, value);
    Ok(())
}

fn steps(key: &str) -> Option<Vec<Step>> {
    let (mut steps, mut name) = (Vec::new(), String::new());
    let mut characters = key.chars().chain(['.']);
    while let Some(character) = characters.next() {
        match character {
            '\\' => name.push(characters.next()?),
            '.' | '[' => {
                if !name.is_empty() {
                    steps.push(Step::Key(std::mem::take(&mut name)));
                } else if !matches!(steps.last(), Some(Step::Index(_))) {
                    return None;
                }
                if character == '[' {
                    let digits: String = characters.by_ref().take_while(|it| *it != ']').collect();
                    steps.push(Step::Index(digits.parse().ok().filter(|it| *it <= limits::HELM_LIST_INDEX)?));
                }
            }
            _ => name.push(character),
        }
    }
    (name.is_empty() && steps.len() <= limits::HELM_KEY_DEPTH).then_some(steps)
}

fn put(node: &mut Node, steps: &[Step], value: Node) {
    let span = value.span;
    match steps.split_first() {
        None => *node = value,
        Some((Step::Key(key), rest)) => {
            let mut child = node.get(key).cloned().unwrap_or_else(|| Node::null(span));
            put(&mut child, rest, value);
            node.set(&[key], child);
        }
        Some((Step::Index(index), rest)) => {
            let mut items = node.items().to_vec();
            items.resize(items.len().max(index + 1), Node::null(span));
            put(&mut items[*index], rest, value);
            *node = Node::seq(items, node.span);
        }
    }
}

/// Every string in `values`.
pub fn strings(values: &Node) -> Vec<EcoString> {
    let mut found = Vec::new();
    values.visit(&mut |node| {
        let string = node.as_scalar().filter(|it| it.kind == ScalarKind::String && !it.text.is_empty());
        found.extend(string.map(|it| it.text.clone()));
    });
    found
}

/// A digest of data, the same on every run: positions, styles and the order of keys do not count.
#[derive(Clone, Default)]
pub struct Digest(Sha256);

impl Digest {
    pub fn of<'a>(nodes: impl IntoIterator<Item = &'a Node>) -> Self {
        let mut digest = Self::default();
        nodes.into_iter().for_each(|node| digest.node(node));
        digest
    }

    /// An input that is not read, with this for its version.
    pub fn unseen(self, kind: InputKind, name: &str, reason: Reason, span: Span) -> Unseen {
        Unseen::new(kind, name, &self.finish()[..12], reason, span)
    }

    pub fn bytes(&mut self, bytes: &[u8]) {
        meter::add(cost::LOOK + cost::walk(bytes.len()));
        self.0.update((bytes.len() as u64).to_le_bytes());
        self.0.update(bytes);
    }

    pub fn texts<'a>(&mut self, texts: impl IntoIterator<Item = &'a str>) {
        texts.into_iter().for_each(|text| self.bytes(text.as_bytes()));
    }

    pub fn node(&mut self, node: &Node) {
        match &node.value {
            Value::Scalar(scalar) => {
                self.0.update([scalar.kind as u8]);
                self.bytes(node.text().as_bytes());
            }
            Value::Seq(items) => {
                self.0.update(b"[");
                items.iter().for_each(|item| self.node(item));
                self.0.update(b"]");
            }
            Value::Map(map) => {
                let mut fields: Vec<_> = map.0.iter().collect();
                fields.sort_by_key(|field| &field.key);
                self.0.update(b"{");
                for field in fields {
                    self.bytes(field.key.as_bytes());
                    self.node(&field.node);
                }
                self.0.update(b"}");
            }
        }
    }

    pub fn finish(self) -> String {
        crate::basics::hex(&self.0.finalize())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::manifest::parse;

    fn read(file: &str, text: &str) -> Node {
        from_documents(&parse(text, Span::start_of(file)).unwrap(), Span::start_of(file)).unwrap()
    }

    #[test]
    fn mappings_merge_and_all_else_is_replaced() {
        let mut values = read("weak", "a: {b: 1, c: [1, 2], d: x}");
        merge(&mut values, &read("strong", "a:\n  c: [3]\n  d: null\n  e: off"));
        assert_eq!(values.to_json(), json!({"a": {"b": 1, "c": [3], "d": null, "e": false}}));
        assert_eq!([values.span_at("a.b"), values.span_at("a.d")].map(|it| it.to_string()), ["weak:1", "strong:3"]);
    }

    #[test]
    fn keys_and_values_are_read_as_set_reads_them() {
        let mut values = read("values", "list: [{keep: 1}]");
        let span = values.span;
        for (key, text) in [("list[0].on", "TRUE"), ("list[2]", "007"), (r"a.b\.c", "{1,x}"), ("n", "1.5")] {
            set(&mut values, key, typed(text, false, span)).unwrap();
        }
        let expected = json!({"list": [{"keep": 1, "on": true}, null, "007"], "a": {"b.c": [1, "x"]}, "n": "1.5"});
        assert_eq!(values.to_json(), expected);
        assert_eq!(typed("true", true, span).to_json(), json!("true"));
        for key in ["", "a..b", "a[x]", "a[99999999]", "[0]", "a\\"] {
            assert!(set(&mut values, key, Node::null(span)).is_err(), "{key}");
        }
    }

    #[test]
    fn a_digest_sees_data_alone() {
        let digest = |text| {
            let mut digest = Digest::default();
            digest.node(&read("values", text));
            digest.finish()
        };
        assert_eq!(digest("a: x\nb: [1]"), digest("\nb:\n- 1\na: 'x'"));
        assert_ne!(digest("a: 1"), digest("a: '1'"));
    }
}
