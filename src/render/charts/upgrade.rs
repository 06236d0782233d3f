//! What two renderings of one owner tell about an upgrade of its charts. The plan asks this, and knows no Helm.

use ecow::EcoString;
use foldhash::HashSet;

pub use super::newly_rendered::NewlyRendered;
pub use super::storage::{LossSign, StorageLoss, asks_for_a_claim, loss as sign_of_loss};
use super::subcharts::{self, Subchart};
use super::{publisher, storage};
use crate::helm::{Chart, RemovalCause};
use crate::kustomize::{InputKind, Reason, SeenChart, Unseen};
use crate::manifest::{FilePath, Node, Object, Span};
use crate::render::{Owner, Rendering};
use crate::snapshot::path;

/// Why a template no longer gives an object.
pub enum TemplateEdit {
    /// The path of the value that decides, that value before and after, and the line of its section at head.
    Value(String, [Option<Node>; 2], Span),
    /// No value does. These files may, the likeliest first.
    Files(Vec<FilePath>),
}

/// A part of an unseen input that the upgrade drops.
pub struct DroppedPart<'a> {
    pub unseen: Unseen,
    /// What declared it.
    pub entry: Node,
    /// The values before and after, which may be what switches it off.
    pub values: [Option<&'a Node>; 2],
}

/// `None` unless both owners make the release that gave the object.
pub fn template_edit<'a>(before: &'a Owner, after: &'a Owner, object: &Object) -> Option<TemplateEdit> {
    let releases = |charts: &'a [SeenChart]| charts.iter().filter_map(|chart| chart.release.as_ref());
    let name = [object.kind().into(), object.provenance.written_name.clone()];
    releases(&before.inventory.charts).filter(|_| object.provenance.origin.is_templated()).find_map(|old| {
        let new = releases(&after.rendering.charts).find(|new| new.is_same_release(old))?;
        if let RemovalCause::Value(edit) = old.removal_cause(new, &name)? {
            return Some(TemplateEdit::Value(edit.keys.join("."), [edit.before, edit.after], edit.section));
        }
        let files =
            [&*old.chart, &*new.chart].into_iter().flat_map(Chart::with_subcharts).flat_map(|chart| &chart.files);
        let mut files: Vec<_> = files.filter(|it| it.name != "values.yaml" && it.has_lines).collect();
        files.sort_by_key(|it| (it.span.file != object.provenance.document.file, !it.name.starts_with("templates/")));
        Some(TemplateEdit::Files(files.iter().map(|it| it.span.file).collect()))
    })
}

pub fn is_same_input(a: &Unseen, b: &Unseen) -> bool {
    a.kind == b.kind && a.name == b.name
}

/// Whether `part` is the input `whole`, or may be one of its dependencies.
pub fn is_part_of(part: &Unseen, whole: &Unseen) -> bool {
    is_same_input(whole, part) || [whole.kind, part.kind] == [InputKind::Chart, InputKind::Dependency]
}

/// Whether `new` has other objects than `old`. For a Helm release, another chart shows as a reinstall instead.
pub fn is_swap(old: &Unseen, new: &Unseen, is_a_release: bool) -> bool {
    match [old.kind, new.kind] {
        [InputKind::Chart, InputKind::Chart] => !is_a_release,
        [InputKind::RemoteBase, InputKind::RemoteBase] => !is_same_project(&old.name, &new.name),
        _ => false,
    }
}

/// Whether two addresses may be of one project, at another host, owner or path.
fn is_same_project(a: &str, b: &str) -> bool {
    fn project(address: &str) -> &str {
        let rest = address.split_once("://").map_or(address, |(_, rest)| rest);
        let name = match rest.split_once("//") {
            Some((repository, _)) => repository.rsplit('/').next(),
            None => rest.split(['/', ':']).take(3).last(),
        };
        name.unwrap_or(rest).split('.').next().unwrap_or(rest)
    }
    a.contains(project(b)) || b.contains(project(a))
}

/// Why an update of an unseen chart is no routine one, although its values show no loss.
pub fn doubt(before: &Owner, after: &Owner, new: &Unseen) -> Option<&'static str> {
    let old = before.inventory.unseen.iter().find(|old| is_same_input(old, new))?;
    let values = before.inventory.values_of(old)?;
    let major = |chart: &Unseen| chart.version.trim_start_matches('v').split_once('.')?.0.parse::<u32>().ok();
    if publisher::has_changed(before, after, &new.name) {
        return Some("the chart comes from another publisher");
    }
    let is_major = major(old).zip(major(new)).is_some_and(|(old, new)| old != new);
    (is_major && storage::asks_for_a_claim(values))
        .then_some("the chart makes a claim, and takes another major version")
}

/// Each subchart that `before`'s unseen `chart` had and that `after` lacks.
pub fn dropped_parts<'a>(before: &'a Owner, after: &'a Owner, chart: &Unseen) -> Vec<DroppedPart<'a>> {
    let at_head = after.rendering.unseen.iter().find(|it| is_same_input(it, chart));
    if chart.kind != InputKind::Chart || at_head.is_some_and(|new| new.version == chart.version) {
        return Vec::new();
    }
    // A dependency that is unseen on its own may have the name of the chart that declares it.
    let is_among = |unseen: &Unseen, all: &[Subchart]| all.iter().any(|it| it.entry.span_at("version") == unseen.span);
    let old_values = before.inventory.values_of(chart);
    let Some(old) = subcharts::read_by(before, &chart.name, old_values).filter(|old| !is_among(chart, old)) else {
        return Vec::new();
    };
    let declared = subcharts::read_by(after, &chart.name, None);
    let at_head = at_head.filter(|new| !declared.as_ref().is_some_and(|declared| is_among(new, declared)));
    let new_values = at_head.and_then(|new| after.rendering.values_of(new));
    let is_rendered = at_head.is_none() && after.rendering.charts.iter().any(|it| it.name == chart.name);
    let kept: HashSet<_> = match new_values.and_then(|values| subcharts::read_by(after, &chart.name, Some(values))) {
        Some(new) => new.into_iter().filter(|it| it.may_have_objects).map(|it| it.name).collect(),
        None if is_rendered => switched_on(&old, &after.rendering),
        None => match declared {
            Some(declared) => declared.into_iter().map(|it| it.name).collect(),
            None => return Vec::new(),
        },
    };
    // What goes with the subchart above it needs no finding of its own.
    let is_topmost = |name: &str| name.rsplit_once('/').is_none_or(|(above, _)| kept.contains(above));
    let gone = old.into_iter().filter(|it| it.may_have_objects && !kept.contains(&it.name) && is_topmost(&it.name));
    gone.map(|Subchart { name, entry, .. }| {
        let reason = Reason::InChart(chart.name.clone(), Box::new(chart.reason.clone()));
        let unseen = Unseen { kind: InputKind::Dependency, name, reason, span: entry.span, ..chart.clone() };
        DroppedPart { unseen, entry, values: [old_values, new_values] }
    })
    .collect()
}

/// Those of `old` that Helm has met in `rendering`, whether or not they could be read.
fn switched_on(old: &[Subchart], rendering: &Rendering) -> HashSet<EcoString> {
    let seen = rendering.charts.iter().filter(|chart| chart.values.is_some()).map(|chart| chart.name.as_str());
    let met: HashSet<_> = seen.chain(rendering.unseen.iter().map(|unseen| unseen.name.as_str())).collect();
    old.iter().filter(|it| met.contains(path::file_name(&it.name))).map(|it| it.name.clone()).collect()
}
