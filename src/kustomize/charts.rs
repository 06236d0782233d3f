//! `helmCharts`, which whoever knows Helm renders, and which are otherwise unseen.

use sha2::Digest;

use super::build_metadata::Author;
use super::gathered::Gathered;
use super::resource::Resource;
use super::site::{self, Site};
use super::{InputKind, Naming, Reason, Result, Unrendered, Unseen, generators, go_json, shape};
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

pub fn run(site: &Site, kustomization: &Node, gathered: &mut Gathered) -> Result {
    let renamed = |old: &Node, names: &[(&str, &str)]| {
        Node::map(names.iter().filter_map(|(from, to)| Some((*to, old.get(from)?.clone()))), old.span)
    };
    let old = kustomization.items_at("helmChartInflationGenerator");
    let old_globals = old.iter().map(|old| renamed(old, &OLD_GLOBAL_FIELDS)).rfind(|new| !new.fields().is_empty());
    let globals = kustomization.at("helmGlobals").or(old_globals.as_ref());
    let charts = kustomization.items_at("helmCharts").iter().cloned();
    for mut chart in charts.chain(old.iter().map(|old| renamed(old, &OLD_CHART_FIELDS))) {
        if chart.text_at("namespace").is_empty() && !site.outer_namespace.is_empty() {
            let span = kustomization.at("namespace").unwrap_or(&chart).span;
            chart.set(&["namespace"], Node::string(site.outer_namespace, span));
        }
        gathered.has_charts = true;
        inflate(site, &chart, globals, &Author::field(site, kustomization, "HelmChartInflationGenerator"), gathered)?;
    }
    Ok(())
}

pub fn inflate(site: &Site, chart: &Node, globals: Option<&Node>, author: &Author, gathered: &mut Gathered) -> Result {
    if !site.options.helm {
        return Err(fault!(chart.span, "kustomize refuses a Helm chart unless it runs with --enable-helm"));
    }
    if chart.text_at("name").is_empty() {
        return Err(fault!(chart.span, "this chart has no `name`"));
    }
    let rendered = match &site.kustomize.outside {
        Some(outside) => outside.chart(site.files, site.directory, chart, globals)?,
        None => Err(Reason::Remote.into()),
    };
    let (namespace, release) = (chart.at("namespace"), chart.at("releaseName"));
    match rendered {
        Ok(mut build) => {
            build.name_charts(namespace, release);
            gathered.unseen.extend(build.unseen.into_iter().map(|it| Unseen { included_by: vec![chart.span], ..it }));
            gathered.unseen_values.append(&mut build.unseen_values);
            gathered.secrets.add(&build.secrets);
            gathered.charts.append(&mut build.charts);
            build.objects.into_iter().try_for_each(|mut object| {
                object.provenance.included_by.push(chart.span);
                let mut resource = Resource::new(object);
                resource.past.is_from_chart = true;
                author.sign_generated(&mut resource);
                generators::create(resource, chart.span, gathered)
            })
        }
        Err(Unrendered { reason, digest, values }) => {
            // A chart is the same one in every mirror.
            let name = chart.text_at("name");
            let unseen = Unseen::new(InputKind::Chart, name, &(version(site, chart) + &digest), reason, chart.span);
            gathered.unseen.push(Unseen { naming: Naming::of_release(namespace, release, values.as_ref()), ..unseen });
            gathered.unseen_values.extend(values.map(|values| (name.into(), values)));
            Ok(())
        }
    }
}

/// The chart's version, and a digest of its entry and its values files.
fn version(site: &Site, chart: &Node) -> String {
    let mut digest = go_json::digest(chart);
    for entry in shape::text_node(chart, "valuesFile").into_iter().chain(chart.items_at("additionalValuesFiles")) {
        let file = site::locate(site.files, site.directory, entry.text()).and_then(|(path, _)| site.files.entry(&path));
        file.inspect(|file| digest.update(file.id.as_bytes()));
    }
    format!("{}+{}", chart.text_at("version"), super::transformers::hash::short_hex(digest))
}
