//! `helmCharts`. The caller renders them through `ExternalSources::chart`, or they stay unseen.

use sha2::Digest;

use super::accumulator::ResAccumulator;
use super::loader::{self, Loader};
use super::resource::Resource;
use super::{Build, InputKind, Naming, Reason, Result, Unrendered, Unseen, generators, go_json};
use crate::manifest::Node;

/// The fields of `helmChartInflationGenerator`, and those of `helmCharts` and `helmGlobals` that they became.
const OLD_CHART_FIELDS: [(&str, &str); 7] = [
    ("chartName", "name"),
    ("chartVersion", "version"),
    ("chartRepoUrl", "repo"),
    ("values", "valuesFile"),
    ("valuesLocal", "valuesInline"),
    ("valuesMerge", "valuesMerge"),
    ("releaseName", "releaseName"),
];
const OLD_GLOBAL_FIELDS: [(&str, &str); 2] = [("chartHome", "chartHome"), ("helmHome", "configHome")];

pub fn run(loader: &Loader, kustomization: &Node, acc: &mut ResAccumulator) -> Result {
    let renamed = |old: &Node, names: &[(&str, &str)]| {
        Node::map(names.iter().filter_map(|(from, to)| Some((*to, old.get(from)?.clone()))), old.span)
    };
    let old = kustomization.items_at("helmChartInflationGenerator");
    let old_globals = old.iter().map(|old| renamed(old, &OLD_GLOBAL_FIELDS)).rfind(|new| !new.fields().is_empty());
    let globals = &kustomization.at("helmGlobals").cloned().or(old_globals).unwrap_or(Node::null(kustomization.span));
    let charts = kustomization.items_at("helmCharts").iter().cloned();
    for mut chart in charts.chain(old.iter().map(|old| renamed(old, &OLD_CHART_FIELDS))) {
        if chart.text_at("namespace").is_empty() && !loader.outer_namespace.is_empty() {
            let span = kustomization.at("namespace").unwrap_or(&chart).span;
            chart.set(&["namespace"], Node::string(loader.outer_namespace, span));
        }
        acc.has_charts = true;
        let by = &loader.configured_by(kustomization, "HelmChartInflationGenerator");
        inflate(loader, &chart, globals, acc)?.into_iter().try_for_each(|it| generators::add(it, &chart, by, acc))?;
    }
    Ok(())
}

/// The chart's objects, or none if it stays unseen. All else that is known of it is added to `acc`.
pub fn inflate(loader: &Loader, chart: &Node, globals: &Node, acc: &mut ResAccumulator) -> Result<Vec<Resource>> {
    if !loader.options.helm {
        bail!(chart.span, "kustomize refuses a Helm chart unless it runs with --enable-helm");
    }
    if chart.text_at("name").is_empty() {
        bail!(chart.span, "this chart has no `name`");
    }
    let globals = Some(globals).filter(|globals| !globals.is_null());
    let rendered = loader.outside.map(|outside| outside.chart(loader.files, loader.directory, chart, globals));
    let (namespace, release) = (chart.at("namespace"), chart.at("releaseName"));
    match rendered.unwrap_or(Ok(Err(Reason::Remote.into())))? {
        Ok(mut build) => {
            build.name_charts(namespace, release);
            build.unseen.iter_mut().for_each(|unseen| unseen.included_by = vec![chart.span]);
            acc.output.append(Build { objects: Vec::new(), ..build });
            let mut resources = Vec::from_iter(build.objects.into_iter().map(Resource::new));
            for resource in &mut resources {
                resource.object.provenance.included_by.push(chart.span);
                resource.build.is_from_chart = true;
            }
            Ok(resources)
        }
        Err(Unrendered { reason, digest, values }) => {
            // The name leaves out `repo`, so that a move to a mirror is an update and not a removal.
            let (name, naming) = (chart.text_at("name"), Naming::of_release(namespace, release, values.as_ref()));
            let unseen = Unseen::new(InputKind::Chart, name, &(version(loader, chart) + &digest), reason, chart.span);
            acc.output.unseen.push(Unseen { naming, ..unseen });
            acc.output.unseen_values.extend(values.map(|values| (name.into(), values)));
            Ok(Vec::new())
        }
    }
}

/// The chart's version, and a digest of its entry and its values files.
fn version(loader: &Loader, chart: &Node) -> String {
    let mut digest = go_json::digest(chart);
    for entry in chart.filled_at("valuesFile").into_iter().chain(chart.items_at("additionalValuesFiles")) {
        let path = loader::locate(loader.files, loader.directory, entry.text()).map(|(path, _)| path);
        path.and_then(|path| loader.files.entry(&path)).inspect(|file| digest.update(file.id.as_bytes()));
    }
    format!("{}+{}", chart.text_at("version"), go_json::short_hex(digest))
}
