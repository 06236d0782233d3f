//! The subcharts of a local chart, as far as its files tell without rendering it.

use ecow::{EcoString, eco_format};

use super::local::{self, DEFAULTS, METADATA};
use super::values;
use crate::limits;
use crate::manifest::{Node, Span};
use crate::render::Owner;
use crate::snapshot::{Files, path};

pub struct Subchart {
    /// As in `db`, `redis as cache`, or `db/disk` for one of `db`'s own.
    pub name: EcoString,
    /// Its entry in `dependencies`, or a stand-in at its own file if it is only vendored.
    pub entry: Node,
    /// It is no library, and no value is known to switch it off.
    pub may_have_objects: bool,
}

/// Those of the local chart called `chart` that `owner` read, under `values`. `None` if it read no such chart.
pub fn read_by(owner: &Owner, chart: &str, values: Option<&Node>) -> Option<Vec<Subchart>> {
    let charts = owner.inputs.iter().flat_map(|(files, reads)| {
        let metadata = reads.paths().filter(|it| path::file_name(it) == METADATA && files.is_file(it));
        metadata.map(|it| (&**files, path::parent(it)))
    });
    let namesakes = charts.filter(|(files, at)| path::file_name(at) == chart || local::name(*files, at) == chart);
    let listings = namesakes.map(|(files, directory)| {
        let no_values = Node::empty_map(owner.manifest.node.span);
        let values = values.unwrap_or(&no_values);
        let mut listing = Listing { files, tags: values.at("tags"), found: Vec::new() };
        listing.add(directory, values, None, 0);
        listing.found
    });
    // A wrapper is often named after what it wraps, whose subcharts are among its own.
    listings.max_by_key(Vec::len)
}

struct Listing<'a> {
    files: &'a dyn Files,
    tags: Option<&'a Node>,
    found: Vec<Subchart>,
}

/// A chart in a `charts` directory.
struct Vendored {
    name: EcoString,
    path: String,
}

impl Listing<'_> {
    /// `parent` is the position in `found` of the chart at `directory`.
    fn add(&mut self, directory: &str, values: &Node, parent: Option<usize>, depth: usize) {
        let vendored = self.vendored(directory);
        let mut entries = local::dependencies(self.files, directory);
        // Helm renders what is in `charts`, declared or not.
        let is_declared = |chart: &&Vendored| entries.iter().any(|entry| entry.text_at("name") == chart.name);
        let undeclared: Vec<_> = vendored.iter().filter(|it| !is_declared(it)).map(|it| self.entry_for(it)).collect();
        entries.extend(undeclared);
        for entry in entries {
            if self.found.len() >= limits::CHART_FILES || depth > limits::CHART_DEPTH {
                return;
            }
            let name = entry.text_at("name");
            let key = entry.at("alias").map_or(name, Node::text);
            let home = vendored.iter().find(|it| it.name == name).map(|it| it.path.clone());
            let home = home.or_else(|| local::dependency(directory, &entry)).filter(|it| self.files.is_directory(it));
            let read = |file| local::mapping(self.files, home.as_ref()?, file).ok()?;

            let mut own_values = read(DEFAULTS).unwrap_or_else(|| Node::empty_map(entry.span));
            values.get(key).inspect(|given| values::merge(&mut own_values, given));
            let mut all_values = values.clone();
            all_values.set(&[key], own_values.clone());

            let above = parent.map(|position| &self.found[position]);
            let may_have_objects = above.is_none_or(|above| above.may_have_objects)
                && read(METADATA).is_none_or(|metadata| metadata.text_at("type") != "library")
                && self.is_switched_on(&entry, &all_values);
            let name = called(name, key);
            let name = above.map_or(name.clone(), |above| eco_format!("{}/{name}", above.name));
            self.found.push(Subchart { name, entry, may_have_objects });
            if let Some(home) = home {
                self.add(&home, &own_values, Some(self.found.len() - 1), depth + 1);
            }
        }
    }

    fn vendored(&self, directory: &str) -> Vec<Vendored> {
        let vendor = path::child(directory, "charts");
        let listing = self.files.list(&vendor).unwrap_or_default();
        let charts = listing.iter().filter(|(file, _)| !file.starts_with(['_', '.'])).filter_map(|(file, _)| {
            let path = path::child(&vendor, file);
            let name = match file.strip_suffix(".tgz") {
                Some(stem) => without_version(stem).into(),
                None => self.files.is_file(&path::child(&path, METADATA)).then(|| local::name(self.files, &path))?,
            };
            Some(Vendored { name, path })
        });
        charts.collect()
    }

    fn entry_for(&self, chart: &Vendored) -> Node {
        let file = Some(path::child(&chart.path, METADATA)).filter(|it| self.files.is_file(it));
        let span = Span::start_of(&self.files.origin(file.as_ref().unwrap_or(&chart.path)));
        Node::map([("name", Node::string(chart.name.clone(), span))], span)
    }

    /// The first condition that is set decides. Without one, a tag that is on beats those that are off.
    fn is_switched_on(&self, entry: &Node, values: &Node) -> bool {
        let by_condition = entry.text_at("condition").trim().split(',').find_map(|path| values.at(path)?.as_bool());
        let by_tags = || entry.items_at("tags").iter().filter_map(|tag| self.tags?.get(tag.text())?.as_bool()).max();
        by_condition.or_else(by_tags).unwrap_or(true)
    }
}

/// A subchart's name in reports.
pub fn called(name: &str, alias: &str) -> EcoString {
    if name == alias { name.into() } else { eco_format!("{name} as {alias}") }
}

/// An archive is called `NAME-VERSION`, and either part may hold hyphens.
fn without_version(stem: &str) -> &str {
    let is_version = |text: &str| {
        text.trim_start_matches('v').split_once('.').is_some_and(|(major, _)| major.parse::<u64>().is_ok())
    };
    stem.match_indices('-').find(|(at, _)| is_version(&stem[at + 1..])).map_or(stem, |(at, _)| &stem[..at])
}
