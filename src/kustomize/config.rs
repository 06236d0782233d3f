//! The field specs of all transformers: the built-in ones, and those from `configurations`.

use std::sync::{Arc, LazyLock};

use ecow::EcoString;

use super::field_spec::{self, FieldSpec, SpecPath, Type};
use super::gathered::Gathered;
use super::shape::Decoder;
use super::site::Site;
use super::transformers::sort;
use super::{Result, crds, tables};
use crate::manifest::{Node, Span};

/// In the order of [`TABLE_NAMES`].
#[derive(Clone, Copy)]
pub enum Table {
    NamePrefix,
    NameSuffix,
    Namespace,
    CommonLabels,
    Labels,
    TemplateLabels,
    CommonAnnotations,
    VarReference,
    Images,
    Replicas,
}

const TABLE_NAMES: [&str; 10] = [
    "namePrefix",
    "nameSuffix",
    "namespace",
    "commonLabels",
    "labels",
    "templateLabels",
    "commonAnnotations",
    "varReference",
    "images",
    "replicas",
];

#[derive(Clone, Default)]
pub struct Config {
    pub tables: [Vec<FieldSpec>; TABLE_NAMES.len()],
    /// Each type of object, with the fields that hold the name of one.
    pub name_references: Vec<(Type, Vec<FieldSpec>)>,
}

pub(super) static BUILT_IN: LazyLock<Config> = LazyLock::new(|| {
    let mut config = Config::default();
    let (mut open_tables, mut open_references) = (Vec::new(), 0);
    tables::read(tables::FIELD_SPECS, |row| match row {
        [sign @ ("=" | ">"), names @ ..] => {
            open_tables = (0..TABLE_NAMES.len()).filter(|index| names.contains(&TABLE_NAMES[*index])).collect();
            open_references = config.name_references.len();
            if *sign == ">" {
                config.name_references.extend(names.iter().map(|name| (written_type(name), Vec::new())));
            }
        }
        _ => {
            let of = written_type(row[0]);
            let spec = FieldSpec { path: written_path(row[1], &of.kind), of, create: row.len() > 2 };
            open_tables.iter().for_each(|index| config.tables[*index].push(spec.clone()));
            config.name_references[open_references..].iter_mut().for_each(|(_, specs)| specs.push(spec.clone()));
        }
    });
    config.sort();
    config
});

fn written_type(text: &str) -> Type {
    let mut parts = text.trim_start_matches('*').split(':').map(EcoString::from);
    let [kind, version, group] = std::array::from_fn(|_| parts.next().unwrap_or_default());
    Type { group, version, kind }
}

fn written_path(path: &str, kind: &str) -> SpecPath {
    let pod_spec = match kind {
        "Pod" => "spec",
        "PodTemplate" => "template/spec",
        "CronJob" => "spec/jobTemplate/spec/template/spec",
        _ => "spec/template/spec",
    };
    path.strip_prefix("pod/").map_or_else(|| path.into(), |rest| [pod_spec, rest].join("/").as_str().into())
}

/// The configuration in force. Nearly always it is the built-in one, which costs nothing to merge.
#[derive(Clone, Default)]
pub enum Configured {
    #[default]
    NotYet,
    BuiltIn,
    Custom(Arc<Config>),
}

impl Configured {
    pub fn get(&self) -> &Config {
        match self {
            Self::Custom(config) => config,
            _ => &BUILT_IN,
        }
    }

    pub fn table(&self, table: Table) -> &[FieldSpec] {
        &self.get().tables[table as usize]
    }

    pub fn absorb(&mut self, other: &Self, span: Span) -> Result {
        let mut merged = match (&*self, other) {
            (_, Self::NotYet) => return Ok(()),
            (Self::NotYet | Self::BuiltIn, Self::BuiltIn) => {
                *self = Self::BuiltIn;
                return Ok(());
            }
            (Self::NotYet, _) => Config::default(),
            _ => self.get().clone(),
        };
        merged.merge(other.get(), span)?;
        *self = Self::Custom(Arc::new(merged));
        Ok(())
    }
}

impl Config {
    fn from_node(node: &Node) -> Self {
        let reference = |node| (Type::from_node(node), FieldSpec::list(node.items_at("fieldSpecs")));
        let mut config = Self {
            tables: TABLE_NAMES.map(|name| FieldSpec::list(node.items_at(name))),
            name_references: node.items_at("nameReference").iter().map(reference).collect(),
        };
        config.sort();
        config
    }

    pub fn merge(&mut self, other: &Self, span: Span) -> Result {
        for (specs, more) in self.tables.iter_mut().zip(&other.tables) {
            field_spec::merge(specs, more, span)?;
        }
        for (of, more) in &other.name_references {
            match self.name_references.iter_mut().find(|(known, _)| known == of) {
                Some((_, specs)) => field_spec::merge(specs, more, span)?,
                None => self.name_references.push((of.clone(), more.clone())),
            }
        }
        self.sort();
        Ok(())
    }

    /// The order decides which of two overlapping specs a later merge keeps.
    fn sort(&mut self) {
        self.tables.iter_mut().for_each(|specs| specs.sort_by_cached_key(|spec| sort::type_key(&spec.of)));
        self.name_references.sort_by_cached_key(|(of, _)| sort::type_key(of));
    }
}

/// Puts the `configurations` and `crds` of `kustomization` in force.
pub fn extend(site: &Site, kustomization: &Node, gathered: &mut Gathered) -> Result {
    let (entries, span) = (kustomization.items_at("configurations"), kustomization.span_at("configurations"));
    let mut own = Configured::BuiltIn;
    if !entries.is_empty() {
        let mut listed = Config::default();
        for entry in entries {
            let Some(document) = site.document(entry, gathered)? else { continue };
            listed
                .merge(&Config::from_node(&Decoder::CONFIGURATION.conform(&document, "Configuration")?), entry.span)?;
        }
        own.absorb(&Configured::Custom(Arc::new(listed)), span)?;
    }
    gathered.config.absorb(&own, span)?;
    for entry in kustomization.items_at("crds") {
        let Some(document) = site.document(entry, gathered)? else { continue };
        gathered.config.absorb(&Configured::Custom(Arc::new(crds::config(&document)?)), entry.span)?;
    }
    Ok(())
}
