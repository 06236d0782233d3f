//! Where an edit can be written: in the object's manifest, in its chart's values, or as a patch in its owner's spec.

use serde_json::{Value, json};

use super::text::TextEdit;
use crate::manifest::{Node, Object, Origin};
use crate::remedy::{Edit, Operation, levers};
use crate::render::{Fleet, Owner};

/// How many owners up an edit may be handed.
const HANDED_UP: usize = 3;
/// Where charts commonly take annotations, for one whose templates are not in the repository.
const USUAL_VALUES: [&str; 6] = [
    "persistence.annotations",
    "primary.persistence.annotations",
    "persistentVolume.annotations",
    "server.persistentVolume.annotations",
    "crds.annotations",
    "commonAnnotations",
];

/// Best first. Any of them may turn out to have no effect, as when a parent's patch overrides the manifest.
pub fn places(edit: &Edit, fleet: &Fleet) -> Vec<TextEdit> {
    places_within(HANDED_UP, edit, fleet)
}

fn places_within(levels: usize, edit: &Edit, fleet: &Fleet) -> Vec<TextEdit> {
    let Some(object) = edit.target(fleet) else { return Vec::new() };
    let holder = edit.holder.as_ref().and_then(|key| fleet.owner(key));
    let own = TextEdit::new(edit, object).filter(|_| holder.is_none_or(|holder| !holder.is_pinned));
    let Some(holder) = holder.filter(|_| levels > 0) else { return Vec::from_iter(own) };
    let patches = patches(edit, object);
    let patches = patches.iter().filter_map(|patch| levers::add_patch(edit.purpose, holder, patch));
    let indirect =
        levers::in_template(edit, holder).into_iter().chain(patches).chain(values(edit, object, holder, fleet));
    let indirect = indirect.flat_map(|edit| places_within(levels - 1, &edit, fleet));
    // A template may serve other releases too, so it is the last resort.
    if object.provenance.origin == Origin::Document {
        own.into_iter().chain(indirect).collect()
    } else {
        indirect.chain(own).collect()
    }
}

/// Entries of `patches` that make the edit, the narrowest first.
fn patches(edit: &Edit, object: &Object) -> Vec<Value> {
    // Patches see a name before its variables are substituted.
    let name = object.provenance.written_name.as_str();
    let field = edit.field(&object.node);
    let pointer: String =
        edit.path.iter().map(|key| format!("/{}", key.as_str().replace('~', "~0").replace('/', "~1"))).collect();
    let merge = |value| {
        // The target decides, and a variable here would be substituted by the owner's own parent.
        let name = if name.contains('$') { "any" } else { name };
        let mut patch = json!({"apiVersion": object.api_version(), "kind": object.kind(), "metadata": {"name": name}});
        *edit.path.iter().fold(&mut patch, |parent, key| &mut parent[key.as_str()]) = value;
        patch
    };
    let items = field.map_or(&[][..], Node::items);
    let patch = match &edit.operation {
        Operation::Set(value) if edit.path.iter().any(|key| key.parse::<usize>().is_ok()) => {
            json!([{"op": "add", "path": pointer, "value": value}])
        }
        Operation::Set(value) => merge(Operation::merged(field, value)),
        Operation::Append(item) if items.is_empty() => merge(json!([item])),
        Operation::Append(item) => json!([{"op": "add", "path": format!("{pointer}/-"), "value": item}]),
        Operation::Remove(text) => {
            let Some(index) = items.iter().position(|item| item.text() == text) else { return Vec::new() };
            json!([{"op": "remove", "path": format!("{pointer}/{index}")}])
        }
    };
    let text = serde_yaml::to_string(&patch).unwrap_or_default();
    let anywhere = json!({"kind": object.kind(), "name": pattern(name)});
    let mut here = anywhere.clone();
    here["namespace"] = pattern(&edit.object.namespace).into();
    let is_written_there = !edit.object.namespace.is_empty() && object.provenance.origin == Origin::Document;
    let targets = is_written_there.then_some(here).into_iter().chain([anywhere]);
    targets.map(|target| json!({"target": target, "patch": text})).collect()
}

/// A target's name is a regular expression.
fn pattern(name: &str) -> String {
    regex::escape(name).replace("\\-", "-")
}

/// Edits to the values that may set the annotation: those that the object's template reads, or else the usual ones.
fn values(edit: &Edit, object: &Object, holder: &Owner, fleet: &Fleet) -> Vec<Edit> {
    let Some((key, value)) = edit.annotation() else { return Vec::new() };
    let template = fleet.revision.files.read(object.provenance.document.file.as_str()).unwrap_or_default();
    let template = String::from_utf8_lossy(&template);
    let read = template.split(".Values.").skip(1);
    let read = read.filter_map(|rest| rest.split(|it: char| !it.is_ascii_alphanumeric() && !"._".contains(it)).next());
    let mut sections: Vec<_> = match object.provenance.origin {
        Origin::Template => read.filter(|path| path.to_ascii_lowercase().ends_with("annotations")).collect(),
        Origin::Packaged => USUAL_VALUES.into(),
        _ => Vec::new(),
    };
    sections.dedup();
    let set = |section: &&str| {
        levers::set_value(edit.purpose, holder, fleet, &Vec::from_iter(section.split('.').chain([key])), value)
    };
    sections.iter().take(USUAL_VALUES.len()).flat_map(set).collect()
}
