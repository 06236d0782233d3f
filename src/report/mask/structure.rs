//! Which parts of a document are secret, going by where they stand.

use std::convert::Infallible;

use super::HIDDEN;
use crate::manifest::{Field, Node, parse_embedded};

/// YAML within a string within YAML is looked into this deep, and below that taken to be secret.
pub const EMBEDDINGS: usize = 4;
const LAST_APPLIED: &str = "last-applied-configuration";
const PUBLIC_FIELDS: [&str; 6] = ["apiVersion", "kind", "metadata", "type", "immutable", "$patch"];
pub const PATCH_FIELDS: [&str; 6] =
    ["patch", "patches", "patchesStrategicMerge", "generators", "transformers", "templatePatch"];

/// A rendered object with its secret scalars hidden, those of embedded manifests and patches included.
pub fn masked_object(object: &Node) -> Node {
    let mut shown = masked(object, Role::Other, 0).unwrap_or_else(|| object.clone());
    if object.text_at("kind") == "Secret" {
        // What cannot be a key is a stray line of a value in an env file.
        let is_stray = |key: &str| !key.chars().all(|it| it.is_ascii_alphanumeric() || "-_.${}".contains(it));
        let fields = shown.get_mut("data").and_then(Node::as_map_mut).into_iter().flat_map(|map| map.0.make_mut());
        fields.filter(|field| is_stray(&field.key)).for_each(|field| field.key = HIDDEN.into());
    }
    shown
}

/// The same for a document of a file, which may be a patch to a Secret. `None` if it has no secret.
pub fn masked_document(document: &Node) -> Option<Node> {
    masked(document, Role::Document, 0)
}

/// Whether text that cannot be parsed may hold a secret.
pub fn mentions_secrets(text: &str) -> bool {
    let bare = text.replace(['"', '\'', ' ', '\t'], "").replace("\\n", "\n").to_ascii_lowercase();
    let has_key = |key| bare.match_indices(key).any(|(at, _)| !bare[..at].ends_with(char::is_alphanumeric));
    ["kind:secret", "stringdata", "secretgenerator", LAST_APPLIED].iter().any(|word| bare.contains(word))
        || (has_key("data:") && !bare.contains("kind:configmap"))
        || (has_key("op:") && has_key("path:/data"))
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// All of it is secret.
    Secret,
    /// The top of a manifest or patch.
    Document,
    /// A patch, or a list of them. A string here is YAML.
    Patch,
    /// An entry of `secretGenerator`, or the list of them.
    Generator,
    Other,
}

fn masked(node: &Node, role: Role, embeddings: usize) -> Option<Node> {
    if node.as_scalar().is_some() {
        return is_secret_scalar(node, role, embeddings).then(|| Node::string(HIDDEN, node.span));
    }
    let parent = Parent::new(node, role);
    with_children(node, |field, child| masked(child, field.map_or(role, |field| parent.role_of(field)), embeddings))
}

/// The node with the items or fields that `replace` gives. `None` if it gives none, so the common case copies nothing.
pub fn with_children<'a>(
    node: &'a Node,
    replace: impl Fn(Option<&'a Field>, &'a Node) -> Option<Node>,
) -> Option<Node> {
    let Ok(copy) = node.with_children(|field, child| Ok::<_, Infallible>(replace(field, child)));
    copy
}

fn is_secret_scalar(node: &Node, role: Role, embeddings: usize) -> bool {
    let text = node.text();
    let embeds_secret = |role| match parse_embedded(node) {
        Ok(_) if embeddings == EMBEDDINGS => true,
        Ok(documents) => {
            documents.iter().any(|it| it.as_scalar().is_none() && masked(it, role, embeddings + 1).is_some())
        }
        Err(_) => true,
    };
    match role {
        Role::Secret => !node.is_null(),
        Role::Patch => mentions_secrets(text) && embeds_secret(Role::Document),
        _ => text.contains("Secret") && text.contains(':') && mentions_secrets(text) && embeds_secret(Role::Other),
    }
}

/// What a mapping says about its own fields.
struct Parent<'a> {
    node: &'a Node,
    role: Role,
    kind: &'a str,
}

impl<'a> Parent<'a> {
    fn new(node: &'a Node, role: Role) -> Self {
        Self { node, role, kind: node.get("kind").map_or("", Node::text) }
    }

    fn role_of(&self, field: &Field) -> Role {
        let key = field.key.as_str();
        // kustomize reads its field names in any case.
        let is = |name: &str| key.eq_ignore_ascii_case(name);
        let is_secret = self.role == Role::Secret
            || (self.kind == "Secret" && self.role == Role::Document && !PUBLIC_FIELDS.contains(&key))
            || (key == "stringData" && (self.kind == "Secret" || self.role == Role::Document))
            || (key == "data" && (self.kind == "Secret" || (self.role == Role::Document && self.kind != "ConfigMap")))
            || (is("literals") && (self.role == Role::Generator || self.kind == "SecretGenerator"))
            || (key == "value" && self.is_operation_on_secret())
            || key.ends_with(LAST_APPLIED);
        if is_secret {
            Role::Secret
        } else if is("secretGenerator") {
            Role::Generator
        } else if PATCH_FIELDS.into_iter().any(is) && self.node.text_at("target.kind") != "ConfigMap" {
            Role::Patch
        } else {
            Role::Other
        }
    }

    fn is_operation_on_secret(&self) -> bool {
        let path = self.node.text_at("path");
        self.node.get("op").is_some()
            && (matches!(path.split('/').nth(1), Some("data" | "stringData")) || path.ends_with(LAST_APPLIED))
    }
}
