//! Parsed YAML as values, typed as `sigs.k8s.io/yaml` types it: by YAML 1.1, and then through JSON.

use ecow::{EcoString, eco_format};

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
    match (scalar.as_yaml_1_1().as_bool(), scalar.as_int(), scalar.as_float()) {
        (Some(flag), ..) => eco_format!("{flag}"),
        (_, Some(integer), _) => eco_format!("{integer}"),
        (.., Some(float)) if (float as f32).is_finite() => {
            print::format_float((float as f32).to_string().parse().unwrap_or(float), None).into()
        }
        _ if scalar.kind == ScalarKind::Null => EcoString::new(),
        _ => scalar.text.clone(),
    }
}
