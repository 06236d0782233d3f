//! The `target` of a patch, and the `select` and `reject` of a replacement.

use super::Result;
use super::gathered::Gathered;
use super::label_selector::LabelSelector;
use super::pattern::Pattern;
use super::resource::{Id, Resource};
use crate::manifest::{Node, Object};
use crate::meter::cost;

pub struct Selector {
    group: Pattern,
    version: Pattern,
    kind: Pattern,
    pub name: Pattern,
    namespace: Pattern,
    /// kustomize finds fault with these only when it comes to use them.
    labels: Result<LabelSelector>,
    annotations: Result<LabelSelector>,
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
        })
    }

    fn matches_type(&self, id: &Id) -> bool {
        self.kind.matches(&id.kind) && self.group.matches(id.group()) && self.version.matches(id.version())
    }

    pub fn matches_id(&self, id: &Id) -> bool {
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

    /// The positions of a patch's targets. Name and namespace may each be the first or the present one.
    pub fn select(&self, gathered: &mut Gathered) -> Result<Vec<usize>> {
        let patterns = [&self.group, &self.version, &self.kind, &self.name, &self.namespace];
        gathered.count(cost::REGEX * patterns.iter().filter(|it| matches!(it, Pattern::Regex(_))).count());
        let mut fault = None;
        let found = gathered.find(self.name.literal(), |resource| {
            let ids = [&resource.id, resource.first_id()];
            self.matches_type(&resource.id)
                && ids.iter().any(|id| self.name.matches(&id.name))
                && ids.iter().any(|id| self.namespace.matches(id.effective_namespace()))
                && self.matches_metadata(resource).map_err(|error| fault = Some(error)) == Ok(true)
        });
        fault.map_or(Ok(found), Err)
    }
}
