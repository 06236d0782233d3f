//! Checks kustomize's own files against the fields that they may have, as Go's JSON decoder does.

use std::sync::LazyLock;

use ecow::EcoString;
use foldhash::HashMap;

use super::{Result, json_form, tables};
use crate::basics::did_you_mean;
use crate::manifest::{Map, Node, Scalar, ScalarKind, Value};

/// Each shape's fields, with their types.
pub(super) static SHAPES: LazyLock<HashMap<EcoString, Vec<(EcoString, EcoString)>>> = LazyLock::new(|| {
    let mut shapes: HashMap<EcoString, Vec<_>> = HashMap::default();
    tables::read(tables::SHAPES, |row| {
        let fields = row[1..].iter().map(|field| field.split_once(':').unwrap_or((field, "text")));
        shapes.entry(row[0].into()).or_default().extend(fields.map(|(name, shape)| (name.into(), shape.into())));
    });
    shapes
});

/// kustomize reads each sort of file with another decoder.
#[derive(Clone, Copy)]
pub struct Decoder {
    refuses_unknown_fields: bool,
    takes_any_scalar_as_text: bool,
    is_yaml_1_1: bool,
}

impl Decoder {
    pub const KUSTOMIZATION: Self = Self { takes_any_scalar_as_text: false, ..Self::CONFIGURATION };
    pub const CONFIGURATION: Self = Self { refuses_unknown_fields: true, ..Self::SIDE_FILE };
    pub const SIDE_FILE: Self = Self { is_yaml_1_1: true, ..Self::PLUGIN };
    pub const PLUGIN: Self = Self { refuses_unknown_fields: false, takes_any_scalar_as_text: true, is_yaml_1_1: false };

    /// `node` with its field names in their usual case, the last of repeated keys, and no null fields.
    pub fn conform(self, node: &Node, shape: &str) -> Result<Node> {
        self.value(node, shape, "this document")
    }

    fn value(self, node: &Node, shape: &str, label: &str) -> Result<Node> {
        let wrong = |wanted: &str| Err(fault!(node.span, "{} must be {wanted}", quoted(label)));
        let scalar =
            node.as_scalar().map(|scalar| if self.is_yaml_1_1 { scalar.as_yaml_1_1() } else { scalar.clone() });
        let value = match (shape, scalar) {
            _ if node.is_null() => return Ok(node.clone()),
            ("any", _) => return Ok(node.clone().into_yaml_1_1()),
            ("text", Some(scalar)) if scalar.kind == ScalarKind::String => Value::Scalar(scalar),
            ("text", Some(scalar)) if self.takes_any_scalar_as_text => {
                Value::Scalar(Scalar::string(json_form::canonical_text(&scalar)))
            }
            ("text", Some(_)) => return wrong("a string; put it in quotes"),
            ("text", None) => return wrong("a string"),
            ("bool", Some(scalar)) if scalar.kind == ScalarKind::Bool => Value::Scalar(scalar),
            ("bool", _) => return wrong("true or false"),
            ("int", scalar) => match scalar.and_then(|scalar| scalar.as_float()).filter(|number| number.fract() == 0.0)
            {
                Some(number) => Value::Scalar(Scalar::plain((number as i64).to_string())),
                None => return wrong("a whole number"),
            },
            _ if shape.starts_with('[') && !node.is_seq() => return wrong("a list"),
            _ if shape.starts_with('[') => {
                let items = node.items().iter().map(|item| self.value(item, &shape[1..shape.len() - 1], label));
                Value::Seq(items.collect::<Result<_>>()?)
            }
            _ if !node.is_map() => return wrong("a mapping"),
            ("map", _) => self.text_map(node)?,
            _ => self.structure(node, shape)?,
        };
        Ok(Node { value, span: node.span })
    }

    fn text_map(self, node: &Node) -> Result<Value> {
        let mut entries = std::collections::BTreeMap::new();
        for field in node.fields() {
            let key = if self.is_yaml_1_1 { json_form::yaml_1_1_key(field) } else { field.key.clone() };
            entries.insert(key, self.value(&field.node, "text", &field.key)?);
        }
        Ok(Node::map(entries, node.span).value)
    }

    fn structure(self, node: &Node, shape: &str) -> Result<Value> {
        let known = SHAPES.get(shape).map_or(&[][..], Vec::as_slice);
        let mut map = Map::default();
        for field in node.fields() {
            match known.iter().find(|(name, _)| name.eq_ignore_ascii_case(&field.key)) {
                Some((name, _)) if field.node.is_null() => _ = map.remove(name),
                Some((name, shape)) => map.set(name, self.value(&field.node, shape, name)?),
                None if self.refuses_unknown_fields => {
                    let hint = did_you_mean(&field.key, known.iter().map(|(name, _)| name.as_str()));
                    return Err(fault!(field.node.span, "kustomize has no field `{}` here{hint}", field.key));
                }
                None => {}
            }
        }
        Ok(Value::Map(map))
    }
}

fn quoted(label: &str) -> String {
    if label.contains(' ') { label.into() } else { format!("`{label}`") }
}

/// The number at `path` of a conformed node, or 0.
pub fn number_at(node: &Node, path: &str) -> i64 {
    node.text_at(path).parse().unwrap_or(0)
}

/// The node at `path`, unless it is a string with nothing in it.
pub fn text_node<'a>(node: &'a Node, path: &str) -> Option<&'a Node> {
    node.at(path).filter(|node| !node.text().is_empty())
}
