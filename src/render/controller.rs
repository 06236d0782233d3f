//! What the pipeline asks of a controller, and the list of controllers.

use ecow::EcoString;

use super::{Context, ObjectPolicy, RenderedOwner};
use crate::manifest::{Node, Object, ObjectId};

pub const CONTROLLERS: &[&dyn Controller] = &[&super::flux::Flux, &super::argocd::ArgoCd, &super::implicit::Implicit];

/// Looks up an object in the cluster of an owner.
pub type Find<'a> = &'a dyn Fn(&ObjectId) -> Option<&'a Object>;

pub trait Controller: Sync {
    /// Only files that hold one of these texts are parsed in the search for roots.
    fn markers(&self) -> &'static [&'static str];

    /// What a document, as written in any file, tells that search.
    fn notice(&self, document: &Object, sightings: &mut Sightings);

    /// Whether such an object is one of this controller's owners.
    fn owns(&self, id: &ObjectId) -> bool;

    /// How it treats an object going by the object's marks alone, for a root whose spec is not committed.
    fn policy(&self, _object: &Object) -> ObjectPolicy {
        ObjectPolicy::default()
    }

    /// The annotation, key and value, that stops it from deleting an object.
    fn protection(&self) -> Option<(&'static str, &'static str)> {
        None
    }

    /// Whether its top owners are always applied by a bootstrap that prunes, committed or not.
    fn has_bootstrap(&self) -> bool {
        false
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
pub struct Sightings {
    pub nominees: Vec<Nominee>,
    pub sources: Vec<SourceSighting>,
}

/// An owner-shaped document.
#[derive(Clone)]
pub struct Nominee {
    pub manifest: Object,
    pub standing: Standing,
    /// Each source that it reads (a [`SourceSighting`]'s name, or a Git URL), and the path in it.
    /// Of a pattern, give the directory before the first wildcard.
    pub paths: Vec<(EcoString, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    /// What a bootstrap installs: a root as it stands.
    Bootstrap,
    /// It builds a path, so it may be at the top.
    Ordinary,
    /// It is an owner, but says nothing of where the roots are unless there is no other.
    Leaf,
}

/// A document that gives a source's name a URL.
#[derive(Clone)]
pub struct SourceSighting {
    pub name: EcoString,
    pub url: EcoString,
    /// A Git repository, as opposed to an artifact that a pipeline fills.
    pub is_git: bool,
}
