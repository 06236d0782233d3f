//! Drives the real binary on real, temporary Git repositories.

mod check;
mod support;
