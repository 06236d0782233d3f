//! Finds a chart in a tree, and gives it the shape that `helm package` would.

use super::prelude::*;
use super::unpack;
use crate::helm::version::Version;
use crate::manifest::{Node, Span, decode, parse};
use crate::snapshot::{EntryKind, Files, following_links};

const METADATA: &str = "Chart.yaml";

#[derive(Clone)]
pub struct LocalChart {
    pub version: String,
    files: Snapshot,
    /// Of its directory or its archive.
    path: String,
}

/// Each directory and archive that holds a chart of this name. With `takes_root`, a chart at the top has any name.
pub fn find(files: &Snapshot, name: &str, takes_root: bool) -> Vec<LocalChart> {
    let files = following_links(files.clone());
    let at =
        |path: &str, version: &str| LocalChart { version: version.into(), files: files.clone(), path: path.into() };
    let top = metadata(&*files, "").filter(|chart| takes_root || chart.text_at("name") == name);
    let mut found = Vec::from_iter(top.map(|chart| at("", chart.text_at("version"))));
    files.walk("", &mut |path, entry| {
        let archived =
            path::file_name(path).strip_prefix(name).and_then(|it| it.strip_prefix('-')?.strip_suffix(".tgz"));
        found.extend(archived.filter(|version| Version::parse(version).is_some()).map(|version| at(path, version)));
        let Some(chart) = (entry.kind == EntryKind::Directory).then(|| metadata(&*files, path)).flatten() else {
            return true;
        };
        found.extend((chart.text_at("name") == name).then(|| at(path, chart.text_at("version"))));
        false
    });
    found
}

fn metadata(files: &dyn Files, directory: &str) -> Option<Node> {
    let (bytes, start) = (files.read(&path::child(directory, METADATA)).ok()?, Span::start_of(METADATA));
    parse(&decode(&bytes, start.file).ok()?, start).ok()?.first().cloned()
}

impl LocalChart {
    pub fn packaged(&self) -> Result<Snapshot> {
        if self.files.is_file(&self.path) {
            return Ok(Arc::new(unpack(&self.read(&self.path)?, limits::CHART_BYTES)?));
        }
        let mut paths = Vec::new();
        self.gather(&self.path, "chart", 0, &mut paths);
        if paths.len() > limits::CHART_FILES {
            return Err(error!(Unsupported, "the chart has more than the limit of {} files", limits::CHART_FILES));
        }
        let files = paths.into_iter().map(|(from, to)| Ok((to, self.read(&from)?)));
        Ok(Arc::new(MemoryFiles::new(files.collect::<Result<Vec<_>>>()?)))
    }

    /// Pairs each file of the chart, and of its `file://` dependencies, with its path in the archive.
    fn gather(&self, directory: &str, prefix: &str, depth: usize, paths: &mut Vec<(String, String)>) {
        self.files.walk(directory, &mut |file, entry| {
            let inside = path::strip(file, directory).filter(|_| entry.kind == EntryKind::File);
            paths.extend(inside.map(|inside| (file.to_owned(), path::child(prefix, inside))));
            true
        });
        let chart = metadata(&*self.files, directory).filter(|_| depth < limits::CHART_DEPTH);
        for dependency in chart.iter().flat_map(|chart| chart.items_at("dependencies")) {
            let beside =
                dependency.text_at("repository").strip_prefix("file://").and_then(|it| path::join(directory, it));
            if let Some(beside) = beside.filter(|_| paths.len() <= limits::CHART_FILES) {
                self.gather(&beside, &format!("{prefix}/charts/{}", dependency.text_at("name")), depth + 1, paths);
            }
        }
    }

    fn read(&self, path: &str) -> Result<Arc<[u8]>> {
        self.files.read(path).map_err(|error| error!(Unsupported, "`{path}` cannot be read: {error}"))
    }
}
