//! Why something was not downloaded.

use std::fmt;

use ecow::EcoString;

use super::prelude::*;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ErrorKind {
    /// The server has no such version, or what it has is damaged, so the controller cannot get it either.
    Missing,
    /// The server wants credentials, or the address is not one that may be contacted.
    Refused,
    /// The server cannot be reached, fails, or limits the rate.
    Outage,
    /// It is past a limit, or in a form that is not read.
    Unsupported,
    /// The local source holds it, but not at this version as far as can be told.
    OtherVersion,
    /// It would be read, but the [`super::Mode`] leaves that for later.
    Deferred,
    /// It would take a download, and those are off.
    Offline,
}

/// Its words are clauses for people, and never hold a credential.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Error {
    pub kind: ErrorKind,
    pub cause: EcoString,
    pub remedy: Option<EcoString>,
    /// The least time to wait, if another attempt may succeed.
    pub(super) retry_after: Option<Duration>,
    /// No connection came about.
    pub(super) is_unreachable: bool,
}

impl Error {
    pub fn new(kind: ErrorKind, cause: impl Into<EcoString>) -> Self {
        let retry_after = (kind == ErrorKind::Outage).then_some(Duration::ZERO);
        Self { kind, cause: cause.into(), remedy: None, retry_after, is_unreachable: false }
    }

    pub fn with_remedy(self, remedy: impl Into<EcoString>) -> Self {
        Self { remedy: Some(remedy.into()), ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.cause)?;
        self.remedy.iter().try_for_each(|remedy| write!(f, "; {remedy}"))
    }
}

/// An [`Error`] of one kind, with a formatted cause.
macro_rules! error {
    ($kind:ident, $($cause:tt)+) => {
        $crate::fetch::Error::new($crate::fetch::ErrorKind::$kind, ecow::eco_format!($($cause)+))
    };
}
pub(super) use error;
