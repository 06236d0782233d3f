//! An Application: its sources, and how `autoSync` and `finalizeApplicationDeletion` treat their objects.

use std::sync::Arc;

use ecow::eco_format;

use super::marks::{self, SyncOptions};
use super::source::{AppSource, Builder, entries};
use super::{FINALIZER, chart, clusters, given, ignore_differences};
use crate::controllers;
use crate::controllers::objects;
use crate::controllers::spec_reader::SpecReader;
use crate::kustomize::{Build, InputKind, Options, Unseen};
use crate::manifest::{self, Fault, Node, Object, ObjectId};
use crate::render::charts::ChartError;
use crate::render::listing::has_kustomization;
use crate::render::{
    Advice, Context, Focus, LintFacts, Outcome, Propagation, PrunePolicy, RenderInput, RenderedOwner, Rendering,
    SourcePath, SyncOrder, SyncPolicy, Tracking, charts, has_variable, root_id,
};
use crate::snapshot::{Files, Snapshot};

const RENDER_INPUTS: [&str; 11] = [
    "spec.source.path",
    "spec.destination.namespace",
    "spec.source.kustomize",
    "spec.source.directory",
    "spec.source.helm",
    "spec.source.targetRevision",
    "spec.source",
    "spec.sources",
    "spec.sourceHydrator",
    "spec.destination",
    "metadata.name",
];
const UNTIL_RECONCILED: &str = "until its `skip-reconcile` annotation is removed";

pub fn render(manifest: &Object, context: &Context) -> RenderedOwner {
    let node = &manifest.node;
    let sources: Vec<_> = entries(node).iter().map(|entry| AppSource::new(entry, context)).collect();
    let options = SyncOptions::of_spec(node.at("spec"));
    let destination = clusters::destination(manifest, context);

    let readable = sources.iter().filter_map(|source| Some((source, source.files.as_ref().ok()?)));
    let paths = readable.clone().filter_map(|(source, files)| Some((source, files, source.directory.as_deref()?)));
    // The first path that is missing, else the first. A single one is not looked up.
    let path = paths.min_by(|(_, a, in_a), (_, b, in_b)| a.is_directory(in_a).cmp(&b.is_directory(in_b)));
    let main = path.map(|(_, files, _)| files).or(readable.clone().next().map(|(_, files)| files));
    let mut render_inputs: Vec<_> = RenderInput::fields(node, &RENDER_INPUTS).collect();
    let values = chart::render_inputs(&sources, context);
    let cluster = destination.cluster.as_ref().unwrap_or(context.home);
    let rendering = match refusal(node, &sources) {
        Some(fault) => Arc::new(Rendering::failed(fault)),
        // The state rules compare a newly listed cluster with the placeholders beside it.
        None if !destination.is_guessed && is_out_of_focus(cluster, &sources, &values, context) => {
            Focus::left_out().clone()
        }
        None => memoised(manifest, &sources, &options, main.unwrap_or(&context.options.revision.files), context),
    };
    render_inputs.extend(values);
    let mut sync_policy = sync_policy(manifest, &options);
    let is_new = context.live_owner(manifest).is_none();
    // A cluster that is newly listed may have had this Application all along.
    let may_predate = is_new && destination.is_guessed;
    // An empty kustomization is the usual way to leave one cluster out of an ApplicationSet.
    let is_placeholder = || {
        manifest.provenance.origin.is_templated()
            && path.is_some_and(|(_, files, directory)| has_kustomization(&**files, directory))
    };
    sync_policy.prune.needs_to_cascade = destination.secret;
    sync_policy.lint.may_predate = may_predate;
    sync_policy.lint.may_be_empty = may_predate || (is_new && is_placeholder());
    let path = path.map(|(source, files, directory)| SourcePath {
        directory: files.origin(directory).into(),
        span: source.node.span_at("path"),
    });
    let is_pinned = sources.iter().any(|source| source.is_pinned);
    RenderedOwner { cluster: destination.cluster, path, sync_policy, is_pinned, render_inputs, rendering }
}

/// Whether it neither belongs to a cluster of `--cluster` nor, going by its files' text, can lead to one.
fn is_out_of_focus(cluster: &str, sources: &[AppSource], values: &[RenderInput], context: &Context) -> bool {
    let focus = context.options.renderer.focus.read();
    let Some(focus) = focus.as_ref().filter(|it| !it.includes(cluster) && !it.includes(context.home)) else {
        return false;
    };
    let files = &context.options.revision.files;
    let is_plain = |source: &AppSource| match (&source.files, &source.directory) {
        (Ok(tree), Some(directory)) if Arc::ptr_eq(tree, files) => {
            charts::with_local_dependencies(&**files, directory).iter().all(|it| !focus.hub_directories.contains(it))
        }
        _ => source.is_only_a_reference() || source.node.at("chart").is_some(),
    };
    let settings = sources.iter().flat_map(|it| [it.node.at("helm"), it.node.at("kustomize")]).flatten();
    let mut settings = settings.chain(values.iter().flat_map(|it| &it.node)).map(|node| node.to_json().to_string());
    sources.iter().all(is_plain)
        && sources.iter().all(|it| it.node.at("kustomize.components").is_none())
        && !settings.any(|text| manifest::mentions(text.as_bytes(), controllers::hub_markers()))
}

/// What Argo CD refuses in the spec, before it reads any file.
fn refusal(node: &Node, sources: &[AppSource]) -> Option<Fault> {
    if node.items_at("spec.sources").is_empty() && sources.iter().all(AppSource::is_only_a_reference) {
        return Some(Fault::new(node.span_at("spec.source"), "it names no source with a `path` or a `chart`"));
    }
    let mut paths = sources.iter().filter(|it| given(it.node, "chart").is_none()).filter_map(|it| it.node.at("path"));
    if let Some(path) = paths.find(|path| path.text().starts_with('/')) {
        return Some(Fault::new(path.span, "Argo CD refuses a `path` that starts with `/`"));
    }
    let name = given(node, "spec.destination.server").and(given(node, "spec.destination.name"))?;
    Some(Fault::new(name.span, "a destination has either a `name` or a `server`, not both"))
}

/// Many generated Applications differ only in name and cluster, and so share one rendering.
fn memoised(
    manifest: &Object,
    sources: &[AppSource],
    options: &SyncOptions,
    main: &Snapshot,
    context: &Context,
) -> Arc<Rendering> {
    let namespace = given(&manifest.node, "spec.destination.namespace");
    let name = sources.iter().any(AppSource::may_use_name).then(|| manifest.name());
    // Only reads of the main tree are tracked, so any other goes into the key whole.
    let trees = sources.iter().map(|source| {
        let tree = source.files.as_ref().map(|it| (it.origin(""), (!Arc::ptr_eq(it, main)).then(|| root_id(&**it))));
        (source.node, tree)
    });
    let ignored = manifest.node.at("spec.ignoreDifferences");
    let key = (trees.collect::<Vec<_>>(), namespace, name, options, ignored, has_variable(manifest.name()));
    let render = |allowed| {
        context.memoised((&key, allowed), main, |files: &dyn Files| {
            combine(&Builder { manifest, sources, main: (main, files), allowed, context }, namespace, options)
        })
    };
    // `kustomize.buildOptions` can only allow more, so it is looked up only after a failure.
    let strict = render(Options { restrict_to_root: true, ..Options::default() });
    match strict.outcome {
        Outcome::Failed(_) => render(super::build_options::allowed(manifest, context)),
        _ => strict,
    }
}

fn combine(builder: &Builder, namespace: Option<&Node>, options: &SyncOptions) -> Rendering {
    let (mut all, mut is_seen) = (Build::default(), false);
    for source in builder.sources.iter().filter(|source| !source.is_only_a_reference()) {
        if builder.lacks_path(source) {
            return Rendering::missing_path();
        }
        match builder.build(source).inspect(|_| is_seen = true) {
            Ok(build) => all.append(build),
            Err(ChartError::Unseen(unseen, values)) => {
                all.unseen_values.extend((unseen.kind == InputKind::Chart).then(|| (unseen.name.clone(), values)));
                all.unseen.push(Unseen { included_by: vec![source.node.span], ..*unseen });
            }
            Err(ChartError::Failed(fault)) => return Rendering::failed(fault),
        }
    }
    if let Some(namespace) = namespace {
        for object in all.objects.iter_mut().chain(all.deleted.iter_mut().map(|(object, _)| object)) {
            if objects::default_namespace(object, namespace) {
                object.provenance.named_by.push(namespace.span);
            }
        }
        let namings =
            all.unseen.iter_mut().map(|it| &mut it.naming).chain(all.charts.iter_mut().map(|it| &mut it.naming));
        namings.filter(|naming| naming.namespace.is_empty()).for_each(|naming| naming.set_namespace(namespace));
    }
    let outcome = if is_seen || all.unseen.is_empty() { Outcome::Rendered } else { Outcome::Opaque };
    // The dry run of the whole sync fails on it.
    if let Some(object) = all.objects.iter().find(|object| object.api_version().is_empty()) {
        let message = eco_format!("{} has no `apiVersion`", object.id());
        return Rendering::failed(Fault::new(object.provenance.document, message));
    }
    let mut rendering = Rendering::new(all, |object| marks::policy(object, options));
    ignore_differences::of_application(&builder.manifest.node, options, &mut rendering);
    Rendering { outcome, typos: objects::typos(&rendering, marks::typo), ..rendering }
}

fn sync_policy(manifest: &Object, options: &SyncOptions) -> SyncPolicy {
    let node = &manifest.node;
    let mut spec = SpecReader::applied_directly(manifest);
    ["spec.project", "spec.destination"].into_iter().for_each(|path| spec.require(path));
    spec.flag("spec.syncPolicy.automated.selfHeal");
    spec.flag("spec.source.directory.recurse");
    let is_disabled = spec.flag("spec.syncPolicy.automated.enabled").is_some_and(|enabled| !enabled.value);
    let is_automated = node.at("spec.syncPolicy.automated").is_some() && !is_disabled;
    let prunes_by_itself = spec.is_on("spec.syncPolicy.automated.prune") && is_automated;
    let allows_empty = spec.line_if_on("spec.syncPolicy.automated.allowEmpty").filter(|_| prunes_by_itself);
    let never_prunes = is_automated && !prunes_by_itself;
    let finalizers = node.items_at("metadata.finalizers");
    let has_finalizer = |suffix| finalizers.iter().any(|it| it.text().strip_prefix(FINALIZER) == Some(suffix));
    // The spellings of Go's `ParseBool`.
    let is_true = |it: &&Node| matches!(it.text(), "1" | "t" | "T" | "true" | "True" | "TRUE");
    let suspension = manifest.annotation("argocd.argoproj.io/skip-reconcile").filter(is_true).map(|it| it.span);
    let namespace = || ObjectId::new("", "Namespace", "", node.text_at("spec.destination.namespace"));
    let prune = PrunePolicy {
        // A person who syncs may prune whatever the spec says.
        prunes: !never_prunes,
        inherited_prune: options.guard("Prune").unwrap_or_default(),
        cascade_waits: suspension.and(Some(UNTIL_RECONCILED)),
        prune_propagation: options.prune_propagation(),
        cascade_propagation: if has_finalizer("/background") {
            Propagation::Background
        } else {
            Propagation::Foreground
        },
        keeps: node.at("spec.syncPolicy.managedNamespaceMetadata").map(|_| namespace()),
        tracking: Tracking::Annotation,
        cascades: ["", "/foreground", "/background"].into_iter().any(has_finalizer),
        guards_empty: prunes_by_itself && allows_empty.is_none(),
        prunes_leftovers: true,
        ..Default::default()
    };
    let waits = prune.cascade_waits.or((!is_automated).then_some("until someone syncs it"));
    let no_prune = never_prunes.then(|| node.span_at("spec.syncPolicy.automated.prune"));
    let enable_pruning = "set `spec.syncPolicy.automated.prune: true`";
    let advice = Advice { protection: &[marks::PROTECTION], enable_pruning, ..Advice::default() };
    let lint = LintFacts { no_prune, allows_empty, advice, invalid: spec.invalid, ..Default::default() };
    SyncPolicy { prune, order: SyncOrder { waits, suspension, ..Default::default() }, lint }
}
