//! The pruning root that stands in for a bootstrap that the repository does not commit.

use std::collections::BTreeSet;

use super::controller::controller_of;
use super::helm::{Chart, Refusal, Release};
use super::listing::generated_kustomization;
use super::{
    Advice, Context, Controller, Guard, ObjectPolicy, RenderedOwner, Rendering, Sightings, SourcePath, SyncPolicy,
    scope,
};
use crate::kustomize::{Build, Options};
use crate::manifest::{self, Fault, Node, Object, ObjectId, Span};
use crate::snapshot::{EntryKind, Files, path};

const GROUP: &str = "prunelint";
const KIND: &str = "Root";
pub const CHART_FILE: &str = "Chart.yaml";

// The fields of its manifest.
const ALL_BUT: &str = "allBut";
const OWNERS: &str = "owners";
const CHART: &str = "chart";
const NOTHING: &str = "nothing";
const LISTED: &str = "listed";

pub struct Implicit;

/// What an implicit root takes from its directory.
pub enum Extent<'a> {
    /// Every manifest, except below these directories, which are other owners' paths.
    AllBut(Vec<&'a str>),
    /// Only the owners in the directory's own files, as when they are applied by hand.
    Owners,
    /// What the chart there gives.
    Chart { namespace: &'a str },
    /// No more than its [`listing`].
    Nothing,
}

pub fn is_implicit(id: &ObjectId) -> bool {
    id.is(GROUP, KIND)
}

pub fn manifest(directory: &str, extent: Extent, span: Span) -> Object {
    let text = |text: &str| Node::string(text, span);
    let mut node = Node::map(
        [("apiVersion", text(&format!("{GROUP}/v1"))), ("kind", text(KIND)), ("path", text(directory))],
        span,
    );
    let (field, value) = match extent {
        Extent::AllBut(skipped) => (ALL_BUT, Node::seq(skipped.into_iter().map(text), span)),
        Extent::Owners => (OWNERS, text(OWNERS)),
        Extent::Chart { namespace } => (CHART, text(namespace)),
        Extent::Nothing => (NOTHING, text(NOTHING)),
    };
    node.set(&[field], value);
    named(Object::new(node), path::display(directory))
}

pub fn named(mut root: Object, name: &str) -> Object {
    root.node.set(&["metadata", "name"], Node::string(name, root.node.span));
    root
}

/// The root that also takes the owners in the files among `entries`, and builds the directories.
pub fn listing<'a>(root: &'a Object, mut entries: BTreeSet<&'a str>) -> Object {
    entries.extend(listed(root));
    let (mut longer, span) = (root.clone(), root.node.span);
    longer.node.set(&[LISTED], Node::seq(entries.into_iter().map(|entry| Node::string(entry, span)), span));
    longer
}

pub fn listed(root: &Object) -> impl Iterator<Item = &str> {
    root.node.items_at(LISTED).iter().map(Node::text)
}

pub fn directory(root: &Object) -> &str {
    root.node.text_at("path")
}

pub fn takes_everything(root: &Object) -> bool {
    root.node.at(ALL_BUT).is_some()
}

pub fn is_chart(root: &Object) -> bool {
    root.node.at(CHART).is_some()
}

pub fn only_lists(root: &Object) -> bool {
    root.node.at(NOTHING).is_some()
}

impl Controller for Implicit {
    fn markers(&self) -> &'static [&'static str] {
        &[]
    }

    fn notice(&self, _: &Object, _: &mut Sightings) {}

    fn owns(&self, id: &ObjectId) -> bool {
        is_implicit(id)
    }

    fn render(&self, manifest: &Object, context: &Context) -> RenderedOwner {
        let directory = directory(manifest);
        let files = context.following_links(&context.scene.revision.files);
        // Whatever applies the root is taken to be of the same make as the owners in it.
        let top = context.root.top.as_ref().and_then(|top| controller_of(&top.id()));
        let controllers = top.as_ref().map_or(super::controller::CONTROLLERS, std::slice::from_ref);
        let protection = controllers.iter().find_map(|controller| controller.protection());
        let rendering = context.memoised((&manifest.node, protection), &files, |files| {
            if !files.is_directory(directory) {
                return Rendering::missing_path();
            }
            let built = build(&manifest.node, files, context);
            built.map_or_else(Rendering::from, |build| Rendering::new(build, |object| policy(controllers, object)))
        });
        RenderedOwner {
            path: Some(SourcePath { directory: directory.into(), span: manifest.node.span }),
            sync_policy: SyncPolicy {
                prunes: true,
                advice: Advice { protection, ..Advice::default() },
                ..SyncPolicy::default()
            },
            rendering,
            ..RenderedOwner::default()
        }
    }
}

fn policy(controllers: &[&dyn Controller], object: &Object) -> ObjectPolicy {
    let treatments = controllers.iter().map(|controller| controller.policy(object));
    treatments.min_by_key(|it| !(it.prune == Guard::Blocked || it.is_hook)).unwrap_or_default()
}

fn build(spec: &Node, files: &dyn Files, context: &Context) -> Result<Build, Refusal> {
    let directory = spec.text_at("path");
    let mut build = Build::default();
    if let Some(namespace) = spec.at(CHART) {
        build = install(directory, namespace, files, context)?;
    } else if let Some(skipped) = spec.at(ALL_BUT) {
        build = everything(directory, skipped, files, context)?;
    } else if spec.at(OWNERS).is_some() {
        let listing = files.list(directory);
        for (name, _) in listing.iter().flat_map(|listing| listing.iter()).filter(|(name, _)| path::is_yaml(name)) {
            build.objects.extend(owners_in(&path::child(directory, name), files, context)?);
        }
    }
    for entry in spec.items_at(LISTED).iter().map(Node::text) {
        if !files.is_directory(entry) {
            build.objects.extend(owners_in(entry, files, context)?);
        } else if let Some(kustomization) = context.scene.renderer.kustomize.load(files, entry)? {
            let mut built = context.kustomize().build(files, entry, &kustomization, options())?;
            build.objects.append(&mut built.objects);
            build.deleted.append(&mut built.deleted);
            build.unseen.append(&mut built.unseen);
            build.unseen_values.append(&mut built.unseen_values);
            build.charts.append(&mut built.charts);
            build.secrets.append(&mut built.secrets);
        }
    }
    Ok(build)
}

fn options() -> Options {
    Options { helm: true, plugins: true, ..Options::default() }
}

/// The directory is a guess, so YAML that is no manifest is passed over and not held against it.
fn is_manifest(path: &str, files: &dyn Files, context: &Context) -> bool {
    match context.scene.renderer.parser.documents(files, path) {
        Ok(documents) => documents.iter().any(|document| {
            document.at("kind").is_some() && document.at("metadata").is_some() || document.at("items").is_some()
        }),
        Err(_) => files.read(path).is_ok_and(|bytes| manifest::mentions(&bytes, ["apiVersion"])),
    }
}

fn owners_in(file: &str, files: &dyn Files, context: &Context) -> Result<Vec<Object>, Fault> {
    if !is_manifest(file, files, context) {
        return Ok(Vec::new());
    }
    let documents = context.scene.renderer.parser.documents(files, file)?;
    let found = documents.iter().flat_map(|it| manifest::objects(std::slice::from_ref(it)).unwrap_or_default());
    Ok(found.filter(|object| controller_of(&object.id()).is_some()).collect())
}

fn everything(directory: &str, skipped: &Node, files: &dyn Files, context: &Context) -> Result<Build, Fault> {
    let kustomization = context.scene.renderer.kustomize.load(files, directory)?.unwrap_or_else(|| {
        generated_kustomization(files, directory, |path, kind| match kind {
            EntryKind::File => is_manifest(path, files, context),
            _ => {
                !path::file_name(path).starts_with('.')
                    && !skipped.items().iter().any(|it| it.text() == path)
                    && !files.is_file(&path::child(path, CHART_FILE))
            }
        })
    });
    context.kustomize().build(files, directory, &kustomization, options())
}

/// The chart with its own values. What the release is called is not committed.
fn install(path: &str, namespace: &Node, files: &dyn Files, context: &Context) -> Result<Build, Refusal> {
    let release = Release::new(Chart::Local { files, path }, namespace.span, "root", namespace.text());
    let mut build = context.helm(&release)?.into_build(true);
    let lacks_one = |it: &&mut Object| it.namespace().is_empty() && !scope::is_listed(it.group(), it.kind());
    for object in build.objects.iter_mut().filter(lacks_one) {
        object.node.set(&["metadata", "namespace"], namespace.clone());
    }
    Ok(build)
}
