//! A list of objects, under a heading for each thing that becomes of them.

use crate::report::group::kinds_phrase;
use crate::report::prelude::*;

const GROUPS: usize = 12;
const OBJECTS: usize = 6;
/// Stateful objects are what a reader looks for, so more of them are listed.
const STATEFUL_OBJECTS: usize = 20;

pub fn write(rows: &[Row], names_clusters: bool, page: &mut Page) {
    let titled: Vec<_> = rows.iter().map(|row| (title(row, names_clusters), row)).collect();
    let groups = grouped_as_met(&titled, |(title, _)| title);
    let (listed, _) = shortened(&groups, GROUPS);
    for group in listed {
        let rows: Vec<_> = group.iter().map(|(_, row)| *row).collect();
        let (shown, _) = shortened(&rows, if rows[0].subject.holds.is_some() { STATEFUL_OBJECTS } else { OBJECTS });
        page.paragraph((PLAIN, "  "), (BOLD, &group[0].0), 2);
        for row in shown {
            let (sign, colour) = row.subject.fate.map_or(("•", DIM), mark);
            page.line(&[(colour, &format!("    {sign} ")), (PLAIN, &row.subject.id.to_string())]);
        }
        write_rest(&rows[shown.len()..], "    ", page);
    }
    let rest: Vec<_> = groups[listed.len()..].iter().flatten().map(|(_, row)| *row).collect();
    write_rest(&rest, "  ", page);
}

/// As in `Deleted in clusters/prod, with the data on its volume`.
fn title(row: &Row, names_clusters: bool) -> String {
    let outcome = Some(row.outcome()).filter(|_| row.subject.fate.is_some());
    let cluster = if names_clusters { format!(" in {}", row.cluster_phrase()) } else { String::new() };
    let holds = row.subject.holds.as_ref().map(|holds| format!("; at stake: {holds}")).unwrap_or_default();
    format!("{}{cluster}{holds}", capitalised(outcome.as_deref().unwrap_or("objects")))
}

fn write_rest(rows: &[&Row], indent: &str, page: &mut Page) {
    let Some(kind) = rows.first().map(|row| &row.subject.id.kind) else { return };
    let text = match rows.iter().all(|row| row.subject.id.kind == *kind) {
        true => format!("and {}", count(rows.len(), &format!("more {kind}"))),
        false => format!("and {} more: {}", rows.len(), kinds_phrase(rows.iter().copied())),
    };
    page.paragraph((PLAIN, indent), (DIM, &text), indent.len() + 2);
}
