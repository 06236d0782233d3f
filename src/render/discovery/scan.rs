//! Looks through a whole tree for owner-shaped documents and kustomization files.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use foldhash::HashMap;
use parking_lot::Mutex;
use rayon::prelude::*;

use super::charts::Template;
use crate::kustomize::FILE_NAMES;
use crate::manifest::{self, FilePath, Node};
use crate::render::controller::CONTROLLERS;
use crate::render::{Renderer, Sightings};
use crate::snapshot::{ContentId, Entry, EntryKind, Files, path};

/// Files parsed ahead of need. Some may never be needed, so this is about what fills the idle time.
const READ_AHEAD: usize = 256;

/// What one kustomization file refers to, as paths from the repository's root.
#[derive(Clone)]
pub struct Inclusions {
    pub directory: FilePath,
    pub file: FilePath,
    pub is_component: bool,
    pub resources: Arc<[String]>,
    pub patches: Arc<[String]>,
}

#[derive(Default)]
pub struct Scan {
    pub sightings: Sightings,
    pub kustomizations: Vec<Inclusions>,
    pub templates: Vec<Template>,
}

/// What is in one file or below one directory.
#[derive(Default)]
struct Found {
    own: Scan,
    below: Vec<Arc<Found>>,
}

/// Remembers each path by its content, so that a second revision costs only what differs.
#[derive(Default)]
pub struct Scanner(Mutex<HashMap<String, (ContentId, Finds)>>);

type Finds = Option<Arc<Found>>;

impl Scan {
    /// Parses some of the files that the builds are likely to ask for.
    pub fn read_ahead(&self, files: &dyn Files, renderer: &Renderer, is_done: &AtomicBool) {
        let listed = self.kustomizations.iter().rev().flat_map(|it| it.resources.iter()).filter(|it| path::is_yaml(it));
        for file in listed.take(READ_AHEAD).take_while(|_| !is_done.load(Ordering::Relaxed)) {
            _ = renderer.parser.documents(files, file);
        }
    }
}

impl Scanner {
    pub(super) fn has_scanned(&self) -> bool {
        !self.0.lock().is_empty()
    }

    pub(super) fn scan(&self, files: &dyn Files, renderer: &Renderer) -> Scan {
        let mut scan = Scan::default();
        if let Some(found) = files.entry("").and_then(|root| self.visit(files, String::new(), root, renderer)) {
            found.gather(&mut scan);
        }
        scan
    }

    fn visit(&self, files: &dyn Files, path: String, entry: Entry, renderer: &Renderer) -> Finds {
        if let Some((_, found)) = self.0.lock().get(&path).filter(|(id, _)| *id == entry.id) {
            return found.clone();
        }
        let found = if entry.kind == EntryKind::Directory {
            let listing = files.list(&path)?;
            let below: Vec<_> = (listing.par_iter())
                .filter(|(name, entry)| match entry.kind {
                    EntryKind::File => path::is_yaml(name) || FILE_NAMES.contains(&name.as_str()),
                    kind => kind == EntryKind::Directory,
                })
                .filter_map(|(name, entry)| self.visit(files, path::child(&path, name), *entry, renderer))
                .collect();
            (!below.is_empty()).then(|| Found { below, ..Found::default() })
        } else {
            read(files, &path, renderer).map(|own| Found { own, ..Found::default() })
        };
        let found = found.map(Arc::new);
        self.0.lock().insert(path, (entry.id, found.clone()));
        found
    }
}

impl Found {
    fn gather(&self, scan: &mut Scan) {
        scan.sightings.nominees.extend_from_slice(&self.own.sightings.nominees);
        scan.sightings.sources.extend_from_slice(&self.own.sightings.sources);
        scan.kustomizations.extend_from_slice(&self.own.kustomizations);
        scan.templates.extend_from_slice(&self.own.templates);
        self.below.iter().for_each(|found| found.gather(scan));
    }
}

/// A file that cannot be parsed tells nothing here. If an owner reads it, that owner fails.
fn read(files: &dyn Files, file: &str, renderer: &Renderer) -> Option<Scan> {
    let mut scan = Scan::default();
    let bytes = files.read(file).ok()?;
    if FILE_NAMES.contains(&path::file_name(file)) {
        let documents = renderer.parser.documents(files, file).unwrap_or_default();
        scan.kustomizations.push(inclusions(file, documents.first()));
    }
    if manifest::mentions(&bytes, CONTROLLERS.iter().flat_map(|controller| controller.markers()).copied()) {
        scan.templates.extend(Template::of(file, &bytes));
        for document in renderer.parser.documents(files, file).iter().flatten() {
            for object in manifest::objects(std::slice::from_ref(document)).iter().flatten() {
                CONTROLLERS.iter().for_each(|controller| controller.notice(object, &mut scan.sightings));
            }
        }
    }
    let Sightings { nominees, sources } = &scan.sightings;
    (nominees.len() + sources.len() + scan.kustomizations.len() + scan.templates.len() > 0).then_some(scan)
}

fn inclusions(file: &str, kustomization: Option<&Node>) -> Inclusions {
    let directory = path::parent(file);
    let paths = |fields: &[&str]| {
        let entries = fields.iter().flat_map(|field| kustomization.map_or(&[][..], |it| it.items_at(field)));
        let paths = entries.map(|entry| entry.get("path").unwrap_or(entry).text()).filter(|path| !path.is_empty());
        paths.filter_map(|path| path::join(directory, path)).collect()
    };
    Inclusions {
        directory: FilePath::new(directory),
        file: FilePath::new(file),
        is_component: kustomization.is_some_and(|it| it.text_at("kind") == "Component"),
        resources: paths(&["resources", "bases", "components"]),
        patches: paths(&["patches", "patchesStrategicMerge", "transformers", "generators"]),
    }
}
