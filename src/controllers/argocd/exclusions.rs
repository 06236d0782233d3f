//! The kinds that `resource.exclusions` and `resource.inclusions` hide from Argo CD.
//! It neither applies nor deletes such an object.

use crate::controllers::pattern::Pattern;
use crate::manifest::{self, Node, Object, ObjectId};
use crate::render::Find;

pub fn excludes(application: &Object, id: &ObjectId, find: Find) -> bool {
    let settings = find(&ObjectId::new("", "ConfigMap", application.namespace(), "argocd-cm"));
    let rules = |key| {
        let text = settings?.node.get("data")?.get(key)?;
        Some(manifest::parse_embedded(text).ok()?.first()?.items().to_vec()).filter(|rules| !rules.is_empty())
    };
    let lists = |rule: &Node, key, value: &str| {
        let patterns = rule.items_at(key);
        patterns.is_empty() || patterns.iter().any(|it| Pattern::choice(it.text()).matches(value))
    };
    let matches = |rule: &Node| lists(rule, "apiGroups", &id.group) && lists(rule, "kinds", &id.kind);
    // A rule for some clusters only may not be for this one.
    let is_for_all = |rule: &Node| lists(rule, "clusters", "");
    rules("resource.exclusions").is_some_and(|rules| rules.iter().any(|rule| is_for_all(rule) && matches(rule)))
        || rules("resource.inclusions").is_some_and(|rules| rules.iter().any(is_for_all) && !rules.iter().any(matches))
}
