//! The `target` of a patch, and the `select` and `reject` of a replacement.

use super::Result;
use super::accumulator::ResAccumulator;
use super::label_selector::LabelSelector;
use super::pattern::Pattern;
use super::res_id::ResId;
use super::resource::Resource;
use super::usage::REGEX_STEPS;
use crate::manifest::{Node, Object, Span};

pub struct Selector {
    group: Pattern,
    version: Pattern,
    kind: Pattern,
    name: Pattern,
    namespace: Pattern,
    /// kustomize parses these only once an object matches the rest, so an error waits until then.
    labels: Result<LabelSelector>,
    annotations: Result<LabelSelector>,
    span: Span,
}

impl Selector {
    pub fn new(node: &Node) -> Result<Self> {
        let pattern = |key| Pattern::whole(node.text_at(key), node.span_at(key));
        let selector = |key| {
            LabelSelector::parse(node.text_at(key))
                .ok_or_else(|| fault!(node.span_at(key), "`{key}` is not a valid selector, such as `app=web,tier!=db`"))
        };
        Ok(Self {
            group: pattern("group")?,
            version: pattern("version")?,
            kind: pattern("kind")?,
            name: pattern("name")?,
            namespace: pattern("namespace")?,
            labels: selector("labelSelector"),
            annotations: selector("annotationSelector"),
            span: node.span,
        })
    }

    fn matches_type(&self, id: &ResId) -> bool {
        self.kind.matches(&id.kind) && self.group.matches(id.group()) && self.version.matches(id.version())
    }

    pub fn matches_id(&self, id: &ResId) -> bool {
        self.matches_type(id) && self.name.matches(&id.name) && self.namespace.matches(&id.namespace)
    }

    pub fn matches_metadata(&self, resource: &Resource) -> Result<bool> {
        let matches = |selector: &Result<LabelSelector>, path| {
            selector.as_ref().map(|selector| selector.matches(resource.node().at(path))).map_err(Clone::clone)
        };
        Ok(matches(&self.labels, "metadata.labels")? && matches(&self.annotations, "metadata.annotations")?)
    }

    pub fn matches(&self, object: &Object) -> bool {
        let resource = Resource::new(object.clone());
        self.matches_id(&resource.id) && self.matches_metadata(&resource) == Ok(true)
    }

    /// `ResMap.Select`: the positions of a patch's targets. The name and the namespace may be original or current.
    pub fn select(&self, acc: &mut ResAccumulator) -> Result<Vec<usize>> {
        let patterns = [&self.group, &self.version, &self.kind, &self.name, &self.namespace];
        let regexes = patterns.iter().filter(|pattern| matches!(pattern, Pattern::Regex(_))).count();
        acc.usage.spend(REGEX_STEPS * regexes, self.span)?;
        self.find(acc, |resource| {
            let ids = [&resource.id, resource.original_id()];
            Ok(self.matches_type(&resource.id)
                && ids.iter().any(|id| self.name.matches(&id.name))
                && ids.iter().any(|id| self.namespace.matches(id.effective_namespace()))
                && self.matches_metadata(resource)?)
        })
    }

    /// The positions of the resources that pass `test`, which must imply this selector's `name`.
    pub fn find(&self, acc: &mut ResAccumulator, test: impl Fn(&Resource) -> Result<bool>) -> Result<Vec<usize>> {
        let fault = std::cell::Cell::new(None);
        let passes = |resource: &Resource| test(resource).map_err(|error| fault.set(Some(error))) == Ok(true);
        let found = acc.find(self.name.literal(), self.span, passes)?;
        fault.take().map_or(Ok(found), Err)
    }
}
