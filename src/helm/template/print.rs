//! Go's `fmt`.

use std::fmt::Write;

use super::functions::dates;
use super::literal::write_quoted;
use super::{Budget, ListType, MapType, Result, Value};

/// Go refuses a larger width or precision.
const WIDEST: usize = 1_000_000;

/// As `%v` prints it.
#[inline]
pub fn write_value(out: &mut String, value: &Value, budget: &Budget) -> Result<()> {
    match value {
        Value::String(text) => budget.bytes(text.len()).map(|()| out.push_str(text)),
        Value::Int(number) | Value::Int64(number) => budget.steps(2).map(|()| _ = write!(out, "{number}")),
        _ => Printer { out, budget, verb: 'v', flags: Flags::default() }.value(value, 0),
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Flags {
    plus: bool,
    minus: bool,
    sharp: bool,
    space: bool,
    zero: bool,
    /// Go's `badVerb`: the value is printed with `v`, but without that verb's own meanings of `#` and `+`.
    is_misused: bool,
    width: usize,
    precision: Option<usize>,
}

pub fn printf(format: &str, arguments: &[Value], budget: &Budget) -> Result<String> {
    let mut out = String::with_capacity(format.len() + 48);
    let mut directives = Directives { rest: format, arguments, next: 0, is_reordered: false, is_index_bad: false };
    while let Some((text, rest)) = directives.rest.split_once('%') {
        out.push_str(text);
        directives.rest = rest;
        let flags = directives.flags(&mut out);
        let Some(verb) = directives.rest.chars().next() else { return Ok(out + "%!(NOVERB)") };
        directives.rest = &directives.rest[verb.len_utf8()..];
        match arguments.get(directives.next) {
            _ if verb == '%' => out.push('%'),
            _ if directives.is_index_bad => _ = write!(out, "%!{verb}(BADINDEX)"),
            None => _ = write!(out, "%!{verb}(MISSING)"),
            Some(argument) => {
                directives.next += 1;
                Printer { out: &mut out, budget, verb, flags }.value(argument, 0)?;
            }
        }
    }
    out.push_str(directives.rest);
    if !directives.is_reordered && directives.next < arguments.len() {
        for (position, argument) in arguments[directives.next..].iter().enumerate() {
            out.push_str(if position == 0 { "%!(EXTRA " } else { ", " });
            Printer { out: &mut out, budget, verb: 'v', flags: Flags::default() }.with_type(argument)?;
        }
        out.push(')');
    }
    Ok(out)
}

struct Directives<'a> {
    rest: &'a str,
    arguments: &'a [Value],
    next: usize,
    is_reordered: bool,
    is_index_bad: bool,
}

impl Directives<'_> {
    fn take(&mut self, mark: char) -> bool {
        self.rest.strip_prefix(mark).map(|rest| self.rest = rest).is_some()
    }

    /// All between a `%` and its verb.
    fn flags(&mut self, out: &mut String) -> Flags {
        let mut flags = Flags::default();
        self.is_index_bad = false;
        loop {
            *match self.rest.as_bytes().first() {
                Some(b'+') => &mut flags.plus,
                Some(b'-') => &mut flags.minus,
                Some(b'#') => &mut flags.sharp,
                Some(b' ') => &mut flags.space,
                Some(b'0') => &mut flags.zero,
                Some(letter) if letter.is_ascii_alphabetic() => return flags,
                _ => break,
            } = true;
            self.rest = &self.rest[1..];
        }
        match self.number() {
            Some(width) => (flags.width, flags.minus) = (width.unsigned_abs() as usize, flags.minus || width < 0),
            None => out.push_str("%!(BADWIDTH)"),
        }
        if self.take('.') {
            flags.precision = self.number().and_then(|precision| precision.try_into().ok());
            out.push_str(if flags.precision.is_none() { "%!(BADPREC)" } else { "" });
        }
        self.index();
        flags
    }

    fn index(&mut self) {
        if let Some((digits, rest)) = self.rest.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            (self.rest, self.is_reordered) = (rest, true);
            match digits.parse().ok().filter(|number| (1..=self.arguments.len()).contains(number)) {
                Some(number) => self.next = number - 1,
                None => self.is_index_bad = true,
            }
        }
    }

    fn number(&mut self) -> Option<i64> {
        self.index();
        let number = if self.take('*') {
            let argument = self.arguments.get(self.next)?;
            self.next += 1;
            argument.as_int()?
        } else {
            let digits;
            (digits, self.rest) = self.rest.split_at(self.rest.bytes().take_while(u8::is_ascii_digit).count());
            if digits.is_empty() { 0 } else { digits.parse().ok()? }
        };
        (number.unsigned_abs() <= WIDEST as u64).then_some(number)
    }
}

struct Printer<'a> {
    out: &'a mut String,
    budget: &'a Budget,
    verb: char,
    flags: Flags,
}

impl Printer<'_> {
    fn value(&mut self, value: &Value, depth: usize) -> Result<()> {
        let is_go_syntax = self.verb == 'v' && self.flags.sharp;
        match (value, self.verb) {
            (_, 'T') => self.string(value.type_name().as_bytes()),
            (Value::Missing | Value::Nil, _) if depth > 0 => {
                self.out.push_str(if is_go_syntax { "interface {}(nil)" } else { "<nil>" });
                self.budget.steps(1)
            }
            (Value::Missing | Value::Nil, 'v') => self.padded("<nil>"),
            (Value::Bool(flag), 'v' | 't') => self.padded(if *flag { "true" } else { "false" }),
            (Value::Int(number) | Value::Int64(number), 'v' | 'd' | 'b' | 'o' | 'O' | 'x' | 'X' | 'c' | 'q' | 'U') => {
                self.integer(*number)
            }
            (Value::Float(number), 'v' | 'e' | 'E' | 'f' | 'F' | 'g' | 'G') => self.float(*number),
            (Value::String(text), 'v' | 's') if self.flags == Flags::default() => self.padded(text),
            (Value::String(text), 'v' | 's' | 'q' | 'x' | 'X') => self.string(text.as_bytes()),
            (Value::Binary(bytes), 'v') | (Value::Binary(bytes) | Value::Bytes(bytes), 's' | 'q' | 'x' | 'X') => {
                self.string(bytes)
            }
            (Value::Version(it), _) => self.value(&it.0.to_string().into(), depth),
            (Value::Time(time), _) => self.value(&dates::to_text(time).into(), depth),
            (Value::Struct(it), _) if let Some(text) = &it.text => self.value(&text.clone().into(), depth),
            (Value::Struct(it), _) => self.sequence(value, it.fields.iter().map(|it| it.1.clone()), depth),
            // Charts print all of `.` by mistake, and with it each byte of their files.
            (Value::Bytes(bytes), 'v') if self.flags == Flags::default() => {
                self.budget.bytes(4 * bytes.len()).map(|()| write_bytes(self.out, bytes))
            }
            (Value::Bytes(bytes), _) => self.sequence(value, bytes.iter().map(|it| Value::Int(*it as i64)), depth),
            (Value::List(_, items), _) => self.sequence(value, items.iter().cloned(), depth),
            (Value::Map(_, map), _) => {
                let entries = map.entries();
                let keys_and_values = entries.iter().flat_map(|(key, value)| [key.clone().into(), value.clone()]);
                self.sequence(value, keys_and_values, depth)
            }
            (_, verb) => {
                _ = write!(self.out, "%!{verb}(");
                (self.verb, self.flags.is_misused) = ('v', true);
                self.with_type(value)?;
                (self.verb, self.flags.is_misused) = (verb, false);
                self.out.push(')');
                Ok(())
            }
        }
    }

    fn with_type(&mut self, value: &Value) -> Result<()> {
        self.out.push_str(value.type_name());
        if value.is_nil() {
            return Ok(());
        }
        self.out.push('=');
        self.value(value, 0)
    }

    /// The `parts` of a map are its keys and values in turn.
    fn sequence(&mut self, whole: &Value, parts: impl Iterator<Item = Value>, depth: usize) -> Result<()> {
        let depth = self.budget.descend(depth)?;
        let (mut brackets, mut separator) = match whole {
            Value::Struct(_) => (["{", "}"], " "),
            _ => ([if whole.as_map().is_some() { "map[" } else { "[" }, "]"], " "),
        };
        if self.verb == 'v' && self.flags.sharp {
            self.out.push_str(whole.type_name());
            let is_nil = matches!(whole, Value::List(ListType::Nil, _) | Value::Map(MapType::Nil, _));
            (brackets, separator) = (if is_nil { ["(nil", ")"] } else { ["{", "}"] }, ", ");
        }
        self.out.push_str(brackets[0]);
        for (position, part) in parts.enumerate() {
            if position > 0 {
                self.out.push_str(if position % 2 == 1 && whole.as_map().is_some() { ":" } else { separator });
            }
            self.value(&part, depth)?;
        }
        self.out.push_str(brackets[1]);
        Ok(())
    }

    fn padded(&mut self, text: &str) -> Result<()> {
        let Flags { width, minus, zero, .. } = self.flags;
        self.budget.bytes(width + text.len())?;
        let padding = if width == 0 { 0 } else { width.saturating_sub(text.chars().count()) };
        if padding == 0 {
            self.out.push_str(text);
            return Ok(());
        }
        self.out.extend(std::iter::repeat_n(if zero { '0' } else { ' ' }, if minus { 0 } else { padding }));
        self.out.push_str(text);
        self.out.extend(std::iter::repeat_n(' ', if minus { padding } else { 0 }));
        Ok(())
    }

    fn string(&mut self, bytes: &[u8]) -> Result<()> {
        let Flags { precision, sharp, space, plus, .. } = self.flags;
        let whole = String::from_utf8_lossy(bytes);
        let end = precision.and_then(|count| whole.char_indices().nth(count)).map(|(end, _)| end);
        let text = &whole[..end.unwrap_or(whole.len())];
        let mut shown = String::new();
        match self.verb {
            'x' | 'X' => {
                self.budget.steps(bytes.len())?;
                for (position, byte) in bytes.iter().take(precision.unwrap_or(usize::MAX)).enumerate() {
                    shown.push_str(if space && position > 0 { " " } else { "" });
                    shown.push_str(if sharp && (space || position == 0) { "0x" } else { "" });
                    _ = write!(shown, "{byte:02x}");
                }
                shown = if self.verb == 'X' { shown.to_uppercase() } else { shown };
            }
            'q' if sharp && !text.contains(|it: char| it == '`' || (it.is_control() && it != '\t')) => {
                shown = format!("`{text}`")
            }
            'q' => write_quoted(&mut shown, if end.is_some() { text.as_bytes() } else { bytes }, '"', plus),
            'v' if sharp && !self.flags.is_misused => write_quoted(&mut shown, bytes, '"', false),
            _ => return self.padded(text),
        }
        self.padded(&shown)
    }

    fn integer(&mut self, number: i64) -> Result<()> {
        let magnitude = number.unsigned_abs();
        let character = || u32::try_from(number).ok().and_then(char::from_u32).unwrap_or('\u{fffd}').to_string();
        let (prefix, digits) = match self.verb {
            'c' => return self.padded(&character()),
            'U' => return self.padded(&format!("U+{number:04X}")),
            'q' => {
                let mut quoted = String::new();
                write_quoted(&mut quoted, character().as_bytes(), '\'', self.flags.plus);
                return self.padded(&quoted);
            }
            'b' => ("0b", format!("{magnitude:b}")),
            'o' => ("0", format!("{magnitude:o}")),
            'O' => ("0o", format!("{magnitude:o}")),
            'x' => ("0x", format!("{magnitude:x}")),
            'X' => ("0X", format!("{magnitude:X}")),
            _ => ("", magnitude.to_string()),
        };
        let Flags { precision, zero, minus, width, sharp, .. } = self.flags;
        let sign = self.sign(number < 0);
        let least = precision.unwrap_or(if zero && !minus { width.saturating_sub(sign.len()) } else { 0 });
        let digits = if precision == Some(0) && number == 0 { "" } else { &digits };
        let prefix = if sharp || self.verb == 'O' { prefix } else { "" };
        self.spaced(&[sign, prefix, &"0".repeat(least.saturating_sub(digits.len())), digits].concat())
    }

    fn sign(&self, is_negative: bool) -> &'static str {
        match self.flags {
            _ if is_negative => "-",
            Flags { plus: true, is_misused, .. } if self.verb != 'v' || is_misused => "+",
            Flags { space: true, .. } => " ",
            _ => "",
        }
    }

    /// Pads a number that has all its zeros.
    fn spaced(&mut self, text: &str) -> Result<()> {
        let zero = std::mem::take(&mut self.flags.zero);
        self.padded(text).map(|()| self.flags.zero = zero)
    }

    fn float(&mut self, number: f64) -> Result<()> {
        if !number.is_finite() {
            let infinity = if number < 0.0 { "-Inf" } else { "+Inf" };
            return self.spaced(if number.is_nan() { "NaN" } else { infinity });
        }
        let Flags { precision, zero, minus, width, .. } = self.flags;
        // Rust panics at a larger precision.
        let precision = precision.map(|digits| digits.min(u16::MAX as usize - 1));
        self.budget.steps(8 + precision.unwrap_or(0))?;
        let digits = match self.verb {
            'f' | 'F' => format!("{:.*}", precision.unwrap_or(6), number.abs()),
            'e' | 'E' => with_go_exponent(&format!("{:.*e}", precision.unwrap_or(6), number.abs())),
            _ => format_float(number.abs(), precision),
        };
        let digits = if self.verb.is_uppercase() { digits.to_uppercase() } else { digits };
        let sign = self.sign(number.is_sign_negative());
        let zeros = if zero && !minus { width.saturating_sub(sign.len() + digits.len()) } else { 0 };
        self.spaced(&[sign, &"0".repeat(zeros), &digits].concat())
    }
}

/// As in `[1 2 3]`.
fn write_bytes(out: &mut String, bytes: &[u8]) {
    let words: [_; 256] = std::array::from_fn(|byte| {
        let digits = [byte / 100, byte / 10 % 10, byte % 10].map(|digit| b'0' + digit as u8);
        let skipped = usize::from(byte < 100) + usize::from(byte < 10);
        (std::array::from_fn::<_, 4, _>(|at| *digits.get(at + skipped).unwrap_or(&b' ')), 4 - skipped)
    });
    out.push('[');
    for chunk in bytes.chunks(1024) {
        let (mut text, mut length) = ([0; 4096], 0);
        for (word, size) in chunk.iter().map(|byte| &words[usize::from(*byte)]) {
            text[length..length + 4].copy_from_slice(word);
            length += size;
        }
        out.push_str(str::from_utf8(&text[..length]).unwrap_or_default());
    }
    out.truncate(out.len() - usize::from(!bytes.is_empty()));
    out.push(']');
}

/// `1e6` as `1e+06`.
fn with_go_exponent(scientific: &str) -> String {
    let (mantissa, exponent) = scientific.split_once('e').unwrap_or((scientific, "0"));
    format!("{mantissa}e{:+03}", exponent.parse().unwrap_or(0))
}

/// `%g` of a finite number.
pub fn format_float(number: f64, precision: Option<usize>) -> String {
    let rounded =
        precision.and_then(|digits| format!("{:.*e}", digits.max(1) - 1, number).parse().ok()).unwrap_or(number);
    let scientific = format!("{rounded:e}");
    let exponent = scientific.split_once('e').and_then(|(_, exponent)| exponent.parse().ok()).unwrap_or(0);
    match (-4..precision.map_or(6, |digits| digits.max(1) as i64)).contains(&exponent) {
        true => rounded.to_string(),
        false => with_go_exponent(&scientific),
    }
}
