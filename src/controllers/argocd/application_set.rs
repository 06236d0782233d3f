//! An ApplicationSet: an owner of the Applications that it generates (`createOrUpdateInCluster`, `deleteInCluster`).

use std::sync::Arc;

use ecow::EcoString;
use foldhash::HashSet;

use super::clusters::{self};
use super::generators::{self, Generators};
use super::parameters::{NodeTemplate, Parameters, Templater, UnknownKeys};
use super::source::{self, entries, has_unknown_location};
use super::{FINALIZER, generated, given, ignore_differences, marks, patch};
use crate::controllers::objects;
use crate::controllers::pattern::fixed_start;
use crate::controllers::spec_reader::SpecReader;
use crate::controllers::template::TemplateError;
use crate::kustomize::{Build, InputKind, Reason};
use crate::manifest::{Node, Object};
use crate::render::{
    Barrier, BarrierKind, Context, Fingerprint, Guard, LintFacts, ObjectPolicy, Outcome, PrunePolicy, RenderInput,
    RenderedOwner, Rendering, SyncPolicy, Tracking, root_id,
};
use crate::snapshot::path;

const RENDER_INPUTS: [&str; 7] = [
    "spec.generators",
    "spec.template.metadata.name",
    "spec.template.spec.source",
    "spec.template.spec.sources",
    "spec.template.spec.destination",
    "spec.templatePatch",
    "spec.goTemplate",
];
const POLICY: &str = "spec.syncPolicy.applicationsSync";

pub fn render(manifest: &Object, context: &Context) -> RenderedOwner {
    let node = &manifest.node;
    let generators = generators::all(node.items_at("spec.generators"));
    let has = |wanted: &str| generators.iter().any(|(kind, _)| *kind == wanted);
    let clusters = if has("clusters") { clusters::known(context, node.span) } else { Vec::new() };
    let tree = &context.options.revision.files;
    // A git generator may read other trees than the one whose reads are tracked.
    let repositories = generators.iter().filter(|(kind, _)| *kind == "git").map(|(_, it)| it.text_at("repoURL"));
    let homes: Vec<_> = repositories.map(|url| context.sources.directory_of(url)).collect();
    let key = (node, &clusters, has("git").then(|| (root_id(&**tree), context.options.ignores_pins, homes)));
    let render = |live: Option<&Rendering>| {
        let at_base = live.map(|it| (&it.assumptions, Vec::from_iter(it.objects.iter().map(|it| &it.object.node))));
        let (clusters, previous) = (&clusters[..], live.map_or(&[][..], |live| &live.assumptions));
        context.memoised((&key, at_base), tree, |files| {
            let templater = &Templater::new(node);
            let generators = Generators { templater, context, files, clusters, previous, notes: Default::default() };
            generate(manifest, live, generators).unwrap_or_else(|error| {
                error.into_rendering(Fingerprint::of(node.at("spec")), InputKind::Template, "Applications")
            })
        })
    };
    let mut rendering = render(None);
    let live = context.live_owner(manifest).map(|live| &live.inventory).filter(|live| !Arc::ptr_eq(live, &rendering));
    if let Some(live) = live.filter(|live| !live.assumptions.is_empty()) {
        rendering = render(Some(live));
    }
    let labels = Node::map(clusters.iter().map(|it| (it.name.clone(), it.metadata.clone())), node.span);
    let looked_up = RenderInput::new("the clusters' Secrets", Some(labels));
    let render_inputs = RenderInput::fields(node, &RENDER_INPUTS).chain([looked_up]).collect();
    RenderedOwner { sync_policy: sync_policy(manifest), render_inputs, rendering, ..RenderedOwner::default() }
}

/// `applicationsSync` may forbid deleting Applications.
fn prune_guard(set: &Node) -> Guard {
    if matches!(set.text_at(POLICY), "create-only" | "create-update") { Guard::Blocked } else { Guard::Open }
}

fn sync_policy(manifest: &Object) -> SyncPolicy {
    let mut spec = SpecReader::applied_directly(manifest);
    ["spec.generators", "spec.template"].into_iter().for_each(|path| spec.require(path));
    spec.choice(POLICY, &["create-only", "create-update", "create-delete", "sync"]);
    spec.flag("spec.goTemplate");
    let preserves = spec.is_on("spec.syncPolicy.preserveResourcesOnDeletion");
    let mut names_a_finalizer = false;
    manifest.node.at("spec").inspect(|spec| spec.visit(&mut |it| names_a_finalizer |= it.text().contains(FINALIZER)));
    let has_finalizer = manifest.node.items_at("metadata.finalizers").iter().any(|it| it.text() == FINALIZER);
    let inherited_prune = prune_guard(&manifest.node);
    let prune = PrunePolicy {
        prunes: true,
        inherited_prune,
        cascades: true,
        // Its finalizer gives the controller time to take the owner references off.
        releases_in_background: inherited_prune == Guard::Blocked && has_finalizer,
        tracking: Tracking::OwnerReference,
        is_idle_when_unseen: preserves && !names_a_finalizer,
        ..Default::default()
    };
    let lint = LintFacts { may_be_empty: true, invalid: spec.invalid, ..Default::default() };
    SyncPolicy { prune, lint, ..Default::default() }
}

/// `live` is the set's rendering at base.
fn generate(set: &Object, live: Option<&Rendering>, generators: Generators) -> Result<Rendering, TemplateError> {
    let (node, mut build) = (&set.node, applications(set, live, &generators)?);
    let mut notes = generators.notes.into_inner();
    build.unseen.append(&mut notes.unseen);
    // Of two Applications with one name neither is created or updated, and the first is the one that is judged.
    let mut seen = HashSet::default();
    let repeated: HashSet<_> = build.objects.iter().map(Object::id).filter(|id| !seen.insert(id.clone())).collect();
    build.objects.reverse();
    let outcome =
        if build.objects.is_empty() && !build.unseen.is_empty() { Outcome::Opaque } else { Outcome::Rendered };
    let never_updates = matches!(node.text_at(POLICY), "create-only" | "create-delete");
    let create_only = never_updates.then(|| Barrier { kind: BarrierKind::CreateOnly, span: node.span_at(POLICY) });
    let policy = ObjectPolicy { prune: prune_guard(node), inherits_prune: true, ..ObjectPolicy::default() };
    let mut rendering = Rendering::new(build, |application| {
        let duplicate = Barrier { kind: BarrierKind::Duplicate, span: application.provenance.document };
        let barrier = repeated.contains(&application.id()).then_some(duplicate).or(create_only);
        ObjectPolicy { is_frozen: barrier.is_some(), barrier, ..policy }
    });
    ignore_differences::of_set(node, &mut rendering);
    let typos = objects::typos(&rendering, marks::typo);
    Ok(Rendering { outcome, typos, assumptions: notes.assumptions, ..rendering })
}

/// `GenerateApplications`
fn applications(set: &Object, live: Option<&Rendering>, generators: &Generators) -> Result<Build, TemplateError> {
    let mut build = Build::default();
    let is_new = |it: &Object| live.is_none_or(|live| live.get(&it.id()).is_none());
    let lacks_a_path = |it: &Object| entries(&it.node).iter().any(|source| is_missing(source, generators));
    let is_unlocated =
        |it: &Object| entries(&it.node).iter().all(|it| it.at("ref").is_some() || has_unknown_location(it));
    for entry in set.node.items_at("spec.generators") {
        // The API server drops a generator of an unknown type, and the empty entry generates nothing.
        let Some((_, settings)) = generators::kind(entry) else { continue };
        let merged = generated::template(&set.node, Some(settings));
        let template = NodeTemplate::of(&merged);
        let unseen = |it: &Object| {
            let digest = Fingerprint::of(it.node.at("spec"));
            digest.unseen(InputKind::Application, it.name(), Reason::ClusterParameter, merged.span)
        };
        for parameters in generators.generate(entry, &[])? {
            match generated::application(set, &template, &parameters, generators.templater) {
                // It may be the placeholders that the template cannot work with.
                Err(_) if parameters.is_partial() && generators.templater.spend(1).is_ok() => {
                    build.unseen.push(unseen(set))
                }
                Err(error) => return Err(error),
                // A nameless one fails alone, and the set goes on to delete what it no longer generates.
                Ok(it) if it.name().is_empty() => {}
                Ok(it) if parameters.is_partial() && is_unlocated(&it) => build.unseen.push(unseen(&it)),
                // A listed cluster whose path has never existed is most likely another Argo CD's.
                Ok(it) if parameters.is_doubtful && is_new(&it) && lacks_a_path(&it) => {}
                Ok(it) => build.objects.push(it),
            }
        }
    }
    Ok(build)
}

/// Whether the source names a path that this revision lacks.
fn is_missing(source: &Node, Generators { context, files, .. }: &Generators) -> bool {
    let Some(directory) = given(source, "path").filter(|_| !has_unknown_location(source)) else { return false };
    let tree = source::repository(source.text_at("repoURL"), &source::target_revision(source, context), context).files;
    tree.is_ok_and(|tree| Arc::ptr_eq(&tree, &context.options.revision.files))
        && files.entry(&path::clamp(directory.text())).is_none()
}

/// The repositories that a set names, each with as much of a path in it as the document alone tells.
pub fn places(set: &Object) -> Vec<(EcoString, Option<String>)> {
    let (node, mut places) = (&set.node, Vec::new());
    let templater = Templater::new(node);
    let mut values = Node::empty_map(node.span);
    for (_, settings) in generators::all(node.items_at("spec.generators")).into_iter().rev() {
        settings.items_at("elements").first().inspect(|element| patch(&mut values, element));
        settings.at("values").inspect(|own| values.set(&["values"], Node::clone(own)));
        let patterns = settings.items_at("directories").iter().chain(settings.items_at("files"));
        places.extend(patterns.map(|it| (settings.text_at("repoURL").into(), Some(it.text_at("path").to_owned()))));
    }
    let sample = Parameters::partial(templater.shaped(values), node.span, UnknownKeys::Any);
    let template = generated::template(node, None);
    places.extend(source::places(templater.fill(&NodeTemplate::of(&template), &sample).as_ref().unwrap_or(&template)));
    for (_, path) in &mut places {
        *path = path.as_deref().map(|path| fixed_start(path).to_owned());
    }
    // The repository's root is kept only if no path is known.
    let has_path = |(_, path): &(_, Option<String>)| path.as_ref().is_some_and(|it| !it.is_empty());
    if places.iter().any(has_path) {
        places.retain(has_path);
    }
    places
}
