//! A chart of owners that no owner reads: an app of apps that is installed by hand.

use std::collections::BTreeMap;

use super::claims::Claims;
use super::moves::is_movable;
use super::proposal::is_shelved;
use super::{Root, Search};
use crate::manifest::Span;
use crate::render::implicit::{self, CHART_FILE, Extent};
use crate::render::{Outcome, Owner};
use crate::snapshot::{Files, path};

/// The kinds of owner, and the namespace in which their controller usually is.
const OWNERS: [(&str, &str); 5] = [
    ("Application", "argocd"),
    ("ApplicationSet", "argocd"),
    ("HelmRelease", "flux-system"),
    ("Kustomization", "flux-system"),
    ("ResourceSet", "flux-system"),
];

/// A file that holds an owner, and is a template if there is a chart at `chart`.
#[derive(Clone)]
pub struct Template {
    chart: String,
    namespace: &'static str,
}

/// The directories of charts of owners, and the namespace to install each in.
pub type Charts<'a> = BTreeMap<&'a str, &'static str>;

impl Template {
    /// Few templates are YAML, so this goes by the text.
    pub fn of(file: &str, bytes: &[u8]) -> Option<Self> {
        let chart = chart_of(file)?.to_owned();
        let mut kinds = bytes.split(|byte| *byte == b'\n').filter_map(|line| line.strip_prefix(b"kind:"));
        let (_, namespace) = kinds.find_map(|kind| OWNERS.iter().find(|it| it.0.as_bytes() == kind.trim_ascii()))?;
        Some(Self { chart, namespace })
    }
}

/// The directory whose `templates` hold `file`.
pub fn chart_of(file: &str) -> Option<&str> {
    path::upwards(file).find(|it| path::file_name(it) == "templates").map(path::parent)
}

pub fn is_chart(files: &dyn Files, directory: &str) -> bool {
    files.is_file(&path::child(directory, CHART_FILE))
}

/// A subchart counts as the chart around it.
pub fn charts<'a>(templates: &'a [Template], files: &dyn Files) -> Charts<'a> {
    let outermost = |mut chart: &'a str| {
        while path::file_name(path::parent(chart)) == "charts" && is_chart(files, path::parent(path::parent(chart))) {
            chart = path::parent(path::parent(chart));
        }
        chart
    };
    templates.iter().filter(|it| is_chart(files, &it.chart)).map(|it| (outermost(&it.chart), it.namespace)).collect()
}

pub fn root(directory: &str, namespace: &str) -> Root {
    let span = Span::start_of(&path::child(directory, CHART_FILE));
    let manifest = implicit::manifest(directory, Extent::Chart { namespace }, span);
    Root { cluster: path::display(directory).into(), manifest, top: None }
}

fn is_read(claims: &Claims, chart: &str) -> bool {
    claims.reads(chart) || claims.covers(&path::child(chart, CHART_FILE))
}

impl Search<'_> {
    pub(super) fn add_charts(&mut self, mut charts: Charts) {
        let (live, files) = (self.live, &self.fleet.revision.files);
        charts.retain(|chart, _| {
            !is_shelved(chart) && live.is_none_or(|live| live.revision.files.entry(chart) != files.entry(chart))
        });
        if charts.is_empty() {
            return;
        }
        let claims = self.claims();
        charts.retain(|chart, _| !is_read(&claims, chart));
        self.revise(|search, old| {
            let has_moved = implicit::is_chart(&old.manifest) && is_movable(old) && search.is_stranded(old);
            let (chart, namespace) = (has_moved && charts.len() == 1).then(|| charts.pop_first())??;
            Some(old.with_manifest(root(chart, namespace).manifest))
        });
        let known = self.fleet.roots.len();
        charts.retain(|chart, _| !claims.is_among_bases(chart));
        self.add(charts.into_iter().map(|(chart, namespace)| root(chart, namespace)).collect());

        // A chart that another's owners read is part of that tree, and one that needs values is meant for others.
        let mut roots = self.fleet.roots.clone();
        let added = roots.split_off(known);
        roots.extend(added.into_iter().filter(|root| {
            let others = self.fleet.owners().iter().filter(|it| it.root != root.cluster && !it.is_implicit());
            let is_unseen = |own: &Owner| own.rendering.outcome == Outcome::Opaque;
            (self.has_owners(root) || self.fleet.owner(&root.key()).is_some_and(|own| is_unseen(own)))
                && !is_read(&Claims::of(others.map(|it| &**it)), implicit::directory(&root.manifest))
        }));
        if roots.len() < self.fleet.roots.len() {
            self.set_roots(roots);
        }
    }

    pub(super) fn has_owners(&self, root: &Root) -> bool {
        self.fleet.owners().iter().any(|owner| owner.root == root.cluster && owner.parent.is_some())
    }
}
