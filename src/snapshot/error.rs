//! Why a repository could not be read.

use std::fmt;

/// Ends the run with status 2.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{cause}")]
pub struct Error {
    pub cause: String,
    pub remedy: Option<String>,
}

impl Error {
    pub fn new(cause: impl fmt::Display, remedy: impl Into<String>) -> Self {
        Self { cause: cause.to_string(), remedy: Some(remedy.into()) }
    }

    pub(super) fn unreadable(path: &std::path::Path, reason: impl fmt::Display) -> Self {
        Self::new(format!("cannot read {}: {reason}", path.display()), "check that it exists and that you may read it")
    }
}
