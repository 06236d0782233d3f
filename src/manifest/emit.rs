//! Nodes as YAML that means the same to kubectl (YAML 1.1) and to kustomize.

use std::fmt::Write;

use super::scalar::yaml_1_1_bool;
use super::{Node, Scalar, ScalarKind, Value};

/// CI runners act on these anywhere in a line.
pub const LOG_COMMANDS: [&str; 2] = ["##[", "##vso["];

/// Appends `node` to `out` as one document, in block style with sorted keys.
pub fn to_yaml(node: &Node, out: &mut String) {
    write_node(node, 0, out);
}

/// Whether a string would be misread, or be no YAML at all, without quotes.
pub fn needs_quotes(text: &str) -> bool {
    breaks_plain_syntax(text)
        || ScalarKind::of(text) != ScalarKind::String
        || yaml_1_1_bool(text).is_some()
        || looks_numeric(text)
        || matches!(text, "<<" | "=")
}

/// Whether `text` cannot be an unquoted scalar of any type.
pub fn breaks_plain_syntax(text: &str) -> bool {
    let starts_badly = match text.as_bytes() {
        [b'-' | b'?' | b':'] | [b'-' | b'?' | b':', b' ', ..] => true,
        [] | [b'-', b'-', b'-', ..] | [b'.', b'.', b'.', ..] => true,
        [first, ..] => b" #,[]{}&*!|>'\"%@`".contains(first),
    };
    let has_indicator = || text.ends_with([' ', ':']) || text.contains(": ") || text.contains(" #");
    starts_badly || has_indicator() || has_escapes(text, |_| false)
}

/// Whether any character needs an escape, besides those that are `spared`.
fn has_escapes(text: &str, spared: impl Fn(char) -> bool) -> bool {
    // Without an early exit, this compiles to vector instructions.
    let is_plain = text.bytes().fold(true, |all, byte| all & (matches!(byte, b' '..=b'~') | spared(byte.into())));
    !is_plain && text.contains(|character| needs_escape(character) && !spared(character))
}

/// Some readers take more for a number than Go does: base 60, or digits past 64 bits.
fn looks_numeric(text: &str) -> bool {
    let digits = text.trim_start_matches(['+', '-']);
    let is_hex = digits.strip_prefix("0x").is_some_and(|rest| rest.bytes().all(|byte| byte.is_ascii_hexdigit()));
    let is_base_60 = digits.contains(':') && digits.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b':'));
    is_hex || is_base_60 || (digits.starts_with(|c: char| c.is_ascii_digit()) && digits.parse::<f64>().is_ok())
}

fn needs_escape(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

/// Writes from the current position, which is at column `indent`, through the last line's end.
fn write_node(node: &Node, indent: usize, out: &mut String) {
    match &node.value {
        Value::Scalar(scalar) => write_scalar(scalar, indent, out),
        Value::Seq(items) if items.is_empty() => out.push_str("[]\n"),
        Value::Map(map) if map.0.is_empty() => out.push_str("{}\n"),
        Value::Seq(items) => {
            for (index, item) in items.iter().enumerate() {
                pad(if index == 0 { 0 } else { indent }, out);
                out.push_str("- ");
                write_node(item, indent + 2, out);
            }
        }
        Value::Map(map) => {
            let mut fields: Vec<_> = map.0.iter().collect();
            fields.sort_by_key(|field| field.key.as_str());
            for (index, field) in fields.into_iter().enumerate() {
                pad(if index == 0 { 0 } else { indent }, out);
                write_string(&field.key, out);
                let is_list = !field.node.items().is_empty();
                let inner = if is_list { indent } else { indent + 2 };
                if is_list || !field.node.fields().is_empty() {
                    out.push_str(":\n");
                    pad(inner, out);
                } else {
                    out.push_str(": ");
                }
                write_node(&field.node, inner, out);
            }
        }
    }
}

fn write_scalar(scalar: &Scalar, indent: usize, out: &mut String) {
    match scalar.kind {
        ScalarKind::String if fits_a_block(&scalar.text) => return write_block(&scalar.text, indent.max(2), out),
        ScalarKind::String | ScalarKind::Timestamp => write_string(&scalar.text, out),
        ScalarKind::Float if !scalar.as_float().is_some_and(f64::is_finite) => out.push_str(&scalar.text),
        _ => out.push_str(&scalar.canonical_text()),
    }
    out.push('\n');
}

fn fits_a_block(text: &str) -> bool {
    text.contains('\n')
        && !text.starts_with([' ', '\n', '\t'])
        && !text.ends_with("\n\n")
        && !may_command_a_log(text)
        && !has_escapes(text, |character| matches!(character, '\n' | '\t'))
}

/// CI runners act on these, so such text is written on one line, in quotes and with the bracket escaped.
fn may_command_a_log(text: &str) -> bool {
    text.contains("##") && LOG_COMMANDS.iter().any(|command| text.contains(command))
        || text.contains("::") && text.lines().any(|line| line.trim_start().starts_with("::"))
}

fn write_block(text: &str, indent: usize, out: &mut String) {
    out.push_str(if text.ends_with('\n') { "|\n" } else { "|-\n" });
    for line in text.lines() {
        pad(if line.is_empty() { 0 } else { indent }, out);
        out.push_str(line);
        out.push('\n');
    }
}

/// A fast test for a word or a path that needs no quotes, as nearly every key and value is.
pub fn is_plain_word(text: &str) -> bool {
    let is_safe = |byte: &u8| byte.is_ascii_alphanumeric() | matches!(byte, b'.' | b'/' | b'-' | b'_');
    // No word for a boolean or for null is longer than `false`.
    text.starts_with(|first: char| first.is_ascii_alphabetic())
        && text.as_bytes().iter().fold(true, |all, byte| all & is_safe(byte))
        && (text.len() > 5 || (ScalarKind::of(text) == ScalarKind::String && yaml_1_1_bool(text).is_none()))
}

fn write_string(text: &str, out: &mut String) {
    let is_word = is_plain_word(text);
    let is_command = !is_word && may_command_a_log(text);
    if is_word || !(is_command || needs_quotes(text)) {
        return out.push_str(text);
    }
    out.push('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => out.extend(['\\', character]),
            '\n' => out.push_str("\\n"),
            '[' if is_command => out.push_str("\\u005B"),
            _ if needs_escape(character) => _ = write!(out, "\\u{:04X}", u32::from(character)),
            _ => out.push(character),
        }
    }
    out.push('"');
}

fn pad(width: usize, out: &mut String) {
    const SPACES: &str = "                                ";
    (0..width).step_by(SPACES.len()).for_each(|done| out.push_str(&SPACES[..SPACES.len().min(width - done)]));
}

#[cfg(test)]
mod tests {
    use super::super::{Span, parse};
    use super::*;

    #[test]
    fn any_string_reads_back_the_same_under_yaml_1_1() {
        let pieces = [
            "", "a", "yes", "1", "0x", "_", ".", "e", "-", ":", " ", "#", "\n", "\t", "\"", "é", "\u{1b}", "~", "{",
            "::", "##[",
        ];
        let span = Span::start_of("f");
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let text: String = (0..random.usize(1..5)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let string = Node::string(text.as_str(), span);
            let node = Node::map([(text.as_str(), Node::seq([string.clone()], span)), ("key", string)], span);
            let mut yaml = String::new();
            to_yaml(&node, &mut yaml);
            assert_eq!(parse(&yaml, span).unwrap()[0].clone().into_yaml_1_1(), node, "{yaml}");
            assert!(!may_command_a_log(&yaml), "{yaml}");
        }
    }
}
