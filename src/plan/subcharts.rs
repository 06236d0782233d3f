//! The subcharts that an upgrade drops from a local chart which is unseen as a whole.

use ecow::EcoString;
use foldhash::HashSet;

use super::Place;
use super::blame::Blame;
use crate::kustomize::{InputKind, Reason, Unseen};
use crate::meter::{self, cost};
use crate::render::helm::Subchart;
use crate::render::{Owner, Rendering};
use crate::snapshot::path;

/// Each subchart that `before`'s unseen `chart` had and that `after` lacks, with the line that takes it away.
pub fn dropped(blame: &Blame, before: &Owner, after: &Owner, chart: &Unseen) -> Vec<(Unseen, Place)> {
    let successor = after.rendering.unseen.iter().find(|it| it.kind == chart.kind && it.name == chart.name);
    if chart.kind != InputKind::Chart || successor.is_some_and(|new| new.version == chart.version) {
        return Vec::new();
    }
    meter::add(cost::FILE_LOOK_UP * (before.input_paths().count() + after.input_paths().count()));
    // A dependency that is unseen on its own may have the name of the chart that declares it.
    let is_among = |unseen: &Unseen, all: &[Subchart]| all.iter().any(|it| it.entry.span_at("version") == unseen.span);
    let old_values = before.inventory.values_of(chart);
    let Some(old) = before.subcharts(&chart.name, old_values).filter(|old| !is_among(chart, old)) else {
        return Vec::new();
    };
    let declared = after.subcharts(&chart.name, None);
    let successor = successor.filter(|new| !declared.as_ref().is_some_and(|declared| is_among(new, declared)));
    let new_values = successor.and_then(|new| after.rendering.values_of(new));
    let is_in_view = successor.is_none() && after.rendering.charts.iter().any(|it| it.name == chart.name);
    let kept: HashSet<_> = match new_values.and_then(|values| after.subcharts(&chart.name, Some(values))) {
        Some(new) => new.into_iter().filter(|it| it.may_have_objects).map(|it| it.name).collect(),
        None if is_in_view => switched_on(&old, &after.rendering),
        None => match declared {
            Some(declared) => declared.into_iter().map(|it| it.name).collect(),
            None => return Vec::new(),
        },
    };
    // What goes with the subchart above it needs no finding of its own.
    let is_topmost = |name: &str| name.rsplit_once('/').is_none_or(|(above, _)| kept.contains(above));
    let gone = old.into_iter().filter(|it| it.may_have_objects && !kept.contains(&it.name) && is_topmost(&it.name));
    gone.map(|Subchart { name, entry, .. }| {
        let place = blame.difference(Some(&entry), None).or_else(|| blame.difference(old_values, new_values));
        let reason = Reason::InChart(chart.name.clone(), Box::new(chart.reason.clone()));
        let unseen = Unseen { kind: InputKind::Dependency, name, reason, span: entry.span, ..chart.clone() };
        (unseen, place.unwrap_or_else(|| blame.owner(before, after).place))
    })
    .collect()
}

/// Those of `old` that Helm has met in `rendering`, whether or not they could be read.
fn switched_on(old: &[Subchart], rendering: &Rendering) -> HashSet<EcoString> {
    let seen = rendering.charts.iter().filter(|chart| chart.values.is_some()).map(|chart| chart.name.as_str());
    let met: HashSet<_> = seen.chain(rendering.unseen.iter().map(|unseen| unseen.name.as_str())).collect();
    old.iter().filter(|it| met.contains(path::file_name(&it.name))).map(|it| it.name.clone()).collect()
}
