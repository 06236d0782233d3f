//! A HelmRelease, as helm-controller's `reconcileRelease` and `reconcileDelete` treat it.

mod chart;
mod packaged;
mod placeholders;
mod post_render;
mod values;

use std::sync::Arc;

use ecow::{EcoString, eco_format};
use sha2::{Digest as _, Sha256};

use self::chart::{ChartSelection, Location};
use self::values::ValuesLayers;
use super::spec::{self, SpecReader};
use super::{has_variable, instance};
use crate::kustomize::Reason;
use crate::manifest::{Fault, Node, Object, Span};
use crate::render::Fingerprint;
use crate::render::charts::{Chart, ChartError, Release, RemoteChart, ValuesFile};
use crate::render::{
    Advice, Applied, Context, LintFacts, ObjectPolicy, Outcome, Propagation, PrunePolicy, RenderInput, RenderedOwner,
    Rendering, Schedule, Setting, SourcePath, SyncOrder, SyncPolicy, Tracking,
};
use crate::snapshot::Files;

const NAME_LENGTH: usize = 53;
const NAME_HASH_LENGTH: usize = 12;
const FIRST_INPUTS: [&str; 3] = ["spec.releaseName", "spec.targetNamespace", "spec.values"];
const LAST_INPUTS: [&str; 5] =
    ["spec.valuesFrom", "spec.chart", "spec.chartRef", "spec.postRenderers", "spec.kubeConfig"];

/// What Helm calls the release, and where it puts it.
#[derive(Hash)]
struct Identity<'a> {
    name: EcoString,
    namespace: &'a str,
}

pub fn render(manifest: &Object, context: &Context) -> RenderedOwner {
    let node = &manifest.node;
    let mut render_inputs: Vec<_> = RenderInput::fields(node, &FIRST_INPUTS).collect();
    let layers = ValuesLayers::of(manifest, context, &mut render_inputs);
    let selection = ChartSelection::of(manifest, context, &mut render_inputs);
    render_inputs.extend(RenderInput::fields(node, &LAST_INPUTS));

    let identity = Identity { name: release_name(manifest), namespace: namespace(manifest, "spec.targetNamespace").0 };
    let rendering = match &layers {
        Err(fault) => Arc::new(Rendering::failed(fault.clone())),
        Ok(layers) => {
            let key = ("release", node.at("spec"), &identity, layers, &selection);
            let files = selection.files().unwrap_or(&context.options.revision.files);
            context.memoised(key, files, |files| build(manifest, &identity, layers, &selection, files, context))
        }
    };
    // The old chart's name is what counts, whatever the old spec said about changing it.
    let may_rename =
        context.options.live.is_some() && node.text_at("spec.upgrade.chartNameChangeStrategy") == "InPlaceUpdate";
    let mut installation = installation(manifest, identity.name);
    installation.extend(selection.name(context).filter(|_| !may_rename));
    let missing = match &selection.location {
        Location::Here { files, path } if rendering.outcome == Outcome::MissingPath => Some(files.origin(path)),
        _ => None,
    };
    RenderedOwner {
        path: missing.map(|directory| SourcePath { directory: directory.into(), span: selection.span }),
        cluster: spec::target_cluster(manifest, context.home),
        sync_policy: sync_policy(manifest, installation),
        is_pinned: selection.is_pinned,
        render_inputs,
        rendering,
    }
}

/// `GetReleaseName`, cut by `ShortenName`.
fn release_name(manifest: &Object) -> EcoString {
    let name = match ["spec.releaseName", "spec.targetNamespace"].map(|path| manifest.node.text_at(path)) {
        ["", ""] => manifest.name().into(),
        ["", namespace] => eco_format!("{namespace}-{}", manifest.name()),
        [name, _] => name.into(),
    };
    match name.get(..NAME_LENGTH - NAME_HASH_LENGTH - 1).filter(|_| name.len() > NAME_LENGTH && !has_variable(&name)) {
        Some(start) => {
            eco_format!("{start}-{}", &crate::basics::hex(&Sha256::digest(name.as_bytes()))[..NAME_HASH_LENGTH])
        }
        None => name,
    }
}

/// The namespace at `path`, or else the HelmRelease's own.
fn namespace<'a>(manifest: &'a Object, path: &str) -> (&'a str, Span) {
    let given = manifest.node.at(path).filter(|node| !node.text().is_empty());
    given.map_or((manifest.namespace(), manifest.node.span_at("metadata.namespace")), |node| (node.text(), node.span))
}

fn installation(manifest: &Object, name: EcoString) -> Vec<Setting<EcoString>> {
    let naming = ["spec.releaseName", "spec.targetNamespace"].iter().find_map(|path| manifest.node.at(path));
    let span = naming.map_or(manifest.node.span_at("metadata.name"), |node| node.span);
    let namespaces = ["spec.targetNamespace", "spec.storageNamespace"].map(|path| namespace(manifest, path));
    let namespaces = namespaces.map(|(value, span)| Setting { value: value.into(), span });
    std::iter::once(Setting { value: name, span }).chain(namespaces).collect()
}

fn sync_policy(manifest: &Object, installation: Vec<Setting<EcoString>>) -> SyncPolicy {
    let mut spec = SpecReader::new(manifest);
    spec.require("spec.interval");
    spec.duration("spec.timeout");
    if manifest.node.at("spec.chart").is_some() && manifest.node.at("spec.chartRef").is_some() {
        let message = "a HelmRelease has either `spec.chart` or `spec.chartRef`, not both";
        spec.invalid.push(Fault::new(manifest.node.span_at("spec.chartRef"), message));
    }
    let is_suspended = spec.is_on("spec.suspend");
    SyncPolicy {
        prune: PrunePolicy {
            prunes: true,
            installation,
            cascades: !is_suspended,
            prune_propagation: Propagation::Background,
            cascade_propagation: match manifest.node.text_at("spec.uninstall.deletionPropagation") {
                "foreground" => Propagation::Foreground,
                "orphan" => Propagation::Orphan,
                _ => Propagation::Background,
            },
            tracking: Tracking::Release,
            is_stateful_when_unseen: true,
            is_fully_described: true,
            reinstalls_on_failure: manifest.node.at("spec.upgrade").is_some_and(uninstalls),
            ..Default::default()
        },
        order: SyncOrder {
            waits: is_suspended.then_some(spec::SUSPENDED),
            suspension: is_suspended.then(|| manifest.node.span_at("spec.suspend")),
            stops_on_refusal: true,
            depends_on: spec::dependencies(manifest),
            ..Default::default()
        },
        lint: LintFacts {
            seldom_makes_owners: true,
            is_awaited: true,
            schedule: Schedule { interval: spec.duration("spec.interval"), ..Schedule::default() },
            advice: Advice { protection: &[post_render::PROTECTION], ..Advice::default() },
            invalid: spec.invalid,
            ..Default::default()
        },
    }
}

/// A failure is remedied only if a retry is left, or if the last one is to be. `RetryOnFailure` remedies none.
fn uninstalls(upgrade: &Node) -> bool {
    let is_remedied = upgrade.text_at("strategy.name") != "RetryOnFailure";
    let Some(remediation) = upgrade.at("remediation").filter(|_| is_remedied) else { return false };
    let retries = !matches!(remediation.text_at("retries"), "" | "0");
    remediation.text_at("strategy") == "uninstall" && (retries || remediation.flag_at("remediateLastFailure"))
}

fn build(
    manifest: &Object,
    identity: &Identity,
    layers: &ValuesLayers,
    selection: &ChartSelection,
    files: &dyn Files,
    context: &Context,
) -> Rendering {
    let chart = match &selection.location {
        Location::Here { path, .. } if files.entry(path).is_none() => return Rendering::missing_path(),
        Location::Here { path, .. } => Chart::Local { files, path },
        Location::Remote { repository, name, version } => {
            Chart::Remote(RemoteChart { repository, name, version, semver_filter: selection.semver_filter.as_deref() })
        }
    };
    let (paths, is_optional) = (selection.values_files(), selection.ignores_missing_files());
    let release = Release {
        values_files: paths.iter().map(|(path, span)| ValuesFile { path, span: *span, is_optional }).collect(),
        replaces_defaults: true,
        values: layers.merged(manifest.node.span_at("spec.values")),
        has_secrets: layers.has_secrets(),
        // A release that exists is upgraded, and a new one has nothing to lose.
        skips_schema: manifest.node.flag_at("spec.upgrade.disableSchemaValidation"),
        ..Release::new(chart, selection.span, &identity.name, identity.namespace)
    };
    let is_unnamed = has_variable(&identity.name) || has_variable(identity.namespace);
    let unseen_reason = (selection.unseen_reason.clone().or_else(|| layers.unseen_reason()))
        .or(is_unnamed.then_some(Reason::ClusterVariable));
    let templated = unseen_reason.map_or_else(|| context.helm(&release), |reason| Err(release.unseen(reason)));
    let finished = templated.and_then(|templated| {
        // A post-renderer may be aimed at an object of a dependency that is unseen.
        let unseen_cause = templated.unseen.first().map(|(unseen, _)| unseen.reason.clone());
        let rendering = post_render::rendering(templated, manifest, identity.namespace, context);
        rendering.map_err(|fault| unseen_cause.map_or(ChartError::Failed(fault), |reason| release.unseen(reason)))
    });
    let finished = match (finished, layers.unseen_cause()) {
        (Err(ChartError::Failed(_)), Some(reason)) => Err(release.unseen(reason)),
        (finished, _) => finished,
    };
    let mut rendering = finished.unwrap_or_else(Rendering::from);
    complete_unseen(&mut rendering, manifest, layers);
    rendering.secrets.values.extend(layers.secrets());
    if rendering.is_rendered() {
        rendering.unseen.extend(layers.unseen());
    }
    rendering
}

/// Adds what the HelmRelease itself says about the charts that are unseen.
fn complete_unseen(rendering: &mut Rendering, manifest: &Object, layers: &ValuesLayers) {
    let edits = ["spec.postRenderers", "spec.commonMetadata"].into_iter().filter_map(|path| manifest.node.at(path));
    let mut others = edits.chain(layers.unread()).peekable();
    if !rendering.unseen.is_empty() && others.peek().is_some() {
        let mut digest = Fingerprint::default();
        others.for_each(|node| digest.node(node));
        let digest = digest.finish();
        rendering.unseen.iter_mut().for_each(|unseen| unseen.version.push_str(&digest));
    }
    // The values of Flux Operator's own chart say enough to find the root.
    if let Some(object) = instance::from_chart(manifest).filter(|_| rendering.outcome == Outcome::Opaque) {
        let id = object.id();
        rendering.objects.push(Applied { id, object, policy: ObjectPolicy::default() });
    }
}
