//! YAML to objects that remember their file and line.

mod builder;
mod cache;
mod emit;
mod events;
mod id;
mod json;
mod libyaml;
mod node;
mod object;
mod parse;
mod precheck;
mod scalar;
mod span;

pub use cache::ParseCache;
pub use emit::{LOG_COMMANDS, breaks_plain_syntax, is_plain_word, needs_quotes, to_yaml};
pub use id::ObjectId;
pub use libyaml::deserialize;
pub use node::{Field, Map, Node, Value};
pub use object::{Object, Origin, Provenance, objects};
pub use parse::{Documents, Reader, decode, is_document_start, mentions, parse, parse_embedded};
pub use precheck::first_document;
pub use scalar::{Scalar, ScalarKind, Style};
pub use span::{Fault, FilePath, Span};
