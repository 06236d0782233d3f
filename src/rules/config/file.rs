//! The config as it is written. The comments on the fields are the descriptions in its JSON Schema.

use serde::de::value::MapAccessDeserializer;
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use crate::render::{ClusterLayout, ControllerName, Layout, RootLayout};
use crate::rules::prelude::*;

/// The layout of a GitOps repository, and the policy that prunelint holds it to.
#[derive(Clone, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, expecting = "a mapping of settings")]
#[cfg_attr(test, schemars(title = "prunelint config"))]
pub struct File {
    /// What clusters are built from. When there are any, no other root is looked for.
    roots: Vec<Root>,
    /// Values that live only in the cluster.
    variables: BTreeMap<String, String>,
    /// What is known of each cluster, by its name.
    clusters: BTreeMap<String, ClusterLayout>,
    /// For a source (`Kind/namespace/name`, or a URL), the directory here that it is built from.
    sources: BTreeMap<String, String>,
    /// Globs of the files that nothing applies.
    pub unmanaged: Vec<String>,
    /// Severities and parameters, by rule.
    #[cfg_attr(test, schemars(schema_with = "super::schema::rules_schema"))]
    pub rules: BTreeMap<String, RuleConfig>,
    /// More kinds that hold data, as `Kind.group`, or `Kind` for any group.
    pub stateful: Vec<String>,
    /// More hosts that `--fetch` may contact, as `name` or `name:port`.
    pub hosts: Vec<String>,
    /// Standing acknowledgements.
    pub allow: Vec<Allowance>,
    /// Patterns of the objects that no acknowledgement covers.
    pub never: Vec<String>,
    /// The repository's own change rules.
    pub custom: Vec<Custom>,
}

/// A path, or a mapping that has one.
#[derive(Clone)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(untagged))]
enum Root {
    Path(String),
    Settings(RootSettings),
}

#[derive(Clone, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct RootSettings {
    /// A directory, a glob of directories, a chart or a file.
    path: String,
    /// The cluster's name. The default is the path. Several roots may share one.
    name: Option<String>,
    /// A chart's values files, from its directory.
    #[serde(default)]
    value_files: Vec<String>,
    /// A chart's values, which beat those of the files.
    #[serde(rename = "values")]
    _values: Option<BTreeMap<String, serde_json::Value>>,
    /// What applies it. The default is that of the owners in it, or else either.
    controller: Option<ControllerName>,
}

/// An untagged enum would not say which key is wrong.
impl<'de> Deserialize<'de> for Root {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either;
        impl<'de> Visitor<'de> for Either {
            type Value = Root;

            fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.write_str("a path, or a mapping with `path`")
            }

            fn visit_str<E>(self, path: &str) -> Result<Root, E> {
                Ok(Root::Path(path.into()))
            }

            fn visit_u64<E>(self, path: u64) -> Result<Root, E> {
                Ok(Root::Path(path.to_string()))
            }

            fn visit_f64<E>(self, path: f64) -> Result<Root, E> {
                Ok(Root::Path(path.to_string()))
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Root, A::Error> {
                RootSettings::deserialize(MapAccessDeserializer::new(map)).map(Root::Settings)
            }
        }
        deserializer.deserialize_any(Either)
    }
}

#[derive(Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a mapping such as `{severity: warning}`")]
pub struct RuleConfig {
    pub severity: Option<Level>,
    min: Option<String>,
    max: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Off,
    Warning,
    Error,
}

#[derive(Clone, PartialEq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "a mapping with `object` and `reason`")]
pub struct Allowance {
    /// A pattern, as in a `Prune-Allow` line.
    pub object: String,
    /// Why these objects may go, for whoever reads the config.
    #[serde(default)]
    reason: String,
}

#[derive(Clone, PartialEq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "a mapping with `id`, `message` and `when`")]
pub struct Custom {
    /// The name in reports: lower-case letters, digits and hyphens.
    pub id: String,
    /// The default is `error`.
    pub severity: Option<Severity>,
    /// The finding's one sentence.
    pub message: String,
    /// A CEL condition over `change`, `object` and `owner`, tried on every object that the change affects.
    pub when: String,
}

pub fn read(text: &str, start: Span) -> Result<File, Fault> {
    manifest::deserialize(text, start).map_err(|fault| {
        // serde quotes the unknown word first, and then the words that it knows.
        let mut quoted = fault.message.split('`').skip(1).step_by(2);
        let near = quoted.next().filter(|_| fault.message.contains("unknown ")).and_then(|word| nearest(word, quoted));
        let message = match near.zip(fault.message.split_once(", expected")) {
            Some((near, (complaint, _))) => format!("{complaint}; did you mean `{near}`?"),
            None => fault.message.to_string(),
        };
        let message = message.replace("unknown field", "unknown key").replace("unknown variant", "unknown value");
        Fault::new(fault.span, message)
    })
}

impl File {
    /// `tree` is the same file, in which values know their lines.
    pub fn layout(&self, tree: &Node) -> Layout {
        let root = |(root, node): (&Root, &Node)| {
            let RootSettings { name, path, value_files, controller, .. } = match root.clone() {
                // As it is written: `1.10` is no number here.
                Root::Path(path) => RootSettings {
                    path: node.as_scalar().map_or(path, |it| it.text.to_string()),
                    ..RootSettings::default()
                },
                Root::Settings(settings) => settings,
            };
            RootLayout { name, path: path::clamp(&path), value_files, values: node.at("values").cloned(), controller }
        };
        Layout {
            roots: self.roots.iter().zip(tree.items_at("roots")).map(root).collect(),
            variables: self.variables.clone(),
            clusters: self.clusters.clone(),
            sources: self.sources.iter().map(|(name, directory)| (name.clone(), path::clamp(directory))).collect(),
        }
    }
}

impl RuleConfig {
    pub fn parameters(&self) -> impl Iterator<Item = (&'static str, &str)> {
        [("min", &self.min), ("max", &self.max)].into_iter().filter_map(|(name, value)| Some((name, value.as_deref()?)))
    }
}
