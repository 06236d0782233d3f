//! A Helm source. Argo CD only runs `helmTemplate`, so no Helm release exists.

use std::sync::Arc;

use ecow::eco_format;
use foldhash::HashSet;

use super::source::{AppSource, Builder};
use super::{given, without_braces};
use crate::controllers::pattern::{Pattern, is_glob};
use crate::controllers::template::dns_name;
use crate::kustomize::{Build, Naming, Reason};
use crate::manifest::{self, Fault, Node, Span};
use crate::render::charts::{Chart, ChartError, Release, RemoteChart, ValuesFile, values};
use crate::render::{Context, RenderInput, has_variable};
use crate::snapshot::{EntryKind, Files, Snapshot, path};

/// Where an entry of `valueFiles` leads.
enum Location<'a> {
    Tree(&'a Snapshot, String),
    InRemoteChart,
    Unseen(Reason),
}

/// `node` is the source with its override files applied.
pub fn build<'a>(builder: &Builder<'a>, source: &'a AppSource, node: &Node) -> Result<Build, ChartError> {
    let application = &builder.manifest.node;
    let mut settings = node.at("helm").cloned().unwrap_or_else(|| Node::empty_map(node.span));
    for key in ["valueFiles", "parameters"] {
        settings.get_mut(key).into_iter().for_each(|list| *list = builder.with_environment(list, node));
    }
    let (chart, span) = match source.files.as_ref().map(|tree| builder.files(tree)) {
        Ok(files) => (Chart::Local { files, path: source.directory.as_deref().unwrap_or("") }, node.span_at("path")),
        Err(_) => {
            let [repository, name, version] = ["repoURL", "chart", "targetRevision"].map(|key| node.text_at(key));
            // With its scheme, a registry's URL is that of the chart itself.
            let is_whole =
                repository.starts_with("oci://") && path::file_name(repository.trim_end_matches('/')) == name;
            let name = if is_whole { "" } else { name };
            (Chart::Remote(RemoteChart::new(repository, name, version)), node.span_at("targetRevision"))
        }
    };
    let name = given(&settings, "releaseName").map_or(builder.manifest.name(), Node::text);
    // A stand-in's name holds a placeholder, which Helm would refuse.
    let name =
        if has_variable(name) { dns_name(&without_braces(name)).chars().take(53).collect() } else { name.to_owned() };
    let namespace = given(&settings, "namespace");
    let destination = namespace.map_or(application.text_at("spec.destination.namespace"), Node::text);
    let mut release = Release {
        skips_schema: settings.flag_at("skipSchemaValidation"),
        kube_version: settings.text_at("kubeVersion"),
        api_versions: settings.items_at("apiVersions").iter().map(Node::text).collect(),
        ..Release::new(chart, span, &name, destination)
    };
    let unseen_reason = gather_values(builder, source, &settings, &mut release)?;
    let output = unseen_reason.map_or_else(|| builder.context.helm(&release), |reason| Err(release.unseen(reason)));
    let mut result = match output {
        Err(ChartError::Failed(_)) if has_variable(builder.manifest.name()) => {
            Err(release.unseen(Reason::ClusterParameter))
        }
        output => output.map(|output| output.into_build(!settings.flag_at("skipCrds"))),
    };
    // Nearly every object of a chart has these in its identity, so a change to either prunes the lot.
    let name = given(&settings, "releaseName").or(application.at("metadata.name"));
    match &mut result {
        Ok(build) => build.name_charts(namespace, name),
        Err(ChartError::Unseen(unseen, values)) => unseen.naming = Naming::of_release(namespace, name, Some(values)),
        Err(ChartError::Failed(_)) => {}
    }
    result
}

/// Merges the values, weakest first. The result says why some of them cannot be read.
fn gather_values<'a: 'b, 'b>(
    builder: &Builder<'a>,
    source: &'a AppSource,
    settings: &'b Node,
    release: &mut Release<'b>,
) -> Result<Option<Reason>, Fault> {
    let (mut unseen_reason, is_optional) = (None, settings.flag_at("ignoreMissingValueFiles"));
    let missing = |entry: &Node| Fault::new(entry.span, eco_format!("the file `{}` does not exist", entry.text()));
    // A file is applied once, and one that is listed by name keeps that place.
    let named = |entry| match locate(entry, source, builder.sources) {
        Ok(Location::Tree(tree, file)) => Some((Arc::as_ptr(tree).addr(), file)),
        _ => None,
    };
    let listed: HashSet<_> = settings.items_at("valueFiles").iter().filter_map(named).collect();
    let mut applied = HashSet::default();
    for entry in settings.items_at("valueFiles") {
        match locate(entry, source, builder.sources)? {
            Location::InRemoteChart => {
                release.values_files.push(ValuesFile { path: entry.text(), span: entry.span, is_optional })
            }
            Location::Tree(tree, file) => {
                let files = builder.files(tree);
                let found = expand(files, &file);
                if found.is_empty() && !is_optional {
                    return Err(missing(entry));
                }
                for found in found {
                    let key = (Arc::as_ptr(tree).addr(), found.clone());
                    if (found == file || !listed.contains(&key)) && applied.insert(key) {
                        let documents = builder.context.options.renderer.values_parser.documents(files, &found)?;
                        let start = Span::start_of(&files.origin(&found));
                        values::merge(&mut release.values, &values::from_documents(&documents, start)?);
                    }
                }
            }
            Location::Unseen(reason) => unseen_reason = Some(reason),
        }
    }
    if let Some(object) = settings.at("valuesObject") {
        values::merge(&mut release.values, &values::as_helm_reads(object));
    } else if let Some(text) = settings.at("values") {
        values::merge(
            &mut release.values,
            &values::from_documents(&manifest::Reader::Helm.parse_embedded(text)?, text.span)?,
        );
    }
    // Helm takes every `--set` before any `--set-string`.
    for is_string in [false, true] {
        for parameter in settings.items_at("parameters").iter().filter(|it| it.flag_at("forceString") == is_string) {
            let value = values::typed(parameter.text_at("value"), is_string, parameter.span_at("value"));
            values::set(&mut release.values, parameter.text_at("name"), value)?;
        }
    }
    for parameter in settings.items_at("fileParameters") {
        let Some(entry) = parameter.at("path") else { continue };
        match locate(entry, source, builder.sources)? {
            Location::Tree(tree, file) => {
                let bytes = builder.files(tree).read(&file).map_err(|_| missing(entry))?;
                let start = Span::start_of(&tree.origin(&file));
                let value = Node::string(manifest::decode(&bytes, start.file)?, start);
                values::set(&mut release.values, parameter.text_at("name"), value)?;
            }
            Location::InRemoteChart => unseen_reason = Some(Reason::FileOfRemoteChart),
            Location::Unseen(reason) => unseen_reason = Some(reason),
        }
    }
    Ok(unseen_reason)
}

fn locate<'a>(entry: &Node, source: &'a AppSource<'a>, sources: &'a [AppSource<'a>]) -> Result<Location<'a>, Fault> {
    let text = entry.text();
    let refuse = |problem: &str| Fault::new(entry.span, eco_format!("`{text}` {problem}"));
    if has_variable(text) || text.contains("$ARGOCD_") {
        return Ok(Location::Unseen(Reason::ClusterParameter));
    }
    if text.contains("://") {
        return Ok(Location::Unseen(Reason::RemoteValues));
    }
    let (holder, directory, relative) = match (text.strip_prefix('$'), &source.directory) {
        (Some(rest), _) => {
            let (name, relative) = rest.split_once('/').unwrap_or((rest, ""));
            let holder = sources.iter().find(|it| it.node.text_at("ref") == name);
            (holder.ok_or_else(|| refuse("names no source's `ref`"))?, "", relative)
        }
        (None, None) => return Ok(Location::InRemoteChart),
        (None, Some(directory)) => (source, if text.starts_with('/') { "" } else { directory.as_str() }, text),
    };
    let file = path::join(directory, relative.trim_start_matches('/'));
    let file = file.ok_or_else(|| refuse("is outside the repository"))?;
    Ok(holder.files.as_ref().map_or_else(|reason| Location::Unseen(reason.clone()), |tree| Location::Tree(tree, file)))
}

/// The files that a path or a glob names.
fn expand(files: &dyn Files, file: &str) -> Vec<String> {
    match files.is_file(file) {
        false if is_glob(file) => Pattern::recursive(file).find(files, EntryKind::File),
        exists => exists.then(|| file.to_owned()).into_iter().collect(),
    }
}

/// The contents of the values files, strongest first.
pub fn render_inputs(sources: &[AppSource], context: &Context) -> Vec<RenderInput> {
    let entries =
        sources.iter().flat_map(|it| it.node.items_at("helm.valueFiles").iter().map(move |entry| (it, entry)));
    let input = |(source, entry)| {
        let Location::Tree(tree, file) = locate(entry, source, sources).ok()? else { return None };
        let documents = context.options.renderer.values_parser.documents(&**tree, &file).ok()?;
        Some(RenderInput::new(eco_format!("the values in {file}"), documents.first().cloned()))
    };
    entries.rev().filter_map(input).collect()
}
