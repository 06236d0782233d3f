//! Reads a chart from a directory or an archive, with all that is in its `charts` directory.

use std::sync::Arc;

use ecow::{EcoString, eco_format};
use foldhash::HashMap;
use parking_lot::Mutex;

use super::chart::Parsed;
use super::ignore::Ignore;
use super::schema::Schema;
use super::{Chart, File, Metadata, values};
use crate::limits;
use crate::manifest::{Fault, Node, Span};
use crate::snapshot::{EntryKind, Files, MemoryFiles, ReadError, path};

/// Templates kept, so that a walk through history stays bounded.
const CACHED_TEMPLATES: usize = 20_000;

/// A chart's directory or archive in some tree.
#[derive(Clone, Copy)]
pub struct ChartLocation<'a> {
    pub files: &'a dyn Files,
    pub directory: &'a str,
    /// For a packaged chart, the line to report in the place of any line of its files.
    pub packaged_at: Option<Span>,
}

impl ChartLocation<'_> {
    pub fn file(&self, name: &str) -> Result<Option<File>, Fault> {
        let path = path::child(self.directory, name);
        let span = self.packaged_at.unwrap_or_else(|| Span::start_of(&self.files.origin(&path)));
        match self.files.read(&path) {
            Ok(bytes) => {
                let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).map(Arc::from).unwrap_or(bytes);
                Ok(Some(File { name: name.into(), bytes, span, has_lines: self.packaged_at.is_none(), parsed: None }))
            }
            Err(ReadError::Missing) => Ok(None),
            Err(error) => Err(Fault::unreadable(span, error)),
        }
    }

    /// The names of the chart's own files, and the paths of the subcharts in its `charts` directory.
    fn list(&self, (ignore, top): (&Ignore, &str)) -> Result<(Vec<String>, Vec<String>), Fault> {
        let (mut names, mut vendored, mut stray) = (Vec::new(), Vec::new(), None);
        self.files.walk(self.directory, &mut |found, entry| {
            let is_directory = entry.kind == EntryKind::Directory;
            let name = path::strip(found, self.directory).unwrap_or(found);
            let is_chart = || name.ends_with(".tgz") || self.files.is_file(&path::child(found, "Chart.yaml"));
            match name.strip_prefix("charts/").filter(|name| !name.ends_with(".prov")) {
                _ if ignore.excludes(path::strip(found, top).unwrap_or(found), is_directory) => {}
                Some(name) if name.starts_with(['_', '.']) => {}
                Some(name) if !name.contains('/') && is_chart() => vendored.push(found.to_owned()),
                Some(_) if entry.kind == EntryKind::File => _ = stray.get_or_insert_with(|| found.to_owned()),
                Some(_) => return is_directory,
                None if entry.kind == EntryKind::File => names.push(name.to_owned()),
                None => return true,
            }
            false
        });
        let Some(stray) = stray else { return Ok((names, vendored)) };
        let span = self.packaged_at.unwrap_or_else(|| Span::start_of(&self.files.origin(&stray)));
        Err(Fault::new(span, "Helm refuses a file in `charts` that is neither a `.tgz` nor part of a chart"))
    }

    pub fn mapping(&self, name: &str) -> Result<Option<Node>, Fault> {
        self.file(name)?.map(|file| file.values()).transpose()
    }
}

pub struct Loader {
    unpack: fn(&[u8]) -> Result<MemoryFiles, EcoString>,
    /// Each distinct template is parsed once, whichever charts and revisions have it.
    templates: Mutex<HashMap<Arc<[u8]>, Arc<Parsed>>>,
}

/// Loads one chart with its dependencies, and counts their bytes and files.
pub struct ChartLoad<'a> {
    loader: &'a Loader,
    bytes: u64,
    files: usize,
}

impl Loader {
    pub fn new(unpack: fn(&[u8]) -> Result<MemoryFiles, EcoString>) -> Self {
        Self { unpack, templates: Mutex::default() }
    }

    /// All that is loaded through the result counts as one chart for the limits.
    pub fn begin(&self) -> ChartLoad<'_> {
        ChartLoad { loader: self, bytes: 0, files: 0 }
    }

    fn parsed(&self, bytes: &Arc<[u8]>) -> Arc<Parsed> {
        let mut templates = self.templates.lock();
        if templates.len() == CACHED_TEMPLATES {
            templates.clear();
        }
        templates.entry(bytes.clone()).or_default().clone()
    }
}

impl ChartLoad<'_> {
    /// The chart at `place`, which the line `span` asks for, `depth` levels below the chart at the top.
    pub fn chart(&mut self, place: ChartLocation, span: Span, depth: usize) -> Result<Chart, Fault> {
        if place.files.is_file(place.directory)
            && let Some(file) = place.file("")?
        {
            let archive = (self.loader.unpack)(&file.bytes).map_err(|why| Fault::new(file.span, why))?;
            return self.archive(&archive, file.span, depth);
        }
        // Helm has already applied an archive's ignore file.
        let ignore = place.file(".helmignore")?.filter(|_| place.packaged_at.is_none());
        let ignore = ignore.as_ref().map(Ignore::read).transpose()?.unwrap_or_default();
        self.directory(place, (&ignore, place.directory), span, depth)
    }

    /// The chart in the one directory of an unpacked archive.
    pub fn archive(&mut self, archive: &dyn Files, span: Span, depth: usize) -> Result<Chart, Fault> {
        let listing = archive.list("").unwrap_or_default();
        let top = listing.iter().find(|(_, entry)| entry.kind == EntryKind::Directory).map_or("", |(name, _)| name);
        let place = ChartLocation { files: archive, directory: top, packaged_at: Some(span) };
        self.directory(place, (&Ignore::default(), top), span, depth)
    }

    /// `ignore` is the ignore file of the outermost directory, with that directory.
    fn directory(
        &mut self,
        place: ChartLocation,
        ignore: (&Ignore, &str),
        span: Span,
        depth: usize,
    ) -> Result<Chart, Fault> {
        if depth > limits::CHART_DEPTH {
            let message = eco_format!("charts nest deeper than the limit of {} levels", limits::CHART_DEPTH);
            return Err(Fault::past_limit(span, message));
        }
        let (names, vendored) = place.list(ignore)?;
        let files = self.files(place, &names, span)?;
        let mapping = |name| files.iter().find(|file| file.name == name).map(File::mapping).transpose();
        let Some(mut metadata) = mapping("Chart.yaml")? else {
            let origin = place.files.origin(place.directory);
            return Err(Fault::new(span, eco_format!("`{}` has no Chart.yaml", path::display(&origin))));
        };
        mapping("requirements.yaml")?.inspect(|requirements| values::merge(&mut metadata, requirements));
        let mut chart = Chart {
            metadata: Metadata::read(values::with_last_keys(metadata))?,
            defaults: mapping("values.yaml")?.unwrap_or(Node::empty_map(span)),
            schema: files.iter().find(|file| file.name == "values.schema.json").map(Schema::new),
            directory: place.packaged_at.is_none().then(|| place.directory.into()),
            stand_in: None,
            subcharts: Vec::new(),
            files,
        };
        for directory in &vendored {
            let place = ChartLocation { directory, ..place };
            chart.subcharts.push(match place.files.is_directory(directory) {
                true => self.directory(place, ignore, span, depth + 1)?,
                false => self.chart(place, span, depth + 1)?,
            });
        }
        Ok(chart)
    }

    fn files(&mut self, place: ChartLocation, names: &[String], span: Span) -> Result<Vec<File>, Fault> {
        let mut files = Vec::with_capacity(names.len());
        for name in names {
            let Some(mut file) = place.file(name)? else { continue };
            (self.bytes, self.files) = (self.bytes + file.bytes.len() as u64, self.files + 1);
            if self.bytes > limits::CHART_BYTES || self.files > limits::CHART_FILES {
                let (size, count) = (limits::CHART_BYTES >> 20, limits::CHART_FILES);
                let message = eco_format!("the chart is larger than the limit of {size} MiB or {count} files");
                return Err(Fault::past_limit(span, message));
            }
            file.parsed = name.starts_with("templates/").then(|| self.loader.parsed(&file.bytes));
            files.push(file);
        }
        Ok(files)
    }
}
