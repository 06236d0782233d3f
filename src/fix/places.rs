//! Where an edit can be written: in the object's manifest, in its chart's values, or as a patch in its owner's spec.

use serde_json::{Value, json};

use super::text::TextEdit;
use crate::manifest::{Node, Object, Origin};
use crate::remedy::{Edit, Operation, spec_edits};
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

#[derive(Clone, Copy, PartialEq)]
enum Place {
    /// The object's own manifest, or the chart's template that it comes from.
    OwnFile,
    /// `spec.template` of the ApplicationSet that generates it.
    GeneratorTemplate,
    Patch,
    Values,
}

/// The kinds of place that are open to an edit, best first.
fn kinds_of_place(edit: &Edit, object: &Object, owner: Option<&Owner>) -> impl Iterator<Item = Place> {
    // A chart's template may serve other releases too, so it is the last resort.
    let order = match object.provenance.origin {
        Origin::Document => [Place::OwnFile, Place::GeneratorTemplate, Place::Patch, Place::Values],
        _ => [Place::GeneratorTemplate, Place::Patch, Place::Values, Place::OwnFile],
    };
    order.into_iter().filter(move |place| match place {
        Place::OwnFile => owner.is_none_or(|it| !it.is_pinned),
        Place::GeneratorTemplate => owner.is_some_and(|it| spec_edits::in_template(edit, it).is_some()),
        Place::Patch => owner.and_then(spec_edits::patches_field).is_some(),
        Place::Values => owner.is_some(),
    })
}

/// Whether only a chart's values or templates could take the edit, so that it takes a render to see if they do.
pub fn needs_a_trial(edit: &Edit, fleet: &Fleet) -> bool {
    let owner = edit.applied_by.as_ref().and_then(|key| fleet.owner(key)).map(|it| &**it);
    edit.target(fleet).filter(|object| object.provenance.origin.is_templated()).is_some_and(|object| {
        matches!(kinds_of_place(edit, object, owner).next(), Some(Place::Values | Place::OwnFile))
    })
}

/// Best first. Any of them may turn out to have no effect, as when a parent's patch overrides the manifest.
/// `depth` counts the owners that the edit has been handed up through.
pub fn places(edit: &Edit, fleet: &Fleet, depth: usize) -> Vec<TextEdit> {
    let Some(object) = edit.target(fleet) else { return Vec::new() };
    let owner = edit.applied_by.as_ref().and_then(|key| fleet.owner(key)).map(|it| &**it);
    let text_edits = |place| {
        let to_owner = match (place, owner.filter(|_| depth < HANDED_UP)) {
            (Place::OwnFile, _) => return Vec::from_iter(TextEdit::new(edit, object)),
            (_, None) => Vec::new(),
            (Place::GeneratorTemplate, Some(owner)) => Vec::from_iter(spec_edits::in_template(edit, owner)),
            (Place::Patch, Some(owner)) => patches(edit, object)
                .into_iter()
                .filter_map(|it| spec_edits::add_patch(edit.purpose, owner, it))
                .collect(),
            (Place::Values, Some(owner)) => values(edit, object, owner, fleet),
        };
        to_owner.iter().flat_map(|edit| places(edit, fleet, depth + 1)).collect()
    };
    kinds_of_place(edit, object, owner).flat_map(text_edits).collect()
}

/// Entries of `patches` that make the edit, the narrowest first.
fn patches(edit: &Edit, object: &Object) -> Vec<Value> {
    // Patches see a name before its variables are substituted.
    let name = object.provenance.written_name.as_str();
    let (field, pointer) = (edit.field(&object.node), edit.pointer());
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
fn values(edit: &Edit, object: &Object, owner: &Owner, fleet: &Fleet) -> Vec<Edit> {
    let Some((key, value)) = edit.annotation() else { return Vec::new() };
    let value = Operation::merged(edit.field(&object.node), &value.into());
    let value = value.as_str().unwrap_or_default();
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
        spec_edits::set_value(edit.purpose, owner, fleet, &Vec::from_iter(section.split('.').chain([key])), value)
    };
    sections.iter().take(USUAL_VALUES.len()).flat_map(set).collect()
}
