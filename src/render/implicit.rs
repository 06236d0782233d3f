//! The pruning root that stands in for a bootstrap that the repository does not commit.

use super::controller::controller_of;
use super::listing::generated_kustomization;
use super::{Advice, Applying, Conduct, Context, Controller, Guard, Rendering, Sightings, SourcePath, Treatment};
use crate::kustomize::{Build, Options};
use crate::manifest::{self, Fault, Node, Object, ObjectId, Span};
use crate::snapshot::{EntryKind, Files, path};

const GROUP: &str = "prunelint";
const KIND: &str = "Root";

pub struct Implicit;

/// What an implicit root takes from its directory.
pub enum Extent<'a> {
    /// Every manifest, except below these directories, which are other owners' paths.
    AllBut(Vec<&'a str>),
    /// Only the owners in the directory's own files, as when they are applied by hand.
    Owners,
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
    node.set(&["metadata", "name"], text(path::display(directory)));
    if let Extent::AllBut(skipped) = extent {
        node.set(&["allBut"], Node::seq(skipped.into_iter().map(text), span));
    }
    Object::new(node)
}

impl Controller for Implicit {
    fn markers(&self) -> &'static [&'static str] {
        &[]
    }

    fn notice(&self, _: &Object, _: &mut Sightings) {}

    fn owns(&self, id: &ObjectId) -> bool {
        is_implicit(id)
    }

    fn render(&self, manifest: &Object, context: &Context) -> Applying {
        let directory = manifest.node.text_at("path");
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
            built.map_or_else(Rendering::failed, |build| Rendering::new(build, |object| treatment(controllers, object)))
        });
        Applying {
            path: Some(SourcePath { directory: directory.into(), span: manifest.node.span }),
            conduct: Conduct { prunes: true, advice: Advice { protection, ..Advice::default() }, ..Conduct::default() },
            rendering,
            ..Applying::default()
        }
    }
}

fn treatment(controllers: &[&dyn Controller], object: &Object) -> Treatment {
    let treatments = controllers.iter().map(|controller| controller.treatment(object));
    treatments.min_by_key(|it| !(it.prune == Guard::Blocked || it.is_hook)).unwrap_or_default()
}

fn build(spec: &Node, files: &dyn Files, context: &Context) -> Result<Build, Fault> {
    let renderer = context.scene.renderer;
    let directory = spec.text_at("path");
    // The directory is a guess, so YAML that is no manifest is passed over and not held against it.
    let is_manifest = |path: &str| match renderer.parser.documents(files, path) {
        Ok(documents) => documents.iter().any(|document| {
            document.at("kind").is_some() && document.at("metadata").is_some() || document.at("items").is_some()
        }),
        Err(_) => files.read(path).is_ok_and(|bytes| manifest::mentions(&bytes, ["apiVersion"])),
    };
    let Some(skipped) = spec.at("allBut") else {
        let mut objects = Vec::new();
        let listing = files.list(directory);
        for (name, _) in listing.iter().flat_map(|listing| listing.iter()).filter(|(name, _)| path::is_yaml(name)) {
            let path = path::child(directory, name);
            if is_manifest(&path) {
                let documents = renderer.parser.documents(files, &path)?;
                let found =
                    documents.iter().flat_map(|it| manifest::objects(std::slice::from_ref(it)).unwrap_or_default());
                objects.extend(found.filter(|object| controller_of(&object.id()).is_some()));
            }
        }
        return Ok(Build { objects, ..Build::default() });
    };
    let options = Options { helm: true, plugins: true, ..Options::default() };
    if let Some(kustomization) = renderer.kustomize.load(files, directory)? {
        return context.kustomize().build(files, directory, &kustomization, options);
    }
    let kustomization = generated_kustomization(files, directory, |path, kind| match kind {
        EntryKind::File => is_manifest(path),
        _ => {
            !path::file_name(path).starts_with('.')
                && !skipped.items().iter().any(|it| it.text() == path)
                && !files.is_file(&path::child(path, "Chart.yaml"))
        }
    });
    context.kustomize().build(files, directory, &kustomization, options)
}
