//! What rendering and discovery ask of a controller.

use ecow::EcoString;

use super::{Context, ObjectPolicy, RenderedOwner};
use crate::manifest::{Node, Object, ObjectId};

/// Looks up an object in the cluster of an owner.
pub type Find<'a> = &'a dyn Fn(&ObjectId) -> Option<&'a Object>;

/// A controller, as the config names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Deserialize, serde::Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum ControllerName {
    Flux,
    Argocd,
}

/// What holds for all owners of a controller.
pub struct Profile {
    /// Discovery parses only the files that hold one of these texts.
    pub markers: &'static [&'static str],
    /// Only a file with one of these texts can make it apply to another cluster, or bear on how it does.
    pub hub_markers: &'static [&'static str],
    /// Where it is usually installed.
    pub namespace: &'static str,
    /// The annotations, key and value, that stop it from deleting an object.
    pub protection: &'static [(&'static str, &'static str)],
    /// The keys under which its owners name a source.
    pub source_keys: &'static [&'static str],
    /// A YAML comment that holds one of these texts changes what it applies.
    pub directives: &'static [&'static str],
    /// In a path with no kustomization, it also applies the subdirectories.
    pub recurses: bool,
    pub evaluates_jsonnet: bool,
}

impl Profile {
    pub const NONE: Self = Self {
        markers: &[],
        hub_markers: &[],
        namespace: "",
        protection: &[],
        source_keys: &[],
        directives: &[],
        recurses: false,
        evaluates_jsonnet: false,
    };
}

pub trait Controller: Sync {
    fn profile(&self) -> &Profile;

    /// What a document, as written in any file, tells discovery.
    fn scan(&self, _document: &Object, _found: &mut ScanResult) {}

    /// Whether such an object is one of this controller's owners.
    fn owns(&self, id: &ObjectId) -> bool;

    /// How it treats an object going by the object's marks alone, for a root whose spec is not committed.
    fn policy(&self, _object: &Object) -> ObjectPolicy {
        ObjectPolicy::default()
    }

    /// The addresses of the sources that a document of its own names, whose hosts `--fetch` may contact.
    fn addresses<'a>(&self, _document: &'a Node) -> Vec<&'a str> {
        Vec::new()
    }

    /// Objects that the owner reads, so that it is best rendered after whichever owner applies them.
    fn needs(&self, _manifest: &Object) -> Vec<ObjectId> {
        Vec::new()
    }

    /// Whether the owner goes ahead while one of those does not exist.
    fn can_do_without(&self, _manifest: &Object, _need: &ObjectId) -> bool {
        false
    }

    /// Whether its own settings hide the object from the owner. This is asked only of what would be deleted.
    fn excludes(&self, _manifest: &Object, _id: &ObjectId, _find: Find) -> bool {
        false
    }

    /// This runs for every owner at every revision: keep all but look-ups inside [`Context::memoised`].
    fn render(&self, manifest: &Object, context: &Context) -> RenderedOwner;
}

#[derive(Clone, Default)]
pub struct ScanResult {
    pub candidates: Vec<RootCandidate>,
    pub sources: Vec<SourceDeclaration>,
    /// Paths in sources that something other than an owner reads.
    pub paths: Vec<(EcoString, String)>,
}

/// An owner-shaped document.
#[derive(Clone)]
pub struct RootCandidate {
    pub manifest: Object,
    pub kind: CandidateKind,
    /// Each source that it reads (a [`SourceDeclaration`]'s name, or a Git URL), and the path in it.
    /// Of a pattern, give the directory before the first wildcard.
    pub paths: Vec<(EcoString, String)>,
}

impl RootCandidate {
    pub fn file(&self) -> &'static str {
        self.manifest.provenance.document.file.as_str()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum CandidateKind {
    /// What a bootstrap installs: a root as it stands.
    Bootstrap,
    /// It may be at the top.
    Ordinary,
    /// It installs a chart or expands templates, and is applied like any workload.
    Release,
}

/// A document that gives a source's name a URL.
#[derive(Clone)]
pub struct SourceDeclaration {
    pub name: EcoString,
    pub url: EcoString,
    /// A Git repository, as opposed to an artifact that a pipeline fills.
    pub is_git: bool,
}
