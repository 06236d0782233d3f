//! Flux and Flux Operator.

mod apply;
mod artifact;
mod copy_from;
mod envsubst;
mod generated_artifact;
mod instance;
mod kustomization;
mod marks;
mod path_pattern;
mod release;
mod resource_set;
mod source;
mod spec;
mod substitute;
mod variables;

use ecow::{EcoString, eco_format};

use crate::manifest::{Node, Object, ObjectId};
use crate::render::{
    CandidateKind, Context, Controller, ObjectPolicy, Profile, RenderedOwner, RootCandidate, ScanResult,
    SourceDeclaration, has_variable,
};
use crate::snapshot::path;

const KUSTOMIZE_GROUP: &str = "kustomize.toolkit.fluxcd.io";
const HELM_GROUP: &str = "helm.toolkit.fluxcd.io";
const SOURCE_GROUP: &str = "source.toolkit.fluxcd.io";
const OPERATOR_GROUP: &str = "fluxcd.controlplane.io";
/// What a bootstrap calls its namespace, its source and its Kustomization.
const BOOTSTRAP_NAME: &str = "flux-system";

type Render = fn(&Object, &Context) -> RenderedOwner;

const OWNERS: &[(&str, &str, Render)] = &[
    (KUSTOMIZE_GROUP, "Kustomization", kustomization::render),
    (HELM_GROUP, "HelmRelease", release::render),
    (OPERATOR_GROUP, "FluxInstance", instance::render),
    (OPERATOR_GROUP, "ResourceSet", resource_set::render),
];

pub struct Flux;

impl Controller for Flux {
    fn profile(&self) -> &Profile {
        &Profile {
            markers: &["fluxcd."],
            hub_markers: &["kubeConfig"],
            namespace: BOOTSTRAP_NAME,
            protection: &[marks::PROTECTION],
            source_keys: &["sourceRef"],
            recurses: true,
            ..Profile::NONE
        }
    }

    fn scan(&self, document: &Object, found: &mut ScanResult) {
        let spec = |path| document.node.at(path);
        match (document.group(), document.kind()) {
            (KUSTOMIZE_GROUP, "Kustomization") if spec("spec.path").or(spec("spec.sourceRef")).is_some() => {
                let is_complete =
                    ["spec.sourceRef", "spec.interval", "spec.prune"].map(spec).iter().all(Option::is_some);
                add_candidate(document, is_complete && document.name() == BOOTSTRAP_NAME, found);
            }
            (SOURCE_GROUP, "GitRepository" | "OCIRepository" | "Bucket") => found.sources.push(SourceDeclaration {
                name: source_name(document.kind(), document.name()),
                url: source::url(document),
                is_git: document.kind() == "GitRepository",
            }),
            (generated_artifact::GROUP, "ArtifactGenerator") => {
                found.paths.extend(generated_artifact::copied_paths(document))
            }
            (OPERATOR_GROUP, "FluxInstance") => {
                if let Some([source, kustomization]) = instance::sync_objects(document) {
                    self.scan(&source, found);
                    add_candidate(&kustomization, true, found);
                }
            }
            _ if self.owns(&document.id()) => {
                instance::from_chart(document).inspect(|instance| self.scan(instance, found));
                let manifest = document.clone();
                found.candidates.push(RootCandidate { manifest, kind: CandidateKind::Release, paths: Vec::new() });
            }
            _ => {}
        }
    }

    fn owns(&self, id: &ObjectId) -> bool {
        OWNERS.iter().any(|(group, kind, _)| id.is(group, kind))
    }

    fn policy(&self, object: &Object) -> ObjectPolicy {
        marks::policy(object, None)
    }

    fn addresses<'a>(&self, document: &'a Node) -> Vec<&'a str> {
        let is_source = document.text_at("apiVersion").split_once('/').is_some_and(|(group, _)| group == SOURCE_GROUP);
        Vec::from_iter(is_source.then(|| document.text_at("spec.url")))
    }

    fn needs(&self, manifest: &Object) -> Vec<ObjectId> {
        references(manifest).map(|reference| variables::referenced_id(reference, manifest)).collect()
    }

    fn can_do_without(&self, manifest: &Object, need: &ObjectId) -> bool {
        references(manifest).all(|it| it.flag_at("optional") || variables::referenced_id(it, manifest) != *need)
    }

    fn render(&self, manifest: &Object, context: &Context) -> RenderedOwner {
        let owner = OWNERS.iter().find(|(group, kind, _)| manifest.is(group, kind));
        owner.map(|(_, _, render)| render(manifest, context)).unwrap_or_default()
    }
}

fn references(manifest: &Object) -> impl Iterator<Item = &Node> {
    ["spec.postBuild.substituteFrom", "spec.valuesFrom"].into_iter().flat_map(|path| manifest.node.items_at(path))
}

fn add_candidate(kustomization: &Object, is_bootstrap: bool, found: &mut ScanResult) {
    let node = &kustomization.node;
    // A parent's patch may be what adds the source, and that is nearly always the bootstrap's.
    let text = |path, default| node.at(path).map_or(default, Node::text);
    let source = source_name(text("spec.sourceRef.kind", "GitRepository"), text("spec.sourceRef.name", BOOTSTRAP_NAME));
    found.candidates.push(RootCandidate {
        manifest: kustomization.clone(),
        kind: if is_bootstrap { CandidateKind::Bootstrap } else { CandidateKind::Ordinary },
        paths: vec![(source, path::clamp(node.text_at("spec.path")))],
    });
}

/// A source's name in the search for roots. The namespace is left out, since a build may set it.
fn source_name(kind: &str, name: &str) -> EcoString {
    eco_format!("{kind}/{name}")
}
