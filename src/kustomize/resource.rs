//! kustomize's `Resource`: an object while it is being built, with the ids that it has had.

use ecow::{EcoString, EcoVec};

use super::field_spec::{FieldSpec, Leaf, Visit};
use super::res_id::ResId;
use super::shared_labels::SharedLabels;
use super::{Result, round_trip};
use crate::manifest::{self, Node, Object};

/// Stands in for all of [`BuildAnnotations`] while a patch runs.
const STAND_IN: &str = "internal.config.kubernetes.io/previousNames";

/// What kustomize keeps in an object's `internal.config.kubernetes.io` annotations during a build.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct BuildAnnotations {
    /// Oldest first, each with its effective namespace.
    pub previous_ids: EcoVec<ResId>,
    pub prefixes: EcoVec<EcoString>,
    pub suffixes: EcoVec<EcoString>,
    pub needs_hash: bool,
    pub is_from_chart: bool,
}

#[derive(Clone, Debug)]
pub struct Resource {
    pub object: Object,
    /// Kept up to date by `ResAccumulator::edit`.
    pub id: ResId,
    pub build: BuildAnnotations,
    pub shared_labels: SharedLabels,
    /// The `vars` that take their value from it.
    pub var_names: EcoVec<EcoString>,
    /// Roughly its bytes, and its nodes, when it was read.
    pub size: usize,
    pub nodes: usize,
    /// A trip through JSON may change or refuse it. Other resources are spared that walk.
    pub needs_normalizing: bool,
    /// A JSON patch has reset its quoting. That is worked out only when a later edit depends on it.
    pub has_stale_styles: bool,
}

impl Resource {
    pub fn new(mut object: Object) -> Self {
        let stats = round_trip::NodeStats::of(&object.node);
        if stats.needs_normalizing {
            round_trip::join_annotations(&mut object.node);
        }
        Self {
            id: ResId::of(&object.node),
            object,
            build: BuildAnnotations::default(),
            shared_labels: SharedLabels::default(),
            var_names: EcoVec::new(),
            size: stats.size,
            nodes: stats.nodes,
            needs_normalizing: stats.needs_normalizing,
            has_stale_styles: false,
        }
    }

    /// The resources in `documents`. An empty list is no object, and no error.
    pub fn all_in(documents: &[Node]) -> Result<EcoVec<Self>> {
        let documents = Vec::from_iter(documents.iter().filter(|it| !it.is_seq() || !it.items().is_empty()).cloned());
        Ok(manifest::objects(&documents)?.into_iter().map(Self::new).collect())
    }

    /// Whether the field at `steps` is a Secret's value.
    pub fn is_secret_at(&self, steps: &[String]) -> bool {
        self.object.kind() == "Secret" && steps.first().is_some_and(|field| field == "data" || field == "stringData")
    }

    pub fn node(&self) -> &Node {
        &self.object.node
    }

    pub fn original_id(&self) -> &ResId {
        self.build.previous_ids.first().unwrap_or(&self.id)
    }

    /// Its earlier ids and its present one.
    pub fn ids(&self) -> impl Iterator<Item = &ResId> {
        self.build.previous_ids.iter().chain([&self.id])
    }

    pub fn store_previous_id(&mut self) {
        let (id, effective) = (&self.id, self.id.effective_namespace());
        let namespace = if id.namespace == effective { id.namespace.clone() } else { effective.into() };
        self.build.previous_ids.push(ResId { namespace, is_cluster_scoped: false, ..self.id.clone() });
    }

    /// Lets `visit` replace the field that `spec` names, if the spec is for this kind.
    pub fn apply(&mut self, spec: &FieldSpec, leaf: Leaf, visit: Visit) -> Result {
        if spec.gvk.selects(&self.id) { self.rewrite(|node| spec.rewrite(node, leaf, visit)) } else { Ok(()) }
    }

    /// Replaces the node with what `change` returns, if anything.
    pub fn rewrite(&mut self, change: impl FnOnce(&Node) -> Result<Option<Node>>) -> Result {
        if let Some(node) = change(&self.object.node)? {
            self.object.node = node;
        }
        Ok(())
    }

    /// Applies the effects of a trip through JSON, or fails as that would.
    pub fn normalize(&mut self) -> Result {
        if std::mem::take(&mut self.needs_normalizing) { self.rewrite(round_trip::normalize) } else { Ok(()) }
    }

    pub fn refresh_styles(&mut self) -> Result {
        if std::mem::take(&mut self.has_stale_styles) { self.rewrite(round_trip::restyle) } else { Ok(()) }
    }

    /// Runs `change` with the build annotations in the node, as kustomize has them. If it removes
    /// `metadata.annotations`, they are lost too.
    pub fn with_build_annotations<T>(&mut self, change: impl FnOnce(&mut Node) -> Result<T>) -> Result<T> {
        let node = &mut self.object.node;
        if self.build == BuildAnnotations::default() {
            return change(node);
        }
        node.set(&["metadata", "annotations", STAND_IN], Node::string("", node.span));
        let result = change(node)?;
        let annotations = node.get_mut("metadata").and_then(|metadata| metadata.get_mut("annotations"));
        if annotations.and_then(|annotations| annotations.remove(STAND_IN)).is_none() {
            self.build = BuildAnnotations::default();
        }
        Ok(result)
    }
}
