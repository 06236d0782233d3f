//! An object while it is being built: its id, and the ids that it has had.

use std::fmt;

use ecow::{EcoString, EcoVec};

use super::twins::Twins;
use super::{Result, json_form, schema};
use crate::manifest::{Node, Object};

/// The namespace that kustomize files cluster-scoped objects under.
pub const NO_NAMESPACE: &str = "_non_namespaceable_";

/// Stands for the annotations in which kustomize keeps a [`Past`].
const PAST_ANNOTATION: &str = "internal.config.kubernetes.io/previousNames";

/// Unlike a cluster, kustomize counts the API version as part of an id.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Id {
    pub api_version: EcoString,
    pub kind: EcoString,
    pub name: EcoString,
    pub namespace: EcoString,
    pub is_cluster_scoped: bool,
}

impl Id {
    pub fn of(node: &Node) -> Self {
        let text =
            |node: Option<&Node>| node.filter(|node| !node.is_null()).and_then(Node::as_scalar).map(|s| s.text.clone());
        let metadata = |key| text(node.get("metadata").and_then(|metadata| metadata.get(key))).unwrap_or_default();
        let [api_version, kind] = ["apiVersion", "kind"].map(|key| text(node.get(key)).unwrap_or_default());
        let is_cluster_scoped = schema::is_built_in_cluster_kind(&api_version, &kind);
        Self { api_version, kind, name: metadata("name"), namespace: metadata("namespace"), is_cluster_scoped }
    }

    pub fn group(&self) -> &str {
        self.api_version.split_once('/').map_or("", |(group, _)| group)
    }

    pub fn version(&self) -> &str {
        self.api_version.split_once('/').map_or(&self.api_version, |(_, version)| version)
    }

    pub fn effective_namespace(&self) -> &str {
        if self.is_cluster_scoped { NO_NAMESPACE } else { or_default(&self.namespace) }
    }

    /// Equal for ids that name the same object.
    pub fn key(&self) -> [&str; 4] {
        [&self.name, &self.kind, self.effective_namespace(), &self.api_version]
    }
}

pub fn or_default(namespace: &str) -> &str {
    if namespace.is_empty() { "default" } else { namespace }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        crate::manifest::ObjectId::new(self.group(), &self.kind, &self.namespace, &self.name).fmt(f)
    }
}

/// What kustomize notes in an object's annotations while it works.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Past {
    /// Oldest first, each with its effective namespace.
    pub ids: EcoVec<Id>,
    pub prefixes: EcoVec<EcoString>,
    pub suffixes: EcoVec<EcoString>,
    pub needs_hash: bool,
    pub is_from_chart: bool,
}

#[derive(Clone, Debug)]
pub struct Resource {
    pub object: Object,
    /// Kept up to date by `Gathered::edit`.
    pub id: Id,
    pub past: Past,
    pub twins: Twins,
    /// The `vars` that take their value from it.
    pub var_names: EcoVec<EcoString>,
    /// Roughly its bytes when it was read.
    pub size: usize,
    /// It may hold something that JSON cannot; all others need not be walked again.
    pub is_unsettled: bool,
    /// A JSON patch has lost its quoting, which is caught up with only if that comes to matter.
    pub has_stale_styles: bool,
}

impl Resource {
    pub fn new(mut object: Object) -> Self {
        let survey = json_form::Survey::of(&object.node);
        if survey.is_unsettled {
            json_form::join_annotations(&mut object.node);
        }
        Self {
            id: Id::of(&object.node),
            object,
            past: Past::default(),
            twins: Twins::default(),
            var_names: EcoVec::new(),
            size: survey.size,
            is_unsettled: survey.is_unsettled,
            has_stale_styles: false,
        }
    }

    /// Whether the field at `steps` is a Secret's value.
    pub fn is_secret_at(&self, steps: &[String]) -> bool {
        self.object.kind() == "Secret" && steps.first().is_some_and(|field| field == "data" || field == "stringData")
    }

    pub fn node(&self) -> &Node {
        &self.object.node
    }

    pub fn first_id(&self) -> &Id {
        self.past.ids.first().unwrap_or(&self.id)
    }

    /// Its earlier ids and its present one.
    pub fn ids(&self) -> impl Iterator<Item = &Id> {
        self.past.ids.iter().chain([&self.id])
    }

    pub fn remember_id(&mut self) {
        let namespace = if self.id.is_cluster_scoped || self.id.namespace.is_empty() {
            self.id.effective_namespace().into()
        } else {
            self.id.namespace.clone()
        };
        self.past.ids.push(Id { namespace, is_cluster_scoped: false, ..self.id.clone() });
    }

    /// Replaces the node with what `change` returns, if anything.
    pub fn rewrite(&mut self, change: impl FnOnce(&Node) -> Result<Option<Node>>) -> Result {
        if let Some(node) = change(&self.object.node)? {
            self.object.node = node;
        }
        Ok(())
    }

    /// Makes it what it would be as JSON, or says why it cannot be.
    pub fn settle(&mut self) -> Result {
        if std::mem::take(&mut self.is_unsettled) { self.rewrite(json_form::settle) } else { Ok(()) }
    }

    pub fn refresh_styles(&mut self) -> Result {
        if std::mem::take(&mut self.has_stale_styles) { self.rewrite(json_form::restyle) } else { Ok(()) }
    }

    /// Runs `change` on the node as kustomize has it, where an object with a past always has
    /// annotations, and loses that past together with them.
    pub fn with_past_annotated<T>(&mut self, change: impl FnOnce(&mut Node) -> Result<T>) -> Result<T> {
        let node = &mut self.object.node;
        if self.past == Past::default() {
            return change(node);
        }
        node.set(&["metadata", "annotations", PAST_ANNOTATION], Node::string("", node.span));
        let result = change(node)?;
        let annotations = node.get_mut("metadata").and_then(|metadata| metadata.get_mut("annotations"));
        if annotations.and_then(|annotations| annotations.remove(PAST_ANNOTATION)).is_none() {
            self.past = Past::default();
        }
        Ok(result)
    }
}
