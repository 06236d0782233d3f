//! The words for what is unseen, and the flag or the config's lines that would make it seen.

use std::fmt;

use super::prelude::*;
use crate::kustomize::{InputKind, Reason, Unseen};

impl fmt::Display for InputKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Application => "Application",
            Self::Jsonnet => "Jsonnet file",
            Self::Build => "build",
            Self::Chart => "chart",
            Self::Dependency => "dependency",
            Self::Generator => "generator",
            Self::Input => "input",
            Self::KustomizePlugin | Self::Plugin => "plugin",
            Self::RemoteBase => "remote base",
            Self::Source => "source",
            Self::Submodule => "submodule",
            Self::Template => "template",
            Self::Variable => "variable",
        })
    }
}

/// The flag or config key that would have the input read.
pub fn way_to_read(reason: &Reason) -> Option<&'static str> {
    match reason {
        Reason::NotFetched => Some("--fetch"),
        Reason::UnknownSource(_) => Some("sources:"),
        Reason::UnregisteredClusters => Some("clusters:"),
        Reason::ClusterVariable => Some("variables:"),
        Reason::InChart(_, reason) | Reason::NeedsDependency(_, reason) => way_to_read(reason),
        _ => None,
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words = match self {
            Self::Skipped => "the change does not touch it",
            Self::NotFetched => "it is not in this repository; `--fetch` downloads it",
            Self::DownloadFailed(cause) => &format!("it was not downloaded: {cause}"),
            Self::Remote => "it is not in this repository",
            Self::UnknownSource(name) => &format!(
                "it is not this repository; if it is built from a directory here, put `sources: {{{name:?}: DIR}}` in the config"
            ),
            Self::OtherRepository => "it is in another repository",
            Self::NotInClone(name) => &format!("`{name}` is not in this clone; `git fetch --tags origin` may bring it"),
            Self::SourceNotApplied(id) => &format!("no owner applies its source, {id}"),
            Self::ChartRepository => "it is a chart repository",
            Self::NoChart => "it names no chart",
            Self::EmptyArtifact => "it copies nothing",
            Self::CopyStrategy(strategy) => &format!("it is made with the strategy `{strategy}`"),
            Self::Program => "it is a program, and none is run",
            Self::Service => "it asks a service, which is not done offline",
            Self::UnregisteredClusters => {
                "this repository does not register its clusters; \
                `clusters: {NAME: {server: URL, labels: {}, annotations: {}}}` in the config can"
            }
            Self::ClusterVariable => {
                "it depends on a variable that is only in the cluster; `variables: {NAME: VALUE}` in the config gives one"
            }
            Self::ClusterParameter => "it depends on a value that is only in the cluster",
            Self::ClusterValues(id) => &format!("its values come from {id}, which is only in the cluster"),
            Self::OptionalValues => "no owner applies these optional values, so they are taken to be absent",
            Self::RemoteValues => "some of its values come from a URL",
            Self::FileOfRemoteChart => "a parameter is read from a file of the chart",
            Self::Encrypted => "it depends on a value that is encrypted",
            Self::UnknownFunction(name) => &format!("its template calls `{name}`, whose result cannot be known here"),
            Self::KubeVersion => "it depends on the cluster's version of Kubernetes",
            Self::Lookup => "it does not render without a cluster to ask",
            Self::FailedBefore(complaint) => &format!("it does not build before the change: {complaint}"),
            Self::MissingBefore => "its path does not exist before the change",
            Self::NeedsDependency(name, reason) => &format!("it needs its dependency `{name}`, and {reason}"),
            Self::InChart(chart, reason) => &format!("it belongs to the chart `{chart}`, and {reason}"),
        };
        f.write_str(words)
    }
}

/// The config's key, and the line under it, that would have the input read.
pub fn config_lines(input: &Unseen) -> Option<(&'static str, String)> {
    let line = match &input.reason {
        Reason::UnknownSource(name) => format!("{}: DIRECTORY", json!(name)),
        Reason::ClusterVariable if !input.holds_objects() => format!("{}: VALUE", json!(input.name)),
        Reason::UnregisteredClusters => "NAME: {server: URL, labels: {}, annotations: {}}".into(),
        _ => return None,
    };
    Some((way_to_read(&input.reason)?, line))
}
