//! Sprig's JSON, base64 and base32, and the YAML that the controllers add.

use std::borrow::Cow;

use data_encoding::{BASE32, BASE64, BASE64_MIME_PERMISSIVE, Encoding};

use super::{Call, Table, deriving, function};
use crate::helm::template::encoding::{self, JsonStyle, Numbers, YamlStyle};
use crate::helm::template::error::failure;
use crate::helm::template::{Error, ErrorKind, Map, Result, Value};
use crate::manifest::{Reader, Span, first_document};

pub const FUNCTIONS: Table = &[
    deriving("toJson", "a", |it| or_else(to_json(it, JsonStyle::Compact), |_| "".into())),
    deriving("toPrettyJson", "a", |it| or_else(to_json(it, JsonStyle::Pretty), |_| "".into())),
    deriving("mustToJson", "a", |it| to_json(it, JsonStyle::Compact)),
    deriving("mustToPrettyJson", "a", |it| to_json(it, JsonStyle::Pretty)),
    deriving("toRawJson mustToRawJson", "a", |it| to_json(it, JsonStyle::Raw)),
    function("fromJson", "p", |it| or_else(from_json(it), |_| Value::Nil)),
    function("mustFromJson", "p", from_json),
    function("toYaml mustToYaml", "a", |it| to_yaml(it, YamlStyle::Kubernetes)),
    function("fromYaml", "p", |it| as_map(from_yaml(it)?, YAML_AS_JSON)),
    function("fromYamlArray", "p", |it| as_list(from_yaml(it)?, YAML_AS_JSON)),
    deriving("b64enc", "x", |it| encoded(it, &BASE64)),
    deriving("b32enc", "x", |it| encoded(it, &BASE32)),
    deriving("b64dec", "s", |it| Ok(decoded(it.text(0), &BASE64_MIME_PERMISSIVE, "base64"))),
    deriving("b32dec", "s", |it| Ok(decoded(it.text(0), &BASE32, "base32"))),
];

pub const YAML_AS_JSON: &str = "error unmarshaling JSON: while decoding JSON: ";

/// For a function that answers a failure with a value. A limit still stops the template.
pub fn or_else(result: Result, answer: impl FnOnce(Value) -> Value) -> Result {
    result.or_else(|error| if error.kind == ErrorKind::Limit { Err(error) } else { Ok(answer(error.message.into())) })
}

fn to_json(call: Call, style: JsonStyle) -> Result {
    encoding::to_json_text(call.any(0), style, call.budget()).map(Value::from)
}

pub fn to_yaml(call: Call, style: YamlStyle) -> Result {
    encoding::to_yaml(call.any(0), style, call.budget()).map(Value::from)
}

pub fn from_json(call: Call) -> Result {
    serde_json::from_str(call.text(0)).map(|json| encoding::from_json(&json)).map_err(|error| match error.is_eof() {
        true => failure!("unexpected end of JSON input"),
        false => failure!("{error}"),
    })
}

pub fn from_yaml(call: Call) -> Result {
    call.budget().steps(16)?;
    let parsed = Reader::Helm.parse_within(first_document(call.text(0)), Span::start_of(""), call.budget());
    let documents = parsed.map_err(|fault| match fault.is_past_a_limit {
        true => Error::new(ErrorKind::Limit, fault.message),
        false => failure!("error converting YAML to JSON: yaml: line {}: {}", fault.span.line, fault.message),
    })?;
    Ok(documents.first().map_or(Value::Nil, |document| encoding::from_node(document, Numbers::Floats)))
}

pub fn as_map(value: Value, context: &str) -> Result {
    match value {
        Value::Nil => Ok(Map::default().into()),
        Value::Map(..) => Ok(value),
        _ => Err(unmarshal_error(&value, context, "map[string]interface {}")),
    }
}

pub fn as_list(value: Value, context: &str) -> Result {
    match value {
        Value::Nil => Ok(Vec::new().into()),
        Value::List(..) => Ok(value),
        _ => Err(unmarshal_error(&value, context, "[]interface {}")),
    }
}

/// Go's exact message, since charts print it as data.
fn unmarshal_error(value: &Value, context: &str, expected: &str) -> Box<Error> {
    let found = match value {
        Value::Map(..) => "object",
        Value::List(..) => "array",
        Value::Float(_) => "number",
        _ => value.kind(),
    };
    failure!("{context}json: cannot unmarshal {found} into Go value of type {expected}")
}

fn encoded(call: Call, encoding: &Encoding) -> Result {
    call.budget().bytes(call.bytes(0).len()).map(|()| encoding.encode(call.bytes(0)).into())
}

/// Sprig returns the error's text as the result.
fn decoded(text: &str, encoding: &Encoding, name: &str) -> Value {
    let text: Cow<str> = if text.contains(['\r', '\n']) { text.replace(['\r', '\n'], "").into() } else { text.into() };
    let stray = text.find(|it: char| !it.is_ascii_alphanumeric() && !"+/=".contains(it));
    let padding = text.find('=').filter(|at| text[*at..].contains(|it| it != '='));
    match stray.or(padding).map_or_else(|| encoding.decode(text.as_bytes()).map_err(|error| error.position), Err) {
        Ok(bytes) => Value::string_of(&bytes),
        Err(position) => format!("illegal {name} data at input byte {position}").into(),
    }
}
