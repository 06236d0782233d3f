//! Dependencies that cannot be read. Each is replaced by a chart that only prints the values that it gets, so the
//! rest is still rendered, and Helm itself says which of them are switched on.

use ecow::{EcoString, eco_format};

use super::package::{DEFAULTS, File, Package};
use super::values::{self, Digest};
use super::{Release, chart_unseen};
use crate::kustomize::Unseen;
use crate::manifest::{Node, Span};
use crate::snapshot::path;

/// No range need be solved, since the chart that asks for a stand-in is made to ask for this version.
pub const VERSION: &str = "0.0.0";
const TEMPLATE: &str = "templates/prunelint-stand-in.yaml";

pub struct Absent {
    /// Of its stand-in, among the package's files.
    pub directory: String,
    pub repository: EcoString,
    pub version: EcoString,
    pub reason: EcoString,
    pub span: Span,
}

impl Absent {
    pub fn stand_in(&self) -> [(String, File); 2] {
        let chart =
            serde_json::json!({"apiVersion": "v2", "name": path::file_name(&self.directory), "version": VERSION});
        [("Chart.yaml", chart.to_string()), (TEMPLATE, "digest: x{{ toJson .Values | sha256sum }}\n".into())]
            .map(|(name, text)| (path::child(&self.directory, name), File::made_up(text, self.span)))
    }
}

/// Whether the file that Helm calls `shown` is a stand-in's.
pub fn is_stand_in(shown: &str) -> bool {
    shown.ends_with(TEMPLATE)
}

/// The dependency whose stand-in printed `output`, with its part of the release's values.
pub fn unseen(shown: &str, output: &str, package: &Package, release: &Release, given: &Node) -> Option<(Unseen, Node)> {
    let template = package.path_of(shown)?;
    let absent = package.absent.iter().find(|it| path::strip(template, &it.directory) == Some(TEMPLATE))?;
    // Helm's path is `top/charts/KEY/charts/KEY/templates/FILE`.
    let keys: Vec<_> = shown.strip_suffix(TEMPLATE)?.split_terminator('/').skip(2).step_by(2).collect();
    let mut all = package.files.get(DEFAULTS).and_then(|it| it.values().ok()).unwrap_or(Node::empty_map(absent.span));
    values::merge(&mut all, given);
    let own = keys.iter().try_fold(&all, |node, key| node.get(key)).cloned();

    let name = match (path::file_name(&absent.directory), *keys.last()?) {
        (name, alias) if name == alias => name.into(),
        (name, alias) => eco_format!("{name} as {alias}"),
    };
    let mut digest = Digest::default();
    digest.texts([output.trim(), &absent.repository, release.name, release.namespace]);
    let unseen = chart_unseen(name, &absent.version, digest, absent.reason.clone(), absent.span);
    Some((unseen, own.unwrap_or(Node::empty_map(absent.span))))
}
