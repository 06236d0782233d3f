//! The roots that the config names.

use super::implicit_root;
use super::search::Search;
use crate::controllers;
use crate::render::{BuildTarget, CHART_FILE, RootSpec};
use crate::render::{CandidateKind, RootLayout};
use crate::render::{Evidence, Root};
use crate::snapshot::path;

pub fn roots(search: &Search) -> Vec<Root> {
    let (bootstraps, mut roots) = (search.bootstraps(), Vec::<Root>::new());
    for layout in &search.options.layout.roots {
        for directory in layout.directories(search.files()) {
            let name = path::display(&directory);
            let root = bootstraps
                .iter()
                .find(|it| it.cluster == name)
                .cloned()
                .unwrap_or_else(|| implicit(layout, &directory, search));
            roots.push(Root {
                cluster: layout.name.as_deref().unwrap_or(name).into(),
                evidence: Evidence::Configured,
                ..root
            });
        }
    }
    let mut keys = foldhash::HashSet::default();
    roots.retain(|root| keys.insert(root.key()));
    roots
}

fn implicit(layout: &RootLayout, directory: &str, search: &Search) -> Root {
    let (path, chart_file) = (directory.to_owned(), path::child(directory, CHART_FILE));
    let kustomization = search.graph().kustomization(directory);
    let included = search.graph().included(directory);
    let inside = search.scan.found.candidates.iter().filter(|it| match kustomization {
        Some(_) => included.contains(it.file()),
        None => path::strip(it.file(), directory).is_some(),
    });
    let mut inside: Vec<_> = inside.collect();
    inside.sort_by_key(|it| it.kind == CandidateKind::Release);
    let mut controller = layout.controller;
    let (target, file) = if kustomization.is_none() && search.files().is_file(&chart_file) {
        let templates = search.scan.templates.iter().filter(|it| path::strip(&it.file, directory).is_some());
        controller = controller.or(templates.map(|it| it.controller).next());
        let value_files = layout.value_files.iter().filter_map(|file| path::join(directory, file)).collect();
        (BuildTarget::Chart { path, value_files, values: layout.values.clone() }, chart_file.as_str())
    } else if search.files().is_file(directory) {
        (
            if crate::jsonnet::is_program(directory) { BuildTarget::Jsonnet(path) } else { BuildTarget::File(path) },
            directory,
        )
    } else {
        let file = kustomization.map(|it| it.file.as_str()).or(inside.first().map(|it| it.file())).unwrap_or(directory);
        let named = inside.iter().flat_map(|it| search.fleet.sources.directories_of(it));
        let skipped = named.filter(|it| path::strip(it, directory).is_some_and(|rest| !rest.is_empty())).collect();
        (
            if controller.is_some_and(|name| !controllers::named(name).profile().recurses) {
                BuildTarget::Directory(path)
            } else {
                BuildTarget::Tree { path, skipped }
            },
            file,
        )
    };
    let holds_a_cluster =
        matches!(target, BuildTarget::Chart { .. }) || inside.iter().any(|it| it.kind != CandidateKind::Release);
    let is_one_of_many =
        search.options.layout.roots.len() > 1 && (!holds_a_cluster || matches!(target, BuildTarget::File(_)));
    let spec = RootSpec { is_one_app: layout.is_glob() || is_one_of_many, ..RootSpec::of(target, controller) };
    implicit_root(path::display(directory), Evidence::Configured, spec, file, inside.first().map(|it| &it.manifest))
}
