//! What the config says about the repository's layout. It overrides the guesses.

use std::collections::BTreeMap;

use serde::Deserialize;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Layout {
    /// Directories; when there are any, no other root is looked for.
    pub roots: Vec<String>,
    /// Values that live only in the cluster.
    pub variables: BTreeMap<String, String>,
    pub clusters: BTreeMap<String, ClusterLayout>,
    /// A source (`Kind/namespace/name`, or a URL), and the directory here that it is built from.
    pub sources: BTreeMap<String, String>,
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
            cluster.server = cluster.server.take().or_else(|| other.server.clone());
        }
        layout
    }

    /// The values for `cluster`, weakest first.
    pub fn variables(&self, cluster: &str) -> impl Iterator<Item = (&String, &String)> {
        self.variables.iter().chain(self.clusters.get(cluster).into_iter().flat_map(|cluster| &cluster.variables))
    }
}
