//! A Flux Kustomization, as kustomize-controller's `reconcile`, `prune` and `finalize` treat it.

use std::sync::Arc;

use ecow::eco_format;
use foldhash::HashMap;

use super::source::{self, Artifact};
use super::spec::{self, SpecReader};
use super::substitute::Substitution;
use super::variables::Variables;
use super::{apply, has_variable, marks};
use crate::controllers::objects;
use crate::kustomize::{InputKind, Kustomize, Naming, Options, Reason, Unseen};
use crate::limits;
use crate::manifest::{Fault, Field, Node, Object};
use crate::render::listing::generated_kustomization;
use crate::render::{
    Advice, Applied, Context, LintFacts, Outcome, RenderInput, RenderedOwner, Rendering, Schedule, SourcePath,
    SyncPolicy, Tracking,
};
use crate::snapshot::{Files, path};

const RENDER_INPUTS: [&str; 10] = [
    "spec.path",
    "spec.sourceRef",
    "spec.targetNamespace",
    "spec.namePrefix",
    "spec.nameSuffix",
    "spec.components",
    "spec.postBuild",
    "spec.patches",
    "spec.kubeConfig",
    "spec.suspend",
];

pub fn render(manifest: &Object, context: &Context) -> RenderedOwner {
    let node = &manifest.node;
    let mut rendered = RenderedOwner {
        cluster: spec::target_cluster(manifest, context.home),
        sync_policy: sync_policy(manifest),
        render_inputs: RenderInput::fields(node, &RENDER_INPUTS).collect(),
        ..RenderedOwner::default()
    };
    let Some(reference) = node.at("spec.sourceRef") else {
        rendered.rendering = Arc::new(Rendering::failed(Fault::new(node.span_at("spec"), "it names no source")));
        return rendered;
    };
    let mut artifact = source::artifact(&source::source_id(reference, manifest), context);
    rendered.render_inputs.append(&mut artifact.render_inputs);
    rendered.sync_policy.order.source = eco_format!("{}", artifact.origin);
    rendered.is_pinned = artifact.is_pinned;

    let directory = path::clamp(node.text_at("spec.path"));
    let submodule = artifact.files.as_ref().ok().and_then(|files| files.submodule_at(&directory));
    artifact.version.extend(submodule.map(|commit| commit.to_string()).as_deref());
    let opaque = |reason: Reason| Arc::new(Rendering::opaque(unseen(manifest, &artifact, reason)));
    rendered.rendering = match (&artifact.files, Variables::of(manifest, context, &mut rendered.render_inputs)) {
        _ if artifact.is_deleted => {
            let message = eco_format!("it needs {}, which no owner applies any more", artifact.origin);
            Arc::new(Rendering::failed(Fault::new(reference.span, message)))
        }
        _ if let Some(failure) = &artifact.failure => failure.clone(),
        (Err(reason), _) => opaque(reason.clone()),
        _ if manifest.is_unknown(&directory) => opaque(Reason::ClusterVariable),
        (Ok(files), variables) => {
            let (origin, kustomize) = (files.origin(&directory), &*context.kustomize());
            rendered.path = Some(SourcePath { directory: origin.to_string(), span: node.span_at("spec.path") });
            let rendering = match variables {
                Err(fault) => Arc::new(Rendering::failed(fault)),
                Ok(variables) => context.memoised((node.at("spec"), &variables, origin), files, |files| {
                    build(node, variables.as_ref(), files, &directory, kustomize).unwrap_or_else(Rendering::failed)
                }),
            };
            let is_unknown = |component: &Node| manifest.is_unknown(component.text());
            match rendering.is_rendered() {
                false if artifact.is_partial || submodule.is_some() => opaque(Reason::OtherRepository),
                false if node.items_at("spec.components").iter().any(is_unknown) => opaque(Reason::ClusterVariable),
                _ => rendering,
            }
        }
    };
    rendered
}

fn unseen(manifest: &Object, artifact: &Artifact, reason: Reason) -> Unseen {
    let node = &manifest.node;
    let edits = ["spec.path", "spec.components", "spec.patches"].map(|path| node.at(path).map(Node::to_json));
    let mut naming = Naming::default();
    node.at("spec.targetNamespace").inspect(|value| naming.set_namespace(value));
    node.at("spec.namePrefix").inspect(|value| naming.add_prefix(value));
    node.at("spec.nameSuffix").inspect(|value| naming.add_suffix(value));
    let (name, span) = (eco_format!("{}", artifact.origin), node.span_at("spec.sourceRef"));
    let version = format!("{} {}", artifact.version, serde_json::json!(edits));
    Unseen { naming, ..Unseen::new(InputKind::Source, name, &version, reason, span) }
}

fn sync_policy(manifest: &Object) -> SyncPolicy {
    let mut spec = SpecReader::new(manifest);
    ["spec.interval", "spec.prune", "spec.sourceRef"].into_iter().for_each(|path| spec.require(path));
    spec.strings("spec.postBuild.substitute");
    spec.flag("spec.force");
    spec.choice("spec.sourceRef.kind", &["GitRepository", "OCIRepository", "Bucket", "ExternalArtifact"]);
    // Where the value cannot be known, the worse outcome is assumed.
    let no_prune = spec.flag("spec.prune").filter(|prune| !prune.value).map(|prune| prune.span);
    let policy = spec.choice("spec.deletionPolicy", &["MirrorPrune", "Delete", "WaitForTermination", "Orphan"]);
    let deletes = match policy.map(|policy| policy.value) {
        Some("Delete" | "WaitForTermination") => true,
        Some("Orphan") => false,
        _ => no_prune.is_none(),
    };
    let SyncPolicy { mut prune, mut order, .. } =
        spec::sync_policy(spec.line_if_on("spec.suspend"), Tracking::KustomizationLabels);
    prune.prunes = no_prune.is_none();
    prune.cascades &= deletes;
    order.depends_on = spec::dependencies(manifest);
    let is_awaited = spec.is_on("spec.wait") || !manifest.node.items_at("spec.healthChecks").is_empty();
    let [interval, retry_interval, timeout] =
        ["spec.interval", "spec.retryInterval", "spec.timeout"].map(|it| spec.duration(it));
    let lint = LintFacts {
        is_awaited,
        schedule: Schedule { interval, retry_interval, timeout, corrects_drift: true },
        no_prune,
        deletes_anyway: policy.filter(|_| deletes && no_prune.is_some()).map(|policy| policy.span),
        advice: Advice {
            protection: &[marks::PROTECTION],
            enable_pruning: "set `spec.prune: true`",
            retry_field: "retryInterval",
            await_health: "`wait: true`, or `healthChecks`",
        },
        invalid: spec.invalid,
        ..Default::default()
    };
    SyncPolicy { prune, order, lint }
}

fn build(
    node: &Node,
    variables: Option<&Variables>,
    files: &dyn Files,
    directory: &str,
    kustomize: &Kustomize,
) -> Result<Rendering, Fault> {
    if !files.is_directory(directory) {
        return Ok(Rendering::missing_path());
    }
    let written = kustomize.load_leniently(files, directory)?;
    let mut kustomization = written.unwrap_or_else(|| generated_kustomization(files, directory, |_, _| true));
    edit(&mut kustomization, node.at("spec").unwrap_or(node), files, directory);
    let mut build = kustomize.build(files, directory, &kustomization, Options::default())?;

    let marks = node.fields_at("spec.commonMetadata").iter().map(|section| section.node.fields().len()).sum::<usize>();
    if marks * size_of::<Field>() * build.objects.len() > limits::BUILD_BYTES {
        let message = eco_format!("this grows its objects past the limit of {} MiB", limits::BUILD_BYTES >> 20);
        return Err(Fault::past_limit(node.span_at("spec.commonMetadata"), message));
    }
    let mut substitution = variables.map(Substitution::new);
    // The spec's own patches may bring in a value that its parent left open.
    let mut is_literal = variables.is_none();
    node.visit(&mut |it| is_literal &= !has_variable(it.text()));
    for object in &mut build.objects {
        object.provenance.is_literal = is_literal;
        substitution.as_mut().map_or(Ok(()), |substitution| substitution.apply(object))?;
        set_common_metadata(object, node);
    }
    let outcome =
        build.objects.iter().find_map(|object| apply::refusal(object, node)).map_or(Outcome::Rendered, Outcome::Failed);
    let forced_by = node.flag_at("spec.force").then(|| node.span_at("spec.force"));
    let mut rendering = Rendering { outcome, ..Rendering::new(build, |object| marks::policy(object, forced_by)) };
    rendering.typos = objects::typos(&rendering, |object| marks::typo(object, forced_by.is_some()));
    rendering.dropped_keys = kustomize.unknown_generator_keys(files, directory);
    apply::ignore_fields(node, &mut rendering)?;
    if let Some(mut substitution) = substitution {
        rendering.unseen.append(&mut substitution.unseen);
        rendering.substituted_bytes = substitution.grown_by;
        rendering.unresolved = substitution.unresolved;
        rendering.secrets.append(substitution.secrets);
    } else {
        note_unsubstituted(&mut rendering);
    }
    Ok(rendering)
}

/// With no variable at all, nothing is substituted, and only RBAC takes `${NAME}` in a name.
fn note_unsubstituted(rendering: &mut Rendering) {
    for Applied { id, object, policy } in &mut rendering.objects {
        let field = match (has_variable(&id.namespace), has_variable(&id.name)) {
            (true, _) => "metadata.namespace",
            (_, true) if id.group != "rbac.authorization.k8s.io" => "metadata.name",
            _ => continue,
        };
        policy.is_refused = true;
        let fault = Fault::new(object.node.span_at(field), "its Kustomization has no variables in `spec.postBuild`");
        rendering.unresolved.push((id.clone(), fault));
    }
}

/// Writes the spec's own transforms into the kustomization, as `Generator.GenerateManifest` does.
fn edit(kustomization: &mut Node, spec: &Node, files: &dyn Files, directory: &str) {
    for (field, key) in [("targetNamespace", "namespace"), ("namePrefix", "namePrefix"), ("nameSuffix", "nameSuffix")] {
        spec.at(field).inspect(|value| kustomization.set(&[key], Node::string(value.text(), value.span)));
    }
    spec.at("buildMetadata").inspect(|value| kustomization.set(&["buildMetadata"], Node::clone(value)));

    let exists = |entry: &Node| path::join(directory, entry.text()).is_some_and(|it| files.entry(&it).is_some());
    let components =
        spec.items_at("components").iter().filter(|it| !spec.flag_at("ignoreMissingComponents") || exists(it));
    let patches = spec.items_at("patches").iter().map(|patch| only(patch, &["patch", "target"]));
    let images = merged_images(kustomization.items_at("images"), spec.items_at("images"));
    // The controller also lets a kustomization with nothing in it build, to nothing.
    for (key, entries) in [
        ("resources", kustomization.items_at("resources").to_vec()),
        ("components", kustomization.items_at("components").iter().chain(components).cloned().collect()),
        ("patches", kustomization.items_at("patches").iter().cloned().chain(patches).collect()),
        ("images", images),
    ] {
        if kustomization.at(key).is_none_or(Node::is_seq) && (key == "resources" || !entries.is_empty()) {
            kustomization.set(&[key], Node::seq(entries, kustomization.span_at(key)));
        }
    }
}

/// The API server drops the fields that it does not know.
fn only(node: &Node, keys: &[&str]) -> Node {
    Node::map(keys.iter().filter_map(|key| Some((*key, node.at(key)?.clone()))), node.span)
}

fn merged_images(own: &[Node], overrides: &[Node]) -> Vec<Node> {
    let mut images = own.to_vec();
    let mut positions: HashMap<_, _> = own.iter().enumerate().rev().map(|(at, it)| (it.text_at("name"), at)).collect();
    for written in overrides {
        let image = only(written, &["name", "newName", "newTag", "digest"]);
        let position = *positions.entry(written.text_at("name")).or_insert(images.len());
        let Some(known) = images.get_mut(position) else {
            images.push(image);
            continue;
        };
        if image.at("newTag").or(image.at("digest")).is_some() {
            known.remove("newTag");
            known.remove("digest");
        }
        image.fields().iter().for_each(|field| known.set(&[&field.key], field.node.clone()));
    }
    images
}

pub fn set_common_metadata(object: &mut Object, owner: &Node) {
    let Some(common) = owner.at("spec.commonMetadata") else { return };
    for section in ["labels", "annotations"] {
        let added @ [first, ..] = common.fields_at(section) else { continue };
        let own = object.node.get("metadata").and_then(|metadata| metadata.get(section));
        let mut merged = own.filter(|own| own.is_map()).cloned().unwrap_or_else(|| Node::empty_map(first.node.span));
        merged.as_map_mut().into_iter().for_each(|map| map.update(added, Node::clone_from));
        object.node.set(&["metadata", section], merged);
    }
}
