//! The entry points, and the caches that they share.

use std::sync::{Arc, LazyLock};

use super::contents::Contents;
use super::gather::{self, DirectoryMemo, FileMemo};
use super::gathered::Gathered;
use super::resource::Resource;
use super::site::Site;
use super::{Build, Options, Outside, Result, config, finish, kustomization, schema, shape};
use crate::manifest::{Fault, Node, Object, ParseCache, Span};
use crate::snapshot::{Files, MemoryFiles};

/// Builds kustomizations, and remembers each directory by all that it read.
pub struct Kustomize {
    pub(super) parser: Arc<ParseCache>,
    pub(super) outside: Option<Arc<dyn Outside>>,
    pub(super) directories: DirectoryMemo,
    pub(super) manifests: FileMemo,
    pub(super) contents: Contents,
}

impl Kustomize {
    pub fn new(parser: Arc<ParseCache>, outside: Option<Arc<dyn Outside>>) -> Self {
        Self {
            parser,
            outside,
            directories: DirectoryMemo::default(),
            manifests: FileMemo::default(),
            contents: Contents::default(),
        }
    }

    /// The kustomization file of `directory` as a tree, with its field names in their usual case.
    pub fn load(&self, files: &dyn Files, directory: &str) -> Result<Option<Node>> {
        kustomization::load(&self.parser, files, directory, shape::Decoder::KUSTOMIZATION)
    }

    /// The same for a caller that reads the file with a plain decoder, which drops unknown keys, and writes it again.
    pub fn load_leniently(&self, files: &dyn Files, directory: &str) -> Result<Option<Node>> {
        kustomization::load(&self.parser, files, directory, shape::Decoder::SIDE_FILE)
    }

    /// What [`Self::load_leniently`] drops from generators: the first such key of each.
    pub fn unknown_generator_keys(&self, files: &dyn Files, directory: &str) -> Vec<Fault> {
        kustomization::unknown_generator_keys(&self.parser, files, directory)
    }

    /// Builds `directory` as if `kustomization` were its kustomization file.
    pub fn build(&self, files: &dyn Files, directory: &str, kustomization: &Node, options: Options) -> Result<Build> {
        kustomization::check(kustomization)?;
        run(&Site::top(self, files, directory, kustomization, options), kustomization, Gathered::default())
    }

    /// Builds `directory` from its own kustomization file.
    pub fn build_directory(&self, files: &dyn Files, directory: &str, options: Options) -> Result<Build> {
        let missing = || kustomization::missing(directory, Span::start_of(&files.origin(directory)));
        self.build(files, directory, &self.load(files, directory)?.ok_or_else(missing)?, options)
    }

    /// Builds `objects` as if they were listed first under `resources` in `kustomization`.
    pub fn transform(&self, objects: Vec<Object>, kustomization: &Node) -> Result<Build> {
        let mut gathered = Gathered::default();
        objects.into_iter().try_for_each(|object| gathered.push(Resource::new(object), kustomization.span))?;
        let no_files = MemoryFiles::default();
        run(&Site::top(self, &no_files, "", kustomization, Options::default()), kustomization, gathered)
    }
}

/// Reads the built-in tables now, on a thread that has nothing else to do, and not in the first build.
pub fn load_tables() {
    LazyLock::force(&config::BUILT_IN);
    LazyLock::force(&shape::SHAPES);
    LazyLock::force(&schema::KINDS);
    LazyLock::force(&schema::TYPES);
}

fn run(site: &Site, kustomization: &Node, mut gathered: Gathered) -> Result<Build> {
    gather::kustomization(site, kustomization, &mut gathered)?;
    finish::finish(kustomization, gathered, &site.kustomize.contents)
}
