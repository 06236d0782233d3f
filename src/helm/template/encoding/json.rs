//! Go's `encoding/json`.

use std::fmt::Write;

use data_encoding::BASE64;
use serde_json::Value as Json;

use crate::helm::template::error::failure;
use crate::helm::template::functions::dates;
use crate::helm::template::{Budget, ListType, Map, MapType, Result, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum JsonStyle {
    Compact,
    /// Without escapes for HTML.
    Raw,
    Pretty,
}

pub fn to_json_text(value: &Value, style: JsonStyle, budget: &Budget) -> Result<String> {
    let mut text = String::new();
    write_json(&mut text, value, style, budget, 0).map(|()| text)
}

/// What JSON makes of a value that is neither plain data nor a struct.
pub(super) fn as_data(value: &Value) -> Option<Value> {
    Some(match value {
        Value::List(ListType::Nil, _) | Value::Map(MapType::Nil, _) => Value::Nil,
        Value::Binary(bytes) => String::from_utf8_lossy(bytes).into(),
        Value::Bytes(bytes) => BASE64.encode(bytes).into(),
        Value::Version(version) => version.0.to_string().into(),
        Value::Time(time) => dates::to_rfc_3339(time).into(),
        Value::Struct(it) => it.fields.iter().map(|(names, value)| (names[1], value.clone())).collect::<Map>().into(),
        _ => return None,
    })
}

fn write_json(out: &mut String, value: &Value, style: JsonStyle, budget: &Budget, depth: usize) -> Result<()> {
    let inner = budget.descend(depth)?;
    let line = |out: &mut String, depth: usize| {
        if style == JsonStyle::Pretty {
            out.push('\n');
            out.extend(std::iter::repeat_n("  ", depth));
        }
    };
    let mut collection = |[open, close]: [char; 2], entries: &mut dyn Iterator<Item = (Option<&str>, &Value)>| {
        out.push(open);
        let mut is_empty = true;
        for (key, item) in entries {
            out.push_str(if std::mem::take(&mut is_empty) { "" } else { "," });
            line(out, inner);
            budget.bytes(key.map_or(0, str::len) + 2 * inner)?;
            if let Some(key) = key {
                write_string(out, key, style);
                out.push_str(if style == JsonStyle::Pretty { ": " } else { ":" });
            }
            write_json(out, item, style, budget, inner)?;
        }
        if !is_empty {
            line(out, depth);
        }
        out.push(close);
        Ok(())
    };
    match value {
        Value::Struct(it) => return collection(['{', '}'], &mut it.fields.iter().map(|it| (Some(it.0[1]), &it.1))),
        _ if let Some(data) = as_data(value) => return write_json(out, &data, style, budget, depth),
        Value::List(_, items) => return collection(['[', ']'], &mut items.iter().map(|item| (None, item))),
        Value::Map(_, map) => return collection(['{', '}'], &mut map.entries().iter().map(|it| (Some(&*it.0), &it.1))),
        Value::String(text) => budget.bytes(2 * text.len()).map(|()| write_string(out, text, style))?,
        Value::Bool(flag) => _ = write!(out, "{flag}"),
        Value::Int(number) | Value::Int64(number) => _ = write!(out, "{number}"),
        Value::Float(number) if !number.is_finite() => return Err(failure!("json: unsupported value")),
        Value::Float(number) if number.abs() >= 1e21 => out.push_str(&format!("{number:e}").replace('e', "e+")),
        Value::Float(number) if number.abs() < 1e-6 && *number != 0.0 => _ = write!(out, "{number:e}"),
        Value::Float(number) => _ = write!(out, "{number}"),
        _ => out.push_str("null"),
    }
    Ok(())
}

fn write_string(out: &mut String, text: &str, style: JsonStyle) {
    let is_html = |it| matches!(it, '<' | '>' | '&') && style != JsonStyle::Raw;
    write_escaped(out, text, |it| matches!(it, '\u{2028}' | '\u{2029}') || is_html(it));
}

/// A string in double quotes, as JSON and TOML write it. Each has some more characters that `need_escape`.
pub(super) fn write_escaped(out: &mut String, text: &str, need_escape: impl Fn(char) -> bool) {
    out.push('"');
    let mut written = 0;
    for (at, character) in text.char_indices().filter(|(_, it)| matches!(it, ..' ' | '"' | '\\') || need_escape(*it)) {
        out.push_str(&text[written..at]);
        written = at + character.len_utf8();
        match "\"\\\x08\x0c\n\r\t".find(character) {
            Some(position) => out.extend(['\\', b"\"\\bfnrt"[position].into()]),
            None => _ = write!(out, "\\u{:04x}", u32::from(character)),
        }
    }
    out.extend([&text[written..], "\""]);
}

pub fn from_json(json: &Json) -> Value {
    match json {
        Json::Null => Value::Nil,
        Json::Bool(flag) => Value::Bool(*flag),
        Json::Number(number) => Value::Float(number.as_f64().unwrap_or(0.0)),
        Json::String(text) => text.as_str().into(),
        Json::Array(items) => items.iter().map(from_json).collect::<Vec<_>>().into(),
        Json::Object(fields) => fields.iter().map(|(key, value)| (key, from_json(value))).collect::<Map>().into(),
    }
}

/// For values that came from YAML, and that no template has changed.
pub fn to_json(value: &Value) -> Json {
    match value {
        Value::Bool(flag) => (*flag).into(),
        Value::Int(number) | Value::Int64(number) => (*number).into(),
        Value::Float(number) => (*number).into(),
        Value::String(text) => text.as_str().into(),
        Value::List(_, items) => items.iter().map(to_json).collect(),
        Value::Map(_, map) => map.entries().iter().map(|(key, value)| (key.as_str(), to_json(value))).collect(),
        _ => Json::Null,
    }
}
