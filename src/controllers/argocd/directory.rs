//! A directory of plain manifests and Jsonnet programs, as the repo server's `findManifests` reads it.

use ecow::eco_format;

use super::source::contents;
use crate::controllers::pattern::Pattern;
use crate::kustomize::{Build, InputKind, Reason};
use crate::manifest::{Fault, Node, Object, ParseCache, Span, parse_embedded};
use crate::render::Fingerprint;
use crate::snapshot::{EntryKind, Files, path};
use crate::{jsonnet, limits};

pub fn build(source: &Node, files: &dyn Files, directory: &str, parser: &ParseCache) -> Result<Build, Fault> {
    let [include, exclude] = ["directory.include", "directory.exclude"]
        .map(|key| super::given(source, key).map(|it| Pattern::choice(it.text())));
    let mut paths = Vec::new();
    files.walk(directory, &mut |file, entry| {
        let relative = path::strip(file, directory).unwrap_or(file);
        if entry.kind == EntryKind::File
            && (source.flag_at("directory.disableExtensionFilter")
                || path::is_yaml(file)
                || file.ends_with(".json")
                || jsonnet::is_program(file))
            && include.as_ref().is_none_or(|include| include.matches(relative))
            && !exclude.as_ref().is_some_and(|exclude| exclude.matches(relative))
        {
            paths.push(file.to_owned());
        }
        source.flag_at("directory.recurse")
    });
    let (mut build, mut digest) = (Build::default(), None);
    for file in &paths {
        let program = jsonnet::is_program(file).then(|| jsonnet_options(source, directory)).transpose()?;
        match program.map(|options| jsonnet::build(files, file, &options)) {
            None => read(files, file, parser, &mut build.objects)?,
            Some(Err(jsonnet::Error::InSubmodule(_))) => {
                let (name, span) = (path::strip(file, directory).unwrap_or(file), Span::start_of(&files.origin(file)));
                let digest = digest.get_or_insert_with(|| jsonnet_inputs(source, files, directory)).clone();
                build.unseen.push(digest.unseen(InputKind::Jsonnet, name, Reason::OtherRepository, span));
            }
            Some(output) => {
                let jsonnet::Output { objects, strings } = output?;
                build.objects.extend(objects);
                build.secrets.inputs.extend(strings);
            }
        }
        if build.objects.len() > limits::OWNER_OBJECTS {
            let message = eco_format!("it has more than the limit of {} objects", limits::OWNER_OBJECTS);
            return Err(Fault::past_limit(source.span_at("path"), message));
        }
    }
    build.secrets.inputs.extend(variables(source));
    Ok(build)
}

/// What the source gives its programs, each under its name. Code is often JSON, whose parts count one by one.
fn variables(source: &Node) -> impl Iterator<Item = Node> {
    ["directory.jsonnet.tlas", "directory.jsonnet.extVars"].iter().flat_map(|key| source.items_at(key)).map(|entry| {
        let value = entry.at("value").into_iter();
        let parts = value.clone().filter(|_| entry.flag_at("code")).flat_map(parse_embedded).flatten();
        Node::map([(entry.text_at("name"), Node::seq(value.cloned().chain(parts), entry.span))], entry.span)
    })
}

/// `makeJsonnetVM`
fn jsonnet_options(source: &Node, directory: &str) -> Result<jsonnet::Options, Fault> {
    let variables = |key| {
        let variable = |entry: &Node| jsonnet::Variable {
            name: entry.text_at("name").into(),
            value: entry.text_at("value").replace("$$", "$").into(),
            is_code: entry.flag_at("code"),
        };
        source.items_at(key).iter().map(variable).collect()
    };
    let library = |entry: &Node| {
        let outside = || Fault::new(entry.span, "Argo CD refuses a Jsonnet library outside the repository");
        path::join("", entry.text().trim_start_matches('/')).ok_or_else(outside)
    };
    let libs = source.items_at("directory.jsonnet.libs").iter().map(library);
    Ok(jsonnet::Options {
        libs: std::iter::once(Ok(directory.into())).chain(libs).collect::<Result<_, _>>()?,
        tlas: variables("directory.jsonnet.tlas"),
        ext_vars: variables("directory.jsonnet.extVars"),
    })
}

/// A program that was cut short may import any file beside it or among its libraries.
fn jsonnet_inputs(source: &Node, files: &dyn Files, directory: &str) -> Fingerprint {
    let mut digest = contents(files, directory);
    source.at("directory.jsonnet").inspect(|settings| digest.node(settings));
    for library in source.items_at("directory.jsonnet.libs") {
        digest.texts([&*contents(files, &path::clamp(library.text())).finish()]);
    }
    digest
}

fn read(files: &dyn Files, file: &str, parser: &ParseCache, objects: &mut Vec<Object>) -> Result<(), Fault> {
    let start = || Span::start_of(&files.origin(file));
    let bytes = files.read(file).map_err(|error| Fault::unreadable(start(), error))?;
    let holds = |text: &str| memchr::memmem::find(&bytes, text.as_bytes()).is_some();
    if holds("+argocd:skip-file-rendering") {
        return Ok(());
    }
    let before = objects.len();
    let documents = parser.documents(files, file);
    let outcome = documents.and_then(|documents| documents.iter().try_for_each(|it| collect(it, objects)));
    // Argo CD passes over invalid YAML that does not look like a manifest.
    let looks_like_one = || ["apiVersion:", "kind:", "metadata:"].into_iter().all(holds);
    if outcome.is_err() && (file.ends_with(".json") || objects.len() > before || looks_like_one()) {
        return outcome;
    }
    // The API server makes up the rest of such a name, so the object is a new one on every sync.
    let nameless: Vec<_> = objects.extract_if(before.., |object| object.name().is_empty()).collect();
    let Some(object) = nameless.iter().find(|it| it.node.at("metadata.generateName").is_none()) else { return Ok(()) };
    let message = eco_format!("Argo CD reads this {} as a manifest, and it has no name", object.kind());
    Err(Fault::new(object.node.span, message))
}

fn collect(node: &Node, objects: &mut Vec<Object>) -> Result<(), Fault> {
    match node.get("items") {
        _ if node.is_null() => {}
        _ if node.text_at("kind").is_empty() => {
            return Err(Fault::new(node.span, "this is not a Kubernetes object: it has no `kind`"));
        }
        Some(items) if items.is_seq() || items.is_null() => {
            return items.items().iter().try_for_each(|item| collect(item, objects));
        }
        _ => objects.push(Object::new(node.clone())),
    }
    Ok(())
}
