//! Sprig's functions that cut, join and lay out text. Lengths are in bytes.

use ecow::{EcoString, eco_format};

use super::{Call, Table, deriving, function};
use crate::helm::template::error::failure;
use crate::helm::template::literal::write_quoted;
use crate::helm::template::{ListType, Map, MapType, Result, Value, print};

pub const FUNCTIONS: Table = &[
    function("trim", "s", |it| Ok(part(it, 0, it.text(0).trim()))),
    deriving("trimAll trimall", "ss", |it| {
        it.budget().bytes(it.text(0).len().saturating_mul(it.text(1).len()) / 4)?;
        Ok(part(it, 1, it.text(1).trim_matches(|character| it.text(0).contains(character))))
    }),
    deriving("trimPrefix", "ss", |it| Ok(part(it, 1, it.text(1).strip_prefix(it.text(0)).unwrap_or(it.text(1))))),
    deriving("trimSuffix", "ss", |it| Ok(part(it, 1, it.text(1).strip_suffix(it.text(0)).unwrap_or(it.text(1))))),
    deriving("nospace", "s", |it| {
        // goutils takes each byte for a character, unless it finds no space.
        let kept: String = it.text(0).bytes().map(char::from).filter(|it| !it.is_whitespace()).collect();
        Ok(if kept.chars().count() == it.text(0).len() { it.any(0).clone() } else { kept.into() })
    }),
    function("contains", "ss", |it| Ok(it.text(1).contains(it.text(0)).into())),
    function("hasPrefix", "ss", |it| Ok(it.text(1).starts_with(it.text(0)).into())),
    function("hasSuffix", "ss", |it| Ok(it.text(1).ends_with(it.text(0)).into())),
    deriving("replace", "sss", |it| match it.text(2).matches(it.text(0)).count() {
        0 => Ok(it.any(2).clone()),
        count => {
            it.budget().bytes(count.saturating_mul(16 + it.text(1).len()))?;
            Ok(it.text(2).replace(it.text(0), it.text(1)).into())
        }
    }),
    function("repeat", "is", |it| {
        it.budget().bytes(it.count(0)?.saturating_mul(it.text(1).len()))?;
        Ok(it.text(1).repeat(it.count(0)?).into())
    }),
    function("indent", "is", |it| indented(it, "")),
    function("nindent", "is", |it| indented(it, "\n")),
    deriving("trunc", "ix", |it| {
        let (count, bytes) = (it.int(0), it.bytes(1));
        Ok(match usize::try_from(count.unsigned_abs()).ok().and_then(|kept| bytes.len().checked_sub(kept)) {
            None => it.any(1).clone(),
            Some(cut) => Value::string_of(if count < 0 { &bytes[cut..] } else { &bytes[..bytes.len() - cut] }),
        })
    }),
    deriving("substr", "iix", |it| {
        let (start, end, bytes) = (it.int(0), it.int(1) as usize, it.bytes(2));
        let found = if start < 0 { bytes.get(..end) } else { bytes.get(start as usize..end.min(bytes.len())) };
        found.map(Value::string_of).ok_or_else(|| failure!("slice bounds out of range"))
    }),
    deriving("abbrev", "ix", |it| Ok(Value::string_of(&abbreviated(it.bytes(1), 0, it.int(0))))),
    deriving("abbrevboth", "iix", |it| {
        let width = if it.int(0) > 0 && it.int(1) < 7 { 0 } else { it.int(1) };
        Ok(Value::string_of(&abbreviated(it.bytes(2), it.int(0).max(0) as usize, width)))
    }),
    function("initials", "s", |it| {
        Ok(it.text(0).split_whitespace().filter_map(|it| it.chars().next()).collect::<String>().into())
    }),
    function("wrap", "ix", |it| wrapped(it, it.bytes(1), "\n", false)),
    function("wrapWith", "isx", |it| {
        wrapped(it, it.bytes(2), if it.text(1).is_empty() { "\n" } else { it.text(1) }, true)
    }),
    function("plural", "ssi", |it| Ok(it.any(usize::from(it.int(2) != 1)).clone())),
    function("quote", "a*", |it| {
        each_given(it, |out, value| {
            let text = it.text_of(value)?;
            write_quoted(out, value.as_bytes().unwrap_or(text.as_bytes()), '"', false);
            it.budget().bytes(4 * text.len())
        })
    }),
    function("squote", "a*", |it| {
        each_given(it, |out, value| {
            out.push('\'');
            print::write_value(out, value, it.budget()).map(|()| out.push('\''))
        })
    }),
    function("cat", "a*", |it| each_given(it, |out, value| print::write_value(out, value, it.budget()))),
    function("toString", "a", |it| match it.any(0) {
        Value::Binary(bytes) | Value::Bytes(bytes) => it.budget().bytes(bytes.len()).map(|()| Value::string_of(bytes)),
        _ => it.printed(0).map(Value::from),
    }),
    function("toStrings", "a", |it| Ok(string_list(texts(it, 0)?))),
    function("sortAlpha", "a", |it| {
        let mut texts = if it.any(0).as_list().is_some() { texts(it, 0)? } else { vec![it.printed(0)?] };
        it.budget().steps(8 * texts.len())?;
        texts.sort_unstable();
        Ok(string_list(texts))
    }),
    function("join", "sa", |it| {
        let texts = texts(it, 1)?;
        it.budget().bytes(texts.len().saturating_mul(it.text(0).len()))?;
        Ok(texts.join(it.text(0)).into())
    }),
    deriving("splitList", "ss", |it| split(it, it.text(1), usize::MAX)),
    deriving("split", "ss", |it| numbered(it, &split(it, it.text(1), usize::MAX)?)),
    deriving("splitn", "sis", |it| numbered(it, &split(it, it.text(2), it.count(1).unwrap_or(usize::MAX))?)),
];

/// `text` is part of the argument at `position`, and often all of it.
fn part(call: Call, position: usize, text: &str) -> Value {
    if text.len() == call.text(position).len() { call.any(position).clone() } else { text.into() }
}

fn indented(call: Call, start: &str) -> Result {
    let (width, text) = (call.count(0)?, call.text(1));
    let padding = width.saturating_mul(1 + memchr::memchr_iter(b'\n', text.as_bytes()).count());
    call.budget().bytes(padding)?;
    let mut out = Vec::with_capacity(start.len() + padding + text.len());
    out.extend_from_slice(start.as_bytes());
    let mut written = 0;
    for end in memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1).chain([text.len()]) {
        out.resize(out.len() + width, b' ');
        out.extend_from_slice(&text.as_bytes()[written..end]);
        written = end;
    }
    Ok(Value::string_of(&out))
}

fn abbreviated(text: &[u8], offset: usize, width: i64) -> Vec<u8> {
    let Some(room) = usize::try_from(width).ok().filter(|width| (4..text.len()).contains(width)).map(|it| it - 3)
    else {
        return text.to_vec();
    };
    match offset.min(text.len() - room) {
        ..=4 => [&text[..room], b"..."].concat(),
        offset => [b"...", &abbreviated(&text[offset..], 0, room as i64)[..]].concat(),
    }
}

fn wrapped(call: Call, mut rest: &[u8], separator: &str, cuts_words: bool) -> Result {
    let (width, mut out) = (call.int(0).max(1) as usize, Vec::new());
    while rest.len() > width {
        call.budget().bytes(width + separator.len())?;
        let (end, next) = match memchr::memrchr(b' ', &rest[..=width]) {
            _ if rest[0] == b' ' => {
                rest = &rest[1..];
                continue;
            }
            Some(space) => (space, space + 1),
            None if cuts_words => (width, width),
            None if let Some(space) = memchr::memchr(b' ', rest) => (space, space + 1),
            None => break,
        };
        out.extend(rest[..end].iter().chain(separator.as_bytes()));
        rest = &rest[next..];
    }
    out.extend(rest);
    Ok(Value::string_of(&out))
}

/// The arguments that are not nil, with spaces between them.
fn each_given(call: Call, write: impl Fn(&mut String, &Value) -> Result<()>) -> Result {
    let mut out = String::new();
    for (position, value) in call.arguments.iter().filter(|value| !value.is_nil()).enumerate() {
        out.push_str(if position == 0 { "" } else { " " });
        write(&mut out, value)?;
    }
    Ok(out.into())
}

fn string_list(texts: Vec<EcoString>) -> Value {
    Value::list(ListType::Strings, texts.into_iter().map(Value::String))
}

/// Sprig's `strslice`: the items of a list, or else the argument itself, as text and without nil.
fn texts(call: Call, position: usize) -> Result<Vec<EcoString>> {
    let items = call.any(position).as_list().unwrap_or(&call.arguments[position..=position]);
    call.budget().steps(items.len())?;
    items.iter().filter(|item| !item.is_nil()).map(|item| call.text_of(item)).collect()
}

fn split(call: Call, text: &str, most: usize) -> Result {
    if !call.text(0).is_empty() {
        return call.strings(text.splitn(most, call.text(0)));
    }
    let characters = text.char_indices().take(most).enumerate();
    let piece = |(count, (at, it)): (usize, (usize, char))| {
        if count + 1 == most { text[at..].into() } else { it.to_string().into() }
    };
    call.collect(ListType::Strings, characters.map(piece))
}

fn numbered(call: Call, parts: &Value) -> Result {
    let parts = parts.as_list().unwrap_or_default();
    call.budget().steps(16 * parts.len())?;
    let entries = parts.iter().enumerate().map(|(position, part)| (eco_format!("_{position}"), part.clone()));
    Ok(Value::Map(MapType::Strings, entries.collect::<Map>()))
}
