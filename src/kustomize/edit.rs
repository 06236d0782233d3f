//! Small changes to nodes, with the effects on type and quoting that they have in kustomize.
//!
//! A function that returns `Option<Node>` gives `None` for no change, so that the tree stays shared.

use ecow::EcoString;

use super::Result;
use crate::manifest::{Field, Map, Node, Scalar, ScalarKind, Span, Style, Value};

/// The text of a scalar as written, even that of a null.
pub fn raw_text(node: &Node) -> &str {
    node.as_scalar().map_or("", |scalar| &scalar.text)
}

/// A null, `{}` or `[]`.
pub fn is_blank(node: &Node) -> bool {
    node.is_null() || (node.as_scalar().is_none() && node.items().is_empty() && node.fields().is_empty())
}

pub fn is_quoted(node: &Node) -> bool {
    node.as_scalar().is_some_and(|scalar| !matches!(scalar.style, Style::Plain | Style::Untyped))
}

/// A string, in quotes only if it could be taken for something else.
pub fn string(text: impl Into<EcoString>, span: Span) -> Node {
    let plain = Scalar::plain(text);
    let style = match plain.as_yaml_1_1().kind {
        _ if plain.text.contains('\n') => Style::Block,
        ScalarKind::String => Style::Plain,
        _ if plain.text.is_empty() => Style::Plain,
        _ => Style::Quoted,
    };
    Node::scalar(Scalar { kind: ScalarKind::String, style, ..plain }, span)
}

pub fn untyped(text: impl Into<EcoString>, span: Span) -> Node {
    Node::scalar(Scalar { style: Style::Untyped, ..Scalar::plain(text) }, span)
}

/// `new` in the place of `old`. kyaml's `FieldSetter` keeps the old quotes, so a number there becomes a string once
/// the object is normalized.
pub fn over(old: &Node, mut new: Node) -> Node {
    if let (Some(before), Value::Scalar(scalar)) = (old.as_scalar(), &mut new.value) {
        match (is_quoted(old), scalar.style) {
            (true, Style::Untyped) => (scalar.kind, scalar.style) = (ScalarKind::String, before.style),
            (true, _) => scalar.style = before.style,
            (false, Style::Untyped) => {}
            (false, _) => scalar.style = Style::Plain,
        }
    }
    new
}

/// Like [`over`], where only a scalar may be written. `what` names the value for an error.
pub fn set_scalar(old: &Node, new: Node, what: &str) -> Result<Option<Node>> {
    match old.as_scalar() {
        Some(_) => Ok(Some(over(old, new))),
        None => Err(fault!(old.span, "{what} cannot be written here, over a list or a mapping")),
    }
}

/// Sets a field of `metadata`, or removes it.
pub fn set_metadata(object: &mut Node, key: &str, value: Option<&Node>) {
    match value {
        Some(value) => object.set(&["metadata", key], value.clone()),
        None => _ = object.get_mut("metadata").map(|metadata| metadata.remove(key)),
    }
}

/// `node` with each item or field value that `change` has a replacement for. Items have no key.
pub fn children(node: &Node, mut change: impl FnMut(&str, &Node) -> Result<Option<Node>>) -> Result<Option<Node>> {
    node.with_children(|field, child| change(field.map_or("", |field| &field.key), child))
}

/// The fields of `map` with every value made a string, and the last of repeated keys.
pub fn string_fields<'a>(fields: impl IntoIterator<Item = &'a Field>, text: fn(&Node) -> &str) -> Vec<(&'a str, Node)> {
    let strings = fields.into_iter().map(|field| (field.key.as_str(), string(text(&field.node), field.node.span)));
    strings.collect::<std::collections::BTreeMap<_, _>>().into_iter().collect()
}

/// A mapping whose keys kustomize writes without quotes, so that `9000` is no longer a string.
pub fn map_with_bare_keys<K: Into<EcoString>>(fields: impl IntoIterator<Item = (K, Node)>, span: Span) -> Node {
    let bare = |(key, node): (K, Node)| {
        let key = key.into();
        Field { key_kind: ScalarKind::of(&key), ..Field::new(key, node) }
    };
    Node { value: Value::Map(Map(fields.into_iter().map(bare).collect())), span }
}

/// A field that JSON cannot hold: its key is no string, or is there twice.
pub fn odd_key(node: &Node) -> Option<&Field> {
    node.fields().iter().find(|field| field.key_kind != ScalarKind::String).or_else(|| node.repeated_field())
}

/// What `SetLabels` and `SetAnnotations` do: the kept values become strings, and an empty mapping is removed.
pub fn flatten_metadata(node: &mut Node, field: &str, is_kept: impl Fn(&str) -> bool) {
    let Some(map) = node.get("metadata").and_then(|metadata| metadata.get(field)) else { return };
    let is_string = |scalar: &Scalar| scalar.kind == ScalarKind::String && scalar.style != Style::Folded;
    let is_fine = |Field { key, node, .. }: &Field| {
        is_kept(key) && ScalarKind::of(key) == ScalarKind::String && node.as_scalar().is_some_and(is_string)
    };
    if !map.fields().is_empty() && map.fields().iter().all(is_fine) && odd_key(map).is_none() {
        return;
    }
    let kept = map.fields().iter().filter(|field| is_kept(&field.key));
    let flat = map_with_bare_keys(string_fields(kept, raw_text), map.span);
    if !flat.fields().is_empty() {
        node.set(&["metadata", field], flat);
    } else if let Some(metadata) = node.get_mut("metadata") {
        metadata.remove(field);
    }
}

/// Whether `a` is a mere clone of `b`, so that their parent can stay shared.
pub fn is_same(a: &Node, b: &Node) -> bool {
    a.span == b.span
        && match (a.as_scalar(), b.as_scalar()) {
            (Some(a), Some(b)) => (a.kind, a.style, &a.text) == (b.kind, b.style, &b.text),
            (None, None) => {
                a.is_map() == b.is_map() && std::ptr::eq(a.fields(), b.fields()) && std::ptr::eq(a.items(), b.items())
            }
            _ => false,
        }
}

/// `FieldSetter` quotes a string or an untyped value that YAML 1.1 would read as another type.
pub fn requoted(node: &Node) -> Node {
    match node.as_scalar() {
        Some(scalar) if !is_quoted(node) && (scalar.kind == ScalarKind::String || scalar.style == Style::Untyped) => {
            Some(string(scalar.text.clone(), node.span)).filter(is_quoted).unwrap_or_else(|| node.clone())
        }
        _ => node.clone(),
    }
}
