//! What the pipeline asks of a controller, and the list of controllers.

use ecow::EcoString;

use super::{Context, ObjectPolicy, RenderedOwner};
use crate::manifest::{Node, Object, ObjectId};

pub const CONTROLLERS: &[&dyn Controller] = &[&super::flux::Flux, &super::argocd::ArgoCd, &super::implicit::Implicit];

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

impl ControllerName {
    /// The one that has such owners.
    pub fn of(id: &ObjectId) -> Option<Self> {
        Self::or_all(None).find(|name| name.controller().owns(id))
    }

    /// The one that is known, or else each that it may be.
    pub fn or_all(known: Option<Self>) -> impl Iterator<Item = Self> {
        [Self::Flux, Self::Argocd].into_iter().filter(move |name| known.is_none_or(|known| known == *name))
    }

    pub fn controller(self) -> &'static dyn Controller {
        match self {
            Self::Flux => &super::flux::Flux,
            Self::Argocd => &super::argocd::ArgoCd,
        }
    }

    /// Where it is usually installed.
    pub fn namespace(self) -> &'static str {
        match self {
            Self::Flux => "flux-system",
            Self::Argocd => "argocd",
        }
    }
}

pub trait Controller: Sync {
    /// Only files that hold one of these texts are parsed in the search for roots.
    fn markers(&self) -> &'static [&'static str];

    /// What a document, as written in any file, tells that search.
    fn notice(&self, document: &Object, found: &mut ScanResult);

    /// Whether such an object is one of this controller's owners.
    fn owns(&self, id: &ObjectId) -> bool;

    /// How it treats an object going by the object's marks alone, for a root whose spec is not committed.
    fn policy(&self, _object: &Object) -> ObjectPolicy {
        ObjectPolicy::default()
    }

    /// The annotation, key and value, that stops it from deleting an object.
    fn protection(&self) -> &'static [(&'static str, &'static str)] {
        &[]
    }

    /// The addresses of the sources that a document of its own names, whose hosts `--fetch` may contact.
    fn addresses<'a>(&self, _document: &'a Node) -> Vec<&'a str> {
        Vec::new()
    }

    /// Whether a YAML comment changes what it applies.
    fn heeds(&self, _comment: &str) -> bool {
        false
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

pub fn controller_of(id: &ObjectId) -> Option<&'static dyn Controller> {
    CONTROLLERS.iter().copied().find(|controller| controller.owns(id))
}

/// Whether a YAML comment is an instruction to some controller.
pub fn is_directive(comment: &str) -> bool {
    CONTROLLERS.iter().any(|controller| controller.heeds(comment))
}

#[derive(Clone, Default)]
pub struct ScanResult {
    pub candidates: Vec<RootCandidate>,
    pub sources: Vec<SourceSighting>,
    /// Paths in sources that something other than an owner reads.
    pub paths: Vec<(EcoString, String)>,
}

/// An owner-shaped document.
#[derive(Clone)]
pub struct RootCandidate {
    pub manifest: Object,
    pub kind: CandidateKind,
    /// Each source that it reads (a [`SourceSighting`]'s name, or a Git URL), and the path in it.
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
pub struct SourceSighting {
    pub name: EcoString,
    pub url: EcoString,
    /// A Git repository, as opposed to an artifact that a pipeline fills.
    pub is_git: bool,
}
