//! What a chart sees when it is upgraded: `.Release.IsUpgrade`, and its own objects through `lookup`.

use super::template::{Map, Numbers, Value, from_node};
use super::{Chart, Rendered};
use crate::manifest::Node;

const QUESTIONS: [&str; 3] = ["IsInstall", "IsUpgrade", "Release.Revision"];

impl Chart {
    /// If not, and it looks nothing up, an upgrade gives the same as an install.
    pub fn asks_if_upgraded(&self) -> bool {
        let mut templates = self.with_subcharts().into_iter().flat_map(|it| &it.files).filter(|it| it.parsed.is_some());
        templates.any(|it| QUESTIONS.iter().any(|word| memchr::memmem::find(&it.bytes, word.as_bytes()).is_some()))
    }
}

impl Rendered<'_> {
    /// What a cluster has once this is installed. Hooks may be gone by then.
    pub fn installed(&self) -> Vec<Node> {
        self.manifests.iter().filter(|it| it.hook_events().is_none()).filter_map(|it| it.node.clone()).collect()
    }
}

/// Helm's `lookup` among a release's objects, which are in `default_namespace` unless they name one.
pub(super) fn lookup(
    objects: &[Node],
    default_namespace: &str,
    [api_version, kind, namespace, name]: [&str; 4],
) -> Value {
    let is_wanted = |object: &&Node| {
        let own_namespace = object.filled_at("metadata.namespace").map_or(default_namespace, Node::text);
        [object.text_at("apiVersion"), object.text_at("kind")] == [api_version, kind]
            && (namespace.is_empty() || namespace == own_namespace)
            && (name.is_empty() || name == object.text_at("metadata.name"))
    };
    let mut found = objects.iter().filter(is_wanted).map(|object| from_node(object, Numbers::Floats));
    match name {
        "" => Map::from_iter([("items", Vec::from_iter(found).into())]).into(),
        _ => found.next().unwrap_or_else(|| Map::default().into()),
    }
}
