//! Checks kustomize's own files against its Go structs, as `json.Unmarshal` does.

use std::sync::LazyLock;

use ecow::EcoString;
use foldhash::HashMap;

use super::{Result, round_trip, tables};
use crate::basics::did_you_mean;
use crate::manifest::{Map, Node, Scalar, ScalarKind, Value};

/// Each Go struct's fields, with their types.
pub(super) static STRUCTS: LazyLock<HashMap<EcoString, Vec<(EcoString, EcoString)>>> = LazyLock::new(|| {
    let mut structs: HashMap<EcoString, Vec<_>> = HashMap::default();
    tables::read(tables::STRUCTS, |row| {
        let fields = row[1..].iter().map(|field| field.split_once(':').unwrap_or((field, "text")));
        structs.entry(row[0].into()).or_default().extend(fields.map(|(name, go_type)| (name.into(), go_type.into())));
    });
    structs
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
    pub fn unmarshal(self, node: &Node, go_type: &str) -> Result<Node> {
        self.value(node, go_type, "this document")
    }

    fn value(self, node: &Node, go_type: &str, label: &str) -> Result<Node> {
        let quote = if label.contains(' ') { "" } else { "`" };
        let wrong = |wanted: &str| Err(fault!(node.span, "{quote}{label}{quote} must be {wanted}"));
        let scalar =
            node.as_scalar().map(|scalar| if self.is_yaml_1_1 { scalar.as_yaml_1_1() } else { scalar.clone() });
        let value = match (go_type, scalar) {
            _ if node.is_null() => return Ok(node.clone()),
            ("any", _) => return Ok(node.clone().into_yaml_1_1()),
            ("text", Some(scalar)) if scalar.kind == ScalarKind::String => Value::Scalar(scalar),
            ("text", Some(scalar)) if self.takes_any_scalar_as_text => {
                Value::Scalar(Scalar::string(scalar.canonical_text()))
            }
            ("text", Some(_)) => return wrong("a string; put it in quotes"),
            ("text", None) => return wrong("a string"),
            ("bool", Some(scalar)) if scalar.kind == ScalarKind::Bool => Value::Scalar(scalar),
            ("bool", _) => return wrong("true or false"),
            ("int", Some(scalar)) if let Some(number) = scalar.as_float().filter(|number| number.fract() == 0.0) => {
                Value::Scalar(Scalar::plain((number as i64).to_string()))
            }
            ("int", _) => return wrong("a whole number"),
            _ if go_type.starts_with('[') && !node.is_seq() => return wrong("a list"),
            _ if go_type.starts_with('[') => {
                let items = node.items().iter().map(|item| self.value(item, &go_type[1..go_type.len() - 1], label));
                Value::Seq(items.collect::<Result<_>>()?)
            }
            _ if !node.is_map() => return wrong("a mapping"),
            ("map", _) => self.text_map(node)?,
            _ => self.structure(node, go_type)?,
        };
        Ok(Node { value, span: node.span })
    }

    fn text_map(self, node: &Node) -> Result<Value> {
        let mut entries = std::collections::BTreeMap::new();
        for field in node.fields() {
            let key = if self.is_yaml_1_1 { round_trip::yaml_1_1_key(field) } else { field.key.clone() };
            entries.insert(key, self.value(&field.node, "text", &field.key)?);
        }
        Ok(Node::map(entries, node.span).value)
    }

    fn structure(self, node: &Node, go_type: &str) -> Result<Value> {
        let known = STRUCTS.get(go_type).map_or(&[][..], Vec::as_slice);
        let mut map = Map::default();
        for field in node.fields() {
            match known.iter().find(|(name, _)| name.eq_ignore_ascii_case(&field.key)) {
                Some((name, _)) if field.node.is_null() => _ = map.remove(name),
                Some((name, go_type)) => map.set(name, self.value(&field.node, go_type, name)?),
                None if self.refuses_unknown_fields => {
                    let hint = did_you_mean(&field.key, known.iter().map(|(name, _)| name.as_str()));
                    bail!(field.node.span, "kustomize has no field `{}` here{hint}", field.key);
                }
                None => {}
            }
        }
        Ok(Value::Map(map))
    }
}

/// The `int` field at `path` of an unmarshalled node, or 0.
pub fn number_at(node: &Node, path: &str) -> i64 {
    node.text_at(path).parse().unwrap_or(0)
}
