//! Places in the repository, and errors that point at one.

use std::fmt;

use ecow::EcoString;
use internment::Intern;

use crate::snapshot::ReadError;

/// A path from the repository's root, interned so that every node can carry one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FilePath(Intern<String>);

impl FilePath {
    pub fn new(path: &str) -> Self {
        Self(Intern::from_ref(path))
    }

    pub fn as_str(self) -> &'static str {
        self.0.as_ref()
    }

    /// Whether it is `SOURCE//PATH`, a file of another repository or of a download.
    pub fn is_in_another_source(self) -> bool {
        crate::snapshot::path::is_labelled(&self.0)
    }
}

impl fmt::Display for FilePath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

/// A line of a file, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub file: FilePath,
    pub line: u32,
}

impl Span {
    /// The first line of `path`, which stands for a whole file or directory.
    pub fn start_of(path: &str) -> Self {
        Self { file: FilePath::new(path), line: 1 }
    }

    pub fn at_line(self, line: u32) -> Self {
        Self { line, ..self }
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// Why some input cannot be used, and the line to look at. It never quotes a Secret's value.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{span}: {message}")]
pub struct Fault {
    pub span: Span,
    pub message: EcoString,
    /// Only one of [`crate::limits`] refuses it, so a controller may well have applied it.
    pub is_past_a_limit: bool,
}

impl Fault {
    pub fn new(span: Span, message: impl Into<EcoString>) -> Self {
        Self { span, message: message.into(), is_past_a_limit: false }
    }

    pub fn past_limit(span: Span, message: impl Into<EcoString>) -> Self {
        Self { is_past_a_limit: true, ..Self::new(span, message) }
    }

    pub fn unreadable(span: Span, error: ReadError) -> Self {
        Self { is_past_a_limit: error == ReadError::TooLarge, ..Self::new(span, error.to_string()) }
    }
}
