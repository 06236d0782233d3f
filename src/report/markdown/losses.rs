//! The table of what is lost, orphaned or at risk.

use super::inline::{code, prose};
use super::{and_more, folded};
use crate::report::group::kinds_phrase;
use crate::report::prelude::*;

const LINES_IN_SIGHT: usize = 12;
/// Up to this many stateful objects of a kind are named even in a summary.
const STATEFUL_NAMED: usize = 4;

/// The rows that one line of a table stands for. They differ only in their names, or in kinds that hold nothing.
type Line<'a> = Vec<&'a Row<'a>>;

/// A long table is summed up, and then given in full, up to `limit` rows, behind a fold.
pub fn losses<'a>(rows: &'a [Row<'a>], limit: usize, names_clusters: bool) -> String {
    let singly = |rows: &'a [Row<'a>]| rows.iter().map(|row| vec![row]).collect::<Vec<Line>>();
    if rows.len() <= LINES_IN_SIGHT.min(limit) {
        return table(&singly(rows), names_clusters);
    }
    let sorts = grouped_as_met(rows, |row| {
        let stake = row.subject.holds.as_ref().map(|holds| (&row.subject.id.kind, holds));
        (stake, row.outcome(), row.cluster_phrase())
    });
    let lines =
        sorts.into_iter().flat_map(|sort| match sort[0].subject.holds.is_some() && sort.len() <= STATEFUL_NAMED {
            true => sort.into_iter().map(|row| vec![row]).collect(),
            false => vec![sort],
        });
    let lines: Vec<Line> = lines.collect();
    let (in_sight, _) = shortened(&lines, LINES_IN_SIGHT.min(limit));
    let out_of_sight = lines[in_sight.len()..].iter().map(Vec::len).sum();
    let (listed, left_out) = shortened(rows, limit);
    let all = table(&singly(listed), names_clusters) + &and_more(left_out, "object");
    let title = match out_of_sight {
        0 => format!("All {}", count(rows.len(), "object")),
        more => format!("These and {}", count(more, "more object")),
    };
    table(in_sight, names_clusters) + &folded(&title, &all)
}

fn table(lines: &[Line], names_clusters: bool) -> String {
    let has_stakes = lines.iter().any(|line| line[0].subject.holds.is_some());
    let row = |cells: [String; 4]| {
        let shown = cells.into_iter().zip([true, true, names_clusters, has_stakes]).filter(|(_, is_shown)| *is_shown);
        format!("| {} |\n", Vec::from_iter(shown.map(|(cell, _)| cell)).join(" | "))
    };
    let head = row(["Object", "Fate", "Cluster", "At stake"].map(Into::into)) + &row([":--"; 4].map(Into::into));
    let stake = |line: &Line| prose(line[0].subject.holds.as_deref().unwrap_or_default());
    let body: String =
        lines.iter().map(|it| row([objects(it), fate(it), prose(&it[0].cluster_phrase()), stake(it)])).collect();
    if body.is_empty() { body } else { head + &body + "\n" }
}

fn objects(line: &Line) -> String {
    let first = &line[0].subject.id;
    let is_one_namespace =
        !first.namespace.is_empty() && line.iter().all(|row| row.subject.id.namespace == first.namespace);
    let namespace = if is_one_namespace { format!(" in {}", code(&first.namespace)) } else { String::new() };
    let is_one_kind = line.iter().all(|row| row.subject.id.kind == first.kind);
    match line.len() {
        1 => code(&first.to_string()),
        size if is_one_kind => prose(&count(size, &first.kind)) + &namespace,
        size => format!("{size} objects{namespace}<br><sub>{}</sub>", prose(&kinds_phrase(line.iter().copied()))),
    }
}

fn fate(line: &Line) -> String {
    let (subject, outcome) = (line[0].subject, line[0].outcome());
    if subject.holds.is_some() && !subject.allowed { format!("**{outcome}**") } else { outcome }
}
