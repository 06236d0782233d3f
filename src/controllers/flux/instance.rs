//! Flux Operator's FluxInstance. It installs Flux's CRDs, and its `sync` makes the root's source and Kustomization.

use ecow::eco_format;

use super::spec::{SUSPENDED, operator_suspension};
use super::{BOOTSTRAP_NAME, HELM_GROUP, KUSTOMIZE_GROUP, OPERATOR_GROUP, SOURCE_GROUP, has_variable};
use crate::kustomize::Build;
use crate::manifest::{Node, Object, Origin, Scalar};
use crate::render::scope::DEFINITION_KIND;
use crate::render::{
    Context, LintFacts, ObjectPolicy, PrunePolicy, RenderInput, RenderedOwner, Rendering, SyncOrder, SyncPolicy,
};

const NOTIFICATION_GROUP: &str = "notification.toolkit.fluxcd.io";
const IMAGE_GROUP: &str = "image.toolkit.fluxcd.io";

/// Each component, with the group and the kinds whose CRDs come and go with it. The first four are the default.
const COMPONENTS: [(&str, &str, &[&str]); 7] = [
    ("source-controller", SOURCE_GROUP, &["Bucket", "GitRepository", "HelmChart", "HelmRepository", "OCIRepository"]),
    ("kustomize-controller", KUSTOMIZE_GROUP, &["Kustomization"]),
    ("helm-controller", HELM_GROUP, &["HelmRelease"]),
    ("notification-controller", NOTIFICATION_GROUP, &["Alert", "Provider", "Receiver"]),
    ("image-reflector-controller", IMAGE_GROUP, &["ImagePolicy", "ImageRepository"]),
    ("image-automation-controller", IMAGE_GROUP, &["ImageUpdateAutomation"]),
    ("source-watcher", "source.extensions.fluxcd.io", &["ArtifactGenerator"]),
];

pub fn render(manifest: &Object, context: &Context) -> RenderedOwner {
    let node = &manifest.node;
    let rendering = context.memoised(("instance", node), &context.options.revision.files, |_| {
        let objects: Vec<_> = sync_objects(manifest).into_iter().flatten().collect();
        // Most patches are for Flux's own controllers, which are not rendered here.
        let is_for_sync = |patch: &&Node| objects.iter().any(|object| object.kind() == patch.text_at("target.kind"));
        let patches: Vec<_> = node.items_at("spec.kustomize.patches").iter().filter(is_for_sync).cloned().collect();
        let edits = (!patches.is_empty()).then(|| Node::map([("patches", Node::seq(patches, node.span))], node.span));
        let built = match edits {
            Some(edits) => context.options.renderer.kustomize.transform(objects, &edits),
            None => Ok(Build { objects, ..Build::default() }),
        };
        built.map_or_else(Rendering::failed, |mut build| {
            build.objects.extend(definitions(node));
            Rendering::new(build, |_| ObjectPolicy::default())
        })
    });
    // Its deletion stops the controllers and strips their finalizers first, so nothing cascades.
    let suspension = operator_suspension(manifest);
    let waits = suspension.and(Some(SUSPENDED));
    let sync_policy = SyncPolicy {
        prune: PrunePolicy { prunes: true, ..Default::default() },
        order: SyncOrder { waits, suspension, ..Default::default() },
        lint: LintFacts { may_be_empty: true, ..Default::default() },
    };
    let render_inputs = RenderInput::fields(node, &["spec.sync", "spec.components"]).collect();
    RenderedOwner { sync_policy, render_inputs, rendering, ..RenderedOwner::default() }
}

/// The CRDs of the instance's components.
fn definitions(instance: &Node) -> Vec<Object> {
    let (listed, span) = (instance.items_at("spec.components"), instance.span_at("spec.components"));
    let is_installed = |position: usize, name: &str| match listed {
        [] => position < 4,
        _ => listed.iter().any(|entry| entry.text() == name || has_variable(entry.text())),
    };
    let installed = COMPONENTS.iter().enumerate().filter(|(position, (name, ..))| is_installed(*position, name));
    let kinds = installed.flat_map(|(_, (_, group, kinds))| kinds.iter().map(move |kind| (*group, *kind)));
    let definition = |(group, kind): (&str, &str)| {
        let singular = kind.to_ascii_lowercase();
        let plural = singular.strip_suffix('y').map_or(format!("{singular}s"), |stem| format!("{stem}ies"));
        let names = Node::map([("kind", Node::string(kind, span))], span);
        let spec = Node::map([("group", Node::string(group, span)), ("names", names)], span);
        synthetic("apiextensions.k8s.io", DEFINITION_KIND, ["", &format!("{plural}.{group}")], spec)
    };
    kinds.map(definition).collect()
}

/// The instance that a HelmRelease of the `flux-instance` chart makes.
pub fn from_chart(release: &Object) -> Option<Object> {
    let instance = release.node.at("spec.values.instance").filter(|instance| instance.at("sync.url").is_some())?;
    let namespace = release.node.at("spec.targetNamespace").map_or(release.namespace(), Node::text);
    Some(synthetic(OPERATOR_GROUP, "FluxInstance", [namespace, "flux"], instance.clone()))
}

/// The source, then the Kustomization.
pub fn sync_objects(instance: &Object) -> Option<[Object; 2]> {
    let sync = instance.node.at("spec.sync")?;
    let text = |text: &str| Node::string(text, sync.span);
    let namespace = if instance.namespace().is_empty() { BOOTSTRAP_NAME } else { instance.namespace() };
    let name = sync.at("name").map_or(namespace, Node::text);
    let kind = sync.at("kind").map_or("GitRepository", Node::text);

    let mut source = Node::map(sync.at("url").map(|url| ("url", url.clone())), sync.span);
    sync.at("ref")
        .inspect(|it| source.set(&["ref", if kind == "GitRepository" { "name" } else { "tag" }], Node::clone(it)));
    let kustomization = [
        ("interval", text("10m")),
        ("path", sync.at("path").cloned().unwrap_or_else(|| text("."))),
        ("prune", Node::scalar(Scalar::plain("true"), sync.span)),
        ("sourceRef", Node::map([("kind", text(kind)), ("name", text(name))], sync.span)),
    ];
    Some([
        synthetic(SOURCE_GROUP, kind, [namespace, name], source),
        synthetic(KUSTOMIZE_GROUP, "Kustomization", [namespace, name], Node::map(kustomization, sync.span)),
    ])
}

fn synthetic(group: &str, kind: &str, [namespace, name]: [&str; 2], spec: Node) -> Object {
    let span = spec.span;
    let text = |text: &str| Node::string(text, span);
    let identity = [("name", name), ("namespace", namespace)].into_iter().filter(|(_, value)| !value.is_empty());
    let metadata = Node::map(identity.map(|(key, value)| (key, text(value))), span);
    let api_version = text(&eco_format!("{group}/v1"));
    let fields = [("apiVersion", api_version), ("kind", text(kind)), ("metadata", metadata), ("spec", spec)];
    let mut object = Object::new(Node::map(fields, span));
    object.provenance.origin = Origin::Template;
    object
}
