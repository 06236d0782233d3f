//! `ValueAddTransformer`, which writes one value, by default the directory's name, to chosen fields.

use super::namespace;
use crate::kustomize::accumulator::ResAccumulator;
use crate::kustomize::field_path::{FieldPath, PathWriter};
use crate::kustomize::field_spec;
use crate::kustomize::loader::Loader;
use crate::kustomize::selector::Selector;
use crate::kustomize::unmarshal::{self, Decoder};
use crate::kustomize::usage::Usage;
use crate::kustomize::{Result, edit};
use crate::manifest::Node;
use crate::snapshot::path;

pub fn apply(loader: &Loader, config: &Node, acc: &mut ResAccumulator) -> Result {
    let value = Some(config.text_at("value").trim()).filter(|value| !value.is_empty());
    let value = Node::string(value.unwrap_or(path::file_name(loader.directory)), config.span_at("value"));
    let mut targets = config.items_at("targets").to_vec();
    if let Some(entry) = config.filled_at("targetFilePath") {
        let Some(document) = loader.document(entry, acc)? else { return Ok(()) };
        targets.extend_from_slice(Decoder::SIDE_FILE.unmarshal(&document, "ValueAddTransformer")?.items_at("targets"));
    }
    if targets.is_empty() {
        bail!(config.span, "this transformer needs at least one of `targets`");
    }
    targets.iter().try_for_each(|target| add(&value, target, acc))
}

fn add(value: &Node, target: &Node, acc: &mut ResAccumulator) -> Result {
    let (field, position) = (target.text_at("fieldPath"), unmarshal::number_at(target, "filePathPosition"));
    let (false, Ok(segment)) = (field.is_empty(), usize::try_from(position)) else {
        bail!(target.span, "a target needs a `fieldPath`, and its `filePathPosition` cannot be negative");
    };
    let steps = field_spec::steps(field).filter(|step| !step.is_empty()).map(String::from);
    let (path, blank) = (FieldPath::of_steps(steps.collect(), target.span)?, edit::untyped("", value.span));
    let mut write = |old: &mut Node, _: &mut Usage| {
        let (before, part) = (edit::raw_text(old), value.text());
        let text = segment.checked_sub(1).map_or(part.into(), |at| insert(before, at, part));
        let new = edit::set_scalar(old, edit::untyped(text, value.span), "the value");
        new.map(|new| new.into_iter().for_each(|new| *old = new))
    };
    for position in Selector::new(target.at("selector").unwrap_or(&Node::null(target.span)))?.select(acc)? {
        acc.edit(position, &[target.span], &mut |resource, usage| {
            if field == "metadata/namespace" {
                return namespace::Settings::new(value).apply(&[], resource);
            }
            let writer = &mut PathWriter { write: &mut write, create: Some(&blank), usage };
            path.write(&mut resource.object.node, &path.steps, writer).map(drop)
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
