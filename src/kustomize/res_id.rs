//! kustomize's `ResId` and `Gvk`.

use std::fmt;

use ecow::EcoString;

use super::tables;
use crate::manifest::{Node, ObjectId};

/// `TotallyNotANamespace`, under which kustomize files cluster-scoped objects.
pub const NO_NAMESPACE: &str = "_non_namespaceable_";

/// Unlike a cluster, kustomize counts the API version as part of an id.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ResId {
    pub api_version: EcoString,
    pub kind: EcoString,
    pub name: EcoString,
    pub namespace: EcoString,
    pub is_cluster_scoped: bool,
}

impl ResId {
    pub fn of(node: &Node) -> Self {
        let text = |path| node.at(path).and_then(Node::as_scalar).map(|it| it.text.clone()).unwrap_or_default();
        let [api_version, kind, name, namespace] =
            ["apiVersion", "kind", "metadata.name", "metadata.namespace"].map(text);
        let is_cluster_scoped = tables::kind(&api_version, &kind).is_some_and(|kind| kind.is_cluster_scoped);
        Self { api_version, kind, name, namespace, is_cluster_scoped }
    }

    pub fn group(&self) -> &str {
        self.api_version.split_once('/').map_or("", |(group, _)| group)
    }

    pub fn version(&self) -> &str {
        self.api_version.split_once('/').map_or(&self.api_version, |(_, version)| version)
    }

    pub fn effective_namespace(&self) -> &str {
        if self.is_cluster_scoped { NO_NAMESPACE } else { self.namespace_or_default() }
    }

    pub fn namespace_or_default(&self) -> &str {
        if self.namespace.is_empty() { "default" } else { &self.namespace }
    }

    /// Equal for ids that name the same object.
    pub fn key(&self) -> [&str; 4] {
        [&self.name, &self.kind, self.effective_namespace(), &self.api_version]
    }
}

impl fmt::Display for ResId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        ObjectId::new(self.group(), &self.kind, &self.namespace, &self.name).fmt(f)
    }
}

/// A group, version and kind. An empty part matches any.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Gvk {
    pub group: EcoString,
    pub version: EcoString,
    pub kind: EcoString,
}

impl Gvk {
    pub fn from_node(node: &Node) -> Self {
        let [group, version, kind] = ["group", "version", "kind"].map(|key| node.text_at(key).into());
        Self { group, version, kind }
    }

    pub fn selects(&self, id: &ResId) -> bool {
        fits(&self.kind, &id.kind) && fits(&self.group, id.group()) && fits(&self.version, id.version())
    }

    pub fn covers(&self, other: &Self) -> bool {
        fits(&self.kind, &other.kind) && fits(&self.group, &other.group) && fits(&self.version, &other.version)
    }
}

pub fn fits(wanted: &str, actual: &str) -> bool {
    wanted.is_empty() || wanted == actual
}
