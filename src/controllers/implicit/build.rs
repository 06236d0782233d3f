//! Builds a directory, a file, a chart or a Jsonnet program with no owner at hand.

use crate::controllers::{ALLOW_ALL, objects};
use crate::kustomize::{Build, InputKind, Reason, SecretMarks, Unseen};
use crate::manifest::{self, Fault, Node, Object, Span};
use crate::render::charts::{Chart, ChartError, Release, values};
use crate::render::listing::generated_kustomization;
use crate::render::{BuildTarget, CHART_FILE, Context, ControllerName};
use crate::snapshot::{EntryKind, Files, path};
use crate::{controllers, jsonnet};

/// A target that does not exist gives nothing.
pub fn build(
    target: &BuildTarget,
    controller: Option<ControllerName>,
    files: &dyn Files,
    context: &Context,
) -> Result<Build, ChartError> {
    let of = |objects| Ok(Build { objects, ..Build::default() });
    let kustomize =
        |kustomization: Node| Ok(context.kustomize().build(files, target.path(), &kustomization, ALLOW_ALL)?);
    let own = || context.options.renderer.kustomize.load(files, target.path());
    match target {
        _ if files.entry(target.path()).is_none() => of(Vec::new()),
        BuildTarget::Tree { path, skipped } => {
            kustomize(own()?.unwrap_or_else(|| listing(path, skipped, files, context)))
        }
        BuildTarget::Directory(path) => own()?.map_or_else(|| of(directory(path, files, context)?), kustomize),
        BuildTarget::File(path) => of(manifests(path, files, context)?),
        BuildTarget::Jsonnet(path) => match jsonnet::build_alone(files, path) {
            Err(jsonnet::Error::InSubmodule(Fault { span, .. })) => {
                let unseen = Unseen::new(InputKind::Jsonnet, path.as_str(), "", Reason::OtherRepository, span);
                Err(ChartError::Unseen(Box::new(unseen), Node::empty_map(span)))
            }
            output => {
                let jsonnet::Output { objects, strings } = output.map_err(Fault::from)?;
                Ok(Build {
                    objects,
                    secrets: SecretMarks { inputs: strings, ..Default::default() },
                    ..Build::default()
                })
            }
        },
        BuildTarget::Chart { path, value_files, values } => {
            let span = Span::start_of(&path::child(path, CHART_FILE));
            let namespace = controller.map_or("default", |name| controllers::named(name).profile().namespace);
            // What the release is called is not committed.
            let mut release = Release::new(Chart::Local { files, path }, span, "root", namespace);
            for file in value_files {
                let documents = context.options.renderer.values_parser.documents(files, file)?;
                values::merge(&mut release.values, &values::from_documents(&documents, Span::start_of(file))?);
            }
            values.iter().for_each(|values| values::merge(&mut release.values, values));
            let mut build = context.helm(&release)?.into_build(true);
            let namespace = Node::string(namespace, span);
            build.objects.iter_mut().for_each(|object| _ = objects::default_namespace(object, &namespace));
            Ok(build)
        }
    }
}

/// The directory is a guess, so YAML that is no manifest is passed over and not held against it.
fn is_manifest(path: &str, files: &dyn Files, context: &Context) -> bool {
    match context.options.renderer.parser.documents(files, path) {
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
    let documents = context.options.renderer.parser.documents(files, file)?;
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
