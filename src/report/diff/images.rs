//! The container images that a change replaces, adds and takes away.

use crate::report::prelude::*;

/// Fields that hold a whole reference. CloudNativePG's is `imageName`.
const KEYS: [&str; 2] = ["image", "imageName"];

#[derive(Clone, Serialize)]
pub struct ImageChange {
    /// The `name` beside it, such as its container's.
    pub container: Option<String>,
    pub before: Option<String>,
    pub after: Option<String>,
}

#[derive(PartialEq)]
pub struct Image {
    /// The keys and the names of list items that lead to it.
    path: String,
    container: Option<String>,
    reference: String,
}

/// Those of a workload, of an operator's resource, and of a chart's values.
pub fn images(object: &Node) -> Vec<Image> {
    let mut found = Vec::new();
    if object.text_at("kind") != "CustomResourceDefinition" {
        object.get("spec").inspect(|spec| collect(spec, &mut Vec::new(), &mut found));
    }
    found
}

fn collect<'a>(node: &'a Node, path: &mut Vec<&'a str>, found: &mut Vec<Image>) {
    let items = node.items().iter().map(|item| (item.text_at("name"), item));
    for (step, child) in items.chain(node.fields().iter().map(|field| (field.key.as_str(), &field.node))) {
        path.push(step);
        match Some(child).filter(|_| node.is_map() && KEYS.contains(&step)).and_then(reference) {
            Some(reference) => {
                let container = node.at("name").map(|name| name.text().into());
                found.push(Image { path: path.join("."), container, reference });
            }
            None => collect(child, path, found),
        }
        path.pop();
    }
}

/// Charts take it in parts.
fn reference(image: &Node) -> Option<String> {
    let name = [image.text(), image.text_at("registry"), image.text_at("repository")];
    let mut text = name.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("/");
    for (sign, part) in [(":", image.text_at("tag")), ("@", image.text_at("digest"))] {
        text.extend([sign, part].into_iter().filter(|_| !part.is_empty()));
    }
    Some(text).filter(|text| !text.is_empty() && !text.contains(char::is_whitespace))
}

pub fn changes(before: Vec<Image>, after: Vec<Image>) -> Vec<ImageChange> {
    let mut unpaired = foldhash::HashMap::<_, std::collections::VecDeque<_>>::default();
    before.iter().enumerate().for_each(|(index, old)| unpaired.entry(old.path.clone()).or_default().push_back(index));
    let mut before: Vec<_> = before.into_iter().map(Some).collect();
    let mut found = Vec::new();
    for Image { path, container, reference } in after {
        let old = unpaired.get_mut(&path).and_then(|indices| before[indices.pop_front()?].take());
        found.push(ImageChange { container, before: old.map(|old| old.reference), after: Some(reference) });
    }
    let gone = before.into_iter().flatten();
    found.extend(gone.map(|old| ImageChange { container: old.container, before: Some(old.reference), after: None }));
    found.retain(|change| change.before != change.after);
    found
}
