//! A root, and the evidence for it.

use std::sync::Arc;

use super::{BuildTarget, ClusterName, OwnerKey, RootSpec, scope};
use crate::manifest::{Node, Object, ObjectId, Span};

const GROUP: &str = "prunelint";
const KIND: &str = "Root";

#[derive(Clone)]
pub struct Root {
    /// Several roots may apply to one cluster.
    pub cluster: ClusterName,
    pub evidence: Evidence,
    /// Its spec until the fleet turns out to apply one.
    pub manifest: Object,
    /// The committed owner nearest to the top, if there is any.
    pub top: Option<Object>,
    /// What it applies, if it is implicit.
    pub spec: Option<Arc<RootSpec>>,
}

/// Strongest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Evidence {
    /// `roots:` names it.
    Configured,
    /// The `flux-system` Kustomization, or a FluxInstance's `sync`.
    Bootstrap,
    /// It renders itself, directly or through other owners.
    SelfManaged,
    /// No owner renders the owners in it.
    TopOwners,
    /// A chart or a Jsonnet program that gives owners, and that no owner reads.
    Generator,
    /// Manifests that no owner here could be applying.
    Manifests,
}

impl Root {
    pub fn key(&self) -> OwnerKey {
        OwnerKey { home: self.cluster.clone(), id: scope::listed_id(&self.manifest) }
    }

    pub fn committed(cluster: &str, evidence: Evidence, manifest: &Object) -> Self {
        Self { cluster: cluster.into(), evidence, manifest: manifest.clone(), top: Some(manifest.clone()), spec: None }
    }

    /// `file` is where findings about it point.
    pub fn implicit(name: &str, evidence: Evidence, spec: RootSpec, file: &str, top: Option<&Object>) -> Self {
        Self {
            cluster: name.into(),
            evidence,
            manifest: manifest(name, Span::start_of(file)),
            top: top.cloned(),
            spec: Some(Arc::new(spec)),
        }
    }

    /// With a manifest of its own, so that it is not taken for the one that was rendered before.
    pub fn with_spec(&self, spec: RootSpec) -> Self {
        let manifest = manifest(self.manifest.name(), self.manifest.node.span);
        Self { manifest, spec: Some(Arc::new(spec)), ..self.clone() }
    }

    pub fn targets(&self) -> &[BuildTarget] {
        self.spec.as_ref().map_or(&[], |spec| &spec.targets)
    }

    /// The file that a committed root is written in, or that an implicit one stands at.
    pub fn file(&self) -> &'static str {
        self.manifest.provenance.document.file.as_str()
    }
}

pub fn is_implicit(id: &ObjectId) -> bool {
    id.is(GROUP, KIND)
}

fn manifest(name: &str, span: Span) -> Object {
    let text = |text: &str| Node::string(text, span);
    let metadata = Node::map([("name", text(name))], span);
    Object::new(Node::map(
        [("apiVersion", text(&format!("{GROUP}/v1"))), ("kind", text(KIND)), ("metadata", metadata)],
        span,
    ))
}
