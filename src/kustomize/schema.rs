//! The OpenAPI schema of a kind: its scope, and which of its lists merge by which keys.

use std::sync::{Arc, LazyLock};

use ecow::EcoString;
use foldhash::HashMap;

use super::res_id::ResId;
use super::tables;
use crate::manifest::Node;
use crate::snapshot::{ContentId, path};

const TYPE_EXTENSION: &str = "x-kubernetes-group-version-kind";

pub struct BuiltInField {
    name: EcoString,
    type_name: EcoString,
    keys: Option<Vec<EcoString>>,
}

pub(super) static TYPES: LazyLock<HashMap<EcoString, Vec<BuiltInField>>> = LazyLock::new(|| {
    let mut types: HashMap<EcoString, Vec<BuiltInField>> = HashMap::default();
    tables::read(tables::MERGE_KEYS, |row| {
        let keys = row.get(4..).map(|keys| keys.iter().map(|key| (*key).into()).collect());
        let field = BuiltInField { name: row[1].into(), type_name: row[2].into(), keys };
        types.entry(row[0].into()).or_default().push(field);
    });
    types
});

/// The first `openapi` field that a build meets sets this for the rest of it.
#[derive(Clone, Default)]
pub enum Schema {
    #[default]
    Unset,
    BuiltIn,
    /// A file replaces the built-in schema, unless kustomize had already loaded that to look up an unknown kind.
    Custom {
        file: Arc<OpenApi>,
        keeps_built_in: bool,
    },
}

#[derive(Default)]
pub struct OpenApi {
    id: Option<ContentId>,
    definitions: HashMap<EcoString, Node>,
    /// The name of each kind's definition, by API version and kind.
    kinds: HashMap<(EcoString, EcoString), EcoString>,
    is_namespaced: HashMap<(EcoString, EcoString), bool>,
}

/// kyaml's `ResourceSchema`: what a schema says of one node.
#[derive(Clone, Copy)]
pub struct ResourceSchema<'a>(&'a Schema, Option<Definition<'a>>);

#[derive(Clone, Copy)]
enum Definition<'a> {
    BuiltIn { type_name: &'a str, keys: Option<&'a [EcoString]> },
    Custom(&'a Node),
}

impl Schema {
    /// The schema in the file that `openapi.path` names.
    pub fn new(id: ContentId, document: &Node) -> Self {
        let type_of = |node: &Node| {
            let api_version = path::child(node.text_at("group"), node.text_at("version"));
            (EcoString::from(api_version), EcoString::from(node.text_at("kind")))
        };
        let mut file = OpenApi { id: Some(id), ..OpenApi::default() };
        for field in document.fields_at("definitions") {
            file.kinds.extend(field.node.items_at(TYPE_EXTENSION).iter().map(|gvk| (type_of(gvk), field.key.clone())));
            file.definitions.insert(field.key.clone(), field.node.clone());
        }
        for path in document.fields_at("paths") {
            if let Some(gvk) = path.node.get("get").and_then(|operation| operation.get(TYPE_EXTENSION)) {
                *file.is_namespaced.entry(type_of(gvk)).or_default() |= path.key.contains("namespaces/{namespace}");
            }
        }
        Self::Custom { file: Arc::new(file), keeps_built_in: false }
    }

    pub fn is_set(&self) -> bool {
        !matches!(self, Self::Unset)
    }

    /// Equal for equal schemas.
    pub fn key(&self) -> (Option<ContentId>, bool) {
        if let Self::Custom { file, keeps_built_in } = self {
            (file.id, *keeps_built_in)
        } else {
            (None, self.is_set())
        }
    }

    /// `id` with the scope that a custom schema gives its kind.
    pub fn scoped(&self, mut id: ResId) -> ResId {
        if let Self::Custom { file, .. } = self
            && tables::kind(&id.api_version, &id.kind).is_none()
        {
            id.is_cluster_scoped = file.is_namespaced.get(&(id.api_version.clone(), id.kind.clone())) == Some(&false);
        }
        id
    }

    /// The definition of `node`, if it says what kind it is.
    fn definition(&self, node: &Node) -> Option<Definition<'_>> {
        let (kind, api_version) = (node.get("kind")?.text(), node.get("apiVersion")?.text());
        if let Self::Custom { file, keeps_built_in } = self {
            let custom = file.kinds.get(&(api_version.into(), kind.into())).and_then(|name| file.definitions.get(name));
            if custom.is_some() || !keeps_built_in {
                return custom.map(Definition::Custom);
            }
        }
        Some(Definition::BuiltIn { type_name: &tables::kind(api_version, kind)?.type_name, keys: None })
    }

    /// Follows `$ref`.
    fn resolve<'a>(&'a self, mut node: &'a Node) -> Option<Definition<'a>> {
        let Self::Custom { file, keeps_built_in } = self else { return None };
        // A longer chain of references is a cycle.
        for _ in 0..=file.definitions.len() {
            let Some(reference) = node.get("$ref") else { return Some(Definition::Custom(node)) };
            let name = reference.text().strip_prefix("#/definitions/")?;
            let Some(definition) = file.definitions.get(name) else {
                let type_name = name.strip_prefix("io.k8s.").filter(|_| *keeps_built_in)?.rsplit('.').next()?;
                return Some(Definition::BuiltIn { type_name, keys: None });
            };
            node = definition;
        }
        None
    }
}

impl<'a> ResourceSchema<'a> {
    pub fn unknown(schema: &'a Schema) -> Self {
        Self(schema, None)
    }

    /// If nothing is known of this node, the schema of the first of `nodes` that has a known `kind`.
    pub fn or_of_kind<'n>(self, mut nodes: impl Iterator<Item = &'n Node>) -> Self {
        Self(self.0, self.1.or_else(|| nodes.find_map(|node| self.0.definition(node))))
    }

    pub fn field(self, key: &str) -> Self {
        let field = self.1.and_then(|definition| match definition {
            Definition::BuiltIn { type_name, .. } => {
                let field = TYPES.get(type_name)?.iter().find(|field| field.name == key)?;
                Some(Definition::BuiltIn { type_name: &field.type_name, keys: field.keys.as_deref() })
            }
            Definition::Custom(node) => {
                let named = node.get("properties").and_then(|properties| properties.get(key));
                self.0.resolve(named.or(node.get("additionalProperties").filter(|other| other.is_map()))?)
            }
        });
        Self(self.0, field)
    }

    /// The keys by which this list merges, and the schema of its items. A set has no keys. `None` if it is replaced.
    pub fn merge_keys(self) -> Option<(Vec<&'a str>, Self)> {
        let (keys, item) = match self.1? {
            Definition::BuiltIn { type_name, keys } => {
                (keys?.iter().map(EcoString::as_str).collect(), Some(Definition::BuiltIn { type_name, keys: None }))
            }
            Definition::Custom(node) => {
                node.text_at("x-kubernetes-patch-strategy").split(',').find(|strategy| *strategy == "merge")?;
                let single = || node.get("x-kubernetes-patch-merge-key").map_or(&[][..], std::slice::from_ref);
                let keys = node.get("x-kubernetes-list-map-keys").map_or_else(single, Node::items);
                let item = node.get("items").filter(|_| node.text_at("type") == "array");
                (keys.iter().map(Node::text).collect(), item.and_then(|item| self.0.resolve(item)))
            }
        };
        Some((keys, Self(self.0, item)))
    }
}
