//! Why Helm refuses a release.

use std::fmt;

use ecow::EcoString;

use super::{File, template};
use crate::manifest::Fault;

pub enum Error<'a> {
    /// A file of the chart is wrong in itself.
    Chart(Fault),
    ReleaseName,
    Library,
    MissingDependency(EcoString),
    BadKubeVersion,
    /// The chart's `kubeVersion`, which rules out the cluster's.
    KubeVersion(EcoString),
    /// The keys that lead to a value which does not fit the schema.
    Schema(Vec<EcoString>),
    /// With the calls on the way to it, innermost first: Helm's name for a file, the file, and a line.
    Template(Box<template::Error>, Vec<(EcoString, &'a File, u32)>),
    /// What this template gives is not YAML, or is no mapping. The fault is at the line that gives it.
    Output(EcoString, &'a File, Fault),
}

impl From<Box<template::Error>> for Error<'_> {
    fn from(error: Box<template::Error>) -> Self {
        Self::Template(error, Vec::new())
    }
}

impl Error<'_> {
    /// Whether a missing dependency may be the cause, since its helpers and default values are missing too.
    pub fn may_lack_a_dependency(&self) -> bool {
        match self {
            Self::Template(error, _) => error.kind == template::ErrorKind::Execution,
            _ => matches!(self, Self::Schema(_) | Self::Output(..)),
        }
    }

    pub fn is_past_a_limit(&self) -> bool {
        match self {
            Self::Chart(fault) | Self::Output(_, _, fault) => fault.is_past_a_limit,
            Self::Template(error, _) => error.kind == template::ErrorKind::Limit,
            _ => false,
        }
    }
}

/// Without the place.
impl fmt::Display for Error<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Chart(fault) => f.write_str(&fault.message),
            Self::ReleaseName => f.write_str("a release's name must be a DNS name of at most 53 characters"),
            Self::Library => f.write_str("a library chart cannot be installed"),
            Self::MissingDependency(name) => write!(f, "the dependency `{name}` is not in the `charts` directory"),
            Self::BadKubeVersion => f.write_str("the version of Kubernetes is not a version"),
            Self::KubeVersion(range) => write!(f, "the chart requires kubeVersion {range}"),
            Self::Schema(keys) if keys.is_empty() => f.write_str("the values do not fit the chart's schema"),
            Self::Schema(keys) => write!(f, "the values do not fit the chart's schema at `{}`", keys.join(".")),
            Self::Template(error, _) => f.write_str(&error.message),
            Self::Output(name, _, fault) if fault.is_past_a_limit => {
                write!(f, "in what `{name}` gives, {}", fault.message)
            }
            // The parser's own words could quote a Secret.
            Self::Output(name, ..) => write!(f, "`{name}` gives invalid YAML"),
        }
    }
}
