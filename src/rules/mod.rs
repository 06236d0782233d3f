//! Judges a plan, or one fleet, under the repository's policy.

mod finding;

pub use finding::{Finding, Severity, Subject, Verdict};
