//! Proposes roots for the charts and Jsonnet programs that give owners, and that no owner reads.

use std::collections::{BTreeMap, BTreeSet};

use super::coverage::{chart_of, values_variants};
use super::directory_names::is_inactive;
use super::search::Search;
use crate::controllers;
use crate::render::{BuildTarget, CHART_FILE, RootSpec};
use crate::render::{Evidence, Root};
use crate::snapshot::path;

/// A root for each of a chart's environments, or for its defaults if it has none.
pub fn charts(search: &Search, includes_inactive: bool) -> Vec<Root> {
    let files = search.files();
    let templates = search.scan.templates.iter();
    let mut charts: BTreeMap<_, _> =
        templates.filter_map(|it| Some((chart_of(files, &it.file)?, it.controller))).collect();
    charts.retain(|chart, _| includes_inactive || !is_inactive(files, chart));
    if !charts.is_empty() {
        let covered = search.covered();
        charts
            .retain(|chart, _| !covered.reads(&path::child(chart, CHART_FILE)) && !covered.builds_above(files, chart));
    }
    let roots = charts.into_iter().flat_map(|(chart, controller)| {
        let root = move |name: &str, value_files| {
            let spec =
                RootSpec::of(BuildTarget::Chart { path: chart.into(), value_files, values: None }, Some(controller));
            Root::implicit(path::display(name), Evidence::Generator, spec, &path::child(chart, CHART_FILE), None)
        };
        match values_variants(files, chart, &search.options.renderer.parser) {
            none if none.is_empty() => vec![root(chart, Vec::new())],
            some => some.into_iter().map(|file| root(&environment_name(chart, &file), vec![file])).collect(),
        }
    });
    roots.collect()
}

/// `apps/values-prod.yaml` and `apps/prod/values.yaml` are both `apps/prod`.
fn environment_name(chart: &str, file: &str) -> String {
    let stem = path::strip(file, chart).and_then(|it| it.rsplit_once('.')).map_or(file, |it| it.0);
    path::child(chart, stem.replace("values", "").trim_matches(['/', '-', '.', '_']))
}

/// A root for each program that nothing imports, if some Jsonnet here is about owners.
pub fn programs(search: &Search, includes_inactive: bool) -> Vec<Root> {
    let about_owners = search.scan.programs.iter().filter(|it| it.mentions_owners);
    let tops: BTreeSet<_> = about_owners.flat_map(|it| search.graph().top_programs(&it.file)).collect();
    let tops = tops.into_iter().filter(|file| includes_inactive || !is_inactive(search.files(), path::parent(file)));
    // One that imports other programs brings a whole cluster together, and its owners read the rest.
    let is_entry_point = |file: &&str| {
        let own = search.scan.programs.iter().filter(|it| it.file == *file);
        own.flat_map(|it| &*it.imports).any(|it| crate::jsonnet::is_program(it))
    };
    let (entry_points, others): (Vec<_>, Vec<_>) = tops.partition(is_entry_point);
    let root = |file: &str| {
        let spec = RootSpec::of(BuildTarget::Jsonnet(file.into()), controllers::evaluating_jsonnet());
        Root::implicit(file.trim_end_matches(".jsonnet"), Evidence::Generator, spec, file, None)
    };
    if entry_points.is_empty() { others } else { entry_points }.into_iter().map(root).collect()
}
