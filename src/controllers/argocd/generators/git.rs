//! The `git` generator: an Application for each directory or file that matches.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{Generated, Generators};
use crate::controllers::argocd::parameters::{Parameters, Templater};
use crate::controllers::argocd::source::repository;
use crate::controllers::pattern::Pattern;
use crate::controllers::template::dns_name;
use crate::kustomize::Reason;
use crate::manifest::{Fault, Node, Span};
use crate::render::has_variable;
use crate::snapshot::{EntryKind, Files, path};

pub fn generate(generators: &Generators, settings: &Node) -> Generated {
    let (url, revision) = (settings.text_at("repoURL"), settings.text_at("revision"));
    let (directories, file_patterns) = (settings.items_at("directories"), settings.items_at("files"));
    let patterns = directories.iter().chain(file_patterns).map(|entry| entry.text_at("path"));
    if patterns.chain([url, revision]).any(has_variable) {
        return generators.unknown("git", settings, Reason::ClusterParameter);
    }
    let tree = match repository(url, revision, generators.context).files {
        Ok(tree) => tree,
        Err(reason) => return generators.unknown("git", settings, reason),
    };
    let files = if Arc::ptr_eq(&tree, &generators.context.options.revision.files) { generators.files } else { &*tree };
    let mut sets = Vec::new();
    if !directories.is_empty() {
        let found = matching(files, directories, Pattern::segments, EntryKind::Directory);
        for directory in found.iter().filter(|it| !it.split('/').any(|name| name.starts_with('.'))) {
            let origin = Span::start_of(&files.origin(directory));
            let mut set = Parameters::new(Node::empty_map(origin), origin);
            add_path(generators.templater, &mut set.values, settings, directory, None);
            sets.append(&mut generators.with_values(vec![set], settings)?);
        }
    } else if file_patterns.is_empty() {
        return Err(Fault::new(settings.span, "a git generator needs `directories` or `files`").into());
    } else {
        for file in matching(files, file_patterns, Pattern::pathspec, EntryKind::File) {
            let (directory, name) = (path::parent(&file), path::file_name(&file));
            let mut found = read(generators, files, &file)?;
            for set in &mut found {
                add_path(generators.templater, &mut set.values, settings, directory, Some(name));
            }
            sets.append(&mut generators.with_values(found, settings)?);
        }
    }
    Ok(sets)
}

/// A file holds one mapping or a list of them. An empty one still makes an Application.
fn read(generators: &Generators, files: &dyn Files, file: &str) -> Generated {
    let start = Span::start_of(&files.origin(file));
    let documents = generators.context.options.renderer.parser.documents(files, file)?;
    let document = documents.first().filter(|it| !it.is_null()).cloned().unwrap_or_else(|| Node::empty_map(start));
    let parameters = |values: &Node, origin| match values.is_map() {
        true => Ok(Parameters::new(generators.templater.shaped(values.clone().into_yaml_1_1()), origin)),
        false => Err(Fault::new(values.span, "a generator's file must hold a mapping or a list of them").into()),
    };
    match document.is_seq() {
        true => document.items().iter().map(|item| parameters(item, item.span)).collect(),
        false => Ok(vec![parameters(&document, start)?]),
    }
}

/// The `path` parameters, under `pathParamPrefix`.
fn add_path(templater: &Templater, values: &mut Node, settings: &Node, directory: &str, file_name: Option<&str>) {
    let directory = path::display(directory);
    let mut fields = Vec::new();
    for (key, name) in [("basename", Some(path::file_name(directory))), ("filename", file_name)] {
        let Some(name) = name else { continue };
        fields.push((key.to_owned(), templater.text(name)));
        fields.push((format!("{key}Normalized"), templater.text(&dns_name(name))));
    }
    let segments = directory.split('/').map(|name| templater.text(name));
    let keys: Vec<_> = [settings.text_at("pathParamPrefix"), "path"].into_iter().filter(|it| !it.is_empty()).collect();
    if templater.is_flat() {
        let key = keys.join(".");
        values.set(&[&key], templater.text(directory));
        fields.into_iter().for_each(|(name, node)| values.set(&[&format!("{key}.{name}")], node));
        segments.enumerate().for_each(|(position, node)| values.set(&[&format!("{key}[{position}]")], node));
    } else {
        fields.push(("path".into(), templater.text(directory)));
        fields.push(("segments".into(), Node::seq(segments, templater.nowhere)));
        values.set(&keys, Node::map(fields, templater.nowhere));
    }
}

/// An exclusion wins wherever it stands.
fn matching(files: &dyn Files, entries: &[Node], compile: fn(&str) -> Pattern, kind: EntryKind) -> BTreeSet<String> {
    let patterns = |excludes| {
        entries.iter().filter(move |it| it.flag_at("exclude") == excludes).map(|it| compile(it.text_at("path")))
    };
    let mut found: BTreeSet<_> = patterns(false).flat_map(|pattern| pattern.find(files, kind)).collect();
    patterns(true).for_each(|pattern| found.retain(|path| !pattern.matches(path)));
    found
}
