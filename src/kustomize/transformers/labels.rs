//! `labels`, `commonLabels` and `commonAnnotations`.

use crate::kustomize::accumulator::ResAccumulator;
use crate::kustomize::field_spec::{self, FieldSpec, Leaf};
use crate::kustomize::round_trip::NodeStats;
use crate::kustomize::shared_labels::SharedLabel;
use crate::kustomize::transformer_config::ActiveConfig;
use crate::kustomize::{Result, edit};
use crate::manifest::Node;

/// One entry of `labels`.
pub fn add_entry(entry: &Node, config: &ActiveConfig, acc: &mut ResAccumulator) -> Result {
    let mut specs = FieldSpec::list(entry.items_at("fields"));
    let mut reach = |more| field_spec::merge(&mut specs, more, entry.span);
    let own_labels = [FieldSpec::creating("metadata/labels")];
    reach(config.specs("labels"))?;
    if entry.flag_at("includeSelectors") {
        reach(config.specs("commonLabels"))?;
    } else {
        if entry.flag_at("includeTemplates") {
            reach(config.specs("templateLabels"))?;
        }
        reach(&own_labels)?;
    }
    entry.at("pairs").map_or(Ok(()), |pairs| add(pairs, &specs, acc))
}

/// Writes `pairs` into each mapping that `specs` reach.
pub fn add(pairs: &Node, specs: &[FieldSpec], acc: &mut ResAccumulator) -> Result {
    if pairs.fields().is_empty() {
        return Ok(());
    }
    // Setting a key scans the keys before it, so the cost is quadratic.
    let cost = NodeStats::of(pairs).size + pairs.fields().len().pow(2);
    acc.usage.add_bytes(cost.saturating_mul(acc.end()), pairs.span)?;
    let values = edit::string_fields(pairs.fields(), Node::text);
    acc.edit_all(&[pairs.span], &mut |resource, _| {
        let mut labels: Vec<_> = values.iter().map(|(key, value)| SharedLabel::new(key, value)).collect();
        for spec in specs {
            if spec.path.text == "metadata/annotations" {
                resource.with_build_annotations(|_| Ok(()))?;
            }
            resource.apply(spec, Leaf::Map(pairs.span), &mut |map| {
                if map.is_null() {
                    return Ok(None);
                } else if !map.is_map() {
                    bail!(map.span, "labels or annotations go here, so this must be a mapping");
                }
                let mut map = map.clone();
                labels.iter_mut().for_each(|label| label.write(&spec.path, &mut map));
                Ok(Some(map))
            })?;
        }
        labels.into_iter().for_each(|label| resource.shared_labels.add(label, &mut resource.object.node));
        Ok(())
    })
}
