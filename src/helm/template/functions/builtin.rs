//! The functions of `text/template` itself. `and` and `or` are part of the syntax.

use std::fmt::Write;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::{Call, Table, deriving, function};
use crate::helm::template::error::failure;
use crate::helm::template::literal::is_printable;
use crate::helm::template::{ListType, MapType, Result, Value, print};

pub const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

pub const FUNCTIONS: Table = &[
    function("not", "a", |it| Ok((!it.any(0).is_true()).into())),
    function("len", "a", |it| {
        let length = it.any(0).length().ok_or_else(|| failure!("len of type {}", it.any(0).type_name()))?;
        Ok(Value::Int(length as i64))
    }),
    function("index", "aa*", |it| match it.any(0) {
        Value::Nil => Err(failure!("index of untyped nil")),
        first => it.rest(1).iter().try_fold(first.clone(), |item, key| item.index(key)),
    }),
    function("call", "aa*", |it| Err(failure!("non-function of type {}", it.any(0).type_name()))),
    function("eq", "aaa*", |it| {
        let mut results = it.rest(1).iter().map(|other| is_equal(it, other));
        results.find(|result| !matches!(result, Ok(false))).unwrap_or(Ok(false)).map(Value::Bool)
    }),
    function("ne", "aa", |it| Ok((!is_equal(it, it.any(1))?).into())),
    function("lt", "aa", |it| is_less(it).map(Value::Bool)),
    function("le", "aa", |it| Ok((is_less(it)? || is_equal(it, it.any(1))?).into())),
    function("gt", "aa", |it| Ok((!(is_less(it)? || is_equal(it, it.any(1))?)).into())),
    function("ge", "aa", |it| Ok((!is_less(it)?).into())),
    function("printf", "sa*", |it| print::printf(it.text(0), it.rest(1), it.budget()).map(Value::from)),
    function("print", "a*", |it| joined(it, it.arguments, false).map(Value::from)),
    function("println", "a*", |it| Ok((joined(it, it.arguments, true)? + "\n").into())),
    deriving("urlquery", "a*", |it| {
        Ok(utf8_percent_encode(&to_escape(it)?, RESERVED).to_string().replace("%20", "+").into())
    }),
    deriving("html", "a*", |it| {
        let entities =
            [('&', "&amp;"), ('"', "&#34;"), ('\'', "&#39;"), ('<', "&lt;"), ('>', "&gt;"), ('\0', "\u{fffd}")];
        Ok(entities.iter().fold(to_escape(it)?, |text, (special, entity)| text.replace(*special, entity)).into())
    }),
    deriving("js", "a*", |it| {
        let mut out = String::new();
        for character in to_escape(it)?.chars() {
            match character {
                '\\' | '\'' | '"' => out.extend(['\\', character]),
                _ if "<>&=".contains(character) || !(is_printable(character) || character == '\x7f') => {
                    _ = write!(out, "\\u{:04X}", u32::from(character));
                }
                _ => out.push(character),
            }
        }
        Ok(out.into())
    }),
];

#[cold]
fn incompatible(a: &Value, b: &Value) -> Result<bool> {
    Err(failure!("incompatible types for comparison: {} and {}", a.type_name(), b.type_name()))
}

/// Compares the first argument with `other`.
fn is_equal(call: Call, other: &Value) -> Result<bool> {
    let is_nil = |it: &Value| matches!(it, Value::Nil | Value::List(ListType::Nil, _) | Value::Map(MapType::Nil, _));
    match (call.any(0), other) {
        (Value::Int(a) | Value::Int64(a), Value::Int(b) | Value::Int64(b)) => Ok(a == b),
        (a @ Value::Nil, b) | (a, b @ Value::Nil) => Ok(is_nil(a) && is_nil(b)),
        (a, b) if a.kind() != b.kind() => incompatible(a, b),
        (a, b) if is_nil(a) || is_nil(b) => Ok(is_nil(a) == is_nil(b)),
        (a @ (Value::List(..) | Value::Map(..) | Value::Bytes(_)), _) => {
            Err(failure!("non-comparable type {}", a.type_name()))
        }
        (Value::Version(a), Value::Version(b)) => Ok(std::rc::Rc::ptr_eq(a, b)),
        (a, b) => a.equals(b, call.budget(), 0),
    }
}

fn is_less(call: Call) -> Result<bool> {
    match (call.any(0), call.any(1)) {
        (Value::Int(a) | Value::Int64(a), Value::Int(b) | Value::Int64(b)) => Ok(a < b),
        (Value::Float(a), Value::Float(b)) => Ok(a < b),
        (a, b) => match a.as_bytes().zip(b.as_bytes()) {
            Some((a, b)) => call.budget().bytes(a.len() / 8).map(|()| a < b),
            None => incompatible(a, b),
        },
    }
}

/// `fmt.Sprint`, which puts a space only between two values that are not strings, or `Sprintln` if `is_spaced`.
fn joined(call: Call, values: &[Value], is_spaced: bool) -> Result<String> {
    let (mut out, mut follows_string) = (String::new(), false);
    for (position, value) in values.iter().enumerate() {
        let is_string = value.as_bytes().is_some();
        if position > 0 && (is_spaced || !(is_string || follows_string)) {
            out.push(' ');
        }
        print::write_value(&mut out, value, call.budget())?;
        follows_string = is_string;
    }
    Ok(out)
}

fn to_escape(call: Call) -> Result<String> {
    let values = call.arguments.iter().map(|value| if value.is_nil() { "<no value>".into() } else { value.clone() });
    let text = joined(call, &values.collect::<Vec<_>>(), false)?;
    call.budget().steps(text.len()).map(|()| text)
}
