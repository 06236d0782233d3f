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
use crate::render::charts::{Chart, ChartError, Release, RemoteChart, ValuesFile};
use crate::render::{
    Advice, Applied, Context, Fingerprint, LintFacts, ObjectPolicy, Outcome, Propagation, PrunePolicy, RenderInput,
    RenderedOwner, Rendering, Schedule, Setting, SourcePath, SyncOrder, SyncPolicy, Tracking,
};
use crate::snapshot::Files;

const NAME_LENGTH: usize = 53;
const NAME_HASH_LENGTH: usize = 12;
const FIRST_INPUTS: [&str; 3] = ["spec.releaseName", "spec.targetNamespace", "spec.values"];
const LAST_INPUTS: [&str; 5] =
    ["spec.valuesFrom", "spec.chart", "spec.chartRef", "spec.postRenderers", "spec.kubeConfig"];

/// All that decides a HelmRelease's objects, apart from its spec and its chart's files.
#[derive(Hash)]
struct Resolved<'a> {
    /// What Helm calls the release, and where it puts it.
    name: &'a str,
    namespace: &'a str,
    layers: &'a ValuesLayers,
    selection: &'a ChartSelection,
}

pub fn render(manifest: &Object, context: &Context) -> RenderedOwner {
    let node = &manifest.node;
    let mut render_inputs: Vec<_> = RenderInput::fields(node, &FIRST_INPUTS).collect();
    let layers = ValuesLayers::of(manifest, context, &mut render_inputs);
    let mut selection = ChartSelection::of(manifest, context);
    render_inputs.extend(selection.inputs.drain(..).chain(RenderInput::fields(node, &LAST_INPUTS)));

    let (name, (namespace, _)) = (release_name(manifest), namespace(manifest, "spec.targetNamespace"));
    let rendering = match &layers {
        Err(fault) => Arc::new(Rendering::failed(fault.clone())),
        Ok(layers) => {
            let resolved = &Resolved { name: &name, namespace, layers, selection: &selection };
            let files = selection.files().unwrap_or(&context.options.revision.files);
            context.memoised(("release", node.at("spec"), resolved), files, |it| build(manifest, resolved, it, context))
        }
    };
    // A chart of another name reinstalls the release, unless head's spec asks for an update in place.
    let may_rename =
        context.options.live.is_some() && node.text_at("spec.upgrade.chartNameChangeStrategy") == "InPlaceUpdate";
    let mut installation = installation(manifest, name);
    installation.extend(selection.name(context).filter(|_| !may_rename));
    let missing = match &selection.location {
        Location::Here { files, path } if rendering.outcome == Outcome::MissingPath => Some(files.origin(path)),
        _ => None,
    };
    let mut sync_policy = sync_policy(manifest, installation);
    sync_policy.lint.packaged_by_version = selection.is_packaged_by_version.then_some(selection.span);
    RenderedOwner {
        path: missing.map(|directory| SourcePath { directory: directory.into(), span: selection.span }),
        cluster: spec::target_cluster(manifest, context.home),
        sync_policy,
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
    let is_too_long = name.len() > NAME_LENGTH && !has_variable(&name);
    let Some(start) = name.get(..NAME_LENGTH - NAME_HASH_LENGTH - 1).filter(|_| is_too_long) else { return name };
    eco_format!("{start}-{}", &crate::basics::hex(&Sha256::digest(name.as_bytes()))[..NAME_HASH_LENGTH])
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
    let SyncPolicy { prune, order, .. } = spec::sync_policy(spec.line_if_on("spec.suspend"), Tracking::Release);
    let prune = PrunePolicy {
        installation,
        cascade_propagation: match manifest.node.text_at("spec.uninstall.deletionPropagation") {
            "foreground" => Propagation::Foreground,
            "orphan" => Propagation::Orphan,
            _ => Propagation::Background,
        },
        is_stateful_when_unseen: true,
        is_fully_described: true,
        reinstalls_on_failure: manifest.node.at("spec.upgrade").is_some_and(uninstalls),
        ..prune
    };
    let lint = LintFacts {
        seldom_makes_owners: true,
        is_awaited: true,
        schedule: Schedule { interval: spec.duration("spec.interval"), ..Schedule::default() },
        advice: Advice { protection: &[post_render::PROTECTION], ..Advice::default() },
        invalid: spec.invalid,
        ..Default::default()
    };
    SyncPolicy { prune, order: SyncOrder { depends_on: spec::dependencies(manifest), ..order }, lint }
}

/// A failure is remedied only if a retry is left, or if the last one is to be. `RetryOnFailure` remedies none.
fn uninstalls(upgrade: &Node) -> bool {
    let is_remedied = upgrade.text_at("strategy.name") != "RetryOnFailure";
    let Some(remediation) = upgrade.at("remediation").filter(|_| is_remedied) else { return false };
    let retries = !matches!(remediation.text_at("retries"), "" | "0");
    remediation.text_at("strategy") == "uninstall" && (retries || remediation.flag_at("remediateLastFailure"))
}

fn build(manifest: &Object, resolved: &Resolved, files: &dyn Files, context: &Context) -> Rendering {
    let Resolved { name, namespace, layers, selection } = *resolved;
    let chart = match &selection.location {
        Location::Here { path, .. } if files.entry(path).is_none() => return Rendering::missing_path(),
        Location::Here { path, .. } => Chart::Local { files, path },
        Location::Remote { repository, name, version, semver_filter } => {
            Chart::Remote(RemoteChart { repository, name, version, semver_filter: semver_filter.as_deref() })
        }
    };
    let (paths, is_optional) = (selection.values_files(), selection.ignores_missing_files());
    let release = Release {
        values_files: paths.iter().map(|(path, span)| ValuesFile { path, span: *span, is_optional }).collect(),
        replaces_defaults: true,
        values: layers.merged(manifest.node.span_at("spec.values")),
        has_secrets: layers.secret_nodes().next().is_some(),
        // A release that exists is upgraded, and a new one has nothing to lose.
        skips_schema: manifest.node.flag_at("spec.upgrade.disableSchemaValidation"),
        is_upgraded: true,
        ..Release::new(chart, selection.span, name, namespace)
    };
    let is_unnamed = has_variable(name) || has_variable(namespace);
    let unseen_reason = (selection.unseen_reason.clone())
        .or_else(|| layers.unread().find(|it| it.placeholders.is_none()).map(|it| it.reason.clone()))
        .or(is_unnamed.then_some(Reason::ClusterVariable));
    let output = unseen_reason.map_or_else(|| context.helm(&release), |reason| Err(release.unseen(reason)));
    let finished = output.and_then(|output| {
        // A post-renderer may be aimed at an object of a dependency that is unseen.
        let reason = output.build.unseen.first().map(|unseen| unseen.reason.clone());
        let rendering = post_render::rendering(output, &manifest.node, namespace, context);
        rendering.map_err(|fault| reason.map_or(ChartError::Failed(fault), |reason| release.unseen(reason)))
    });
    let mut rendering = match (finished, layers.unread().next()) {
        // With the real values in place of the placeholders it may not fail.
        (Err(ChartError::Failed(_)), Some(unread)) => release.unseen(unread.reason.clone()).into(),
        (finished, _) => finished.unwrap_or_else(Rendering::from),
    };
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
    let mut others = edits.chain(layers.unread().map(|it| &it.committed)).peekable();
    if !rendering.unseen.is_empty() && others.peek().is_some() {
        let digest = Fingerprint::of(others).finish();
        rendering.unseen.iter_mut().for_each(|unseen| unseen.version.push_str(&digest));
    }
    // The values of Flux Operator's own chart say enough to find the root.
    if let Some(object) = instance::from_chart(manifest).filter(|_| rendering.outcome == Outcome::Opaque) {
        rendering.objects.push(Applied { id: object.id(), object, policy: ObjectPolicy::default() });
    }
}
