//! prunelint: `terraform plan` for GitOps deletes.
//!
//! Data flows one way, and a module uses only those declared before it. The library exists for the
//! binary and its tests, and is no stable interface.

pub mod limits;

pub mod budget;

pub mod basics;

pub mod go_regex;

pub mod system;

pub mod process;

pub mod snapshot;

pub mod manifest;

pub mod helm;

pub mod fetch;

pub mod kustomize;

pub mod jsonnet;

pub mod render;

pub mod controllers;

pub mod discovery;

pub mod plan;

pub mod remedy;

pub mod fix;

pub mod rules;

pub mod migrate;

pub mod report;

pub mod forge;

pub mod cli;
