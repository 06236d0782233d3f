//! Parsed YAML as values, typed as `sigs.k8s.io/yaml` types it: by YAML 1.1, and then through JSON.

use ecow::EcoString;

use crate::helm::template::{Map, Value, print};
use crate::manifest::{self, Field, Node, Scalar, ScalarKind, Style};

/// What a whole number becomes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Numbers {
    /// As `encoding/json` reads them. One that [`crate::helm::values::typed`] made stays an `int64`.
    Floats,
    /// As the API server hands an object over, with its keys as they are.
    Integers,
}

pub fn from_node(node: &Node, numbers: Numbers) -> Value {
    match &node.value {
        manifest::Value::Seq(items) => items.iter().map(|item| from_node(item, numbers)).collect::<Vec<_>>().into(),
        manifest::Value::Map(map) => {
            map.0.iter().map(|it| (key(it, numbers), from_node(&it.node, numbers))).collect::<Map>().into()
        }
        manifest::Value::Scalar(scalar) => match scalar.kind {
            ScalarKind::Null => Value::Nil,
            ScalarKind::Int | ScalarKind::Float => {
                let is_integer = numbers == Numbers::Integers || scalar.style == Style::Untyped;
                let integer = || scalar.as_int()?.try_into().ok().map(Value::Int64);
                is_integer.then(integer).flatten().unwrap_or_else(|| Value::Float(scalar.as_float().unwrap_or(0.0)))
            }
            ScalarKind::String if scalar.text.len() > 3 => Value::String(scalar.text.clone()),
            _ => scalar.as_yaml_1_1().as_bool().map_or_else(|| Value::String(scalar.text.clone()), Value::Bool),
        },
    }
}

fn key(field: &Field, numbers: Numbers) -> EcoString {
    let is_string = field.key_kind == ScalarKind::String && (field.key.len() > 3 || !field.is_key_plain);
    if is_string || numbers == Numbers::Integers {
        return field.key.clone();
    }
    scalar_as_text(&Scalar::plain(field.key.clone()))
}

/// A scalar where Go wants a string: `on` is `true`, and `1.10` is `1.1`.
pub fn scalar_as_text(scalar: &Scalar) -> EcoString {
    match (scalar.kind, scalar.as_float().map(|float| float as f32)) {
        (ScalarKind::Null, _) => EcoString::new(),
        (ScalarKind::Float, Some(float)) if float.is_finite() => {
            print::format_float(float.to_string().parse().unwrap_or_default(), None).into()
        }
        (ScalarKind::Float, _) => scalar.text.clone(),
        _ => scalar.as_yaml_1_1().canonical_text(),
    }
}
