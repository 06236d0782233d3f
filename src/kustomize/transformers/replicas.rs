//! `replicas`.

use crate::kustomize::accumulator::ResAccumulator;
use crate::kustomize::field_spec::{FieldSpec, Leaf};
use crate::kustomize::res_id::ResId;
use crate::kustomize::{Result, edit, unmarshal};
use crate::manifest::{Node, Scalar};

pub fn set(entry: &Node, specs: &[FieldSpec], acc: &mut ResAccumulator) -> Result {
    let name = entry.text_at("name");
    let count = Node::scalar(Scalar::plain(unmarshal::number_at(entry, "count").to_string()), entry.span_at("count"));
    let mut set_count = |old: &Node| edit::set_scalar(old, count.clone(), "a count");
    let mut is_found = acc.is_partial();
    for spec in specs {
        let is_target = |id: &ResId| id.name == name && spec.gvk.selects(id);
        for position in acc.find(Some(name), entry.span, |resource| resource.ids().any(is_target))? {
            is_found = true;
            acc.edit(position, &[entry.span], &mut |resource, _| {
                resource.refresh_styles()?;
                resource.needs_normalizing = true;
                resource.apply(spec, Leaf::Scalar(count.span), &mut set_count)
            })?;
        }
    }
    if is_found { Ok(()) } else { Err(fault!(entry.span, "no workload with replicas has or had the name `{name}`")) }
}
