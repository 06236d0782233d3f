//! One file for each way in which kustomize changes objects.

pub mod hash;
pub mod images;
mod json_patch;
pub mod labels;
pub mod name_references;
pub mod namespace;
pub mod patches;
pub mod prefix_suffix;
pub mod replacements;
pub mod replicas;
mod strategic_merge;
pub mod value_add;
pub mod vars;

use super::Result;
use super::accumulator::ResAccumulator;
use super::loader::Loader;
use crate::manifest::Node;
use prefix_suffix::Affix;

/// Runs the transformers that the fields of `kustomization` stand for, in kustomize's fixed order.
pub fn run(loader: &Loader, kustomization: &Node, acc: &mut ResAccumulator) -> Result {
    let config = acc.config.clone();
    let mut run = |kind: &str, transform: &dyn Fn(&mut ResAccumulator) -> Result| {
        transform(acc).map(|()| loader.configured_by(kustomization, kind).sign_transformed(acc.since(0)))
    };
    let list = |field| kustomization.at(field).filter(|list| !list.items().is_empty());
    let map = |field| kustomization.at(field).filter(|map| !map.fields().is_empty());

    if let Some(list) = list("patchesStrategicMerge") {
        run("PatchStrategicMergeTransformer", &|acc| patches::apply_merges(loader, list, None, acc))?;
    }
    for entry in kustomization.items_at("patches") {
        run("PatchTransformer", &|acc| patches::apply(loader, entry, acc))?;
    }
    if let Some(value) = kustomization.filled_at("namespace") {
        let settings = namespace::Settings::new(value);
        run("NamespaceTransformer", &|acc| namespace::set(&settings, config.specs("namespace"), acc))?;
    }
    if let Some(value) = kustomization.filled_at("namePrefix") {
        run("PrefixTransformer", &|acc| prefix_suffix::add(Affix::Prefix, value, config.specs("namePrefix"), acc))?;
    }
    if let Some(value) = kustomization.filled_at("nameSuffix") {
        run("SuffixTransformer", &|acc| prefix_suffix::add(Affix::Suffix, value, config.specs("nameSuffix"), acc))?;
    }
    for entry in kustomization.items_at("labels") {
        run("LabelTransformer", &|acc| labels::add_entry(entry, &config, acc))?;
    }
    if list("labels").or(map("commonLabels")).is_some() {
        let specs = config.specs("commonLabels");
        run("LabelTransformer", &|acc| map("commonLabels").map_or(Ok(()), |pairs| labels::add(pairs, specs, acc)))?;
    }
    if let Some(pairs) = map("commonAnnotations") {
        run("AnnotationsTransformer", &|acc| labels::add(pairs, config.specs("commonAnnotations"), acc))?;
    }
    for entry in kustomization.items_at("patchesJson6902") {
        run("PatchJson6902Transformer", &|acc| patches::apply_json(loader, entry, "patch", acc))?;
    }
    for entry in kustomization.items_at("replicas") {
        run("ReplicaCountTransformer", &|acc| replicas::set(entry, config.specs("replicas"), acc))?;
    }
    for entry in kustomization.items_at("images").iter().chain(kustomization.items_at("imageTags")) {
        run("ImageTagTransformer", &|acc| images::update(entry, config.specs("images"), acc))?;
    }
    if let Some(list) = list("replacements") {
        run("ReplacementTransformer", &|acc| replacements::apply(loader, list.items(), acc))?;
    }
    Ok(())
}
