//! What the config says about the repository's layout. It overrides the guesses.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::ControllerName;
use crate::manifest::Node;
use crate::snapshot::{Files, path};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Layout {
    /// When there are any, no other root is looked for.
    pub roots: Vec<RootLayout>,
    /// Values that live only in the cluster.
    pub variables: BTreeMap<String, String>,
    pub clusters: BTreeMap<String, ClusterLayout>,
    /// A source (`Kind/namespace/name`, or a URL), and the directory here that it is built from.
    pub sources: BTreeMap<String, String>,
}

/// One entry of `roots`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RootLayout {
    /// The cluster's, if that is not the path.
    pub name: Option<String>,
    pub path: String,
    /// From the chart's directory.
    pub value_files: Vec<String>,
    pub values: Option<Node>,
    pub controller: Option<ControllerName>,
}

impl RootLayout {
    pub fn is_glob(&self) -> bool {
        self.path.contains(['*', '?', '['])
    }

    /// Its path, whether or not that exists, or each directory that its glob matches.
    pub fn directories(&self, files: &dyn Files) -> Vec<String> {
        if !self.is_glob() || files.entry(&self.path).is_some() {
            return vec![self.path.clone()];
        }
        let mut directories = files.directories();
        directories.retain(|directory| path::matches(&self.path, directory));
        directories
    }
}

/// What is known of one cluster.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct ClusterLayout {
    /// Values that live only in this cluster.
    pub variables: BTreeMap<String, String>,
    /// The API server's URL. With it, ApplicationSets' `clusters` generators see this cluster.
    pub server: Option<String>,
    /// The labels that those generators select by.
    pub labels: BTreeMap<String, String>,
    /// The annotations that their templates read.
    pub annotations: BTreeMap<String, String>,
}

impl Layout {
    /// This layout, with every key that only `other` has: telling the gate a value changes nothing.
    pub fn completed_by(&self, other: &Self) -> Self {
        fn complete(own: &mut BTreeMap<String, String>, other: &BTreeMap<String, String>) {
            other.iter().for_each(|(key, value)| _ = own.entry(key.clone()).or_insert_with(|| value.clone()));
        }
        let mut layout = self.clone();
        complete(&mut layout.variables, &other.variables);
        complete(&mut layout.sources, &other.sources);
        for (name, other) in &other.clusters {
            let cluster = layout.clusters.entry(name.clone()).or_default();
            complete(&mut cluster.variables, &other.variables);
            complete(&mut cluster.labels, &other.labels);
            complete(&mut cluster.annotations, &other.annotations);
            cluster.server = cluster.server.take().or_else(|| other.server.clone());
        }
        layout
    }

    /// The values for `cluster`, weakest first.
    pub fn variables(&self, cluster: &str) -> impl Iterator<Item = (&String, &String)> {
        self.variables.iter().chain(self.clusters.get(cluster).into_iter().flat_map(|cluster| &cluster.variables))
    }
}
