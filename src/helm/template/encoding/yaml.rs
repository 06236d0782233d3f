//! YAML as go-yaml writes it.

use std::cmp::Ordering;
use std::fmt::Write;

use super::json::as_data;
use crate::helm::template::error::failure;
use crate::helm::template::value::Entry;
use crate::helm::template::{Budget, ListType, MapType, Result, Value, print};
use crate::manifest::{Scalar, ScalarKind, breaks_plain_syntax, is_plain_word};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum YamlStyle {
    /// Through JSON and go-yaml 2, which folds long lines and does not indent lists.
    Kubernetes,
    /// go-yaml 3.
    Pretty,
}

const WIDTH: usize = 80;
/// A longer key is written after `?`.
const SIMPLE_KEY_BYTES: usize = 128;

/// Without the last line break.
pub fn to_yaml(value: &Value, style: YamlStyle, budget: &Budget) -> Result<String> {
    let mut writer = Writer { out: String::with_capacity(128), is_pretty: style == YamlStyle::Pretty, budget };
    writer.node(value, 0, 0)?;
    if writer.out.ends_with('\n') {
        writer.out.pop();
    }
    Ok(writer.out)
}

struct Writer<'a> {
    out: String,
    is_pretty: bool,
    budget: &'a Budget,
}

impl Writer<'_> {
    fn line(&mut self, indent: usize) -> Result<()> {
        if !self.out.ends_with('\n') {
            self.out.push('\n');
        }
        self.out.extend(std::iter::repeat_n(' ', indent));
        self.budget.bytes(indent)
    }

    /// Writes from the current position. Further lines start at `indent`.
    fn node(&mut self, value: &Value, indent: usize, depth: usize) -> Result<()> {
        let depth = self.budget.descend(depth)?;
        match value {
            Value::List(ListType::Nil, _) if self.is_pretty => self.out.push_str("[]"),
            Value::Map(MapType::Nil, _) if self.is_pretty => self.out.push_str("{}"),
            Value::String(text) => self.string(text, indent.max(2), false)?,
            _ if let Some(data) = as_data(value) => self.node(&data, indent, depth)?,
            Value::List(_, items) if items.is_empty() => self.out.push_str("[]"),
            Value::Map(_, map) if map.is_empty() => self.out.push_str("{}"),
            Value::List(_, items) => {
                for (position, item) in items.iter().enumerate() {
                    if position > 0 {
                        self.line(indent)?;
                    }
                    self.out.push_str("- ");
                    self.node(item, indent + 2, depth)?;
                }
            }
            Value::Map(_, map) => {
                for (position, entry) in self.sorted(&map.entries())?.into_iter().enumerate() {
                    if position > 0 {
                        self.line(indent)?;
                    }
                    self.entry(entry, indent, depth)?;
                }
            }
            Value::Bool(flag) => self.out.push_str(if *flag { "true" } else { "false" }),
            Value::Int(number) | Value::Int64(number) => _ = write!(self.out, "{number}"),
            Value::Float(number) if !number.is_finite() => return Err(failure!("json: unsupported value")),
            // JSON writes these as integers, and so YAML reads them back.
            Value::Float(number) if !self.is_pretty && number.fract() == 0.0 && number.abs() < 9e15 => {
                _ = write!(self.out, "{}", *number as i64);
            }
            Value::Float(number) if !self.is_pretty && number.fract() == 0.0 && (-9.2e18..1.84e19).contains(number) => {
                _ = write!(self.out, "{number}");
            }
            Value::Float(number) => self.out.push_str(&print::format_float(*number, None)),
            _ => self.out.push_str("null"),
        }
        Ok(())
    }

    fn entry(&mut self, (key, value): &Entry, indent: usize, depth: usize) -> Result<()> {
        let is_simple = key.len() <= SIMPLE_KEY_BYTES && !key.contains('\n');
        self.out.push_str(if is_simple { "" } else { "? " });
        self.string(key, indent + 2, is_simple)?;
        if !is_simple {
            self.line(indent)?;
        }
        self.out.push(':');
        let is_list = value.as_list().is_some_and(|items| !items.is_empty());
        let is_map = value.as_map().is_some_and(|map| !map.is_empty()) || matches!(value, Value::Struct(_));
        let inner = if is_list && is_simple && !self.is_pretty { indent } else { indent + 2 };
        if is_simple && (is_list || is_map) {
            self.line(inner)?;
        } else {
            self.out.push(' ');
        }
        self.node(value, inner, depth)
    }

    /// An insertion sort: go-yaml's order is not total, which `sort_by` may panic on, and the keys are nearly sorted.
    fn sorted<'e>(&self, entries: &'e [Entry]) -> Result<Vec<&'e Entry>> {
        let mut sorted: Vec<&Entry> = Vec::with_capacity(entries.len());
        for entry in entries {
            let is_before = |other: &&Entry| natural_order(&other.0, &entry.0, self.is_pretty).is_le();
            let position =
                if sorted.last().is_none_or(is_before) { sorted.len() } else { sorted.partition_point(is_before) };
            self.budget.bytes((sorted.len() - position) / 4)?;
            sorted.insert(position, entry);
        }
        Ok(sorted)
    }

    fn string(&mut self, text: &str, indent: usize, is_key: bool) -> Result<()> {
        self.budget.bytes(2 * text.len())?;
        if is_plain_word(text) {
            self.out.push_str(text);
            return Ok(());
        }
        let is_special = |it: char| !(is_printable(it) || (it == '\t' && self.is_pretty));
        let has_special =
            !text.bytes().fold(true, |all, it| all & matches!(it, b' '..=b'~' | b'\n')) && text.contains(is_special);
        let is_multiline = text.contains('\n');
        let width = if is_key || self.is_pretty { usize::MAX } else { WIDTH };
        if is_multiline && !has_special && !text.ends_with(' ') && !text.contains(" \n") {
            self.literal(text, indent)
        } else if is_multiline || has_special || text.contains('\t') || !reads_as_string(text) {
            self.flow(text, "\"", indent, width)
        } else {
            self.flow(text, if breaks_plain_syntax(text) { "'" } else { "" }, indent, width)
        }
    }

    fn literal(&mut self, text: &str, indent: usize) -> Result<()> {
        self.out.push_str(if text.starts_with([' ', '\n']) { "|2" } else { "|" });
        self.out.push_str(match text.strip_suffix('\n') {
            None => "-\n",
            Some(rest) if rest.is_empty() || rest.ends_with('\n') => "+\n",
            Some(_) => "\n",
        });
        for line in text.split_inclusive('\n') {
            self.line(if line == "\n" { 0 } else { indent })?;
            self.out.push_str(line);
        }
        Ok(())
    }

    /// A scalar that is plain or in quotes. It is folded at a space past `width`.
    fn flow(&mut self, text: &str, quote: &str, indent: usize, width: usize) -> Result<()> {
        self.out.push_str(quote);
        let line_start = |out: &str| memchr::memrchr(b'\n', out.as_bytes()).map_or(0, |at| at + 1);
        let mut column = self.out[line_start(&self.out)..].chars().count();
        if quote.is_empty() && (column + text.len() <= width || !text.contains(' ')) {
            self.out.push_str(text);
            return Ok(());
        }
        let (bytes, is_double) = (text.as_bytes(), quote == "\"");
        let may_fold_at = |at: usize| {
            at > 0 && bytes[at - 1] != b' ' && bytes.get(at + 1).is_some_and(|next| is_double || *next != b' ')
        };
        for (at, character) in text.char_indices() {
            let before = self.out.len();
            match character {
                ' ' if column > width && may_fold_at(at) => {
                    self.line(indent)?;
                    self.out.push_str(if bytes[at + 1] == b' ' { "\\" } else { "" });
                    column = indent + usize::from(bytes[at + 1] == b' ');
                    continue;
                }
                '\'' if quote == "'" => self.out.push_str("''"),
                _ if is_double && (matches!(character, '"' | '\\' | '\n') || !is_printable(character)) => {
                    write_escape(&mut self.out, character);
                }
                _ => {
                    self.out.push(character);
                    column += 1;
                    continue;
                }
            }
            column += self.out.len() - before;
        }
        self.out.push_str(quote);
        Ok(())
    }
}

fn is_printable(character: char) -> bool {
    matches!(character, '\n' | ' '..='~' | '\u{a0}'..='\u{fffd}')
        && !matches!(character, '\u{feff}' | '\u{2028}' | '\u{2029}')
}

fn write_escape(out: &mut String, character: char) {
    let (special, letters) = ("\0\x07\x08\t\n\x0b\x0c\r\x1b\"\\\u{85}\u{2028}\u{2029}", b"0abtnvfre\"\\NLP");
    match (special.chars().position(|it| it == character), u32::from(character)) {
        (Some(position), _) => out.extend(['\\', letters[position].into()]),
        (_, code @ ..=0xff) => _ = write!(out, "\\x{code:02X}"),
        (_, code @ ..=0xffff) => _ = write!(out, "\\u{code:04X}"),
        (_, code) => _ = write!(out, "\\U{code:08X}"),
    }
}

fn reads_as_string(text: &str) -> bool {
    let is_sixtieth = |part: &str| matches!(part.as_bytes(), [b'0'..=b'9'] | [b'0'..=b'5', b'0'..=b'9']);
    let is_digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit() || byte == b'_');
    let is_base_60 = text.strip_prefix(['+', '-']).unwrap_or(text).split_once(':').is_some_and(|(first, rest)| {
        let (rest, fraction) = rest.split_once('.').unwrap_or((rest, ""));
        let starts_with_digit = first.starts_with(|it: char| it.is_ascii_digit());
        starts_with_digit && is_digits(first) && is_digits(fraction) && rest.split(':').all(is_sixtieth)
    });
    let is_flag = || text.len() <= 3 && Scalar::plain(text).as_yaml_1_1().kind == ScalarKind::Bool;
    ScalarKind::of(text) == ScalarKind::String && !is_flag() && !is_base_60
}

/// go-yaml's `keyList.Less`: runs of digits compare as numbers, and letters come after all else.
fn natural_order(a: &str, b: &str, is_version_3: bool) -> Ordering {
    let Some(((at, x), y)) = a.char_indices().zip(b.chars()).find(|((_, x), y)| x != y) else {
        return a.len().cmp(&b.len());
    };
    let digits_before = &a[a[..at].trim_end_matches(|it: char| it.is_ascii_digit()).len()..at];
    match (x.is_alphabetic(), y.is_alphabetic()) {
        (true, true) => x.cmp(&y),
        (false, false) => {
            let start = i64::from((x == '0' || y == '0') && digits_before.contains(|it| it != '0'));
            let run = |text: &str| {
                let digits = text[at..].bytes().take_while(u8::is_ascii_digit);
                digits.fold((start, 0), |(sum, count), it| {
                    (sum.wrapping_mul(10).wrapping_add((it - b'0').into()), count + 1)
                })
            };
            (run(a), x).cmp(&(run(b), y))
        }
        (x, y) if is_version_3 && !digits_before.is_empty() => y.cmp(&x),
        (x, y) => x.cmp(&y),
    }
}
