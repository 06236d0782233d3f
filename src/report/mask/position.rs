//! Which scalars of a document are secret, going by where they stand.

use super::marked::IntoSecrets;
use super::{HIDDEN, credential, lines};
use crate::manifest::{FilePath, Scalar};
use crate::report::prelude::*;

/// YAML within a string within YAML is looked into this deep, and below that taken to be secret.
const EMBEDDINGS: usize = 4;
pub const LAST_APPLIED: &str = "last-applied-configuration";
/// All else in a Secret is hidden, since a key may have slipped out of its data.
const PUBLIC_IN_SECRET: [&str; 5] = ["apiVersion", "kind", "type", "immutable", "$patch"];
const PUBLIC_IN_METADATA: [&str; 6] = ["name", "namespace", "labels", "annotations", "finalizers", "ownerReferences"];
const PUBLIC_IN_GENERATOR: [&str; 5] = ["name", "namespace", "type", "behavior", "options"];
const PATCH_FIELDS: [&str; 6] =
    ["patch", "patches", "patchesStrategicMerge", "generators", "transformers", "templatePatch"];
pub const VALUES_FIELDS: [&str; 3] = ["values", "valuesObject", "valuesInline"];

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Field,
    /// One of Flux's variables, or an input of a ResourceSet.
    Variable,
    /// One of a chart's values, or of a Jsonnet program's variables.
    Value,
    /// The `metadata` of a Secret.
    Metadata,
    /// An entry of `secretGenerator`, or the list of them.
    Generator,
    Secret,
}

#[derive(Clone, Copy)]
pub struct Position<'a> {
    pub role: Role,
    /// The key above `key`.
    pub section: &'a str,
    pub key: &'a str,
    /// It is a whole manifest or patch, which may be aimed at a Secret whatever its kind says.
    is_top: bool,
    embeddings: usize,
    inputs: &'a IntoSecrets,
    file: FilePath,
    /// The chart is not rendered, so any of its values may be on the way into a Secret.
    distrusts_values: bool,
}

impl<'a> Position<'a> {
    pub fn top(role: Role, inputs: &'a IntoSecrets, file: FilePath, distrusts_values: bool) -> Self {
        Self { role, section: "", key: "", is_top: true, embeddings: 0, inputs, file, distrusts_values }
    }

    /// The node in the same shape, with its secrets hidden. `None` if it has none, so the common case copies nothing.
    pub fn masked(self, node: &'a Node) -> Option<Node> {
        if let Some(scalar) = node.as_scalar() {
            let file =
                if self.embeddings == 0 && node.span.file != lines::no_file() { node.span.file } else { self.file };
            let text = Self { file, ..self }.masked_scalar(node)?;
            let scalar =
                if text == HIDDEN { Scalar::string(text) } else { Scalar { text: text.into(), ..scalar.clone() } };
            return Some(Node::scalar(scalar, node.span));
        }
        let kind = node.get("kind").or_else(|| node.get("Kind")).map_or("", Node::text);
        let is_manifest = || node.get("metadata").is_some() || node.get("name").is_none();
        let is_secret = kind.trim_end_matches('s').eq_ignore_ascii_case("Secret") && is_manifest();
        let (parent, mut previous) = (Parent { node, kind, is_secret }, "");
        // A CRD describes such fields, and an ExternalSecret's `secretKey` names one.
        let is_crd = kind == "CustomResourceDefinition";
        let names_only = |key| (key == "spec" && is_crd) || (key == "secretKey" && node.get("remoteRef").is_some());
        let Ok(mut copy) = node.with_children(|field, child| {
            // An argument goes by the flag before it.
            let flag = Some(std::mem::replace(&mut previous, child.text())).filter(|it| credential::is_flag(it));
            Ok::<_, std::convert::Infallible>(match field {
                Some(field) if names_only(field.key.as_str()) => None,
                Some(field) => self.below(parent, &field.key, child).masked(child),
                None => flag.filter(|_| !previous.starts_with('-')).map_or(self, |key| self.named(key)).masked(child),
            })
        });
        // What cannot be a key is a stray line of a value.
        let is_stray = |key: &str| !key.chars().all(|it| it.is_ascii_alphanumeric() || "-_.${}".contains(it));
        if (self.role == Role::Secret || parent.is_secret) && node.fields().iter().any(|field| is_stray(&field.key)) {
            let fields = copy.get_or_insert_with(|| node.clone()).as_map_mut()?.0.make_mut();
            fields.iter_mut().filter(|field| is_stray(&field.key)).for_each(|field| field.key = HIDDEN.into());
        }
        copy
    }

    /// The same place under another key, which may be a path.
    pub fn named(self, path: &'a str) -> Self {
        let mut steps = path.rsplit(['/', '.']);
        Self { key: steps.next().unwrap_or_default(), section: steps.next().unwrap_or_default(), ..self }
    }

    fn below(self, above: Parent<'a>, key: &'a str, child: &Node) -> Self {
        let parent = above.node;
        let is_patch = PATCH_FIELDS.contains(&key) && parent.text_at("target.kind") != "ConfigMap";
        let below = Self { role: self.role_of(above, key, child), section: self.key, key, is_top: is_patch, ..self };
        // A parameter, an environment variable and a patch's operation name their value in another field.
        let name = (key == "value").then(|| parent.get("name").or(parent.get("path"))).flatten();
        name.map_or(below, |name| below.named(name.text()))
    }

    fn role_of(self, Parent { node: parent, kind, is_secret }: Parent, key: &str, child: &Node) -> Role {
        let operation = (key == "value" && parent.get("op").is_some()).then(|| parent.text_at("path"));
        let section = operation.and_then(|path| path.split('/').nth(1)).unwrap_or(key);
        // kustomize reads its field names in any case, and a misspelt one holds the same.
        let is_like = |name: &str| key.get(..name.len()).is_some_and(|start| start.eq_ignore_ascii_case(name));
        let is_among = |keys: &[&str]| keys.iter().any(|it| it.eq_ignore_ascii_case(key));
        let is_in_values = |path: &str| path.split('/').any(|it| VALUES_FIELDS.contains(&it));
        let source = |name| self.inputs.sources.get(parent.text_at(name)).copied().unwrap_or(self.role);
        match self.role {
            Role::Metadata if is_among(&PUBLIC_IN_METADATA) => Role::Field,
            Role::Generator if is_among(&PUBLIC_IN_GENERATOR) => Role::Field,
            Role::Secret | Role::Metadata | Role::Generator => Role::Secret,
            _ if is_secret && key == "metadata" => Role::Metadata,
            _ if is_secret && is_among(&PUBLIC_IN_SECRET) => Role::Field,
            _ if is_secret => Role::Secret,
            _ if is_like("secretGen") => Role::Generator,
            _ if operation.unwrap_or(key).ends_with(LAST_APPLIED) => Role::Secret,
            _ if section.eq_ignore_ascii_case("stringData") => Role::Secret,
            _ if section == "data" && (kind == "Secret" || (self.is_top && kind != "ConfigMap")) => Role::Secret,
            _ if is_like("literal") && self.key.eq_ignore_ascii_case("configMapGenerator") => source("name"),
            _ if key == "literals" && kind != "ConfigMapGenerator" => Role::Secret,
            _ if key == "data" && kind == "ConfigMap" => source("metadata.name"),
            Role::Field if matches!(key, "substitute" | "inputs" | "defaultValues") => Role::Variable,
            // A selector has a list of `values`.
            Role::Field if VALUES_FIELDS.contains(&key) && !child.is_seq() => Role::Value,
            Role::Field if key == "parameters" && self.key == "helm" => Role::Value,
            Role::Field if matches!(key, "tlas" | "extVars") => Role::Value,
            Role::Field if operation.is_some_and(is_in_values) => Role::Value,
            role => role,
        }
    }

    /// Whether all of a value here is secret.
    pub fn hides(self, text: &str) -> bool {
        let is_input = self.inputs.contains(self.role, self.file, self.key, text);
        let is_distrusted = self.role == Role::Value && self.distrusts_values && !credential::is_public(self.key);
        is_input || is_distrusted || credential::is_one(self.section, self.key, text)
    }

    fn masked_scalar(self, node: &Node) -> Option<String> {
        let text = node.text();
        if text.is_empty() || text == HIDDEN || (node.as_bool().is_some() && self.role != Role::Secret) {
            return None;
        }
        let is_document = text.contains(':') && (self.is_top || self.key == "values" || text.contains(['\n', '{']));
        if matches!(self.role, Role::Secret | Role::Generator) || (is_document && self.embeddings == EMBEDDINGS) {
            return Some(HIDDEN.into());
        }
        if let Some((key, value)) = text.split_once('=').filter(|_| self.key == "literals") {
            let hidden = self.named(key).hides(value).then(|| format!("{key}={HIDDEN}"));
            return hidden.or_else(|| credential::without_inline(text));
        }
        // The whole of a values file is no value of its own.
        let is_values = is_document && self.role == Role::Value && (self.key == "values" || self.section == "data");
        if !is_values && self.hides(text) {
            return Some(HIDDEN.into());
        }
        if !is_document || (self.role == Role::Field && !credential::may_be_in(text)) {
            return credential::without_inline(text);
        }
        let inner = Self { section: "", key: "", embeddings: self.embeddings + 1, ..self };
        Some(lines::masked(&Vec::from_iter(text.split('\n')), text, inner).join("\n")).filter(|masked| masked != text)
    }
}

/// A mapping, with what it says about its own fields.
#[derive(Clone, Copy)]
struct Parent<'a> {
    node: &'a Node,
    kind: &'a str,
    /// It is the manifest of one, and not a reference to one.
    is_secret: bool,
}
