//! Why a template does not parse or run, and where.

use ecow::{EcoString, eco_format};

use crate::budget::Exceeded;

pub type Result<T = super::Value> = std::result::Result<T, Box<Error>>;

/// Calls kept in an error's trace.
const TRACE: usize = 16;

#[derive(Clone, Debug)]
pub struct Error {
    pub kind: ErrorKind,
    /// It quotes the template, and no value unless the template hands one to `fail` or `required`.
    pub message: EcoString,
    /// The number of a file and a line in it, for each call on the way to the failure, innermost first.
    pub trace: Vec<(usize, u32)>,
    /// Where it is in the text that is being parsed or run.
    pub(super) offset: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    Syntax,
    /// The dialect has no function of this name, or its result cannot be known here.
    UnknownFunction(EcoString),
    Execution,
    /// One of [`crate::limits`].
    Limit,
}

impl Error {
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<EcoString>) -> Box<Self> {
        Box::new(Self { kind, message: message.into(), trace: Vec::new(), offset: None })
    }

    #[cold]
    pub(super) fn at(mut self: Box<Self>, offset: u32) -> Box<Self> {
        self.offset.get_or_insert(offset);
        self
    }

    /// Turns the offset in `source` into a line of the trace. A text given to `tpl` has no `file`, and adds none.
    #[cold]
    pub(super) fn leaving(mut self: Box<Self>, source: &str, file: Option<usize>) -> Box<Self> {
        let offset = self.offset.take().unwrap_or(0) as usize;
        if let Some(file) = file.filter(|_| self.trace.len() < TRACE) {
            let line = memchr::memchr_iter(b'\n', &source.as_bytes()[..offset]).count() + 1;
            self.trace.push((file, line as u32));
        }
        self
    }
}

impl From<Exceeded> for Box<Error> {
    #[cold]
    fn from(limit: Exceeded) -> Self {
        let subject = if matches!(limit, Exceeded::Steps) { "its templates take" } else { "a value nests" };
        Error::new(ErrorKind::Limit, eco_format!("{subject} {limit}"))
    }
}

/// An error of execution, with a formatted message.
macro_rules! failure {
    ($($message:tt)+) => {
        $crate::helm::template::Error::new($crate::helm::template::ErrorKind::Execution, ecow::eco_format!($($message)+))
    };
}

pub(super) use failure;
