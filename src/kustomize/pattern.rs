//! The regular expressions in selectors. Nearly all are plain names, which need no compiling.

use ecow::EcoString;

use super::Result;
use crate::go_regex::{self, Alphabet, Regex};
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
    let is_next = |wanted| rest.next().is_some_and(|next| wanted == '.' || wanted == next);
    pattern.chars().all(is_next).then_some(rest.as_str())
}

pub fn compile(pattern: &str, span: Span) -> Result<Regex> {
    go_regex::compile(pattern, Alphabet::Unicode, limits::REGEX_BYTES).map_err(|error| match error.size_limit() {
        Some(limit) => {
            past_limit!(span, "this regular expression is larger than the limit of {limit} bytes once compiled")
        }
        None => {
            let error = error.syntax_error().map_or_else(|| error.to_string(), ToString::to_string);
            let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
            fault!(span, "kustomize reads this as a regular expression, and it is not a valid one: {cause}")
        }
    })
}
