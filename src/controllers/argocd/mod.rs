//! Argo CD: Applications and ApplicationSets.

mod application;
mod application_set;
mod build_options;
mod chart;
mod clusters;
mod directory;
mod exclusions;
mod generated;
mod generators;
mod ignore_differences;
mod marks;
mod overrides;
mod parameters;
mod source;

use ecow::{EcoString, eco_format};

use crate::manifest::{Node, Object, ObjectId};
use crate::render::{
    CandidateKind, Context, Controller, Find, ObjectPolicy, Profile, RenderedOwner, RootCandidate, ScanResult,
};
use crate::snapshot::path;

const GROUP: &str = "argoproj.io";
const APPLICATION: &str = "Application";
const APPLICATION_SET: &str = "ApplicationSet";
const FINALIZER: &str = "resources-finalizer.argocd.argoproj.io";

pub struct ArgoCd;

impl Controller for ArgoCd {
    fn profile(&self) -> &Profile {
        &Profile {
            markers: &["argoproj.io/v1"],
            hub_markers: &["argoproj.io/v1", "repoURL", clusters::SECRET_TYPE, "argocd-cm"],
            namespace: "argocd",
            protection: &[marks::PROTECTION],
            source_keys: &["repoURL"],
            directives: &["+argocd:"],
            recurses: false,
            evaluates_jsonnet: true,
        }
    }

    fn scan(&self, document: &Object, found: &mut ScanResult) {
        let places = match (document.group(), document.kind()) {
            (GROUP, APPLICATION) => source::places(&document.node),
            (GROUP, APPLICATION_SET) => application_set::places(document),
            _ => return,
        };
        // Without a source it is a patch.
        if places.is_empty() {
            return;
        }
        let paths = places.into_iter().filter_map(|(url, path)| Some((url, path::clamp(&path?))));
        let paths = paths.collect();
        found.candidates.push(RootCandidate { manifest: document.clone(), kind: CandidateKind::Ordinary, paths });
    }

    fn owns(&self, id: &ObjectId) -> bool {
        id.is(GROUP, APPLICATION) || id.is(GROUP, APPLICATION_SET)
    }

    fn policy(&self, object: &Object) -> ObjectPolicy {
        marks::policy(object, &marks::SyncOptions::default())
    }

    fn addresses<'a>(&self, document: &'a Node) -> Vec<&'a str> {
        let mut found = Vec::new();
        if document.text_at("apiVersion").split_once('/').is_some_and(|(group, _)| group == GROUP) {
            document.visit(&mut |node| found.extend(node.get("repoURL").map(Node::text)));
        }
        found
    }

    fn excludes(&self, manifest: &Object, id: &ObjectId, find: Find) -> bool {
        manifest.kind() == APPLICATION && exclusions::excludes(manifest, id, find)
    }

    fn render(&self, manifest: &Object, context: &Context) -> RenderedOwner {
        match manifest.kind() {
            APPLICATION => application::render(manifest, context),
            _ => application_set::render(manifest, context),
        }
    }
}

/// The node at `path`, unless it holds its type's zero value, which Go cannot tell from absence.
fn given<'a>(node: &'a Node, path: &str) -> Option<&'a Node> {
    node.at(path).filter(|node| !is_zero(node))
}

fn is_zero(node: &Node) -> bool {
    let is_blank = node.text().is_empty() || node.as_bool() == Some(false);
    is_blank && node.items().is_empty() && node.fields().iter().all(|field| is_zero(&field.node))
}

/// A JSON merge patch: mappings merge key by key, null removes, and all else replaces.
fn patch(node: &mut Node, with: &Node) {
    for field in with.fields() {
        match node.get_mut(&field.key) {
            _ if field.node.is_null() => _ = node.remove(&field.key),
            Some(old) if old.is_map() && field.node.is_map() => patch(old, &field.node),
            _ => node.set(&[&field.key], field.node.clone()),
        }
    }
}

/// What stands for a value that only the cluster knows.
fn placeholder(name: &str) -> EcoString {
    eco_format!("${{{}}}", without_braces(name))
}

/// `text` with each placeholder replaced by its name.
fn without_braces(text: &str) -> String {
    text.replace(['$', '{', '}'], "")
}
