//! An ApplicationSet: an owner of the Applications that it generates (`createOrUpdateInCluster`, `deleteInCluster`).

use std::sync::Arc;

use ecow::EcoString;
use foldhash::HashSet;

use super::clusters::{self, Cluster};
use super::generators::{self, Generators};
use super::parameters::{GeneratorError, Parameters, Templater, UnknownKeys, flattened};
use super::pattern::fixed_start;
use super::source::{self, entries, has_unknown_location};
use super::{FINALIZER, generated, given, ignore_differences, marks, patch};
use crate::controllers::spec_reader::SpecReader;
use crate::kustomize::{Build, InputKind, Reason};
use crate::manifest::{Node, Object};
use crate::render::Fingerprint;
use crate::render::{
    Barrier, BarrierKind, Context, Guard, LintFacts, ObjectPolicy, Outcome, PrunePolicy, RenderInput, RenderedOwner,
    Rendering, SyncPolicy, Tracking, root_id,
};
use crate::snapshot::{Files, path};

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
        let memory = live.map(|it| (&it.assumptions, it.objects.iter().map(|it| &it.object.node).collect::<Vec<_>>()));
        context.memoised((&key, memory), tree, |files| {
            let set = Set { manifest, templater: Templater::new(node), live, files, context };
            set.generate(&clusters).unwrap_or_else(|stop| failed(stop, node))
        })
    };
    let mut rendering = render(None);
    let live = context.live_owner(manifest).map(|live| &live.inventory).filter(|live| !Arc::ptr_eq(live, &rendering));
    if let Some(live) = live.filter(|live| !live.assumptions.is_empty()) {
        rendering = render(Some(live));
    }
    let labels = Node::map(clusters.iter().map(|it| (it.name.clone(), it.metadata.clone())), node.span);
    let looked_up = RenderInput { name: "the clusters' Secrets".into(), node: Some(labels) };
    let render_inputs = RenderInput::fields(node, &RENDER_INPUTS).chain([looked_up]).collect();
    RenderedOwner { sync_policy: sync_policy(manifest), render_inputs, rendering, ..RenderedOwner::default() }
}

fn is_frozen(node: &Node) -> bool {
    matches!(node.text_at(POLICY), "create-only" | "create-delete")
}

fn may_delete(node: &Node) -> bool {
    !matches!(node.text_at(POLICY), "create-only" | "create-update")
}

fn sync_policy(manifest: &Object) -> SyncPolicy {
    let mut spec = SpecReader::applied_directly(manifest);
    ["spec.generators", "spec.template"].into_iter().for_each(|path| spec.require(path));
    spec.choice(POLICY, &["create-only", "create-update", "create-delete", "sync"]);
    spec.flag("spec.goTemplate");
    let preserves = spec.is_on("spec.syncPolicy.preserveResourcesOnDeletion");
    let mut names_a_finalizer = false;
    manifest.node.at("spec").inspect(|spec| spec.visit(&mut |it| names_a_finalizer |= it.text().contains(FINALIZER)));
    SyncPolicy {
        prune: PrunePolicy {
            prunes: true,
            inherited_prune: if may_delete(&manifest.node) { Guard::Open } else { Guard::Blocked },
            cascades: true,
            // Its finalizer gives the controller time to take the owner references off.
            releases_in_background: !may_delete(&manifest.node)
                && manifest.node.items_at("metadata.finalizers").iter().any(|it| it.text() == FINALIZER),
            tracking: Tracking::OwnerReference,
            is_idle_when_unseen: preserves && !names_a_finalizer,
            ..Default::default()
        },
        lint: LintFacts { may_be_empty: true, invalid: spec.invalid, ..Default::default() },
        ..Default::default()
    }
}

fn failed(stop: GeneratorError, node: &Node) -> Rendering {
    match stop.failure.at(stop.span) {
        Ok(fault) => Rendering::failed(fault),
        Err(function) => Rendering::opaque(Fingerprint::of(node.at("spec")).unseen(
            InputKind::Template,
            "Applications",
            Reason::UnknownFunction(function),
            stop.span,
        )),
    }
}

struct Set<'a> {
    manifest: &'a Object,
    templater: Templater,
    live: Option<&'a Rendering>,
    files: &'a dyn Files,
    context: &'a Context<'a>,
}

impl Set<'_> {
    fn generate(&self, clusters: &[Cluster]) -> Result<Rendering, GeneratorError> {
        let Self { manifest, templater, live, files, context } = self;
        let node = &manifest.node;
        let previous = live.map_or(&[][..], |live| &live.assumptions);
        let generators =
            Generators { templater, context, files: *files, clusters, previous, notes: Default::default() };
        let mut build = Build::default();
        // The API server drops a generator of an unknown type, and the empty entry generates nothing.
        for entry in node.items_at("spec.generators") {
            let Some((_, settings)) = generators::kind(entry) else { continue };
            let template = generated::template(node, Some(settings));
            for parameters in generators.generate(entry, &[])? {
                self.add(&template, &parameters, &mut build)?;
            }
        }
        let mut notes = generators.notes.into_inner();
        build.unseen.append(&mut notes.unseen);
        // Of two Applications with one name neither is created or updated, and the first is the one that is judged.
        let mut seen = HashSet::default();
        let repeated: HashSet<_> = build.objects.iter().map(Object::id).filter(|id| !seen.insert(id.clone())).collect();
        build.objects.reverse();
        let is_opaque = build.objects.is_empty() && !build.unseen.is_empty();
        let prune = if may_delete(node) { Guard::Open } else { Guard::Blocked };
        let create_only =
            is_frozen(node).then(|| Barrier { kind: BarrierKind::CreateOnly, span: node.span_at(POLICY) });
        let mut rendering = Rendering::new(build, |application| {
            let twice = Barrier { kind: BarrierKind::Duplicate, span: application.provenance.document };
            let barrier = repeated.contains(&application.id()).then_some(twice).or(create_only);
            ObjectPolicy {
                prune,
                inherits_prune: true,
                is_frozen: barrier.is_some(),
                barrier,
                ..ObjectPolicy::default()
            }
        });
        ignore_differences::of_set(node, &mut rendering);
        rendering.typos =
            rendering.objects.iter().filter_map(|it| Some((it.id.clone(), marks::typo(&it.object)?))).collect();
        let outcome = if is_opaque { Outcome::Opaque } else { Outcome::Rendered };
        Ok(Rendering { outcome, assumptions: notes.assumptions, ..rendering })
    }

    fn add(&self, template: &Node, parameters: &Parameters, build: &mut Build) -> Result<(), GeneratorError> {
        let is_guess = parameters.unknown_keys != UnknownKeys::None;
        let mut note_unseen = |name: &str, content: &Node| {
            let unseen = Fingerprint::of(content.at("spec")).unseen(
                InputKind::Application,
                name,
                Reason::ClusterParameter,
                template.span,
            );
            build.unseen.push(unseen);
        };
        let application = match generated::application(self.manifest, template, parameters, &self.templater) {
            // It may be the placeholders that the template cannot work with.
            Err(_) if is_guess && self.templater.spend(1).is_ok() => {
                note_unseen(self.manifest.name(), &self.manifest.node);
                return Ok(());
            }
            other => other?,
        };
        // A nameless one fails alone, and the set goes on to delete what it no longer generates.
        if application.name().is_empty() {
            return Ok(());
        }
        let live = self.live.and_then(|live| live.get(&application.id()));
        let sources = entries(&application.node);
        if is_guess && sources.iter().filter(|it| it.at("ref").is_none()).all(has_unknown_location) {
            note_unseen(application.name(), &application.node);
        } else if !parameters.is_doubtful || live.is_some() || !sources.iter().any(|it| self.is_missing(it)) {
            build.objects.push(application);
        }
        Ok(())
    }

    /// A cluster whose path has never existed is most likely another Argo CD's.
    fn is_missing(&self, source: &Node) -> bool {
        let Some(directory) = given(source, "path").filter(|_| !has_unknown_location(source)) else { return false };
        let tree =
            source::repository(source.text_at("repoURL"), &source::target_revision(source, self.context), self.context)
                .files;
        tree.is_ok_and(|tree| Arc::ptr_eq(&tree, &self.context.options.revision.files))
            && self.files.entry(&path::clamp(directory.text())).is_none()
    }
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
    let values = if templater.is_flat() { flattened(&values) } else { values };
    let sample = Parameters { unknown_keys: UnknownKeys::Any, ..Parameters::new(values, node.span) };
    let template = generated::template(node, None);
    places.extend(source::places(&templater.fill(&template, &sample).unwrap_or(template)));
    for (_, path) in &mut places {
        *path = path.as_deref().map(|path| fixed_start(path).to_owned());
    }
    // The repository's root says nothing, unless nothing else is said.
    places.sort_by_key(|(_, path)| path.as_ref().is_none_or(String::is_empty));
    let telling = places.iter().filter(|(_, path)| path.as_ref().is_some_and(|it| !it.is_empty())).count();
    places.truncate(if telling > 0 { telling } else { places.len() });
    places
}
