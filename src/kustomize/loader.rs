//! kustomize's `Loader`: the directory that is being built, and the files that its entries name.

use std::sync::Arc;

use super::accumulator::ResAccumulator;
use super::build_metadata::{ConfiguredBy, OriginPath};
use super::generator_cache::GeneratorCache;
use super::{ExternalSources, FILE_NAMES, InputKind, Options, Reason, Result, Unseen, remote};
use crate::limits;
use crate::manifest::{Documents, Node, ParseCache, Span};
use crate::snapshot::{ContentId, EntryKind, Files, Snapshot, path};

#[derive(Clone)]
pub struct Loader<'a> {
    pub parser: &'a ParseCache,
    pub outside: Option<&'a dyn ExternalSources>,
    pub generator_cache: &'a GeneratorCache,
    pub files: &'a dyn Files,
    pub directory: &'a str,
    pub options: Options,
    /// The loader of the kustomization that included this one, if that is in the same tree.
    pub parent: Option<&'a Loader<'a>>,
    pub depth: usize,
    /// The nearest `namespace` of the kustomizations above, which a chart inherits.
    pub outer_namespace: &'a str,
    /// Present when the top kustomization asks for `buildMetadata`.
    pub origin: Option<OriginPath>,
}

/// A file or directory that an entry names.
pub struct Location<'a> {
    loader: &'a Loader<'a>,
    pub remote: Option<Snapshot>,
    pub path: String,
    pub kind: EntryKind,
    span: Span,
}

impl<'a> Loader<'a> {
    /// The loader for the base or component that `entry` names.
    pub fn enter(&'a self, location: &'a Location, entry: &Node) -> Result<Self> {
        let (is_local, limit) = (location.remote.is_none(), limits::BUILD_DEPTH);
        if let Some(unfinished) = self.unfinished_within(&location.path).filter(|_| is_local) {
            let relation = if unfinished == location.path { "is" } else { "contains" };
            let (name, unfinished) = (entry.text(), path::display(unfinished));
            bail!(entry.span, "cycle: `{name}` {relation} {unfinished}, which is still being built");
        } else if self.depth == limit {
            return Err(past_limit!(entry.span, "kustomizations nest past the limit of {limit} levels, or in a cycle"));
        }
        Ok(Self {
            files: location.files(),
            directory: &location.path,
            options: Options { restrict_to_root: self.options.restrict_to_root || !is_local, ..self.options },
            parent: is_local.then_some(self),
            depth: self.depth + 1,
            origin: self.origin_of(location, entry),
            ..*self
        })
    }

    pub fn origin_of(&self, location: &Location, entry: &Node) -> Option<OriginPath> {
        self.origin.as_ref().map(|origin| match location.remote {
            Some(_) => OriginPath::remote(entry.text(), &location.path),
            None => origin.join(entry.text()),
        })
    }

    pub fn kustomization_origin(&self, kustomization: &Node) -> Option<OriginPath> {
        let (origin, name) = (self.origin.as_ref()?, path::file_name(kustomization.span.file.as_str()));
        Some(origin.join(if FILE_NAMES.contains(&name) { name } else { FILE_NAMES[0] }))
    }

    /// The built-in plugin `kind` that a field of `kustomization` stands for.
    pub fn configured_by(&self, kustomization: &Node, kind: &str) -> ConfiguredBy {
        ConfiguredBy::built_in(self.kustomization_origin(kustomization), kind)
    }

    /// A directory still being built that is `directory` or lies below it. Entering `directory` is then a cycle.
    pub fn unfinished_within(&self, directory: &str) -> Option<&str> {
        let mut unfinished = std::iter::successors(Some(self), |loader| loader.parent).map(|loader| loader.directory);
        unfinished.find(|unfinished| path::strip(unfinished, directory).is_some())
    }

    /// What `entry` names. An unreadable remote or a submodule is noted as unseen, and is `None`.
    pub fn resolve(&'a self, entry: &str, span: Span, acc: &mut ResAccumulator) -> Result<Option<Location<'a>>> {
        let missing = || fault!(span, "`{entry}` does not exist");
        if remote::is_remote(entry)
            && locate(self.files, self.directory, entry).is_none_or(|(_, kind)| kind != EntryKind::File)
        {
            let opened = self.outside.map_or(Err(Reason::Remote), |outside| outside.remote(entry));
            let opened = opened.map_err(|reason| acc.output.unseen.push(remote::unseen(entry, reason, span)));
            let Ok((tree, path)) = opened else { return Ok(None) };
            let (path, kind) = locate(&*tree, "", &path).ok_or_else(missing)?;
            return Ok(Some(Location { loader: self, remote: Some(tree), path, kind, span }));
        }
        if entry.is_empty() {
            bail!(span, "this entry is empty");
        }
        let Some((path, kind)) = locate(self.files, self.directory, entry) else {
            let is_outside = path::join(self.directory, entry).is_none();
            return Err(if is_outside { fault!(span, "`{entry}` is outside the repository") } else { missing() });
        };
        if kind == EntryKind::Submodule {
            let commit = self.files.entry(&path).map(|entry| entry.id.to_string()).unwrap_or_default();
            let name = self.files.origin(&path);
            acc.output.unseen.push(Unseen::new(InputKind::Submodule, name, &commit, Reason::OtherRepository, span));
            return Ok(None);
        }
        if kind == EntryKind::File && self.options.restrict_to_root && path::strip(&path, self.directory).is_none() {
            bail!(span, "`{entry}` is outside the kustomization's directory, which kustomize refuses");
        }
        Ok(Some(Location { loader: self, remote: None, path, kind, span }))
    }

    /// Like [`Self::resolve`], for an entry that must be a file.
    pub fn file(&'a self, entry: &str, span: Span, acc: &mut ResAccumulator) -> Result<Option<Location<'a>>> {
        match self.resolve(entry, span, acc)? {
            Some(location) if location.kind != EntryKind::File => {
                Err(fault!(span, "`{entry}` is a directory, not a file"))
            }
            location => Ok(location),
        }
    }

    pub fn document(&'a self, entry: &Node, acc: &mut ResAccumulator) -> Result<Option<Node>> {
        self.file(entry.text(), entry.span, acc)?.map(|file| file.document()).transpose()
    }
}

impl Location<'_> {
    pub fn files(&self) -> &dyn Files {
        self.remote.as_deref().unwrap_or(self.loader.files)
    }

    pub fn start(&self) -> Span {
        Span::start_of(&self.files().origin(&self.path))
    }

    pub fn documents(&self) -> Result<Documents> {
        self.loader.parser.documents(self.files(), &self.path)
    }

    /// The first document, or null if there is none.
    pub fn document(&self) -> Result<Node> {
        Ok(self.documents()?.first().cloned().unwrap_or_else(|| Node::null(self.start())))
    }

    pub fn content_id(&self) -> Option<ContentId> {
        self.files().entry(&self.path).map(|entry| entry.id)
    }

    pub fn bytes(&self) -> Result<Arc<[u8]>> {
        self.files().read(&self.path).map_err(|error| fault!(self.span, "cannot read {}: {error}", self.path))
    }
}

/// The path that `relative` leads to, and what is there. A path into a submodule ends at it.
pub fn locate(files: &dyn Files, directory: &str, relative: &str) -> Option<(String, EntryKind)> {
    let path = path::join(directory, relative)?;
    match files.entry(&path).map(|entry| entry.kind) {
        Some(EntryKind::Directory) => Some((real_directory(files, path), EntryKind::Directory)),
        Some(EntryKind::Symlink) => None,
        Some(kind) => Some((path, kind)),
        None => {
            let mut parents = path.rmatch_indices('/').map(|(end, _)| &path[..end]);
            let (parent, entry) = parents.find_map(|parent| Some((parent, files.entry(parent)?)))?;
            (entry.kind == EntryKind::Submodule).then(|| (parent.into(), entry.kind))
        }
    }
}

/// Resolves a symlinked directory, as kustomize's `CleanedAbs` does, so that `..` starts from the link's target.
fn real_directory(files: &dyn Files, directory: String) -> String {
    let origin = files.origin(&directory).into_owned();
    let real = path::strip(&origin, &files.origin("")).filter(|real| *real != directory);
    let Some(real) = real.filter(|real| files.origin(real) == origin && files.is_directory(real)) else {
        return directory;
    };
    // These look-ups through the link make a memo depend on where it points.
    FILE_NAMES.iter().for_each(|name| _ = files.entry(&path::child(&directory, name)));
    real.into()
}
