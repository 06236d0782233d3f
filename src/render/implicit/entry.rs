//! One thing that can be applied with no owner at hand: a directory, a file, a chart or a Jsonnet program.

use crate::jsonnet;
use crate::kustomize::{Build, InputKind, Options, Reason, Unseen};
use crate::manifest::{self, Fault, Node, Object, Span};
use crate::render::controller::ControllerName;
use crate::render::helm::{Chart, Refusal, Release, values};
use crate::render::listing::generated_kustomization;
use crate::render::{Context, scope};
use crate::snapshot::{EntryKind, Files, path};

pub const CHART_FILE: &str = "Chart.yaml";

/// Nothing says how the controller's kustomize is set up, so all is allowed.
const OPTIONS: Options = Options { helm: true, plugins: true, restrict_to_root: false };

/// All paths are from the repository's root. One that does not exist gives nothing.
#[derive(Clone, Debug, PartialEq, Hash)]
pub enum Entry {
    /// Its kustomization or else, as in Flux, every manifest below it that is not in one of `skipped`.
    Tree {
        path: String,
        skipped: Vec<String>,
    },
    /// Its kustomization or else, as in Argo CD, the manifests in the directory itself.
    Directory(String),
    File(String),
    Chart {
        path: String,
        value_files: Vec<String>,
        values: Option<Node>,
    },
    Jsonnet(String),
}

impl Entry {
    pub fn path(&self) -> &str {
        let (Self::Tree { path, .. }
        | Self::Directory(path)
        | Self::File(path)
        | Self::Chart { path, .. }
        | Self::Jsonnet(path)) = self;
        path
    }

    pub fn directory(&self) -> &str {
        if matches!(self, Self::File(_) | Self::Jsonnet(_)) { path::parent(self.path()) } else { self.path() }
    }

    pub fn value_files(&self) -> &[String] {
        if let Self::Chart { value_files, .. } = self { value_files } else { &[] }
    }

    pub(super) fn build(
        &self,
        controller: Option<ControllerName>,
        files: &dyn Files,
        context: &Context,
    ) -> Result<Build, Refusal> {
        let of = |objects| Ok(Build { objects, ..Build::default() });
        let kustomize =
            |kustomization: Node| Ok(context.kustomize().build(files, self.path(), &kustomization, OPTIONS)?);
        let own = || context.scene.renderer.kustomize.load(files, self.path());
        match self {
            _ if files.entry(self.path()).is_none() => of(Vec::new()),
            Self::Tree { path, skipped } => kustomize(own()?.unwrap_or_else(|| listing(path, skipped, files, context))),
            Self::Directory(path) => own()?.map_or_else(|| of(directory(path, files, context)?), kustomize),
            Self::File(path) => of(manifests(path, files, context)?),
            Self::Jsonnet(path) => match jsonnet::build_alone(files, path) {
                Err(jsonnet::Error::InSubmodule(Fault { span, .. })) => {
                    let unseen = Unseen::new(InputKind::Jsonnet, path.as_str(), "", Reason::OtherRepository, span);
                    Err(Refusal::Unseen(Box::new(unseen), Node::empty_map(span)))
                }
                built => of(built.map_err(Fault::from)?),
            },
            Self::Chart { path, value_files, values } => {
                let span = Span::start_of(&path::child(path, CHART_FILE));
                let namespace = controller.map_or("default", ControllerName::namespace);
                // What the release is called is not committed.
                let mut release = Release::new(Chart::Local { files, path }, span, "root", namespace);
                for file in value_files {
                    let documents = context.scene.renderer.parser.documents(files, file)?;
                    values::merge(&mut release.values, &values::from_documents(&documents, Span::start_of(file))?);
                }
                values.iter().for_each(|values| values::merge(&mut release.values, values));
                install(&release, context)
            }
        }
    }
}

fn install(release: &Release, context: &Context) -> Result<Build, Refusal> {
    let mut build = context.helm(release)?.into_build(true);
    let lacks_one = |it: &&mut Object| it.namespace().is_empty() && !scope::is_listed(it.group(), it.kind());
    for object in build.objects.iter_mut().filter(lacks_one) {
        object.node.set(&["metadata", "namespace"], Node::string(release.namespace, release.span));
    }
    Ok(build)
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

fn manifests(file: &str, files: &dyn Files, context: &Context) -> Result<Vec<Object>, Fault> {
    if !is_manifest(file, files, context) {
        return Ok(Vec::new());
    }
    let documents = context.scene.renderer.parser.documents(files, file)?;
    Ok(documents.iter().flat_map(|it| manifest::objects(std::slice::from_ref(it)).unwrap_or_default()).collect())
}

fn directory(directory: &str, files: &dyn Files, context: &Context) -> Result<Vec<Object>, Fault> {
    let (listing, mut objects) = (files.list(directory).unwrap_or_default(), Vec::new());
    for (name, _) in listing.iter().filter(|(name, entry)| entry.kind == EntryKind::File && path::is_yaml(name)) {
        objects.extend(manifests(&path::child(directory, name), files, context)?);
    }
    Ok(objects)
}

fn listing(directory: &str, skipped: &[String], files: &dyn Files, context: &Context) -> Node {
    generated_kustomization(files, directory, |path, kind| match kind {
        EntryKind::File => is_manifest(path, files, context),
        _ => {
            !path::file_name(path).starts_with('.')
                && !skipped.iter().any(|it| it == path)
                && !files.is_file(&path::child(path, CHART_FILE))
        }
    })
}
