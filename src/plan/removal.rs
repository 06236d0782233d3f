//! Whether the change removes an object's manifest, moves it, or leaves it.

use std::cell::{LazyCell, OnceCell, RefCell};
use std::rc::Rc;

use ecow::EcoString;
use foldhash::{HashMap, HashSet};

use super::edits::Edits;
use super::{Place, Side};
use crate::manifest::{self, Node, Object, Origin, ParseCache, Span};

/// A manifest's kind, name and namespace, as written.
type Written = [EcoString; 3];

/// The manifests that are new to their file, by kind and name, each with its namespace.
type Arrivals = HashMap<[EcoString; 2], Vec<(Span, EcoString)>>;

#[derive(Default)]
struct FileChange {
    /// Base's manifests by kind and name, each with its line.
    before: HashMap<[EcoString; 2], Vec<(u32, Written)>>,
    after: HashSet<Written>,
    /// Head's manifests that base's file lacks.
    arrived: Vec<(Span, Written)>,
    /// Base's manifests for which another of their kind arrived in their place.
    replaced: HashSet<Written>,
    was_broken: bool,
    is_broken: bool,
}

pub enum ManifestStatus {
    /// Still in its file, under this name or another, or never in a file here.
    Stays,
    Moved(Span),
    Removed,
}

pub struct Removals<'a> {
    edits: &'a Edits,
    parser: &'a ParseCache,
    files: RefCell<HashMap<&'static str, Rc<FileChange>>>,
    arrivals: OnceCell<Arrivals>,
}

impl<'a> Removals<'a> {
    pub fn new(edits: &'a Edits, parser: &'a ParseCache) -> Self {
        Self { edits, parser, files: RefCell::default(), arrivals: OnceCell::new() }
    }

    pub fn manifest_status(&self, object: &Object) -> ManifestStatus {
        let document = object.provenance.document;
        if object.provenance.origin.is_templated() {
            let is_removed = object.provenance.origin == Origin::Template && self.is_template_removed(document);
            return if is_removed { ManifestStatus::Removed } else { ManifestStatus::Stays };
        }
        if !self.edits.touches(document.file.as_str()) {
            return ManifestStatus::Stays;
        }
        let file = self.file(document.file.as_str());
        let key = [object.kind().into(), object.provenance.written_name.clone()];
        let namesakes = file.before.get(&key).map_or(&[][..], Vec::as_slice);
        let next = namesakes.partition_point(|(line, _)| *line < document.line);
        // Many may share a line, as in JSON, and the first speaks for them.
        let line_before = next.checked_sub(1).map(|last| namesakes.partition_point(|it| it.0 < namesakes[last].0));
        let around = line_before.into_iter().chain([next]).filter_map(|position| namesakes.get(position));
        // What a broken file held is known only from the last revision that built.
        let as_built = [key[0].clone(), key[1].clone(), EcoString::new()];
        let is_gone = || file.was_broken && !file.after.iter().any(|it| it[..2] == key) && !file.is_broken;
        let nearest = around.min_by_key(|(line, _)| line.abs_diff(document.line)).map(|(_, written)| written);
        let Some(written) = nearest.or_else(|| is_gone().then_some(&as_built)) else {
            return ManifestStatus::Stays;
        };
        let without_kind = [EcoString::new(), written[1].clone(), written[2].clone()];
        if file.after.contains(written) || file.after.contains(&without_kind) || file.replaced.contains(written) {
            return ManifestStatus::Stays;
        }
        let mut arrived = self.arrivals().get(&key).into_iter().flatten();
        let may_be_it =
            |namespace: &EcoString| namespace.is_empty() || written[2].is_empty() || *namespace == written[2];
        let counterpart = LazyCell::new(|| self.edits.counterpart(Side::Base, document.file.as_str()));
        let moved = arrived.find(|(span, namespace)| may_be_it(namespace) || *counterpart == Some(span.file.as_str()));
        moved.map_or(ManifestStatus::Removed, |(span, _)| ManifestStatus::Moved(*span))
    }

    /// A template is removed with its file or directory, or when its line is deleted outright.
    fn is_template_removed(&self, document: Span) -> bool {
        let path = document.file.as_str();
        match self.edits.files(Side::Head).entry(path) {
            Some(_) => self.edits.hunk(Place::base(document)).is_some_and(|hunk| hunk.other.is_empty()),
            None => self.edits.removes(path) && self.edits.counterpart(Side::Base, path).is_none(),
        }
    }

    fn arrivals(&self) -> &Arrivals {
        self.arrivals.get_or_init(|| {
            let mut arrivals = HashMap::<_, Vec<_>>::default();
            for path in &self.edits.paths {
                for (span, [kind, name, namespace]) in self.file(path).arrived.iter().cloned() {
                    arrivals.entry([kind, name]).or_default().push((span, namespace));
                }
            }
            arrivals
        })
    }

    fn file(&self, path: &'static str) -> Rc<FileChange> {
        self.files.borrow_mut().entry(path).or_insert_with(|| Rc::new(self.compare(path))).clone()
    }

    fn compare(&self, path: &str) -> FileChange {
        let (before, after) = (self.manifests(Side::Base, path), self.manifests(Side::Head, path));
        let is_broken = |side| {
            let files = self.edits.files(side);
            crate::snapshot::path::is_yaml(path) && files.is_file(path) && self.parser.documents(files, path).is_err()
        };
        let known: HashSet<_> = before.iter().map(|(_, written)| written).collect();
        let mut change = FileChange {
            arrived: after.iter().filter(|(_, written)| !known.contains(written)).cloned().collect(),
            after: after.into_iter().map(|(_, written)| written).collect(),
            was_broken: is_broken(Side::Base),
            is_broken: is_broken(Side::Head),
            ..FileChange::default()
        };
        let new_kinds: HashSet<_> = change.arrived.iter().map(|(_, [kind, ..])| kind.clone()).collect();
        for (span, written) in before {
            if new_kinds.contains(&written[0]) {
                change.replaced.insert(written.clone());
            }
            change.before.entry([written[0].clone(), written[1].clone()]).or_default().push((span.line, written));
        }
        change.before.values_mut().for_each(|namesakes| namesakes.sort_by_key(|(line, _)| *line));
        change
    }

    /// The documents of a file whatever its name, and a kustomization's generator entries. A `$patch` is no manifest.
    fn manifests(&self, side: Side, path: &str) -> Vec<(Span, Written)> {
        let files = self.edits.files(side);
        let bytes = files.read(path).unwrap_or_default();
        let may_hold_any = manifest::mentions(&bytes, ["kind", "Generator"]);
        if !may_hold_any && !crate::snapshot::path::is_yaml(path) {
            return Vec::new();
        }
        let mut found = Vec::new();
        for document in self.parser.documents(files, path).iter().flatten() {
            let mut note = |kind: &str, names: &Node, span| {
                found.push((span, [kind, names.text_at("name"), names.text_at("namespace")].map(EcoString::from)))
            };
            for (field, kind) in [("configMapGenerator", "ConfigMap"), ("secretGenerator", "Secret")] {
                document.items_at(field).iter().for_each(|entry| note(kind, entry, entry.span));
            }
            if document.get("$patch").is_some() {
                continue;
            }
            // A document whose `kind` is misspelt is still there.
            if let (None, Some(metadata)) = (document.at("kind"), document.get("metadata")) {
                note("", metadata, document.span);
            }
            for object in manifest::objects(std::slice::from_ref(document)).iter().flatten() {
                let is_plugin = object.api_version() == "builtin";
                let kind = if is_plugin { object.kind().trim_end_matches("Generator") } else { object.kind() };
                object.node.get("metadata").inspect(|metadata| note(kind, metadata, object.node.span));
            }
        }
        found
    }
}
