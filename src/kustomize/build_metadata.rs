//! `buildMetadata`: annotations that tell where each object came from and what changed it.

use ecow::EcoString;

use super::gathered::Gathered;
use super::resource::{Id, Resource};
use super::site::{Place, Site};
use super::{FILE_NAMES, edit};
use crate::manifest::{self, Node};
use crate::snapshot::path;

pub const ORIGIN: &str = "config.kubernetes.io/origin";
const TRANSFORMATIONS: &str = "alpha.config.kubernetes.io/transformations";
const MANAGER: &str = "kustomize-v5.8.1";

/// The way from the top of the build to a file or directory.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Trail {
    path: String,
    repository: String,
    reference: String,
}

impl Trail {
    /// The trail to the `place` that `entry` names.
    pub fn then(&self, entry: &str, place: &Place) -> Self {
        if place.remote.is_none() {
            return self.join(entry);
        }
        let (address, query) = entry.split_once('?').unwrap_or((entry, ""));
        let reference = query.split('&').find_map(|pair| pair.strip_prefix("ref=").or(pair.strip_prefix("version=")));
        let repository = address.trim_end_matches('/').trim_end_matches(&place.path).trim_end_matches('/');
        Self {
            path: place.path.clone(),
            repository: repository.into(),
            reference: reference.unwrap_or_default().into(),
        }
    }

    fn join(&self, relative: &str) -> Self {
        let mut segments = Vec::new();
        for segment in self.path.split('/').chain(relative.split('/')) {
            match segment {
                "" | "." => {}
                ".." if segments.last().is_some_and(|last| *last != "..") => _ = segments.pop(),
                _ => segments.push(segment),
            }
        }
        Self { path: segments.join("/"), ..self.clone() }
    }

    /// The trail to the kustomization file of `site`.
    pub fn to_kustomization(site: &Site, kustomization: &Node) -> Option<Self> {
        let trail = site.trail.as_ref()?;
        let name = path::file_name(kustomization.span.file.as_str());
        Some(trail.join(if FILE_NAMES.contains(&name) { name } else { FILE_NAMES[0] }))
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

/// A generator or transformer as the annotations describe it, if they are wanted.
pub struct Author(Option<String>);

impl Author {
    /// The built-in `kind` that a field of `kustomization` stands for.
    pub fn field(site: &Site, kustomization: &Node, kind: &str) -> Self {
        let id = || Id { api_version: "builtin".into(), kind: kind.into(), ..Id::default() };
        Self(Trail::to_kustomization(site, kustomization).map(|trail| describe(&trail, &id())))
    }

    /// The one that the object `config` sets up.
    pub fn plugin(config: &Resource) -> Self {
        let origin = config.object.annotation(ORIGIN).and_then(|text| manifest::parse_embedded(text).ok());
        Self(origin.as_ref().and_then(|documents| documents.first()).map(|origin| {
            let [path, repository, reference] = ["path", "repo", "ref"].map(|key| origin.text_at(key).into());
            describe(&Trail { path, repository, reference }, &config.id)
        }))
    }

    pub fn sign_generated(&self, resource: &mut Resource) {
        if let Some(text) = self.0.as_ref().filter(|_| resource.object.annotation(ORIGIN).is_none()) {
            annotate(resource, ORIGIN, text.as_str());
        }
    }

    /// kustomize credits a transformer with every object, changed or not.
    pub fn sign_transformed(&self, gathered: &mut Gathered) {
        let Some(text) = &self.0 else { return };
        let item = format!("- {}\n", text.trim_end().replace('\n', "\n  "));
        for resource in gathered.since(0) {
            edit::flatten_metadata(&mut resource.object.node, "annotations", |_| true);
            resource.twins.release("metadata/annotations");
            if resource.object.annotation(ORIGIN).is_some() {
                let earlier = resource.object.annotation(TRANSFORMATIONS).map_or("", Node::text);
                annotate(resource, TRANSFORMATIONS, [earlier, &item].concat());
            }
            self.sign_generated(resource);
        }
    }
}

fn describe(file: &Trail, id: &Id) -> String {
    let by = [("apiVersion", &*id.api_version), ("kind", &id.kind), ("name", &id.name), ("namespace", &id.namespace)];
    [&file.remote_lines(), &lines("", &[("configuredIn", &file.path)]), "configuredBy:\n", &lines("  ", &by)].concat()
}

/// Notes that `resource` was read from `file`.
pub fn set_origin(file: Option<&Trail>, resource: &mut Resource) {
    if let Some(file) = file {
        annotate(resource, ORIGIN, lines("", &[("path", &file.path)]) + &file.remote_lines());
    }
}

fn annotate(resource: &mut Resource, key: &str, text: impl Into<EcoString>) {
    let node = &mut resource.object.node;
    node.set(&["metadata", "annotations", key], edit::string(text, node.span));
}

/// Whether the annotation `key` is one of these, and not among the `requests`.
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
