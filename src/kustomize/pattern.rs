//! The regular expressions in selectors. Nearly all are plain names, which need no compiling.

use ecow::EcoString;
use regex::{Regex, RegexBuilder};

use super::Result;
use crate::limits;
use crate::manifest::Span;

pub enum Pattern {
    Any,
    /// Text in which only `.` is special.
    Plain(EcoString),
    Regex(Regex),
}

impl Pattern {
    /// A pattern that must match all of a text. An empty one matches any.
    pub fn whole(pattern: &str, span: Span) -> Result<Self> {
        Ok(match pattern {
            "" | ".*" => Self::Any,
            _ if is_plain(pattern) => Self::Plain(pattern.into()),
            _ => Self::Regex(compile(&format!("^(?:{pattern})$"), span)?),
        })
    }

    pub fn matches(&self, text: &str) -> bool {
        match self {
            Self::Any => true,
            Self::Plain(pattern) => strip_plain(text, pattern) == Some(""),
            Self::Regex(regex) => regex.is_match(text),
        }
    }

    /// The one text that matches, if there is just one.
    pub fn literal(&self) -> Option<&str> {
        match self {
            Self::Plain(pattern) if !pattern.contains('.') => Some(pattern),
            _ => None,
        }
    }
}

pub fn is_plain(pattern: &str) -> bool {
    !pattern.contains(['\\', '+', '*', '?', '(', ')', '|', '[', ']', '{', '}', '^', '$'])
}

/// The rest of `text`, if it starts with the plain `pattern`.
pub fn strip_plain<'a>(text: &'a str, pattern: &str) -> Option<&'a str> {
    let mut rest = text.chars();
    pattern
        .chars()
        .all(|wanted| rest.next().is_some_and(|next| wanted == '.' || wanted == next))
        .then_some(rest.as_str())
}

/// Compiles a pattern in Go's syntax, where a brace that starts no repetition is itself, as in `${APP}`.
pub fn compile(pattern: &str, span: Span) -> Result<Regex> {
    let mut translated = String::with_capacity(pattern.len());
    let mut is_escaped = false;
    for (at, character) in pattern.char_indices() {
        let takes_braces = ["\\p", "\\P", "\\x"].iter().any(|escape| pattern[..at].ends_with(escape));
        if character == '{' && !is_escaped && !takes_braces && !starts_with_count(&pattern[at + 1..]) {
            translated.push('\\');
        }
        // Go's classes are ASCII, and so far smaller.
        match [('w', "word"), ('d', "digit"), ('s', "space")].iter().find(|it| is_escaped && it.0 == character) {
            Some((_, class)) => translated.replace_range(translated.len() - 1.., &format!("[[:{class}:]]")),
            None => translated.push(character),
        }
        is_escaped = character == '\\' && !is_escaped;
    }
    RegexBuilder::new(&translated).size_limit(limits::REGEX_BYTES).build().map_err(|error| {
        if let regex::Error::CompiledTooBig(limit) = error {
            return past_limit!(
                span,
                "this regular expression is larger than the limit of {limit} bytes once compiled"
            );
        }
        let error = error.to_string();
        let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
        fault!(span, "kustomize reads this as a regular expression, and it is not a valid one: {cause}")
    })
}

/// `2}`, `2,}` or `2,5}`.
fn starts_with_count(text: &str) -> bool {
    let is_digit = |character: char| character.is_ascii_digit();
    let rest = text.trim_start_matches(is_digit);
    rest.len() < text.len() && rest.strip_prefix(',').unwrap_or(rest).trim_start_matches(is_digit).starts_with('}')
}
