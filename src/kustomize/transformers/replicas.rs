//! `replicas`.

use crate::kustomize::field_spec::{FieldSpec, Leaf};
use crate::kustomize::gathered::Gathered;
use crate::kustomize::{Result, edit, shape};
use crate::manifest::{Node, Scalar};

pub fn set(entry: &Node, specs: &[FieldSpec], gathered: &mut Gathered) -> Result {
    let name = entry.text_at("name");
    let count = Node::scalar(Scalar::plain(shape::number_at(entry, "count").to_string()), entry.span_at("count"));
    let mut is_found = gathered.is_partial();
    for spec in specs {
        let targets =
            gathered.find(Some(name), |resource| resource.ids().any(|id| id.name == name && spec.of.selects(id)));
        for position in targets {
            is_found = true;
            gathered.edit(position, &[entry.span], |resource| {
                resource.refresh_styles()?;
                resource.is_unsettled = true;
                spec.apply(resource, Leaf::Scalar(count.span), &mut |old| {
                    edit::set_scalar(old, count.clone(), "a count")
                })
            })?;
        }
    }
    if is_found { Ok(()) } else { Err(fault!(entry.span, "no workload with replicas has or had the name `{name}`")) }
}
