//! The OpenAPI schema of a kind: its scope, and which of its lists merge by which keys.

use std::hash::{Hash, Hasher};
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
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub enum Schema {
    #[default]
    Unset,
    BuiltIn,
    /// A file takes the built-in schema's place, unless kustomize had already loaded that to look up an unknown kind.
    Custom {
        file: Arc<OpenApi>,
        keeps_built_in: bool,
    },
}

pub struct OpenApi {
    id: ContentId,
    definitions: HashMap<EcoString, Node>,
    /// The name of each kind's definition, by API version and kind.
    kinds: HashMap<(EcoString, EcoString), EcoString>,
    is_namespaced: HashMap<(EcoString, EcoString), bool>,
}

impl PartialEq for OpenApi {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for OpenApi {}

impl Hash for OpenApi {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

/// kyaml's `ResourceSchema`: the part of a schema that describes one node.
#[derive(Clone, Copy)]
pub enum FieldSchema<'a> {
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
        let mut file =
            OpenApi { id, definitions: <_>::default(), kinds: <_>::default(), is_namespaced: <_>::default() };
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

    /// `id` with the scope that a custom schema gives its kind.
    pub fn scoped(&self, mut id: ResId) -> ResId {
        if let Self::Custom { file, .. } = self
            && tables::kind(&id.api_version, &id.kind).is_none()
        {
            id.is_cluster_scoped = file.is_namespaced.get(&(id.api_version.clone(), id.kind.clone())) == Some(&false);
        }
        id
    }

    /// The schema of `node`, if it says what kind it is.
    pub fn of(&self, node: &Node) -> Option<FieldSchema<'_>> {
        let (kind, api_version) = (node.get("kind")?.text(), node.get("apiVersion")?.text());
        if let Self::Custom { file, keeps_built_in } = self {
            let custom = file.kinds.get(&(api_version.into(), kind.into())).and_then(|name| file.definitions.get(name));
            if custom.is_some() || !keeps_built_in {
                return custom.map(FieldSchema::Custom);
            }
        }
        Some(FieldSchema::BuiltIn { type_name: &tables::kind(api_version, kind)?.type_name, keys: None })
    }

    pub fn field<'a>(&'a self, part: FieldSchema<'a>, key: &str) -> Option<FieldSchema<'a>> {
        match part {
            FieldSchema::BuiltIn { type_name, .. } => {
                let field = TYPES.get(type_name)?.iter().find(|field| field.name == key)?;
                Some(FieldSchema::BuiltIn { type_name: &field.type_name, keys: field.keys.as_deref() })
            }
            FieldSchema::Custom(node) => {
                let named = node.get("properties").and_then(|properties| properties.get(key));
                self.resolve(named.or(node.get("additionalProperties").filter(|other| other.is_map()))?)
            }
        }
    }

    pub fn item<'a>(&'a self, part: FieldSchema<'a>) -> Option<FieldSchema<'a>> {
        match part {
            FieldSchema::BuiltIn { type_name, .. } => Some(FieldSchema::BuiltIn { type_name, keys: None }),
            FieldSchema::Custom(node) => self.resolve(node.get("items").filter(|_| node.text_at("type") == "array")?),
        }
    }

    fn resolve<'a>(&'a self, mut node: &'a Node) -> Option<FieldSchema<'a>> {
        let Self::Custom { file, keeps_built_in } = self else { return None };
        // A longer chain of references is a cycle.
        for _ in 0..=file.definitions.len() {
            let Some(reference) = node.get("$ref") else { return Some(FieldSchema::Custom(node)) };
            let name = reference.text().strip_prefix("#/definitions/")?;
            match file.definitions.get(name) {
                Some(definition) => node = definition,
                None => {
                    let type_name = name.strip_prefix("io.k8s.").filter(|_| *keeps_built_in)?.rsplit('.').next()?;
                    return Some(FieldSchema::BuiltIn { type_name, keys: None });
                }
            }
        }
        None
    }
}

impl<'a> FieldSchema<'a> {
    /// The keys by which this list merges: none for a set, and `None` if it is replaced.
    pub fn merge_keys(self) -> Option<Vec<&'a str>> {
        match self {
            Self::BuiltIn { keys, .. } => Some(keys?.iter().map(EcoString::as_str).collect()),
            Self::Custom(node) => {
                node.text_at("x-kubernetes-patch-strategy").split(',').find(|strategy| *strategy == "merge")?;
                Some(match node.get("x-kubernetes-list-map-keys") {
                    Some(keys) => keys.items().iter().map(Node::text).collect(),
                    None => node.get("x-kubernetes-patch-merge-key").map(Node::text).into_iter().collect(),
                })
            }
        }
    }
}
