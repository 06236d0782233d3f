//! The ExternalArtifacts that an ArtifactGenerator copies together from other sources.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use ecow::{EcoString, eco_format};
use glob::{MatchOptions, Pattern};

use super::source::{self, Artifact};
use super::{has_variable, path_pattern};
use crate::controllers::pattern::{self, is_glob};
use crate::kustomize::Reason;
use crate::manifest::{Fault, Node, Object, ObjectId};
use crate::render::{Context, RenderInput, Rendering};
use crate::snapshot::{Entry, EntryKind, Files, Listing, ReadError, Snapshot, path};

const RECONCILE: &str = "source.extensions.fluxcd.io/reconcile";
pub const GROUP: &str = "source.extensions.fluxcd.io";

/// Each source that a generator copies from, with the path in it up to the first wildcard.
pub fn copied_paths(generator: &Object) -> impl Iterator<Item = (EcoString, String)> {
    let copies = generator.node.items_at("spec.artifacts").iter().flat_map(|artifact| artifact.items_at("copy"));
    copies.filter_map(|copy| {
        let (alias, pattern) = copy.text_at("from").trim_start_matches('@').split_once('/')?;
        let source = source_reference(generator, alias)?;
        let start = path::upwards(pattern).find(|it| !it.contains(['*', '?', '[', '{']))?;
        Some((super::source_name(source.text_at("kind"), source.text_at("name")), path::clamp(start)))
    })
}

/// `None` if no generator in the cluster makes `id`.
pub fn artifact(id: &ObjectId, context: &Context) -> Option<Artifact> {
    let generators = context.find_all(GROUP, "ArtifactGenerator");
    let mut neighbours = generators.iter().filter(|it| it.namespace() == id.namespace);
    let generator = neighbours.find(|generator| artifact_spec(generator, &id.name, context).is_some())?;
    // A suspended one has the spec that it last ran with.
    let generator = context.find(&generator.id()).unwrap_or(generator);
    let artifact_spec = artifact_spec(generator, &id.name, context)?;
    let switch = generator.annotation(RECONCILE).filter(|value| value.text().eq_ignore_ascii_case("disabled"));
    switch.inspect(|switch| context.note_suspended(generator, switch));
    let copies = RenderInput::new("the artifact's `copy`", artifact_spec.at("copy").cloned());
    let mut artifact = Artifact {
        files: Err(Reason::EmptyArtifact),
        is_pinned: false,
        is_deleted: false,
        failure: None,
        origin: id.clone(),
        version: EcoString::new(),
        is_partial: false,
        render_inputs: vec![copies],
    };
    let mut copied = Vec::new();
    for copy in artifact_spec.items_at("copy") {
        let (alias, pattern) = aliased(copy.text_at("from"));
        let Some(input) = input(generator, alias, context) else { continue };
        artifact.is_pinned |= input.is_pinned;
        artifact.version.push_str(&input.version);
        artifact.render_inputs.extend(input.render_inputs);
        match (input.files, copy.text_at("strategy")) {
            (Ok(files), "" | "Overwrite") => {
                let more = CopiedPath::all(files.clone(), pattern, copy);
                let is_certain = !input.is_partial && !has_variable(pattern) && files.submodule_at(pattern).is_none();
                if is_certain && more.iter().all(|it| files.entry(&it.from).is_none()) {
                    artifact.failure.get_or_insert_with(|| failure(copy, pattern, &files, context));
                }
                copied.extend(more);
            }
            (files, strategy) => {
                artifact.is_partial = true;
                artifact.files = Err(files.err().unwrap_or_else(|| Reason::CopyStrategy(strategy.into())));
            }
        }
    }
    if !copied.is_empty() || !artifact.is_partial {
        artifact.files = Ok(Arc::new(CopiedFiles(copied)));
    }
    Some(artifact)
}

/// The alias and the path in `@alias/path`.
fn aliased(text: &str) -> (&str, &str) {
    text.trim_start_matches('@').split_once('/').unwrap_or_default()
}

/// The entry of `spec.artifacts` that makes the artifact `name`.
fn artifact_spec(generator: &Object, name: &str, context: &Context) -> Option<Node> {
    let artifact_specs = generator.node.items_at("spec.artifacts");
    match aliased(generator.node.text_at("spec.pathPattern")) {
        (_, "") => artifact_specs.iter().find(|it| it.text_at("name") == name).cloned(),
        (alias, pattern) => {
            path_pattern::artifact_spec(artifact_specs, name, &*input(generator, alias, context)?.files.ok()?, pattern)
        }
    }
}

fn failure(copy: &Node, pattern: &str, files: &Snapshot, context: &Context) -> Arc<Rendering> {
    context.memoised(("copy", copy), files, |files| {
        // The look-up makes the place where the files are missing one of the owner's inputs.
        files.entry(path::upwards(&path::clamp(pattern)).find(|start| !is_glob(start)).unwrap_or_default());
        let message = eco_format!("its ArtifactGenerator fails, since `{}` matches no file", copy.text_at("from"));
        Rendering::failed(Fault::new(copy.span_at("from"), message))
    })
}

fn source_reference<'a>(generator: &'a Object, alias: &str) -> Option<&'a Node> {
    generator.node.items_at("spec.sources").iter().find(|it| it.text_at("alias") == alias)
}

fn input(generator: &Object, alias: &str, context: &Context) -> Option<Artifact> {
    Some(source::stored_artifact(&source::source_id(source_reference(generator, alias)?, generator), context))
}

/// One file or directory of a source, shown at another path.
struct CopiedPath {
    files: Snapshot,
    from: String,
    to: String,
    excluded: Arc<[Pattern]>,
}

const BY_SEGMENT: MatchOptions =
    MatchOptions { case_sensitive: true, require_literal_separator: true, require_literal_leading_dot: false };

impl CopiedPath {
    fn all(files: Snapshot, pattern: &str, copy: &Node) -> Vec<Self> {
        let target = copy.text_at("to").trim_start_matches("@artifact");
        let directory = path::clamp(target);
        let excluded: Arc<[_]> =
            copy.items_at("exclude").iter().filter_map(|it| Pattern::new(it.text()).ok()).collect();
        let copied = |from: String, to: String| Self { files: files.clone(), from, to, excluded: excluded.clone() };
        let whole = format!("/{pattern}");
        if let Some(from) = whole.strip_suffix("/**").filter(|from| !is_glob(from)) {
            return vec![copied(path::clamp(from), directory)];
        }
        let from = path::clamp(pattern);
        if is_glob(pattern) {
            let found = pattern::Pattern::segments(&from).find(&*files, None);
            return found.into_iter().map(|found| copied(found.clone(), path::child(&directory, &found))).collect();
        }
        let keeps_name = target.ends_with('/') || files.is_directory(&from);
        let to = if keeps_name { path::child(&directory, path::file_name(&from)) } else { directory };
        vec![copied(from, to)]
    }

    /// The source's path for `path`, if this copy provides it.
    fn source_path(&self, path: &str) -> Option<String> {
        let relative = path::strip(path, &self.to)?;
        let full = path::child(&self.from, relative);
        let is_excluded = |pattern: &Pattern| {
            let mut derived = [relative, &full].into_iter().chain(relative.split('/'));
            derived.any(|form| pattern.matches_with(form, BY_SEGMENT))
        };
        (!self.excluded.iter().any(is_excluded)).then_some(full)
    }

    /// The next name on the way from `directory` down to this copy, and what it is.
    fn step_from(&self, directory: &str) -> Option<(EcoString, Entry)> {
        let rest = path::strip(&self.to, directory).filter(|rest| !rest.is_empty())?;
        let entry = self.files.entry(&self.from)?;
        let (name, kind) = rest.split_once('/').map_or((rest, entry.kind), |(name, _)| (name, EntryKind::Directory));
        Some((name.into(), Entry { kind, ..entry }))
    }
}

/// Later copies overwrite earlier ones.
struct CopiedFiles(Vec<CopiedPath>);

impl CopiedFiles {
    /// Each copy that would provide `path`, with the path in its source. The one that wins comes first.
    fn candidates(&self, path: &str) -> impl Iterator<Item = (&Snapshot, String)> {
        self.0.iter().rev().filter_map(move |copy| Some((&copy.files, copy.source_path(path)?)))
    }

    fn locate(&self, path: &str) -> Option<(&Snapshot, String)> {
        self.candidates(path).find(|(files, path)| files.entry(path).is_some())
    }
}

impl Files for CopiedFiles {
    fn entry(&self, path: &str) -> Option<Entry> {
        let on_the_way =
            || Some(Entry { kind: EntryKind::Directory, ..self.0.iter().find_map(|it| it.step_from(path))?.1 });
        self.candidates(path).find_map(|(files, path)| files.entry(&path)).or_else(on_the_way)
    }

    fn list(&self, directory: &str) -> Option<Listing> {
        let mut entries = BTreeMap::new();
        for copy in &self.0 {
            entries.extend(copy.step_from(directory));
            let listing = copy.source_path(directory).and_then(|it| copy.files.list(&it)).unwrap_or_default();
            let is_kept =
                |name: &str| copy.excluded.is_empty() || copy.source_path(&path::child(directory, name)).is_some();
            entries.extend(listing.iter().filter(|(name, _)| is_kept(name)).cloned());
        }
        self.is_directory(directory).then(|| entries.into_iter().collect())
    }

    fn read(&self, path: &str) -> Result<Arc<[u8]>, ReadError> {
        self.locate(path).map_or(Err(ReadError::Missing), |(files, path)| files.read(&path))
    }

    fn exclusion(&self, path: &str) -> Option<(String, u32)> {
        self.candidates(path).find_map(|(files, path)| files.exclusion(&path))
    }

    fn origin<'a>(&self, path: &'a str) -> Cow<'a, str> {
        let found = self.locate(path).or_else(|| self.candidates(path).next());
        found.map_or(path.into(), |(files, path)| files.origin(&path).into_owned().into())
    }
}
