//! What the files of a local chart tell when it cannot be rendered.

use ecow::EcoString;

use super::{Release, values, values_files};
use crate::helm::ChartLocation;
use crate::limits;
use crate::manifest::{Fault, Node};
use crate::render::Fingerprint;
use crate::snapshot::{EntryKind, Files, path};

pub const METADATA: &str = "Chart.yaml";
pub const DEFAULTS: &str = "values.yaml";

pub fn mapping(files: &dyn Files, directory: &str, name: &str) -> Result<Option<Node>, Fault> {
    ChartLocation { files, directory, packaged_at: None }.mapping(name)
}

/// The entries of the chart's `dependencies`.
pub fn dependencies(files: &dyn Files, directory: &str) -> Vec<Node> {
    let listed = |name| Some(mapping(files, directory, name).ok()??.at("dependencies")?.items().to_vec());
    listed("requirements.yaml").or_else(|| listed(METADATA)).unwrap_or_default()
}

/// The directory that a dependency names with `file://`.
pub fn dependency(directory: &str, entry: &Node) -> Option<String> {
    path::join(directory, entry.text_at("repository").strip_prefix("file://")?)
}

/// `path`, and the directories of its `file://` dependencies at any depth.
pub fn with_local_dependencies(files: &dyn Files, path: &str) -> Vec<String> {
    let mut charts = vec![path.to_owned()];
    for index in 0..limits::CHART_FILES {
        let Some(directory) = charts.get(index).cloned() else { break };
        for entry in dependencies(files, &directory) {
            charts.extend(dependency(&directory, &entry).filter(|found| !charts.contains(found)));
        }
    }
    charts
}

/// Differs whenever a file of the chart at `path`, or of a local dependency, does.
pub fn fingerprint(files: &dyn Files, path: &str) -> String {
    let mut digest = Fingerprint::default();
    for directory in with_local_dependencies(files, path) {
        files.entry(&directory).filter(|it| it.kind == EntryKind::File).inspect(|it| digest.bytes(it.id.as_bytes()));
        files.walk(&directory, &mut |found, entry| {
            // Looking the file up is what makes a memoised caller depend on it.
            if let Some(file) = files.entry(found).filter(|_| entry.kind == EntryKind::File) {
                digest.texts(path::strip(found, &directory));
                digest.bytes(file.id.as_bytes());
            }
            true
        });
    }
    digest.finish()
}

/// The chart's name, which stays when its directory moves.
pub fn name(files: &dyn Files, directory: &str) -> EcoString {
    let metadata = mapping(files, directory, METADATA).ok().flatten();
    metadata.as_ref().and_then(|it| it.at("name")).map_or(path::file_name(directory), Node::text).into()
}

/// The values that the chart's files give a release.
pub fn values(files: &dyn Files, directory: &str, release: &Release) -> Result<Node, Fault> {
    let given = values_files(release, None)?;
    let are_replaced = release.replaces_defaults && !given.fields().is_empty();
    let defaults = mapping(files, directory, DEFAULTS)?.filter(|_| !are_replaced);
    let mut values = defaults.unwrap_or_else(|| Node::empty_map(release.span));
    values::merge(&mut values, &given);
    Ok(values)
}
