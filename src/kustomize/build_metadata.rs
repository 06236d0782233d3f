//! `buildMetadata`: annotations that tell where each object came from and what changed it.

use ecow::EcoString;

use super::edit;
use super::res_id::ResId;
use super::resource::Resource;
use crate::helm::template::functions::clean_segments;
use crate::manifest::{self, Node};

pub const ORIGIN: &str = "config.kubernetes.io/origin";
const TRANSFORMATIONS: &str = "alpha.config.kubernetes.io/transformations";
const MANAGER: &str = "kustomize-v5.8.1";

/// The `path`, `repo` and `ref` of kustomize's `Origin`. A local path starts at the top of the build.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct OriginPath {
    path: String,
    repository: String,
    reference: String,
}

impl OriginPath {
    /// `path` is the part of `url` inside the repository.
    pub fn remote(url: &str, path: &str) -> Self {
        let (address, query) = url.split_once('?').unwrap_or((url, ""));
        let reference = query.split('&').find_map(|pair| pair.strip_prefix("ref=").or(pair.strip_prefix("version=")));
        let repository = address.trim_end_matches('/').trim_end_matches(path).trim_end_matches('/');
        Self { path: path.into(), repository: repository.into(), reference: reference.unwrap_or_default().into() }
    }

    pub fn join(&self, relative: &str) -> Self {
        let segments = clean_segments(self.path.split('/').chain(relative.split('/')));
        Self { path: segments.join("/"), ..self.clone() }
    }

    fn remote_lines(&self) -> String {
        lines("", &[("repo", &self.repository), ("ref", &self.reference)])
    }
}

fn lines(indent: &str, fields: &[(&str, &str)]) -> String {
    let line = |(key, value): &(&str, &str)| match manifest::needs_quotes(value) {
        true => format!("{indent}{key}: {value:?}\n"),
        false => format!("{indent}{key}: {value}\n"),
    };
    fields.iter().filter(|(_, value)| !value.is_empty()).map(line).collect()
}

/// The `configuredIn` and `configuredBy` of a generator or transformer as YAML, if the build tracks origins.
pub struct ConfiguredBy(Option<String>);

impl ConfiguredBy {
    pub fn built_in(file: Option<OriginPath>, kind: &str) -> Self {
        let id = || ResId { api_version: "builtin".into(), kind: kind.into(), ..ResId::default() };
        Self(file.map(|file| describe(&file, &id())))
    }

    /// For the plugin that `config` configures.
    pub fn plugin(config: &Resource) -> Self {
        let origin = config.object.annotation(ORIGIN).and_then(|text| manifest::parse_embedded(text).ok());
        Self(origin.as_ref().and_then(|documents| documents.first()).map(|origin| {
            let [path, repository, reference] = ["path", "repo", "ref"].map(|key| origin.text_at(key).into());
            describe(&OriginPath { path, repository, reference }, &config.id)
        }))
    }

    pub fn sign_generated(&self, resource: &mut Resource) {
        if let Some(text) = self.0.as_ref().filter(|_| resource.object.annotation(ORIGIN).is_none()) {
            annotate(resource, ORIGIN, text.as_str());
        }
    }

    /// kustomize credits a transformer with every object, changed or not.
    pub fn sign_transformed<'a>(&self, resources: impl Iterator<Item = &'a mut Resource>) {
        let Some(text) = &self.0 else { return };
        let item = format!("- {}\n", text.trim_end().replace('\n', "\n  "));
        for resource in resources {
            edit::flatten_metadata(&mut resource.object.node, "annotations", |_| true);
            resource.shared_labels.release("metadata/annotations");
            if resource.object.annotation(ORIGIN).is_some() {
                let earlier = resource.object.annotation(TRANSFORMATIONS).map_or("", Node::text);
                annotate(resource, TRANSFORMATIONS, [earlier, &item].concat());
            }
            self.sign_generated(resource);
        }
    }
}

fn describe(file: &OriginPath, id: &ResId) -> String {
    let by = [("apiVersion", &*id.api_version), ("kind", &id.kind), ("name", &id.name), ("namespace", &id.namespace)];
    [&file.remote_lines(), &lines("", &[("configuredIn", &file.path)]), "configuredBy:\n", &lines("  ", &by)].concat()
}

/// Notes that `resource` was read from `file`.
pub fn set_origin(file: Option<&OriginPath>, resource: &mut Resource) {
    if let Some(file) = file {
        annotate(resource, ORIGIN, lines("", &[("path", &file.path)]) + &file.remote_lines());
    }
}

fn annotate(resource: &mut Resource, key: &str, text: impl Into<EcoString>) {
    let node = &mut resource.object.node;
    node.set(&["metadata", "annotations", key], edit::string(text, node.span));
}

/// Whether `key` is an origin annotation that `buildMetadata` does not ask for.
pub fn is_unwanted(requests: &[Node], key: &str) -> bool {
    let lacks = |option| !requests.iter().any(|request| request.text() == option);
    (key == ORIGIN && lacks("originAnnotations")) || (key == TRANSFORMATIONS && lacks("transformerAnnotations"))
}

pub fn label(requests: &[Node], resource: &mut Resource) {
    if let Some(request) = requests.iter().find(|request| request.text() == "managedByLabel") {
        let path = ["metadata", "labels", "app.kubernetes.io/managed-by"];
        resource.object.node.set(&path, edit::string(MANAGER, request.span));
    }
}
