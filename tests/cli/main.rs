//! Drives the real binary on real, temporary Git repositories.

mod action;
mod application_sets;
mod argocd;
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
mod resource_sets;
mod rules;
mod support;
mod tree;
mod variables;
