//! Nodes as JSON data, and back.

use serde::{Serialize, Serializer};
use serde_json::Value as Json;

use super::{Node, Scalar, ScalarKind, Span, Value};

impl Serialize for Node {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.value {
            Value::Seq(items) => serializer.collect_seq(items),
            Value::Map(map) => serializer.collect_map(map.0.iter().map(|field| (&field.key, &field.node))),
            Value::Scalar(scalar) if scalar.kind == ScalarKind::Null => serializer.serialize_unit(),
            Value::Scalar(scalar) => match (scalar.as_bool(), scalar.as_int(), scalar.as_float()) {
                (Some(flag), ..) => serializer.serialize_bool(flag),
                (_, Some(int), _) => serializer.serialize_i128(int),
                (.., Some(float)) => serializer.serialize_f64(float),
                _ => serializer.serialize_str(&scalar.text),
            },
        }
    }
}

impl Node {
    pub fn to_json(&self) -> Json {
        serde_json::to_value(self).unwrap_or_default()
    }

    /// `json` as a tree whose every node is at `span`.
    pub fn from_json(json: &Json, span: Span) -> Self {
        match json {
            Json::String(text) => Self::string(text.as_str(), span),
            Json::Array(items) => Self::seq(items.iter().map(|item| Self::from_json(item, span)), span),
            Json::Object(fields) => {
                Self::map(fields.iter().map(|(key, value)| (key.as_str(), Self::from_json(value, span))), span)
            }
            other => Self::scalar(Scalar::plain(other.to_string()), span),
        }
    }
}
