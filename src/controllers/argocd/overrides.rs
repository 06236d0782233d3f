//! The edits that `source.kustomize` makes to the top kustomization before it is built.

use super::given;
use crate::manifest::{Node, Scalar};

pub fn apply(kustomization: &mut Node, settings: &Node, exists: impl Fn(&str) -> bool) {
    for key in ["namePrefix", "nameSuffix", "namespace"] {
        given(settings, key).inspect(|value| kustomization.set(&[key], Node::clone(value)));
    }
    for field in settings.fields_at("commonAnnotations") {
        kustomization.set(&["commonAnnotations", &field.key], field.node.clone());
    }
    if let Some(labels) = given(settings, "commonLabels") {
        let flag = |value: bool| Node::scalar(Scalar::plain(value.to_string()), labels.span);
        let entry = [
            ("pairs", labels.clone()),
            ("includeSelectors", flag(!settings.flag_at("labelWithoutSelector"))),
            ("includeTemplates", flag(settings.flag_at("labelIncludeTemplates"))),
        ];
        labels.fields().iter().for_each(|it| _ = kustomization.get_mut("commonLabels").map(|old| old.remove(&it.key)));
        add(kustomization, "labels", vec![Node::map(entry, labels.span)], |_, _| false);
    }
    let is_namesake = |old: &Node, new: &Node| old.text_at("name") == new.text_at("name");
    add(kustomization, "images", settings.items_at("images").iter().map(image).collect(), is_namesake);
    add(kustomization, "replicas", settings.items_at("replicas").iter().map(replicas).collect(), is_namesake);
    add(kustomization, "patches", settings.items_at("patches").to_vec(), |_, _| false);
    let components = settings.items_at("components").iter();
    let components = components.filter(|it| !settings.flag_at("ignoreMissingComponents") || exists(it.text()));
    add(kustomization, "components", components.cloned().collect(), |old, new| old == new);
}

/// Appends `entries` to a list, from which whatever they replace goes.
fn add(kustomization: &mut Node, key: &str, entries: Vec<Node>, replaces: fn(&Node, &Node) -> bool) {
    if !entries.is_empty() {
        let mut all = kustomization.items_at(key).to_vec();
        all.retain(|old| !entries.iter().any(|new| replaces(old, new)));
        kustomization.set(&[key], Node::seq(all.into_iter().chain(entries), kustomization.span_at(key)));
    }
}

/// `[name=]image[:tag][@digest]` as an entry of `images`.
fn image(node: &Node) -> Node {
    let (name, rest) = node.text().split_once('=').unwrap_or(("", node.text()));
    let (rest, digest) = rest.split_once('@').unwrap_or((rest, ""));
    let (image, tag) = rest.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).unwrap_or((rest, ""));
    let (name, new_name) = if name.is_empty() { (image, "") } else { (name, image) };
    let fields = [("name", name), ("newName", new_name), ("newTag", tag), ("digest", digest)];
    let fields = fields.into_iter().filter(|(_, text)| !matches!(*text, "" | "*"));
    Node::map(fields.map(|(key, text)| (key, Node::string(text, node.span))), node.span)
}

/// The count may be written as a string.
fn replicas(node: &Node) -> Node {
    let mut entry = node.clone();
    entry.set(&["count"], Node::scalar(Scalar::plain(node.text_at("count")), node.span_at("count")));
    entry
}
