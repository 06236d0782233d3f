//! `namePrefix` and `nameSuffix`.

use ecow::{EcoString, eco_format};

use crate::kustomize::accumulator::ResAccumulator;
use crate::kustomize::field_spec::{FieldSpec, Leaf};
use crate::kustomize::res_id::ResId;
use crate::kustomize::{Result, edit};
use crate::manifest::Node;

#[derive(Clone, Copy, PartialEq)]
pub enum Affix {
    Prefix,
    Suffix,
}

pub fn add(affix: Affix, value: &Node, specs: &[FieldSpec], acc: &mut ResAccumulator) -> Result {
    let (text, is_prefix) = (EcoString::from(value.text()), affix == Affix::Prefix);
    let named = acc.end() + acc.output.unseen.len() + acc.output.charts.len();
    acc.usage.add_bytes(text.len() * specs.len() * named, value.span)?;
    let charts = acc.output.charts.iter_mut().map(|chart| &mut chart.naming);
    let namings = acc.output.unseen.iter_mut().map(|unseen| &mut unseen.naming).chain(charts);
    namings.for_each(|naming| if is_prefix { naming.add_prefix(value) } else { naming.add_suffix(value) });
    let (before, after) = if is_prefix { (&*text, "") } else { ("", &*text) };
    let mut extend = |old: &Node| {
        edit::set_scalar(old, edit::untyped(eco_format!("{before}{}{after}", edit::raw_text(old)), old.span), "a name")
    };
    acc.edit_all(&[value.span], &mut |resource, _| {
        let original = resource.original_id().clone();
        for spec in specs.iter().filter(|spec| !keeps_its_name(&original) && spec.gvk.selects(&original)) {
            if spec.path.text == "metadata/name" && !text.is_empty() {
                resource.store_previous_id();
                let affixes = if is_prefix { &mut resource.build.prefixes } else { &mut resource.build.suffixes };
                affixes.push(text.clone());
            }
            resource.apply(spec, Leaf::Scalar(value.span), &mut extend)?;
        }
        Ok(())
    })
}

/// kustomize's `prefixFieldSpecsToSkip`.
fn keeps_its_name(id: &ResId) -> bool {
    let is_api_service = id.kind == "APIService" && id.group() == "apiregistration.k8s.io";
    is_api_service || matches!(id.kind.as_str(), "CustomResourceDefinition" | "Namespace")
}
