//! The directory that is being built, and the files that its entries name.

use std::sync::Arc;

use super::build_metadata::Trail;
use super::gathered::Gathered;
use super::{FILE_NAMES, Kustomize, Options, Result, remote};
use crate::manifest::{Documents, Node, Span};
use crate::snapshot::{EntryKind, Files, Snapshot, path};

#[derive(Clone)]
pub struct Site<'a> {
    pub kustomize: &'a Kustomize,
    pub files: &'a dyn Files,
    pub directory: &'a str,
    pub options: Options,
    /// The site that included this one, if that is in the same tree.
    pub parent: Option<&'a Site<'a>>,
    pub depth: usize,
    /// The nearest `namespace` of the kustomizations above, which a chart inherits.
    pub outer_namespace: &'a str,
    /// Present when the top kustomization asks for `buildMetadata`.
    pub trail: Option<Trail>,
}

/// A file or directory that an entry names.
pub struct Place<'a> {
    site: &'a Site<'a>,
    pub remote: Option<Snapshot>,
    pub path: String,
    pub kind: EntryKind,
    span: Span,
}

impl<'a> Site<'a> {
    pub fn top(
        kustomize: &'a Kustomize,
        files: &'a dyn Files,
        directory: &'a str,
        kustomization: &Node,
        options: Options,
    ) -> Self {
        let trail = (!kustomization.items_at("buildMetadata").is_empty()).then(Trail::default);
        Self { kustomize, files, directory, options, parent: None, depth: 0, outer_namespace: "", trail }
    }

    /// A directory still being built that is `directory` or lies below it.
    pub fn unfinished_within(&self, directory: &str) -> Option<&str> {
        let mut unfinished = std::iter::successors(Some(self), |site| site.parent).map(|site| site.directory);
        unfinished.find(|unfinished| path::strip(unfinished, directory).is_some())
    }

    /// What `entry` names. A remote that cannot be read is noted in `gathered`, and is `None`.
    pub fn place(&'a self, entry: &str, span: Span, gathered: &mut Gathered) -> Result<Option<Place<'a>>> {
        let missing = || fault!(span, "`{entry}` does not exist");
        if remote::is_remote(entry)
            && locate(self.files, self.directory, entry).is_none_or(|(_, kind)| kind != EntryKind::File)
        {
            let Some((tree, path)) = remote::open(self, entry, span, gathered) else { return Ok(None) };
            let (path, kind) = locate(&*tree, "", &path).ok_or_else(missing)?;
            return Ok(Some(Place { site: self, remote: Some(tree), path, kind, span }));
        }
        if entry.is_empty() {
            return Err(fault!(span, "this entry is empty"));
        }
        let Some((path, kind)) = locate(self.files, self.directory, entry) else {
            let is_outside = path::join(self.directory, entry).is_none();
            return Err(if is_outside { fault!(span, "`{entry}` is outside the repository") } else { missing() });
        };
        if kind == EntryKind::Submodule {
            remote::note_submodule(self.files, &path, span, gathered);
            return Ok(None);
        }
        if kind == EntryKind::File && self.options.restrict_to_root && path::strip(&path, self.directory).is_none() {
            return Err(fault!(span, "`{entry}` is outside the kustomization's directory, which kustomize refuses"));
        }
        Ok(Some(Place { site: self, remote: None, path, kind, span }))
    }

    /// Like [`Self::place`], for an entry that must be a file.
    pub fn file(&'a self, entry: &str, span: Span, gathered: &mut Gathered) -> Result<Option<Place<'a>>> {
        match self.place(entry, span, gathered)? {
            Some(place) if place.kind != EntryKind::File => Err(fault!(span, "`{entry}` is a directory, not a file")),
            place => Ok(place),
        }
    }

    /// The first document of the file that `entry` names, or null if it has none.
    pub fn document(&'a self, entry: &Node, gathered: &mut Gathered) -> Result<Option<Node>> {
        let Some(file) = self.file(entry.text(), entry.span, gathered)? else { return Ok(None) };
        Ok(Some(file.documents()?.first().cloned().unwrap_or_else(|| Node::null(file.start()))))
    }
}

impl Place<'_> {
    pub fn files(&self) -> &dyn Files {
        self.remote.as_deref().unwrap_or(self.site.files)
    }

    pub fn start(&self) -> Span {
        Span::start_of(&self.files().origin(&self.path))
    }

    pub fn documents(&self) -> Result<Documents> {
        self.site.kustomize.parser.documents(self.files(), &self.path)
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

/// Where `directory` really is, if the tree shows it through a link: `..` starts from there.
fn real_directory(files: &dyn Files, directory: String) -> String {
    let origin = files.origin(&directory).into_owned();
    let real = path::strip(&origin, &files.origin("")).filter(|real| *real != directory);
    let Some(real) = real.filter(|real| files.origin(real) == origin && files.is_directory(real)) else {
        return directory;
    };
    // A memo notices that the link has changed only by a file that was looked up through it.
    FILE_NAMES.iter().for_each(|name| _ = files.entry(&path::child(&directory, name)));
    real.into()
}
