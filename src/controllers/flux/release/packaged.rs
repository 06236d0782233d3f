//! The commit at which source-controller last packaged a chart that it only packages for a new version.

use ecow::EcoString;

use crate::limits;
use crate::manifest::{Node, Object};
use crate::render::Context;
use crate::snapshot::{Files, Snapshot, path};

pub fn metadata(files: &dyn Files, chart: &str, context: &Context) -> Option<Node> {
    context.options.renderer.parser.documents(files, &path::child(chart, "Chart.yaml")).ok()?.first().cloned()
}

pub fn identity(files: &dyn Files, chart: &str, context: &Context) -> Option<[EcoString; 2]> {
    metadata(files, chart, context).map(|chart| ["name", "version"].map(|key| chart.text_at(key).into()))
}

/// The files of the oldest ancestor since which the chart has had its version, and `holder` its spec at `field`.
pub fn earlier(chart: &str, holder: &Object, field: &str, context: &Context) -> Option<Snapshot> {
    let (renderer, revision) = (context.options.renderer, context.options.revision);
    let triggers = |files: &dyn Files| {
        let documents = renderer.parser.documents(files, holder.provenance.document.file.as_str()).ok();
        let specs = documents.map(|all| all.iter().filter_map(|it| it.at(field).cloned()).collect::<Vec<_>>());
        (identity(files, chart, context), specs)
    };
    let current = triggers(&*revision.files);
    let ancestors = std::iter::successors(renderer.repository.parent(revision), |it| renderer.repository.parent(it));
    let oldest = ancestors.take(limits::LOOK_BACK_COMMITS).take_while(|it| triggers(&*it.files) == current).last()?;
    Some(oldest.files).filter(|files| files.entry(chart) != revision.files.entry(chart))
}
