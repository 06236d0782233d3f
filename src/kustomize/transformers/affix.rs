//! `namePrefix` and `nameSuffix`.

use ecow::{EcoString, eco_format};

use crate::kustomize::field_spec::{FieldSpec, Leaf};
use crate::kustomize::gathered::Gathered;
use crate::kustomize::resource::Id;
use crate::kustomize::{Result, edit};
use crate::manifest::Node;

#[derive(Clone, Copy)]
pub enum Affix {
    Prefix,
    Suffix,
}

pub fn add(affix: Affix, value: &Node, specs: &[FieldSpec], gathered: &mut Gathered) -> Result {
    let text = EcoString::from(value.text());
    let named = gathered.end() + gathered.unseen.len() + gathered.charts.len();
    gathered.usage.add_bytes(text.len() * specs.len() * named, value.span)?;
    let charts = gathered.charts.iter_mut().map(|chart| &mut chart.naming);
    for naming in gathered.unseen.iter_mut().map(|unseen| &mut unseen.naming).chain(charts) {
        match affix {
            Affix::Prefix => naming.add_prefix(value),
            Affix::Suffix => naming.add_suffix(value),
        }
    }
    let mut extend = |old: &Node| {
        let new = match affix {
            Affix::Prefix => eco_format!("{text}{}", edit::raw_text(old)),
            Affix::Suffix => eco_format!("{}{text}", edit::raw_text(old)),
        };
        edit::set_scalar(old, edit::untyped(new, old.span), "a name")
    };
    gathered.edit_all(&[value.span], |resource| {
        let first = resource.first_id().clone();
        for spec in specs.iter().filter(|spec| !keeps_its_name(&first) && spec.of.selects(&first)) {
            if spec.path.text == "metadata/name" && !text.is_empty() {
                resource.remember_id();
                match affix {
                    Affix::Prefix => resource.past.prefixes.push(text.clone()),
                    Affix::Suffix => resource.past.suffixes.push(text.clone()),
                }
            }
            spec.apply(resource, Leaf::Scalar(value.span), &mut extend)?;
        }
        Ok(())
    })
}

fn keeps_its_name(id: &Id) -> bool {
    matches!(
        (id.kind.as_str(), id.group()),
        ("CustomResourceDefinition" | "Namespace", _) | ("APIService", "apiregistration.k8s.io")
    )
}
