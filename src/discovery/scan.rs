//! Looks through a whole tree for owner-shaped documents, kustomizations, templates of owners and Jsonnet.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use foldhash::HashMap;
use parking_lot::Mutex;
use rayon::prelude::*;

use crate::controllers::{self, CONTROLLERS};
use crate::jsonnet;
use crate::kustomize::{FILE_NAMES, is_remote};
use crate::manifest::{self, FilePath, Node, ObjectId, ParseCache};
use crate::render::{ControllerName, ScanResult};
use crate::snapshot::{ContentId, Entry, EntryKind, Files, path};

/// Files parsed ahead of need. Some may never be needed, so this is about what fills the idle time.
const READ_AHEAD: usize = 256;

/// What one kustomization file refers to, as paths from the repository's root.
#[derive(Clone)]
pub struct Inclusions {
    pub directory: FilePath,
    pub file: FilePath,
    pub is_component: bool,
    pub has_remote_base: bool,
    pub resources: Arc<[String]>,
    /// All else that it names: patches, plugins' settings, generators' files and values.
    pub patches: Arc<[String]>,
}

/// A file under `templates` that holds an owner.
#[derive(Clone)]
pub struct Template {
    pub file: String,
    pub controller: ControllerName,
}

/// A Jsonnet file.
#[derive(Clone)]
pub struct Program {
    pub file: String,
    /// As they are written.
    pub imports: Arc<[String]>,
    pub mentions_owners: bool,
}

#[derive(Default)]
pub struct Scan {
    pub found: ScanResult,
    pub kustomizations: Vec<Inclusions>,
    pub templates: Vec<Template>,
    pub programs: Vec<Program>,
    /// The files with one of the controllers' `hub_markers`, if those are looked for.
    pub hub_files: Vec<String>,
}

/// What is in one file or below one directory.
#[derive(Default)]
struct Found {
    own: Scan,
    below: Vec<Arc<Found>>,
}

/// Remembers each path by its content, so that a second revision costs only what differs.
#[derive(Default)]
pub struct Scanner {
    known: Mutex<HashMap<String, (ContentId, Visited)>>,
    pub finds_hubs: bool,
}

type Visited = Option<Arc<Found>>;

impl Scan {
    /// Parses some of the files that the builds are likely to ask for.
    pub fn read_ahead(&self, files: &dyn Files, parser: &ParseCache, is_done: &AtomicBool) {
        let listed = self.kustomizations.iter().rev().flat_map(|it| it.resources.iter()).filter(|it| path::is_yaml(it));
        for file in listed.take(READ_AHEAD).take_while(|_| !is_done.load(Ordering::Relaxed)) {
            _ = parser.documents(files, file);
        }
    }
}

impl Scanner {
    pub fn scan(&self, files: &dyn Files, parser: &ParseCache) -> Scan {
        let mut scan = Scan::default();
        if let Some(found) = files.entry("").and_then(|root| self.visit(files, String::new(), root, parser)) {
            found.gather(&mut scan);
        }
        scan
    }

    pub(super) fn has_scanned(&self) -> bool {
        !self.known.lock().is_empty()
    }

    fn visit(&self, files: &dyn Files, path: String, entry: Entry, parser: &ParseCache) -> Visited {
        if let Some((_, found)) = self.known.lock().get(&path).filter(|(id, _)| *id == entry.id) {
            return found.clone();
        }
        let found = if entry.kind == EntryKind::Directory {
            let listing = files.list(&path)?;
            let below: Vec<_> = (listing.par_iter())
                .filter(|(name, entry)| match entry.kind {
                    EntryKind::File => {
                        path::is_yaml(name) || jsonnet::is_source(name) || FILE_NAMES.contains(&name.as_str())
                    }
                    kind => kind == EntryKind::Directory,
                })
                .filter_map(|(name, entry)| self.visit(files, path::child(&path, name), *entry, parser))
                .collect();
            (!below.is_empty()).then(|| Found { below, ..Found::default() })
        } else {
            read(files, &path, parser, self.finds_hubs).map(|own| Found { own, ..Found::default() })
        };
        let found = found.map(Arc::new);
        self.known.lock().insert(path, (entry.id, found.clone()));
        found
    }
}

impl Found {
    fn gather(&self, scan: &mut Scan) {
        scan.found.candidates.extend_from_slice(&self.own.found.candidates);
        scan.found.sources.extend_from_slice(&self.own.found.sources);
        scan.kustomizations.extend_from_slice(&self.own.kustomizations);
        scan.found.paths.extend_from_slice(&self.own.found.paths);
        scan.templates.extend_from_slice(&self.own.templates);
        scan.hub_files.extend_from_slice(&self.own.hub_files);
        scan.programs.extend_from_slice(&self.own.programs);
        self.below.iter().for_each(|found| found.gather(scan));
    }
}

/// A file that cannot be parsed tells nothing here. If an owner reads it, that owner fails.
fn read(files: &dyn Files, file: &str, parser: &ParseCache, finds_hubs: bool) -> Option<Scan> {
    let mut scan = Scan::default();
    let bytes = files.read(file).ok()?;
    if FILE_NAMES.contains(&path::file_name(file)) {
        let documents = parser.documents(files, file).unwrap_or_default();
        scan.kustomizations.push(inclusions(file, documents.first()));
    }
    let mentions_owners = manifest::mentions(&bytes, CONTROLLERS.iter().flat_map(|it| it.profile().markers).copied());
    scan.hub_files.extend((finds_hubs && manifest::mentions(&bytes, controllers::hub_markers())).then(|| file.into()));
    if jsonnet::is_source(file) {
        scan.programs.push(Program {
            file: file.into(),
            imports: imports(&String::from_utf8_lossy(&bytes)),
            mentions_owners,
        });
    } else if mentions_owners {
        scan.templates.extend(template(file, &bytes));
        for document in parser.documents(files, file).iter().flatten() {
            for object in manifest::objects(std::slice::from_ref(document)).iter().flatten() {
                CONTROLLERS.iter().for_each(|controller| controller.scan(object, &mut scan.found));
            }
        }
    }
    (mentions_owners || scan.kustomizations.len() + scan.programs.len() + scan.hub_files.len() > 0).then_some(scan)
}

/// Few templates are YAML, so this goes by the text.
fn template(file: &str, bytes: &[u8]) -> Option<Template> {
    path::upwards(file).find(|it| path::file_name(it) == "templates")?;
    let text = String::from_utf8_lossy(bytes);
    let values =
        |key| text.lines().filter_map(move |line| Some(line.strip_prefix(key)?.trim().trim_matches(['"', '\''])));
    let groups: foldhash::HashSet<_> = values("apiVersion:").filter_map(|it| Some(it.split_once('/')?.0)).collect();
    let mut ids = values("kind:").flat_map(|kind| groups.iter().map(|group| ObjectId::new(group, kind, "", "")));
    Some(Template { file: file.into(), controller: ids.find_map(|id| controllers::name_of(&id))? })
}

fn imports(text: &str) -> Arc<[String]> {
    let operands = text.split("import").skip(1).map(|rest| rest.trim_start_matches("str").trim_start());
    operands.filter_map(|rest| Some(rest.strip_prefix(['"', '\''])?.split(['"', '\'']).next()?.to_owned())).collect()
}

fn inclusions(file: &str, kustomization: Option<&Node>) -> Inclusions {
    let directory = path::parent(file);
    let entries =
        |fields: &'static [&str]| fields.iter().flat_map(|it| kustomization.map_or(&[][..], |node| node.items_at(it)));
    let place = |text: &str| path::join(directory, text).filter(|_| !text.is_empty());
    let patches =
        entries(&["patches", "patchesStrategicMerge", "patchesJson6902", "replacements", "transformers", "generators"]);
    let patches = patches.map(|entry| entry.get("path").unwrap_or(entry));
    let data = entries(&["configMapGenerator", "secretGenerator", "helmCharts"]).flat_map(|entry| {
        ["files", "additionalValuesFiles"].into_iter().flat_map(|it| entry.items_at(it)).chain(entry.get("valuesFile"))
    });
    // A generator's file may be written as `KEY=PATH`.
    let others = patches.map(Node::text).chain(data.filter_map(|it| it.text().rsplit('=').next()));
    Inclusions {
        directory: FilePath::new(directory),
        file: FilePath::new(file),
        has_remote_base: entries(&["resources", "bases", "components"]).any(|entry| is_remote(entry.text())),
        is_component: kustomization.is_some_and(|it| it.text_at("kind") == "Component"),
        resources: entries(&["resources", "bases", "components"]).filter_map(|entry| place(entry.text())).collect(),
        patches: others.filter_map(place).collect(),
    }
}
