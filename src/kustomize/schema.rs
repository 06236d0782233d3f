//! What kustomize knows of a kind: its scope, and which of its lists merge by which keys.

use std::hash::{Hash, Hasher};
use std::sync::{Arc, LazyLock};

use ecow::EcoString;
use foldhash::HashMap;

use super::gathered::Gathered;
use super::resource::Id;
use super::site::Site;
use super::{Result, tables};
use crate::manifest::Node;
use crate::snapshot::ContentId;

const BUILT_IN_VERSION: &str = "v1.21.2";
const TYPE_EXTENSION: &str = "x-kubernetes-group-version-kind";

pub struct Kind {
    api_version: EcoString,
    type_name: EcoString,
    is_cluster_scoped: bool,
}

pub struct BuiltInField {
    name: EcoString,
    type_name: EcoString,
    keys: Option<Vec<EcoString>>,
}

pub(super) static KINDS: LazyLock<HashMap<EcoString, Vec<Kind>>> = LazyLock::new(|| {
    let mut kinds: HashMap<EcoString, Vec<Kind>> = HashMap::default();
    tables::read(tables::KINDS, |row| {
        let kind = Kind { api_version: row[0].into(), type_name: row[2].into(), is_cluster_scoped: row.len() > 3 };
        kinds.entry(row[1].into()).or_default().push(kind);
    });
    kinds
});

pub(super) static TYPES: LazyLock<HashMap<EcoString, Vec<BuiltInField>>> = LazyLock::new(|| {
    let mut types: HashMap<EcoString, Vec<BuiltInField>> = HashMap::default();
    tables::read(tables::MERGE_KEYS, |row| {
        let keys = row.get(4..).map(|keys| keys.iter().map(|key| (*key).into()).collect());
        let field = BuiltInField { name: row[1].into(), type_name: row[2].into(), keys };
        types.entry(row[0].into()).or_default().push(field);
    });
    types
});

fn built_in(api_version: &str, kind: &str) -> Option<&'static Kind> {
    KINDS.get(kind)?.iter().find(|known| known.api_version == api_version)
}

pub fn is_built_in_cluster_kind(api_version: &str, kind: &str) -> bool {
    built_in(api_version, kind).is_some_and(|kind| kind.is_cluster_scoped)
}

/// The first `openapi` field that a build meets decides this for the rest of it.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub enum Schema {
    #[default]
    Undecided,
    BuiltIn,
    /// A file takes the built-in schema's place, unless kustomize had already reached for that.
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

impl OpenApi {
    fn new(id: ContentId, document: &Node) -> Self {
        let type_of = |node: &Node| {
            let api_version = crate::snapshot::path::child(node.text_at("group"), node.text_at("version"));
            (EcoString::from(api_version), EcoString::from(node.text_at("kind")))
        };
        let mut file = Self { id, definitions: <_>::default(), kinds: <_>::default(), is_namespaced: <_>::default() };
        for field in document.fields_at("definitions") {
            file.kinds.extend(field.node.items_at(TYPE_EXTENSION).iter().map(|of| (type_of(of), field.key.clone())));
            file.definitions.insert(field.key.clone(), field.node.clone());
        }
        for path in document.fields_at("paths") {
            if let Some(of) = path.node.get("get").and_then(|operation| operation.get(TYPE_EXTENSION)) {
                *file.is_namespaced.entry(type_of(of)).or_default() |= path.key.contains("namespaces/{namespace}");
            }
        }
        file
    }
}

/// The part of a schema that describes one node.
#[derive(Clone, Copy)]
pub enum Part<'a> {
    BuiltIn { type_name: &'a str, keys: Option<&'a [EcoString]> },
    Custom(&'a Node),
}

impl Schema {
    /// `id` with the scope that a custom schema gives its kind.
    pub fn scoped(&self, mut id: Id) -> Id {
        if let Self::Custom { file, .. } = self
            && built_in(&id.api_version, &id.kind).is_none()
        {
            id.is_cluster_scoped = file.is_namespaced.get(&(id.api_version.clone(), id.kind.clone())) == Some(&false);
        }
        id
    }

    /// The schema of `node`, if it says what kind it is.
    pub fn of(&self, node: &Node) -> Option<Part<'_>> {
        let (kind, api_version) = (node.get("kind")?.text(), node.get("apiVersion")?.text());
        if let Self::Custom { file, keeps_built_in } = self {
            let custom = file.kinds.get(&(api_version.into(), kind.into())).and_then(|name| file.definitions.get(name));
            if custom.is_some() || !keeps_built_in {
                return custom.map(Part::Custom);
            }
        }
        Some(Part::BuiltIn { type_name: &built_in(api_version, kind)?.type_name, keys: None })
    }

    pub fn field<'a>(&'a self, part: Part<'a>, key: &str) -> Option<Part<'a>> {
        match part {
            Part::BuiltIn { type_name, .. } => {
                let field = TYPES.get(type_name)?.iter().find(|field| field.name == key)?;
                Some(Part::BuiltIn { type_name: &field.type_name, keys: field.keys.as_deref() })
            }
            Part::Custom(node) => {
                let named = node.get("properties").and_then(|properties| properties.get(key));
                self.resolve(named.or(node.get("additionalProperties").filter(|other| other.is_map()))?)
            }
        }
    }

    pub fn item<'a>(&'a self, part: Part<'a>) -> Option<Part<'a>> {
        match part {
            Part::BuiltIn { type_name, .. } => Some(Part::BuiltIn { type_name, keys: None }),
            Part::Custom(node) => self.resolve(node.get("items").filter(|_| node.text_at("type") == "array")?),
        }
    }

    fn resolve<'a>(&'a self, mut node: &'a Node) -> Option<Part<'a>> {
        let Self::Custom { file, keeps_built_in } = self else { return None };
        // A longer chain of references is a cycle.
        for _ in 0..=file.definitions.len() {
            let Some(reference) = node.get("$ref") else { return Some(Part::Custom(node)) };
            let name = reference.text().strip_prefix("#/definitions/")?;
            match file.definitions.get(name) {
                Some(definition) => node = definition,
                None => {
                    let type_name = name.strip_prefix("io.k8s.").filter(|_| *keeps_built_in)?.rsplit('.').next()?;
                    return Some(Part::BuiltIn { type_name, keys: None });
                }
            }
        }
        None
    }
}

impl<'a> Part<'a> {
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

/// Follows the `openapi` field of `kustomization`.
pub fn adopt(site: &Site, kustomization: &Node, gathered: &mut Gathered) -> Result {
    let Some(field) = kustomization.at("openapi") else { return Ok(()) };
    let file = field.get("path").map(|entry| site.file(entry.text(), entry.span, gathered)).transpose()?.flatten();
    let schema = match (file, field.get("version")) {
        _ if gathered.schema != Schema::Undecided => return Ok(()),
        (Some(_), Some(_)) => return Err(fault!(field.span, "`openapi` takes a `path` or a `version`, not both")),
        (Some(file), None) => {
            let Some(entry) = file.files().entry(&file.path) else { return Ok(()) };
            let document = file.documents()?.first().cloned().unwrap_or_else(|| Node::null(field.span));
            Schema::Custom { file: Arc::new(OpenApi::new(entry.id, &document)), keeps_built_in: false }
        }
        (None, version) => match version.map_or("", Node::text) {
            "" => return Ok(()),
            BUILT_IN_VERSION => Schema::BuiltIn,
            _ => return Err(fault!(field.span_at("version"), "the only built-in schema is {BUILT_IN_VERSION}")),
        },
    };
    inherit(&schema, gathered)
}

/// Takes `schema` for the rest of the build, unless one is already decided.
pub fn inherit(schema: &Schema, gathered: &mut Gathered) -> Result {
    if gathered.schema != Schema::Undecided || *schema == Schema::Undecided {
        return Ok(());
    }
    let mut schema = schema.clone();
    if let Schema::Custom { keeps_built_in, .. } = &mut schema {
        *keeps_built_in |=
            gathered.iter().any(|(_, resource)| built_in(&resource.id.api_version, &resource.id.kind).is_none());
    }
    gathered.schema = schema;
    // Editing reads each id anew, with its scope.
    gathered.edit_all(&[], |_| Ok(()))
}
