//! Scalars, typed as Go's YAML libraries type them.

use ecow::EcoString;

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
    /// `|` or `>`: the text starts on the line after the node's.
    Block,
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
            (String | Timestamp, String | Timestamp) => self.text == other.text,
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
            _ if is_timestamp(text) => Self::Timestamp,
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
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', _, ..] => (8, &unsigned[1..]),
        _ => (10, unsigned),
    };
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

/// `2020-01-31`, alone or followed by a time of day.
fn is_timestamp(text: &str) -> bool {
    let (date, time) = text.split_once(['T', 't', ' ']).map_or((text, None), |(date, time)| (date, Some(time)));
    let fields = |text: &str, separator: char, widths: [usize; 3]| -> Option<[u32; 3]> {
        let mut parts = text.split(separator);
        let numbers = widths.map(|width| {
            let part = parts.next().filter(|part| part.len() <= width && !part.starts_with('+'))?;
            part.parse().ok()
        });
        let [Some(a), Some(b), Some(c)] = numbers else { return None };
        parts.next().is_none().then_some([a, b, c])
    };
    let is_date = date.find('-') == Some(4) && matches!(fields(date, '-', [4, 2, 2]), Some([_, 1..=12, 1..=31]));
    is_date
        && time.is_none_or(|time| {
            let zone = time.find(['Z', '+', '-']);
            let clock = time[..zone.unwrap_or(time.len())].split('.').next().unwrap_or_default();
            // Go reads a zone after `T`, and none after a space.
            zone.is_some() != (text.as_bytes()[date.len()] == b' ')
                && matches!(fields(clock, ':', [2, 2, 2]), Some([0..24, 0..60, 0..60]))
        })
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
