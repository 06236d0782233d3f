//! Dependencies that cannot be read. Each is replaced by a chart that only prints the values that it gets, so the
//! rest is still rendered, and Helm itself says which of them are switched on.

use ecow::EcoString;

use super::package::{File, Package};
use super::values::Digest;
use super::{Release, chart_unseen, roll_call};
use crate::kustomize::{Reason, Unseen};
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
    pub reason: Reason,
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

/// The dependency whose stand-in printed `output`, with its part of `values`.
pub fn unseen(
    shown: &str,
    output: &str,
    package: &Package,
    release: &Release,
    values: &Node,
) -> Option<(Unseen, Node)> {
    let template = package.path_of(shown)?;
    let absent = package.absent.iter().find(|it| path::strip(template, &it.directory) == Some(TEMPLATE))?;
    let (name, own) = roll_call::subchart(shown.strip_suffix(TEMPLATE)?, path::file_name(&absent.directory), values)?;
    let mut digest = Digest::default();
    digest.texts([output.trim(), &absent.repository, release.name, release.namespace]);
    let unseen = chart_unseen(name, &absent.version, digest, absent.reason.clone(), absent.span);
    Some((unseen, own))
}
