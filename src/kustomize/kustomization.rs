//! Finds, reads and checks a kustomization file.

use super::Result;
use super::unmarshal::Decoder;
use crate::manifest::{Fault, Node, ParseCache, Span};
use crate::snapshot::{Files, path};

/// The names that a kustomization file may have.
pub const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

fn existing_files(files: &dyn Files, directory: &str) -> impl Iterator<Item = String> {
    FILE_NAMES.iter().map(move |name| path::child(directory, name)).filter(|file| files.is_file(file))
}

pub fn load(parser: &ParseCache, files: &dyn Files, directory: &str, decoder: Decoder) -> Result<Option<Node>> {
    let mut found = existing_files(files, directory);
    let Some(file) = found.next() else { return Ok(None) };
    let start = |file: &str| Span::start_of(&files.origin(file));
    if let Some(second) = found.next() {
        let first = path::file_name(&file);
        bail!(start(&second), "a directory may have one kustomization file, and this one has {first} too");
    }
    match parser.documents(files, &file)?.first() {
        Some(document) => decoder.unmarshal(document, "Kustomization").map(Some),
        None => Ok(Some(Node::empty_map(start(&file)))),
    }
}

pub fn missing(directory: &str, span: Span) -> Fault {
    fault!(span, "the directory {} has no kustomization.yaml", path::display(directory))
}

pub fn check(kustomization: &Node) -> Result {
    let says_something = kustomization.fields().iter().any(|field| match field.key.as_str() {
        "apiVersion" | "kind" => false,
        "bases" | "imageTags" | "helmChartInflationGenerator" => !field.node.items().is_empty(),
        _ => field.node.as_scalar().is_none() || !field.node.text().is_empty(),
    });
    if !says_something {
        bail!(kustomization.span, "the kustomization is empty; to build nothing, write `resources: []`");
    }
    let (kind, version) = match kustomization.text_at("kind") {
        "" | "Kustomization" => ("Kustomization", "kustomize.config.k8s.io/v1beta1"),
        "Component" => ("Component", "kustomize.config.k8s.io/v1alpha1"),
        _ => bail!(kustomization.span_at("kind"), "`kind` must be Kustomization or Component"),
    };
    if !["", version].contains(&kustomization.text_at("apiVersion")) {
        bail!(kustomization.span_at("apiVersion"), "the `apiVersion` of a {kind} must be {version}");
    }
    Ok(())
}

pub fn unknown_generator_keys(parser: &ParseCache, files: &dyn Files, directory: &str) -> Vec<Fault> {
    let file = existing_files(files, directory).next();
    let documents = file.and_then(|file| parser.documents(files, &file).ok()).unwrap_or_default();
    let Some(document) = documents.first() else { return Vec::new() };
    let generators = [("configMapGenerator", "ConfigMap"), ("secretGenerator", "Secret")];
    let entries = generators.iter().flat_map(|(key, kind)| document.items_at(key).iter().map(move |it| (it, kind)));
    entries.filter_map(|(entry, kind)| Decoder::CONFIGURATION.unmarshal(entry, kind).err()).collect()
}
