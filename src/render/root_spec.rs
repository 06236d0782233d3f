//! What a root applies when the repository does not commit its spec.

use super::ControllerName;
use crate::manifest::Node;
use crate::snapshot::path;

pub const CHART_FILE: &str = "Chart.yaml";

#[derive(Clone, Debug, PartialEq, Hash)]
pub struct RootSpec {
    pub directory: String,
    pub targets: Vec<BuildTarget>,
    pub controller: Option<ControllerName>,
    /// It is one app and not a whole cluster, so taking its directory away retires it.
    pub is_one_app: bool,
}

impl RootSpec {
    pub fn of(target: BuildTarget, controller: Option<ControllerName>) -> Self {
        Self { directory: target.directory().into(), targets: vec![target], controller, is_one_app: false }
    }
}

/// One thing that can be applied with no owner at hand. All paths are from the repository's root.
#[derive(Clone, Debug, PartialEq, Hash)]
pub enum BuildTarget {
    /// Its kustomization or else, as in Flux, every manifest below it that is not in one of `skipped`.
    Tree {
        path: String,
        skipped: Vec<String>,
    },
    /// Its kustomization or else, as in Argo CD, the manifests in the directory itself.
    Directory(String),
    File(String),
    Chart {
        path: String,
        value_files: Vec<String>,
        values: Option<Node>,
    },
    Jsonnet(String),
}

impl BuildTarget {
    pub fn path(&self) -> &str {
        let (Self::Tree { path, .. }
        | Self::Directory(path)
        | Self::File(path)
        | Self::Chart { path, .. }
        | Self::Jsonnet(path)) = self;
        path
    }

    pub fn directory(&self) -> &str {
        if matches!(self, Self::File(_) | Self::Jsonnet(_)) { path::parent(self.path()) } else { self.path() }
    }

    pub fn value_files(&self) -> &[String] {
        if let Self::Chart { value_files, .. } = self { value_files } else { &[] }
    }
}
