//! A chart's files with all its dependencies unpacked in place: the whole of what `helm` is shown.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use ecow::{EcoString, eco_format};
use foldhash::HashMap;

use super::absent::{self, Absent};
use super::values::{self, Digest};
use super::{Chart, Obstacle, Release, RemoteChart, roll_call};
use crate::kustomize::Reason;
use crate::manifest::{Fault, Node, Span, decode, parse};
use crate::render::reach::Access;
use crate::snapshot::{EntryKind, Files, ReadError, path};
use crate::{fetch, limits};

pub const DEFAULTS: &str = "values.yaml";

pub struct File {
    pub bytes: Arc<[u8]>,
    /// Its first line if it is a file of the repository, else the line that brings it in.
    pub span: Span,
    pub has_lines: bool,
}

impl File {
    pub fn made_up(text: String, span: Span) -> Self {
        Self { bytes: text.into_bytes().into(), span, has_lines: false }
    }

    pub fn line(&self, line: u32) -> Span {
        if self.has_lines { self.span.at_line(line) } else { self.span }
    }

    pub fn values(&self) -> Result<Node, Fault> {
        let documents = decode(&self.bytes, self.span.file).and_then(|text| parse(&text, self.span.at_line(1)));
        let values = documents.and_then(|documents| values::from_documents(&documents, self.span));
        match self.has_lines {
            true => values,
            false => values.map(|it| it.placed_at(self.span)).map_err(|fault| Fault { span: self.span, ..fault }),
        }
    }
}

pub struct Package {
    pub name: EcoString,
    /// By path from the chart's directory. A dependency is at `charts/NAME`.
    pub files: BTreeMap<String, File>,
    /// The line that picks the chart.
    pub span: Span,
    /// The dependencies for which `files` has a stand-in.
    pub absent: Vec<Absent>,
    /// The names of dependencies, by their aliases.
    pub aliases: HashMap<EcoString, EcoString>,
    /// The names of the dependencies that are libraries.
    pub libraries: BTreeSet<EcoString>,
    bytes: u64,
}

/// A chart's directory in some tree.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub files: &'a dyn Files,
    pub directory: &'a str,
    /// The line that stands for all its files, unless they are the repository's own.
    pub stand_in: Option<Span>,
}

impl Place<'_> {
    fn file(&self, name: &str) -> Result<Option<File>, Fault> {
        let path = path::child(self.directory, name);
        let span = self.stand_in.unwrap_or_else(|| Span::start_of(&self.files.origin(&path)));
        match self.files.read(&path) {
            Ok(bytes) => Ok(Some(File { bytes, span, has_lines: self.stand_in.is_none() })),
            Err(ReadError::Missing) => Ok(None),
            Err(error) => Err(Fault::unreadable(span, error)),
        }
    }

    pub fn mapping(&self, name: &str) -> Result<Option<Node>, Fault> {
        self.file(name)?.map(|file| file.values()).transpose()
    }

    /// The `dependencies` of the first of these files that has any.
    pub fn dependencies(&self, names: [&str; 2]) -> Result<Vec<Node>, Fault> {
        for name in names {
            if let Some(listed) = self.mapping(name)?.as_ref().and_then(|it| it.at("dependencies")) {
                return Ok(listed.items().to_vec());
            }
        }
        Ok(Vec::new())
    }
}

pub const DECLARED: [&str; 2] = ["Chart.yaml", "requirements.yaml"];
const LOCKED: [&str; 2] = ["Chart.lock", "requirements.lock"];

/// The directory that a dependency names with `file://`.
pub fn local_dependency(directory: &str, dependency: &Node) -> Option<String> {
    path::join(directory, dependency.text_at("repository").strip_prefix("file://")?)
}

/// Differs whenever a file of the local chart at `path`, or of a local dependency, does.
pub fn fingerprint(files: &dyn Files, path: &str) -> String {
    let mut digest = Digest::default();
    let mut charts = vec![path.to_owned()];
    for index in 0..limits::CHART_FILES {
        let Some(directory) = charts.get(index).cloned() else { break };
        files.entry(&directory).filter(|it| it.kind == EntryKind::File).inspect(|it| digest.bytes(it.id.as_bytes()));
        files.walk(&directory, &mut |found, entry| {
            // Looking the file up is what makes a memoised caller depend on it.
            if let Some(file) = files.entry(found).filter(|_| entry.kind == EntryKind::File) {
                digest.texts(path::strip(found, &directory));
                digest.bytes(file.id.as_bytes());
            }
            true
        });
        let place = Place { files, directory: &directory, stand_in: None };
        for dependency in place.dependencies(DECLARED).unwrap_or_default() {
            let unknown = local_dependency(&directory, &dependency).filter(|found| !charts.contains(found));
            charts.extend(unknown);
        }
    }
    digest.finish()
}

/// The name of a local chart, which stays when its directory moves.
pub fn local_name(files: &dyn Files, directory: &str) -> EcoString {
    let metadata = Place { files, directory, stand_in: None }.mapping(DECLARED[0]).ok().flatten();
    metadata.as_ref().and_then(|it| it.at("name")).map_or(path::file_name(directory), Node::text).into()
}

/// The values that the files of a local chart give a release.
pub fn local_values(files: &dyn Files, directory: &str, release: &Release) -> Result<Node, Fault> {
    let given = values_files(release, &BTreeMap::new())?;
    let are_replaced = release.replaces_defaults && !given.fields().is_empty();
    let defaults = Place { files, directory, stand_in: None }.mapping(DEFAULTS)?.filter(|_| !are_replaced);
    let mut values = defaults.unwrap_or_else(|| Node::empty_map(release.span));
    values::merge(&mut values, &given);
    Ok(values)
}

/// The release's `values_files`, merged. Those of a remote chart are among `packaged`.
fn values_files(release: &Release, packaged: &BTreeMap<String, File>) -> Result<Node, Fault> {
    let mut merged = Node::empty_map(release.span);
    for wanted in &release.values_files {
        let found = match release.chart {
            Chart::Local { files, path } => {
                wanted.beside(path).map(|path| Place { files, directory: "", stand_in: None }.mapping(&path))
            }
            Chart::Remote(_) => wanted.beside("").map(|path| packaged.get(&path).map(File::values).transpose()),
        };
        match found.transpose()?.flatten() {
            Some(values) => values::merge(&mut merged, &values),
            None if wanted.is_optional => {}
            None => return Err(Fault::new(wanted.span, eco_format!("there is no values file `{}`", wanted.path))),
        }
    }
    Ok(merged)
}

impl Package {
    pub fn gather(release: &Release, access: Access) -> Result<Self, Obstacle> {
        let mut package = Self {
            name: EcoString::new(),
            files: BTreeMap::new(),
            span: release.span,
            absent: Vec::new(),
            aliases: HashMap::default(),
            libraries: BTreeSet::new(),
            bytes: 0,
        };
        package.name = match release.chart {
            Chart::Local { files, path } => {
                package.add(Place { files, directory: path, stand_in: None }, None, release.span, access)?
            }
            Chart::Remote(remote) => {
                let archive = access.download(|fetcher| fetcher.chart(remote)).map_err(Obstacle::Unseen)?;
                package.add_archive(&*archive, None, release.span, access)?
            }
        };
        Ok(package)
    }

    /// The values to hand to `helm`. The chart's defaults are replaced if the release says so.
    pub fn values(&mut self, release: &Release) -> Result<Node, Fault> {
        let mut values = values_files(release, &self.files)?;
        if release.replaces_defaults && !values.fields().is_empty() {
            let text = std::mem::replace(&mut values, Node::empty_map(self.span)).to_json().to_string();
            self.files.insert(DEFAULTS.into(), File::made_up(text, self.span));
        }
        values::merge(&mut values, &release.values);
        Ok(values)
    }

    pub fn over_defaults(&self, given: &Node) -> Node {
        let mut all = self.files.get(DEFAULTS).and_then(|it| it.values().ok()).unwrap_or(Node::empty_map(self.span));
        values::merge(&mut all, given);
        all
    }

    /// The contents of the files that can put text into the objects.
    pub fn texts(&self) -> impl Iterator<Item = &[u8]> {
        self.files.iter().filter(|(path, _)| !path.ends_with(".md")).map(|(_, file)| &*file.bytes)
    }

    /// The file that Helm calls `shown`: its path starts with the chart's name, and has aliases for names.
    pub fn find(&self, shown: &str) -> Option<&File> {
        self.files.get(self.path_of(shown)?)
    }

    pub fn path_of(&self, shown: &str) -> Option<&str> {
        let path = shown.split_once('/')?.1;
        let found = self.files.get_key_value(path).or_else(|| {
            let names = path.split('/').map(|name| self.aliases.get(name).map_or(name, EcoString::as_str));
            self.files.get_key_value(&names.collect::<Vec<_>>().join("/"))
        });
        found.map(|(path, _)| path.as_str())
    }

    /// The first syntax error in a file of default values.
    pub fn broken_defaults(&self) -> Option<Fault> {
        self.files
            .iter()
            .filter(|(path, _)| path::file_name(path) == DEFAULTS)
            .find_map(|(_, file)| file.values().err())
    }

    fn add_archive(
        &mut self,
        archive: &dyn Files,
        parent: Option<Parent>,
        span: Span,
        access: Access,
    ) -> Result<EcoString, Obstacle> {
        let listing = archive.list("").unwrap_or_default();
        let top = listing.iter().find(|(_, entry)| entry.kind == EntryKind::Directory).map_or("", |(name, _)| name);
        self.add(Place { files: archive, directory: top, stand_in: Some(span) }, parent, span, access)
    }

    /// Adds the chart or archive at `place`, which the line `span` asks for, and gives its name.
    fn add(&mut self, place: Place, parent: Option<Parent>, span: Span, access: Access) -> Result<EcoString, Obstacle> {
        let depth = parent.map_or(0, |parent| parent.depth + 1);
        if depth > limits::CHART_DEPTH {
            let message = eco_format!("charts nest deeper than the limit of {} levels", limits::CHART_DEPTH);
            return Err(Fault::past_limit(span, message).into());
        }
        if place.files.is_file(place.directory)
            && let Some(file) = place.file("")?
        {
            let archive =
                fetch::unpack(&file.bytes, limits::CHART_BYTES).map_err(|why| Fault::new(file.span, why.cause))?;
            return self.add_archive(&archive, parent, file.span, access);
        }
        let missing = || Fault::new(span, eco_format!("`{}` has no Chart.yaml", path::display(place.directory)));
        let metadata = place.mapping(DECLARED[0])?.ok_or_else(missing)?;
        let name = EcoString::from(metadata.text_at("name"));
        let mut prefix = parent.map_or(String::new(), |it| path::child(it.prefix, &format!("charts/{name}")));
        // Two versions of one dependency.
        while parent.is_some() && self.files.contains_key(&path::child(&prefix, DECLARED[0])) {
            prefix.push('+');
        }
        self.add_files(place, &prefix)?;
        match parent.map(|_| metadata.text_at("type")) {
            Some("library") => _ = self.libraries.insert(name.clone()),
            Some(_) => self.files.extend([roll_call::template(&prefix, span)]),
            None => {}
        }
        self.add_dependencies(place, Parent { prefix: &prefix, depth }, access)?;
        Ok(name)
    }

    fn add_files(&mut self, place: Place, prefix: &str) -> Result<(), Fault> {
        let mut names = Vec::new();
        place.files.walk(place.directory, &mut |found, entry| {
            let name = path::strip(found, place.directory).unwrap_or(found);
            // Helm has already applied an archive's ignore file.
            if entry.kind == EntryKind::File && !(name == ".helmignore" && place.stand_in.is_some()) {
                names.push(name.to_owned());
            }
            name != "charts"
        });
        for name in names {
            let Some(file) = place.file(&name)? else { continue };
            self.bytes += file.bytes.len() as u64;
            self.files.insert(path::child(prefix, &name), file);
            if self.bytes > limits::CHART_BYTES || self.files.len() > limits::CHART_FILES {
                let (size, count) = (limits::CHART_BYTES >> 20, limits::CHART_FILES);
                let message = eco_format!("the chart is larger than the limit of {size} MiB or {count} files");
                return Err(Fault::past_limit(self.span, message));
            }
        }
        Ok(())
    }

    fn add_dependencies(&mut self, place: Place, parent: Parent, access: Access) -> Result<(), Obstacle> {
        let mut present = Vec::new();
        let vendor = path::child(place.directory, "charts");
        for (name, entry) in place.files.list(&vendor).unwrap_or_default().iter() {
            let directory = &path::child(&vendor, name);
            let is_chart = name.ends_with(".tgz") || place.files.is_file(&path::child(directory, DECLARED[0]));
            if is_chart && !name.starts_with(['_', '.']) && entry.kind != EntryKind::Symlink {
                present.push(self.add(Place { directory, ..place }, Some(parent), self.span, access)?);
            }
        }
        let locked = place.dependencies(LOCKED)?;
        let (mut added, mut replaced, mut is_skipped) = (Vec::new(), Vec::new(), false);
        for dependency in &place.dependencies(DECLARED)? {
            let [name, repository, range] = ["name", "repository", "version"].map(|key| dependency.text_at(key));
            self.aliases.extend(dependency.at("alias").map(|alias| (alias.text().into(), name.into())));
            if present.iter().any(|it| it == name) || added.contains(&[name, range].map(EcoString::from)) {
                continue;
            }
            added.push([name, range].map(EcoString::from));
            if let Some(directory) = &local_dependency(place.directory, dependency) {
                self.add(Place { directory, ..place }, Some(parent), dependency.span, access)?;
                continue;
            }
            let pins = locked.iter().filter(|it| it.text_at("name") == name).map(|it| it.text_at("version"));
            let version = fetch::highest_tag(range, pins).unwrap_or(range);
            let archive = access.download(|fetcher| fetcher.chart(RemoteChart::new(repository, name, version)));
            let span = dependency.span_at("version");
            match archive {
                Ok(archive) => _ = self.add_archive(&*archive, Some(parent), span, access)?,
                // The others are still asked for, so that a prefetch starts them all.
                Err(Reason::Skipped) => is_skipped = true,
                // Imported values decide what the chart's own templates give.
                Err(reason) if dependency.at("import-values").is_some() || !is_plain_name(name) => {
                    return Err(Obstacle::Unseen(reason));
                }
                Err(reason) => {
                    let directory = path::child(parent.prefix, &format!("charts/{name}"));
                    let absent =
                        Absent { directory, repository: repository.into(), version: version.into(), reason, span };
                    self.files.extend(absent.stand_in());
                    self.absent.push(absent);
                    replaced.push(EcoString::from(name));
                }
            }
        }
        if is_skipped {
            return Err(Obstacle::Unseen(Reason::Skipped));
        }
        Ok(self.ask_for_stand_ins(parent.prefix, &replaced)?)
    }

    fn ask_for_stand_ins(&mut self, prefix: &str, names: &[EcoString]) -> Result<(), Fault> {
        for name in DECLARED.into_iter().filter(|_| !names.is_empty()) {
            let Some(file) = self.files.get_mut(&path::child(prefix, name)) else { continue };
            let mut metadata = file.values()?;
            let mut listed = metadata.items_at("dependencies").to_vec();
            for dependency in listed.iter_mut().filter(|it| names.iter().any(|name| name == it.text_at("name"))) {
                dependency.set(&["version"], Node::string(absent::VERSION, file.span));
            }
            metadata.set(&["dependencies"], Node::seq(listed, file.span));
            *file = File::made_up(metadata.to_json().to_string(), file.span);
        }
        Ok(())
    }
}

/// Whether it can name a directory.
fn is_plain_name(name: &str) -> bool {
    name.starts_with(char::is_alphanumeric) && !name.contains(['/', '\\'])
}

/// The chart that a dependency is added to.
#[derive(Clone, Copy)]
struct Parent<'a> {
    prefix: &'a str,
    depth: usize,
}
