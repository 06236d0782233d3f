//! Edits in words.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{Edit, Operation, Purpose};
use crate::basics::{first_and_more, grouped_as_met};
use crate::manifest::ObjectId;

/// A few objects are all named, as each needs an edit.
const NAMED: usize = 3;

/// What to do, as in ``annotate `A` with `k: v` ``.
pub fn clause(edits: &[Edit]) -> String {
    let by_object = grouped_as_met(edits, |edit| (&edit.cluster, &edit.object));
    let actions: Vec<_> = by_object.iter().map(|edits| (edits[0], joined(edits.iter().map(|it| action(it))))).collect();
    let alike = grouped_as_met(&actions, |(_, action)| action);
    let clauses = alike.iter().map(|group| {
        let ((edit, action), objects) = (group[0], named(group.iter().map(|(edit, _)| &edit.object)));
        match edit.purpose {
            Purpose::Protect => format!("annotate {objects} with {action}"),
            _ => format!("go to {objects} and {action}"),
        }
    });
    Vec::from_iter(clauses).join(", and ")
}

fn action(edit: &Edit) -> String {
    let path = edit.path.join(".");
    let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    match (edit.annotation(), &edit.operation) {
        (Some((key, value)), _) if edit.purpose == Purpose::Protect => format!("`{key}: {value}`"),
        (Some((key, value)), _) => format!("annotate it with `{key}: {value}`"),
        (_, Operation::Set(value)) => format!("set `{path}: {}`", plain(value)),
        (_, Operation::Append(item)) => format!("add `{}` to `{path}`", plain(item)),
        (_, Operation::Remove(item)) => format!("remove `{item}` from `{path}`"),
    }
}

fn joined(parts: impl Iterator<Item = String>) -> String {
    Vec::from_iter(parts).join(" and ")
}

pub fn named<'a>(ids: impl Iterator<Item = &'a ObjectId>) -> String {
    let ids: BTreeSet<_> = ids.collect();
    let first = ids.first().filter(|_| ids.len() > NAMED).map(|id| first_and_more(format!("`{id}`"), ids.len()));
    first.unwrap_or_else(|| joined(ids.iter().map(|id| format!("`{id}`"))))
}
