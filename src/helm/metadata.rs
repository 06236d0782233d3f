//! `Chart.yaml`: what Helm checks in it, and what templates see of it as `.Chart`.

use ecow::{EcoString, eco_format};

use super::template::{ListType, Map, MapType, Numbers, Value, from_node, scalar_as_text};
use super::version::{Range, Version};
use crate::manifest::{Fault, Node, Span};

pub struct Metadata {
    pub name: EcoString,
    pub version: EcoString,
    pub is_library: bool,
    /// `None` if the key is absent, which Helm tells from an empty list.
    pub(super) dependencies: Option<Vec<Dependency>>,
    pub node: Node,
}

pub struct Dependency {
    pub name: EcoString,
    pub alias: EcoString,
    pub version: EcoString,
    pub repository: EcoString,
    /// Its entry in `dependencies`.
    pub node: Node,
}

/// Go's JSON decoder takes a key in any case.
fn field<'a>(node: &'a Node, key: &str) -> Option<&'a Node> {
    let found = node.get(key).or_else(|| Some(&node.fields().iter().find(|it| it.key.eq_ignore_ascii_case(key))?.node));
    found.filter(|node| !node.is_null())
}

fn items<'a>(node: &'a Node, key: &str) -> &'a [Node] {
    field(node, key).map_or(&[], Node::items)
}

fn raw_text(node: &Node) -> EcoString {
    node.as_scalar().map(scalar_as_text).unwrap_or_default()
}

/// Helm's `sanitizeString`: white space becomes a space, and other control characters go.
fn clean_text(node: &Node) -> EcoString {
    match raw_text(node) {
        text if text.contains(char::is_control) => {
            text.chars().map(|it| if it.is_whitespace() { ' ' } else { it }).filter(|it| !it.is_control()).collect()
        }
        text => text,
    }
}

pub(super) fn text(node: &Node, key: &str) -> EcoString {
    field(node, key).map(clean_text).unwrap_or_default()
}

fn texts(node: &Node, key: &str) -> Value {
    Value::list(ListType::Any, items(node, key).iter().map(|item| clean_text(item).into()))
}

/// The fields of a Go struct that are strings, whose keys in YAML differ only in case.
fn strings<'a>(node: &'a Node, names: &'a str) -> impl Iterator<Item = (&'a str, Value)> {
    names.split(' ').map(|name| (name, text(node, name).into()))
}

impl Metadata {
    pub(super) fn named(name: &str, span: Span) -> Self {
        let (name, version) = (name.into(), "0.0.0".into());
        Self { name, version, is_library: false, dependencies: None, node: Node::empty_map(span) }
    }

    pub(super) fn read(node: Node) -> Result<Self, Fault> {
        let refuse = |key: &str, why: &str| Err(Fault::new(node.span_at(key), format!("the chart's `{key}` {why}")));
        let [name, version, chart_type] = ["name", "version", "type"].map(|key| text(&node, key));
        for key in ["sources", "keywords", "maintainers", "dependencies"] {
            let holds_maps = matches!(key, "maintainers" | "dependencies");
            let is_item = |item: &Node| item.is_map() == holds_maps && !item.is_seq();
            if field(&node, key).is_some_and(|list| !list.is_seq() || !list.items().iter().all(is_item)) {
                return refuse(key, "is not a list of the right kind");
            }
        }
        if matches!(name.as_str(), "" | "." | "..") || name.contains('/') {
            return refuse("name", "is missing, or is not a plain name");
        } else if Version::parse(&version).is_none() {
            return refuse("version", "is missing, or is not a semantic version");
        } else if !matches!(text(&node, "apiVersion").as_str(), "" | "v1" | "v2") {
            return refuse("apiVersion", "must be `v1` or `v2`");
        } else if !matches!(chart_type.as_str(), "" | "application" | "library") {
            return refuse("type", "must be `application` or `library`");
        }
        let dependencies = field(&node, "dependencies").map(|list| list.items().iter().map(Dependency::read).collect());
        let metadata = Self { name, version, is_library: chart_type == "library", dependencies, node };
        let mut keys = foldhash::HashSet::default();
        let bad = metadata.dependencies().iter().find(|it| !keys.insert(it.key()) || !it.has_valid_alias());
        if let Some(Dependency { alias, node, .. }) = bad {
            let name = if alias.is_empty() { node.text_at("name") } else { alias };
            return Err(Fault::new(node.span, format!("the dependency `{name}` is listed twice, or has a bad alias")));
        }
        Ok(metadata)
    }

    pub fn dependencies(&self) -> &[Dependency] {
        self.dependencies.as_deref().unwrap_or_default()
    }

    /// `declared` are the dependencies that are switched on, and `name` may be an alias.
    pub(super) fn to_value(&self, name: &str, declared: &[&Dependency], is_root: bool) -> Value {
        let node = &self.node;
        let maintainer = |it| strings(it, "Email Name URL").collect::<Map>().into();
        let annotations = field(node, "annotations").map_or(Value::Map(MapType::Nil, Map::default()), |map| {
            Value::Map(MapType::Strings, map.fields().iter().map(|it| (&*it.key, raw_text(&it.node).into())).collect())
        });
        let others = [
            ("APIVersion", field(node, "apiVersion").map_or("v1".into(), clean_text).into()),
            ("Annotations", annotations),
            ("Dependencies", declared.iter().map(|it| it.to_value()).collect::<Vec<_>>().into()),
            ("Deprecated", field(node, "deprecated").is_some_and(|it| raw_text(it) == "true").into()),
            ("IsRoot", is_root.into()),
            ("Keywords", texts(node, "keywords")),
            ("Maintainers", items(node, "maintainers").iter().map(maintainer).collect::<Vec<_>>().into()),
            ("Name", name.into()),
            ("Sources", texts(node, "sources")),
        ];
        let strings = strings(node, "AppVersion Condition Description Home Icon KubeVersion Tags Type Version");
        Map::from_iter(strings.chain(others)).into()
    }
}

impl Dependency {
    pub fn read(node: &Node) -> Self {
        let [name, alias, version, repository] = ["name", "alias", "version", "repository"].map(|key| text(node, key));
        Self { name, alias, version, repository, node: node.clone() }
    }

    /// The key of its values in the parent's: its alias, or else its name.
    pub fn key(&self) -> &EcoString {
        if self.alias.is_empty() { &self.name } else { &self.alias }
    }

    fn has_valid_alias(&self) -> bool {
        self.alias.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-'))
    }

    pub fn accepts(&self, version: &str) -> bool {
        is_in_range(&self.version, version)
    }

    pub(super) fn tags(&self) -> impl Iterator<Item = EcoString> {
        items(&self.node, "tags").iter().map(clean_text)
    }

    /// For each entry of `import-values`, the path in the child's values and that in the parent's.
    pub fn imports(&self) -> impl Iterator<Item = [EcoString; 2]> {
        items(&self.node, "import-values").iter().map(|entry| match entry.is_map() {
            true => [text(entry, "child"), text(entry, "parent")],
            false => [eco_format!("exports.{}", entry.text()), ".".into()],
        })
    }

    fn to_value(&self) -> Value {
        let imports = items(&self.node, "import-values").iter().map(|it| from_node(it, Numbers::Floats));
        let others = [
            ("Enabled", true.into()),
            ("ImportValues", imports.collect::<Vec<_>>().into()),
            ("Name", self.key().clone().into()),
            ("Tags", texts(&self.node, "tags")),
        ];
        strings(&self.node, "Alias Condition Repository Version").chain(others).collect::<Map>().into()
    }
}

pub(super) fn is_in_range(range: &str, version: &str) -> bool {
    Range::parse(range).zip(Version::parse(version)).is_some_and(|(range, version)| range.contains(&version))
}
