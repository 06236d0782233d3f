//! `ValueAddTransformer`, which writes one value, by default the directory's name, to chosen fields.

use super::namespace;
use crate::kustomize::field_path::FieldPath;
use crate::kustomize::field_spec;
use crate::kustomize::gathered::Gathered;
use crate::kustomize::selector::Selector;
use crate::kustomize::shape::{self, Decoder};
use crate::kustomize::site::Site;
use crate::kustomize::{Result, edit};
use crate::manifest::Node;
use crate::snapshot::path;

pub fn apply(site: &Site, config: &Node, gathered: &mut Gathered) -> Result {
    let value = Some(config.text_at("value").trim()).filter(|value| !value.is_empty());
    let value = Node::string(value.unwrap_or(path::file_name(site.directory)), config.span_at("value"));
    let mut targets = config.items_at("targets").to_vec();
    if let Some(entry) = shape::text_node(config, "targetFilePath") {
        let Some(document) = site.document(entry, gathered)? else { return Ok(()) };
        targets.extend_from_slice(Decoder::SIDE_FILE.conform(&document, "ValueAddTransformer")?.items_at("targets"));
    }
    if targets.is_empty() {
        return Err(fault!(config.span, "this transformer needs at least one of `targets`"));
    }
    targets.iter().try_for_each(|target| add(&value, target, gathered))
}

fn add(value: &Node, target: &Node, gathered: &mut Gathered) -> Result {
    let (field, place) = (target.text_at("fieldPath"), usize::try_from(shape::number_at(target, "filePathPosition")));
    let (false, Ok(place)) = (field.is_empty(), place) else {
        return Err(fault!(target.span, "a target needs a `fieldPath`, and its `filePathPosition` cannot be negative"));
    };
    let path = FieldPath::of_steps(
        field_spec::steps(field).map(String::from).filter(|step: &String| !step.is_empty()).collect(),
        target.span,
    )?;
    let mut write = |old: &mut Node| {
        let text = place.checked_sub(1).map_or(value.text().into(), |at| insert(edit::raw_text(old), at, value.text()));
        edit::set_scalar(old, edit::untyped(text, value.span), "the value")
            .map(|new| new.into_iter().for_each(|new| *old = new))
    };
    for position in Selector::new(target.at("selector").unwrap_or(&Node::null(target.span)))?.select(gathered)? {
        gathered.edit(position, &[target.span], |resource| match field {
            "metadata/namespace" => namespace::Settings::new(value).apply(&[], resource),
            _ => path
                .write(&mut resource.object.node, &path.steps, Some(&edit::untyped("", value.span)), &mut write)
                .map(drop),
        })?;
    }
    Ok(())
}

/// `path` with `part` as its segment number `at`, or as its last.
fn insert(path: &str, at: usize, part: &str) -> String {
    let mut segments: Vec<&str> = path.split('/').filter(|segment| !segment.is_empty()).collect();
    segments.insert(at.min(segments.len()), part);
    [if path.starts_with('/') { "/" } else { "" }, &segments.join("/")].concat()
}
