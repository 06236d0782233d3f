//! TOML, written as BurntSushi/toml lays it out.

use std::fmt::Write;

use super::json::{as_data, write_escaped};
use crate::helm::template::error::failure;
use crate::helm::template::value::Entry;
use crate::helm::template::{Budget, ListType, Map, Result, Value, print};

pub fn from_toml(text: &str) -> Result {
    fn convert(value: &toml::Value) -> Value {
        match value {
            toml::Value::String(text) => text.as_str().into(),
            toml::Value::Integer(number) => Value::Int64(*number),
            toml::Value::Float(number) => Value::Float(*number),
            toml::Value::Boolean(flag) => Value::Bool(*flag),
            toml::Value::Datetime(time) => time.to_string().into(),
            toml::Value::Array(items) => items.iter().map(convert).collect::<Vec<_>>().into(),
            toml::Value::Table(table) => table.iter().map(|(key, value)| (key, convert(value))).collect::<Map>().into(),
        }
    }
    let table = text.parse().map_err(|error: toml::de::Error| failure!("toml: {}", error.message()))?;
    Ok(convert(&toml::Value::Table(table)))
}

pub fn to_toml(value: &Value, budget: &Budget) -> Result<String> {
    let mut writer = Writer { out: String::new(), budget };
    match value {
        Value::Missing | Value::Nil => return Err(failure!("toml: cannot encode nil")),
        Value::Map(_, map) => writer.table(map, "", 0)?,
        _ if is_table(value) => return Err(failure!("toml: top-level values must be Go maps or structs")),
        _ => writer.element(value, 0)?,
    }
    Ok(writer.out)
}

/// A map, or a list of nothing but maps.
fn is_table(value: &Value) -> bool {
    let is_map = |value: &Value| value.as_map().is_some();
    is_map(value) || value.as_list().is_some_and(|items| !items.is_empty() && items.iter().all(is_map))
}

/// Those that are not nil, with tables last.
fn ordered(map: &Map) -> Vec<Entry> {
    let mut entries = map.entries().clone();
    entries.retain(|(_, value)| !value.is_nil() && !matches!(value, Value::List(ListType::Nil, _)));
    entries.sort_by_cached_key(|(_, value)| is_table(value));
    entries
}

fn quoted(text: &str) -> String {
    let mut out = String::new();
    write_escaped(&mut out, text, |character| character == '\x7f');
    out
}

fn key_text(key: &str) -> String {
    let is_bare = key.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-'));
    if is_bare && !key.is_empty() { key.into() } else { quoted(key) }
}

struct Writer<'a> {
    out: String,
    budget: &'a Budget,
}

impl Writer<'_> {
    /// `prefix` is the table's own path with a dot, and `level` counts its keys.
    fn table(&mut self, map: &Map, prefix: &str, level: usize) -> Result<()> {
        let (indent, inner) = ("  ".repeat(level), self.budget.descend(level)?);
        self.budget.steps(4 * map.len())?;
        for (key, value) in ordered(map) {
            let key = key_text(&key);
            self.budget.bytes(indent.len() + key.len())?;
            if !is_table(&value) {
                _ = write!(self.out, "{indent}{key} = ");
                self.element(&value, inner)?;
                self.out.push('\n');
                continue;
            }
            let list = value.as_list();
            let [open, close] = if list.is_some() { ["[[", "]]"] } else { ["[", "]"] };
            for map in list.unwrap_or(std::slice::from_ref(&value)).iter().filter_map(Value::as_map) {
                self.budget.bytes(indent.len() + 2 * (prefix.len() + key.len()))?;
                let gap = if !self.out.is_empty() && (list.is_some() || level == 0) { "\n" } else { "" };
                _ = writeln!(self.out, "{gap}{indent}{open}{prefix}{key}{close}");
                self.table(map, &format!("{prefix}{key}."), inner)?;
            }
        }
        Ok(())
    }

    fn element(&mut self, value: &Value, depth: usize) -> Result<()> {
        let depth = self.budget.descend(depth)?;
        match value {
            Value::Missing | Value::Nil => return Err(failure!("toml: cannot encode array with nil element")),
            Value::String(text) => self.budget.bytes(4 * text.len()).map(|()| self.out.push_str(&quoted(text)))?,
            Value::Float(number) if number.is_finite() => {
                let text = print::format_float(*number, None);
                _ = write!(self.out, "{text}{}", if text.contains(['e', '.']) { "" } else { ".0" });
            }
            Value::List(_, items) => {
                self.out.push('[');
                for (position, item) in items.iter().enumerate() {
                    self.out.push_str(if position == 0 { "" } else { ", " });
                    self.element(item, depth)?;
                }
                self.out.push(']');
            }
            Value::Map(_, map) => {
                self.budget.steps(4 * map.len())?;
                self.out.push('{');
                for (position, (key, item)) in ordered(map).iter().enumerate() {
                    self.budget.bytes(key.len())?;
                    _ = write!(self.out, "{}{} = ", if position == 0 { "" } else { ", " }, key_text(key));
                    self.element(item, depth)?;
                }
                self.out.push('}');
            }
            _ if let Some(data) = as_data(value) => self.element(&data, depth)?,
            _ => print::write_value(&mut self.out, value, self.budget)?,
        }
        Ok(())
    }
}
