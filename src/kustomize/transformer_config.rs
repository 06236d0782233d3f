//! kustomize's `TransformerConfig`: the field specs of all transformers, built in or from `configurations`.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use ecow::EcoString;
use foldhash::HashMap;

use super::field_spec::{self, FieldSpec, SpecPath};
use super::res_id::{Gvk, ResId, fits};
use super::{Result, sort, tables};
use crate::manifest::{Node, Span};

#[derive(Clone, Default)]
pub struct TransformerConfig {
    /// By their key in a `configurations` file, such as `namePrefix`.
    pub field_specs: BTreeMap<EcoString, Vec<FieldSpec>>,
    /// `nameReference`: each kind, with the fields that hold the name of such an object.
    pub name_references: Vec<(Gvk, Vec<FieldSpec>)>,
}

pub(super) static BUILT_IN: LazyLock<TransformerConfig> = LazyLock::new(|| {
    let mut config = TransformerConfig::default();
    let (mut open_keys, mut open_references) = (Vec::<EcoString>::new(), 0);
    tables::read(tables::FIELD_SPECS, |row| match row {
        ["=", keys @ ..] => {
            (open_keys, open_references) =
                (keys.iter().map(|key| (*key).into()).collect(), config.name_references.len())
        }
        [">", kinds @ ..] => {
            (open_keys, open_references) = (Vec::new(), config.name_references.len());
            config.name_references.extend(kinds.iter().map(|kind| (parse_gvk(kind), Vec::new())));
        }
        _ => {
            let gvk = parse_gvk(row[0]);
            let spec = FieldSpec { path: parse_path(row[1], &gvk.kind), gvk, create: row.len() > 2 };
            open_keys.iter().for_each(|key| config.field_specs.entry(key.clone()).or_default().push(spec.clone()));
            config.name_references[open_references..].iter_mut().for_each(|(_, specs)| specs.push(spec.clone()));
        }
    });
    config.sort();
    config
});

/// A kind, and a field of some other kind that names such an object.
type NameReference<'a> = (&'a Gvk, &'a FieldSpec);

/// The built-in references that an object of each kind may have. The empty kind stands for all others.
static BY_REFERRER: LazyLock<HashMap<&str, Vec<NameReference>>> = LazyLock::new(|| {
    let mut all = HashMap::default();
    for kind in BUILT_IN.references().map(|(_, spec)| spec.gvk.kind.as_str()).chain([""]) {
        all.entry(kind).or_insert_with(|| BUILT_IN.references().filter(|(_, it)| fits(&it.gvk.kind, kind)).collect());
    }
    all
});

fn parse_gvk(text: &str) -> Gvk {
    let mut parts = text.trim_start_matches('*').split(':').map(EcoString::from);
    let [kind, version, group] = std::array::from_fn(|_| parts.next().unwrap_or_default());
    Gvk { group, version, kind }
}

fn parse_path(path: &str, kind: &str) -> SpecPath {
    let pod_spec = match kind {
        "Pod" => "spec",
        "PodTemplate" => "template/spec",
        "CronJob" => "spec/jobTemplate/spec/template/spec",
        _ => "spec/template/spec",
    };
    path.strip_prefix("pod/").map_or_else(|| path.into(), |rest| [pod_spec, rest].join("/").as_str().into())
}

impl TransformerConfig {
    /// `node` is an unmarshalled `configurations` file.
    pub fn from_node(node: &Node) -> Self {
        let reference = |node| (Gvk::from_node(node), FieldSpec::list(node.items_at("fieldSpecs")));
        let lists = node.fields().iter().filter(|field| field.key != "nameReference");
        let mut config = Self {
            field_specs: lists.map(|field| (field.key.clone(), FieldSpec::list(field.node.items()))).collect(),
            name_references: node.items_at("nameReference").iter().map(reference).collect(),
        };
        config.sort();
        config
    }

    pub fn merge(&mut self, other: &Self, span: Span) -> Result {
        for (key, more) in &other.field_specs {
            field_spec::merge(self.field_specs.entry(key.clone()).or_default(), more, span)?;
        }
        for (gvk, more) in &other.name_references {
            match self.name_references.iter_mut().find(|(known, _)| known == gvk) {
                Some((_, specs)) => field_spec::merge(specs, more, span)?,
                None => self.name_references.push((gvk.clone(), more.clone())),
            }
        }
        self.sort();
        Ok(())
    }

    fn references(&self) -> impl Iterator<Item = NameReference<'_>> {
        self.name_references.iter().flat_map(|(target, specs)| specs.iter().map(move |spec| (target, spec)))
    }

    /// The order decides which of two overlapping specs a later merge keeps.
    fn sort(&mut self) {
        self.field_specs.values_mut().for_each(|specs| specs.sort_by_cached_key(|spec| sort::gvk_key(&spec.gvk)));
        self.name_references.sort_by_cached_key(|(gvk, _)| sort::gvk_key(gvk));
    }
}

/// An accumulator's config. Nearly always it is the built-in one, which costs nothing to merge.
#[derive(Clone, Default)]
pub enum ActiveConfig {
    #[default]
    Unset,
    BuiltIn,
    Custom(Arc<TransformerConfig>),
}

impl ActiveConfig {
    pub fn get(&self) -> &TransformerConfig {
        if let Self::Custom(config) = self { config } else { &BUILT_IN }
    }

    /// The fields in which such an object names others.
    pub fn references_from(&self, id: &ResId) -> Vec<NameReference<'_>> {
        let applies = |(_, spec): &NameReference| spec.gvk.selects(id);
        match self {
            Self::Custom(config) => config.references().filter(applies).collect(),
            _ => {
                BY_REFERRER.get(id.kind.as_str()).unwrap_or(&BY_REFERRER[""]).iter().copied().filter(applies).collect()
            }
        }
    }

    pub fn specs(&self, key: &str) -> &[FieldSpec] {
        self.get().field_specs.get(key).map_or(&[], Vec::as_slice)
    }

    pub fn merge(&mut self, other: &Self, span: Span) -> Result {
        match (&*self, other) {
            (_, Self::Unset) => {}
            (Self::Unset | Self::BuiltIn, Self::BuiltIn) => *self = Self::BuiltIn,
            _ => {
                let mut merged = if let Self::Unset = self { Default::default() } else { self.get().clone() };
                merged.merge(other.get(), span)?;
                *self = Self::Custom(Arc::new(merged));
            }
        }
        Ok(())
    }
}
