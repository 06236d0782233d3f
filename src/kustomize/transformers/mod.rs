//! One file for each way in which kustomize changes objects.

pub mod affix;
pub mod hash;
pub mod images;
mod json_patch;
pub mod labels;
mod merge_list;
mod merge_patch;
pub mod name_references;
pub mod namespace;
pub mod patches;
pub mod replacements;
pub mod replicas;
pub mod sort;
pub mod value_add;
pub mod vars;

use super::build_metadata::Author;
use super::config::Table;
use super::gathered::Gathered;
use super::site::Site;
use super::{Result, shape};
use crate::manifest::Node;
use affix::Affix;

/// Runs the transformers that the fields of `kustomization` stand for, in kustomize's fixed order.
pub fn run(site: &Site, kustomization: &Node, gathered: &mut Gathered) -> Result {
    let config = gathered.config.clone();
    let mut run = |kind: &str, transform: &dyn Fn(&mut Gathered) -> Result| -> Result {
        transform(gathered)?;
        Author::field(site, kustomization, kind).sign_transformed(gathered);
        gathered.spend(0, kustomization.span)
    };
    let text = |field| shape::text_node(kustomization, field);
    let list = |field| kustomization.at(field).filter(|list| !list.items().is_empty());
    let map = |field| kustomization.at(field).filter(|map| !map.fields().is_empty());

    if let Some(list) = list("patchesStrategicMerge") {
        run("PatchStrategicMergeTransformer", &|all| patches::apply_merges(site, list.items(), None, list.span, all))?;
    }
    for entry in kustomization.items_at("patches") {
        run("PatchTransformer", &|all| patches::apply(site, entry, all))?;
    }
    if let Some(value) = text("namespace") {
        let settings = namespace::Settings::new(value);
        run("NamespaceTransformer", &|all| namespace::set(&settings, config.table(Table::Namespace), all))?;
    }
    if let Some(value) = text("namePrefix") {
        run("PrefixTransformer", &|all| affix::add(Affix::Prefix, value, config.table(Table::NamePrefix), all))?;
    }
    if let Some(value) = text("nameSuffix") {
        run("SuffixTransformer", &|all| affix::add(Affix::Suffix, value, config.table(Table::NameSuffix), all))?;
    }
    for entry in kustomization.items_at("labels") {
        run("LabelTransformer", &|all| labels::add_entry(entry, &config, all))?;
    }
    if list("labels").or(map("commonLabels")).is_some() {
        let specs = config.table(Table::CommonLabels);
        run("LabelTransformer", &|all| map("commonLabels").map_or(Ok(()), |pairs| labels::add(pairs, specs, all)))?;
    }
    if let Some(pairs) = map("commonAnnotations") {
        run("AnnotationsTransformer", &|all| labels::add(pairs, config.table(Table::CommonAnnotations), all))?;
    }
    for entry in kustomization.items_at("patchesJson6902") {
        run("PatchJson6902Transformer", &|all| patches::apply_json(site, entry, "patch", all))?;
    }
    for entry in kustomization.items_at("replicas") {
        run("ReplicaCountTransformer", &|all| replicas::set(entry, config.table(Table::Replicas), all))?;
    }
    for entry in kustomization.items_at("images").iter().chain(kustomization.items_at("imageTags")) {
        run("ImageTagTransformer", &|all| images::update(entry, config.table(Table::Images), all))?;
    }
    if let Some(list) = list("replacements") {
        run("ReplacementTransformer", &|all| replacements::apply(site, list.items(), all))?;
    }
    Ok(())
}
