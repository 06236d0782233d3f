//! Drives the real binary on real, temporary Git repositories.

mod blame;
mod check;
mod discovery;
mod flux;
mod generated;
mod history;
mod properties;
mod support;
mod variables;
