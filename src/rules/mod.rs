//! Judges a plan, or one fleet, under the repository's policy.

mod acknowledge;

pub mod catalogue;
mod change;
mod config;
mod custom;
mod finding;
mod gate;
mod ignore;
mod pattern;
mod prelude;
mod state;
pub mod stateful;
mod trailers;
mod wording;

pub use config::{Config, FILE_NAMES as CONFIG_FILES, Policy, Settings};
pub use finding::{Finding, Severity, Subject, Verdict};
pub use gate::Gate;
pub use trailers::{TRAILER, Trailers};
