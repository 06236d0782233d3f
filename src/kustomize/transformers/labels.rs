//! `labels`, `commonLabels` and `commonAnnotations`.

use crate::kustomize::config::{Configured, Table};
use crate::kustomize::field_spec::{self, FieldSpec, Leaf};
use crate::kustomize::gathered::Gathered;
use crate::kustomize::json_form::Survey;
use crate::kustomize::twins::Group;
use crate::kustomize::{Result, edit};
use crate::manifest::Node;

/// One entry of `labels`.
pub fn add_entry(entry: &Node, config: &Configured, gathered: &mut Gathered) -> Result {
    let mut specs = FieldSpec::list(entry.items_at("fields"));
    let mut reach = |more| field_spec::merge(&mut specs, more, entry.span);
    let own_labels = [FieldSpec::creating("metadata/labels")];
    reach(config.table(Table::Labels))?;
    if entry.flag_at("includeSelectors") {
        reach(config.table(Table::CommonLabels))?;
    } else {
        if entry.flag_at("includeTemplates") {
            reach(config.table(Table::TemplateLabels))?;
        }
        reach(&own_labels)?;
    }
    entry.at("pairs").map_or(Ok(()), |pairs| add(pairs, &specs, gathered))
}

/// Writes `pairs` into each mapping that `specs` reach.
pub fn add(pairs: &Node, specs: &[FieldSpec], gathered: &mut Gathered) -> Result {
    if pairs.fields().is_empty() {
        return Ok(());
    }
    // Each key is looked for among those before it.
    let cost = Survey::of(pairs).size + pairs.fields().len().pow(2);
    gathered.usage.add_bytes(cost.saturating_mul(gathered.end()), pairs.span)?;
    let values = edit::string_fields(pairs.fields(), Node::text);
    gathered.edit_all(&[pairs.span], |resource| {
        let mut groups: Vec<_> = values.iter().map(|(key, value)| Group::new(key, value)).collect();
        for spec in specs {
            if spec.path.text == "metadata/annotations" {
                resource.with_past_annotated(|_| Ok(()))?;
            }
            spec.apply(resource, Leaf::Map(pairs.span), &mut |map| {
                if map.is_null() {
                    return Ok(None);
                } else if !map.is_map() {
                    return Err(fault!(map.span, "labels or annotations go here, so this must be a mapping"));
                }
                let mut map = map.clone();
                groups.iter_mut().for_each(|group| group.write(&spec.path, &mut map));
                Ok(Some(map))
            })?;
        }
        groups.into_iter().for_each(|group| resource.twins.add(group, &mut resource.object.node));
        Ok(())
    })
}
