//! Template values from nodes and back, and a function's arguments by type.

use std::collections::BTreeMap;
use std::sync::Arc;

use gotmpl::{Result, TemplateError, Value};
use serde_json::Value as Json;

use super::budget;
use crate::manifest::{self, Node};

pub type Map = BTreeMap<Arc<str>, Value>;

/// What a template is run on.
pub struct Data(pub(super) Value);

impl From<&Node> for Data {
    fn from(node: &Node) -> Self {
        Self(from_node(node))
    }
}

pub fn from_node(node: &Node) -> Value {
    match &node.value {
        manifest::Value::Seq(items) => Value::List(items.iter().map(from_node).collect()),
        manifest::Value::Map(map) => {
            map.0.iter().map(|field| (field.key.as_str().into(), from_node(&field.node))).collect::<Map>().into()
        }
        manifest::Value::Scalar(_) if node.is_null() => Value::Nil,
        manifest::Value::Scalar(scalar) => (scalar.as_bool().map(Value::Bool))
            .or_else(|| scalar.as_int()?.try_into().ok().map(Value::Int))
            .or_else(|| scalar.as_float().map(Value::Float))
            .unwrap_or_else(|| scalar.text.as_str().into()),
    }
}

pub fn to_json(value: &Value) -> Json {
    match value {
        Value::Bool(flag) => (*flag).into(),
        Value::Int(number) => (*number).into(),
        Value::Uint(number) => (*number).into(),
        Value::Float(number) => (*number).into(),
        Value::String(text) => (**text).into(),
        Value::List(items) => items.iter().map(to_json).collect(),
        Value::Map(map) => map.iter().map(|(key, value)| (&**key, to_json(value))).collect(),
        Value::Nil | Value::Function(_) => Json::Null,
    }
}

/// Any value as Go prints it.
pub fn printed(value: &Value) -> Result<String> {
    budget::charge_for(value).map(|()| value.to_string())
}

#[derive(Clone, Copy)]
pub struct Arguments<'a>(pub &'a [Value]);

impl<'a> Arguments<'a> {
    pub fn any(self, position: usize) -> Result<&'a Value> {
        self.0.get(position).ok_or_else(|| TemplateError::Exec("a function lacks an argument".into()))
    }

    /// All of an argument that the function is about to read through.
    pub fn whole(self, position: usize) -> Result<&'a Value> {
        self.any(position).and_then(|value| budget::charge_for(value).map(|()| value))
    }

    pub fn rest(self, position: usize) -> &'a [Value] {
        self.0.get(position..).unwrap_or_default()
    }

    pub fn text(self, position: usize) -> Result<&'a str> {
        self.typed(position, "string", Value::as_str)
    }

    pub fn list(self, position: usize) -> Result<&'a [Value]> {
        self.typed(position, "list", |value| if let Value::List(items) = value { Some(&**items) } else { None })
    }

    pub fn map(self, position: usize) -> Result<&'a Map> {
        self.typed(position, "map", |value| if let Value::Map(map) = value { Some(&**map) } else { None })
    }

    /// As in Sprig, what is no number is 0.
    pub fn int(self, position: usize) -> Result<i64> {
        Ok(match self.any(position)? {
            Value::String(text) => text.parse().unwrap_or(0),
            Value::Bool(flag) => (*flag).into(),
            Value::Float(number) => *number as i64,
            other => other.as_int().unwrap_or(0),
        })
    }

    pub fn count(self, position: usize) -> Result<usize> {
        Ok(self.int(position)?.try_into().unwrap_or(0))
    }

    fn typed<T>(self, position: usize, expected: &'static str, read: impl Fn(&'a Value) -> Option<T>) -> Result<T> {
        let value = self.any(position)?;
        read(value).ok_or(TemplateError::TypeMismatch { expected, got: value.type_name() })
    }
}
