//! Go's `text/template` with Sprig. Helm, ApplicationSets and ResourceSets differ only in their [`Dialect`].

mod derived;
mod encoding;
mod error;
mod exec;
pub mod functions;
mod literal;
mod methods;
mod parse;
mod print;
mod syntax;
mod value;

pub use derived::DerivedText;
pub use encoding::{JsonStyle, Numbers, from_json, from_node, scalar_as_text, to_json, to_json_text};
pub use error::{Error, ErrorKind, Result};
pub use exec::{Executor, Lookup, Mark};
pub use print::format_float;
pub use syntax::Template;
pub use value::{ListType, Map, MapType, Struct, Value};

use functions::Library;

pub type Budget = crate::budget::Budget<Box<Error>>;

/// How a program sets up its templates.
#[derive(Clone, Copy)]
pub struct Dialect {
    pub delimiters: [&'static str; 2],
    pub library: &'static Library,
    pub missing_key: MissingKey,
}

/// Go's option `missingkey`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MissingKey {
    Invalid,
    Zero,
    Error,
}

/// Runs `work` with room for a template at its deepest nesting, or for a walk through the deepest value.
fn with_stack<T>(work: impl FnOnce() -> T) -> T {
    const ROOM: usize = if cfg!(debug_assertions) { 1 << 20 } else { 256 << 10 };
    stacker::maybe_grow(ROOM, 8 * ROOM, work)
}
