//! The native `kustomize build`. It knows nothing of Git or of controllers.

use std::sync::Arc;

use ecow::EcoString;

use crate::manifest::{Fault, Node, Object, ParseCache, Span};
use crate::snapshot::Files;

/// The names that a kustomization file may have.
pub const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// What a build gives.
#[derive(Clone, Debug, Default)]
pub struct Build {
    pub objects: Vec<Object>,
    /// Objects that a `$patch: delete` took out, as they were then, each with that patch's line.
    pub deleted: Vec<(Object, Span)>,
    /// Inputs that could not be read. Everything else was still built.
    pub unseen: Vec<Unseen>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Unseen {
    /// What sort of input it is, for people: `remote base`, `chart`, `plugin`.
    pub kind: &'static str,
    /// Which one, without its version: the same before and after an update.
    pub name: EcoString,
    /// Differs whenever its content may: a ref, a chart's version, a digest of its values.
    pub version: EcoString,
    /// Why it was not read, or how to have it read.
    pub reason: EcoString,
    pub span: Span,
    /// The entries through which it came into the build, innermost first.
    pub included_by: Vec<Span>,
}

/// How the caller's kustomize is set up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options {
    /// Refuse files outside a kustomization's own directory, as kustomize does by default.
    pub restrict_to_root: bool,
    /// `--enable-helm`. Without it `helmCharts` is an error.
    pub helm: bool,
    /// Plugins may be installed, so one is unseen instead of an error. None is ever run.
    pub plugins: bool,
}

/// What lies beyond the files. An `Err` is the reason why it stays unseen.
pub trait Outside: Send + Sync {
    /// The tree that holds a remote resource, and the path of the file or directory in it.
    fn remote(&self, url: &str) -> Result<(crate::snapshot::Snapshot, String), EcoString>;

    /// The objects of one `helmCharts` entry of the kustomization in `directory`.
    fn chart(
        &self,
        files: &dyn Files,
        directory: &str,
        chart: &Node,
        globals: Option<&Node>,
    ) -> Result<Result<Vec<Object>, EcoString>, Fault>;
}

/// Builds kustomizations, and remembers each directory by all that it read.
pub struct Kustomize {
    parser: Arc<ParseCache>,
    outside: Option<Arc<dyn Outside>>,
}

impl Kustomize {
    pub fn new(parser: Arc<ParseCache>, outside: Option<Arc<dyn Outside>>) -> Self {
        Self { parser, outside }
    }

    /// The kustomization file of `directory` as a tree, with its field names in their usual case.
    pub fn load(&self, _files: &dyn Files, _directory: &str) -> Result<Option<Node>, Fault> {
        todo!()
    }

    /// Builds `directory` as if `kustomization` were its kustomization file.
    pub fn build(
        &self,
        _files: &dyn Files,
        _directory: &str,
        _kustomization: &Node,
        _options: Options,
    ) -> Result<Build, Fault> {
        todo!()
    }

    /// Builds `objects` as if they were listed first under `resources` in `kustomization`.
    pub fn transform(&self, _objects: Vec<Object>, _kustomization: &Node) -> Result<Build, Fault> {
        todo!()
    }
}
