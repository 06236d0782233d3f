//! Scalars, typed as Go's YAML libraries type them.

use std::ops::RangeInclusive;

use ecow::{EcoString, eco_format};

use crate::basics::split_radix;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ScalarKind {
    Null,
    Bool,
    Int,
    Float,
    /// An unquoted date, which kustomize rewrites on output.
    Timestamp,
    String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Style {
    Plain,
    Quoted,
    /// `|`: the text starts on the line after the node's.
    Block,
    /// `>`, likewise.
    Folded,
    /// Plain, and made by kustomize with no type of its own: each new text decides the type.
    Untyped,
}

/// The text is kept as written, because patches and replacements copy text and not values.
#[derive(Clone, Debug)]
pub struct Scalar {
    pub text: EcoString,
    pub kind: ScalarKind,
    pub style: Style,
}

impl Scalar {
    /// An unquoted scalar, typed from its text.
    pub fn plain(text: impl Into<EcoString>) -> Self {
        let text = text.into();
        Self { kind: ScalarKind::of(&text), text, style: Style::Plain }
    }

    /// A string, whatever it looks like.
    pub fn string(text: impl Into<EcoString>) -> Self {
        Self { text: text.into(), kind: ScalarKind::String, style: Style::Quoted }
    }

    pub fn as_bool(&self) -> Option<bool> {
        (self.kind == ScalarKind::Bool).then(|| self.text.eq_ignore_ascii_case("true"))
    }

    pub fn as_int(&self) -> Option<i128> {
        (self.kind == ScalarKind::Int).then(|| integer(&self.text))?
    }

    /// The value of a float or an integer.
    pub fn as_float(&self) -> Option<f64> {
        match self.kind {
            ScalarKind::Float => float(&self.text),
            _ => self.as_int().map(|int| int as f64),
        }
    }

    /// The value as text: `0x10` is `16`.
    pub fn canonical_text(&self) -> EcoString {
        match (self.as_bool(), self.as_int(), self.as_float()) {
            _ if self.kind == ScalarKind::Null => "null".into(),
            (Some(flag), ..) => eco_format!("{flag}"),
            (_, Some(int), _) => eco_format!("{int}"),
            (.., Some(float)) => eco_format!("{float}"),
            _ => self.text.clone(),
        }
    }

    /// An unquoted date as kustomize prints it: `2020-01-31T00:00:00Z`.
    pub fn as_rfc_3339(&self) -> Option<String> {
        (self.kind == ScalarKind::Timestamp).then(|| timestamp(&self.text))?
    }

    /// The scalar as YAML 1.1 reads it (kubectl, Helm, kustomization files): `yes` is a boolean
    /// and a date is a string.
    pub fn as_yaml_1_1(&self) -> Self {
        match (self.kind, self.style, yaml_1_1_bool(&self.text)) {
            (ScalarKind::String, Style::Plain, Some(flag)) => Self::plain(if flag { "true" } else { "false" }),
            (ScalarKind::Timestamp, ..) => Self::string(self.text.clone()),
            _ => self.clone(),
        }
    }
}

/// Scalars are equal as data: `0x10` is `16.0`, and quotes around a string change nothing.
impl PartialEq for Scalar {
    fn eq(&self, other: &Self) -> bool {
        use ScalarKind::{Bool, Float, Int, Null, String, Timestamp};
        match (self.kind, other.kind) {
            // Both sides mostly share a text, which may be long and is seldom in the processor's cache.
            (String | Timestamp, String | Timestamp) => {
                std::ptr::eq(&*self.text, &*other.text) || self.text == other.text
            }
            (Null, Null) => true,
            (Bool, Bool) => self.as_bool() == other.as_bool(),
            (Int, Int) => self.text == other.text || self.as_int() == other.as_int(),
            (Int | Float, Int | Float) => self.text == other.text || self.as_float() == other.as_float(),
            _ => false,
        }
    }
}

impl ScalarKind {
    /// The type of an unquoted `text`.
    pub fn of(text: &str) -> Self {
        match text {
            "" | "~" | "null" | "Null" | "NULL" => Self::Null,
            "true" | "True" | "TRUE" | "false" | "False" | "FALSE" => Self::Bool,
            _ if !matches!(text.as_bytes()[0], b'0'..=b'9' | b'+' | b'-' | b'.') => Self::String,
            _ if timestamp(text).is_some() => Self::Timestamp,
            _ if integer(text).is_some() => Self::Int,
            _ if float(text).is_some() => Self::Float,
            _ => Self::String,
        }
    }
}

pub(super) fn yaml_1_1_bool(text: &str) -> Option<bool> {
    match text {
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => Some(true),
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => Some(false),
        _ => None,
    }
}

fn integer(text: &str) -> Option<i128> {
    let text = text.replace('_', "");
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(&text);
    let (radix, digits) = split_radix(unsigned);
    let magnitude = i128::from(u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))?);
    let value = if text.starts_with('-') { -magnitude } else { magnitude };
    (value >= i128::from(i64::MIN)).then_some(value)
}

fn float(text: &str) -> Option<f64> {
    match text.strip_prefix(['+', '-']).unwrap_or(text) {
        ".inf" | ".Inf" | ".INF" => Some(if text.starts_with('-') { f64::NEG_INFINITY } else { f64::INFINITY }),
        ".nan" | ".NaN" | ".NAN" => text.starts_with('.').then_some(f64::NAN),
        _ => text.replace('_', "").parse().ok().filter(|value: &f64| value.is_finite()),
    }
}

/// `2020-01-31`, alone or followed by a time of day, in the form in which Go prints it.
fn timestamp(text: &str) -> Option<String> {
    let (date, time) = text.split_once(['T', 't', ' ']).map_or((text, None), |(date, time)| (date, Some(time)));
    let [year, month, day] = numbers(date, '-', [4..=4, 1..=2, 1..=2])?;
    jiff::civil::Date::new(year as i16, month as i8, day as i8).ok()?;
    // Go reads a zone after `T`, and none after a space.
    let (clock, zone) = match time {
        None => ("0:0:0", "Z"),
        Some(time) if text.as_bytes()[date.len()] == b' ' => (time.trim_start_matches(' '), "Z"),
        Some(time) => time.split_at(time.find(['Z', '+', '-'])?),
    };
    let (clock, fraction) = clock.split_once('.').unwrap_or((clock, "0"));
    let [hour @ 0..24, minute @ 0..60, second @ 0..60] = numbers(clock, ':', [1..=2, 1..=2, 1..=2])? else {
        return None;
    };
    let is_utc = zone == "Z" || numbers(zone.strip_prefix(['+', '-'])?, ':', [2..=2, 2..=2])? == [0, 0];
    if fraction.is_empty() || !fraction.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let fraction = fraction[..fraction.len().min(9)].trim_end_matches('0');
    let (dot, zone) = (if fraction.is_empty() { "" } else { "." }, if is_utc { "Z" } else { zone });
    Some(format!("{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}{dot}{fraction}{zone}"))
}

/// Exactly `N` runs of digits, each of its own width.
fn numbers<const N: usize>(text: &str, separator: char, widths: [RangeInclusive<usize>; N]) -> Option<[u32; N]> {
    let mut parts = text.split(separator);
    let mut numbers = [0; N];
    for (number, width) in numbers.iter_mut().zip(widths) {
        *number = parts.next().filter(|part| width.contains(&part.len()) && !part.starts_with('+'))?.parse().ok()?;
    }
    parts.next().is_none().then_some(numbers)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_scalars_are_typed_as_go_types_them() {
        for (text, value) in [("0644", 420), ("1_000", 1000), ("-0x10", -16), ("0b11", 3), ("0", 0)] {
            assert_eq!(Scalar::plain(text).as_int(), Some(value), "{text}");
        }
        assert_eq!(Scalar::plain("1e3").as_float(), Some(1000.0));
        assert_eq!(ScalarKind::of("2020-01-01"), ScalarKind::Timestamp);
        for text in ["yes", "1:30", "1.2.3", "10m", "-inf", "2020-13-01", "-"] {
            assert_eq!(ScalarKind::of(text), ScalarKind::String, "{text}");
        }
        assert_eq!(Scalar::plain("yes").as_yaml_1_1().as_bool(), Some(true));
    }
}
