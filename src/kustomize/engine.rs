//! The entry points, and the caches that they share.

use std::sync::{Arc, LazyLock};

use super::accumulator::ResAccumulator;
use super::finalize::finalize;
use super::generator_cache::GeneratorCache;
use super::loader::Loader;
use super::resource::Resource;
use super::target::KustTarget;
use super::unmarshal::{self, Decoder};
use super::{Build, ExternalSources, Options, Result, kustomization, schema, tables, transformer_config};
use crate::manifest::{Fault, Node, Object, ParseCache, Span};
use crate::snapshot::{Files, MemoryFiles};

/// Builds kustomizations, and remembers each directory by all that it read.
#[derive(Default)]
pub struct Kustomize {
    parser: Arc<ParseCache>,
    outside: Option<Arc<dyn ExternalSources>>,
    target: KustTarget,
    generator_cache: GeneratorCache,
}

impl Kustomize {
    pub fn new(parser: Arc<ParseCache>, outside: Option<Arc<dyn ExternalSources>>) -> Self {
        Self { parser, outside, ..Self::default() }
    }

    /// The kustomization file of `directory` as a tree, with its field names in their usual case.
    pub fn load(&self, files: &dyn Files, directory: &str) -> Result<Option<Node>> {
        kustomization::load(&self.parser, files, directory, Decoder::KUSTOMIZATION)
    }

    /// The same without unknown keys, as Flux reads the file before it writes its own version.
    pub fn load_leniently(&self, files: &dyn Files, directory: &str) -> Result<Option<Node>> {
        kustomization::load(&self.parser, files, directory, Decoder::SIDE_FILE)
    }

    /// What [`Self::load_leniently`] drops from generators: the first such key of each.
    pub fn unknown_generator_keys(&self, files: &dyn Files, directory: &str) -> Vec<Fault> {
        kustomization::unknown_generator_keys(&self.parser, files, directory)
    }

    /// Builds `directory` as if `kustomization` were its kustomization file.
    pub fn build(&self, files: &dyn Files, directory: &str, kustomization: &Node, options: Options) -> Result<Build> {
        kustomization::check(kustomization)?;
        self.run(self.loader(files, directory, options), kustomization, Vec::new())
    }

    /// Builds `directory` from its own kustomization file.
    pub fn build_directory(&self, files: &dyn Files, directory: &str, options: Options) -> Result<Build> {
        let missing = || kustomization::missing(directory, Span::start_of(&files.origin(directory)));
        self.build(files, directory, &self.load(files, directory)?.ok_or_else(missing)?, options)
    }

    /// Builds `objects` as if they were listed first under `resources` in `kustomization`.
    pub fn transform(&self, objects: Vec<Object>, kustomization: &Node) -> Result<Build> {
        self.run(self.loader(&MemoryFiles::default(), "", Options::default()), kustomization, objects)
    }

    fn loader<'a>(&'a self, files: &'a dyn Files, directory: &'a str, options: Options) -> Loader<'a> {
        let (parser, outside, generator_cache) = (&*self.parser, self.outside.as_deref(), &self.generator_cache);
        let (parent, depth, outer_namespace, origin) = Default::default();
        Loader { parser, outside, generator_cache, files, directory, options, parent, depth, outer_namespace, origin }
    }

    fn run(&self, mut loader: Loader, top: &Node, given: Vec<Object>) -> Result<Build> {
        loader.origin = (!top.items_at("buildMetadata").is_empty()).then(Default::default);
        let mut acc = ResAccumulator::default();
        given.into_iter().try_for_each(|object| acc.push(Resource::new(object), top.span))?;
        self.target.accumulate(&loader, top, &mut acc)?;
        finalize(top, acc, &self.generator_cache)
    }
}

/// Parses the built-in tables ahead of the first build, for a thread that is idle at start-up.
pub fn load_tables() {
    LazyLock::force(&transformer_config::BUILT_IN);
    LazyLock::force(&unmarshal::STRUCTS);
    LazyLock::force(&tables::KINDS);
    LazyLock::force(&schema::TYPES);
}
