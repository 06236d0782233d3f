//! Drives the real binary on real, temporary Git repositories.

mod action;
mod blame;
mod check;
mod ci;
mod diff;
mod discovery;
mod fetch;
mod fix;
mod flux;
mod generated;
mod helm;
mod history;
mod hooks;
mod hub;
mod masking;
mod policy;
mod properties;
mod reports;
mod rules;
mod support;
mod tree;
mod variables;
