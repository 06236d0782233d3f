//! The fields in which two versions of an object differ.

use crate::report::prelude::*;

/// One version of a node: what is compared, and its masked twin, which is what may be shown.
#[derive(Clone, Copy)]
pub struct Version<'a> {
    pub real: &'a Node,
    pub shown: &'a Node,
}

#[derive(serde::Serialize)]
pub struct Difference {
    /// As in `spec.containers[name=web].args[0]`.
    pub path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<Node>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<Node>,
}

pub fn differences(before: Option<Version>, after: Option<Version>) -> Vec<Difference> {
    let mut found = Vec::new();
    compare("", before, after, &mut found);
    found
}

/// A child's key, which pairs it with its other version, the same key masked, and the child.
type Child<'a> = (&'a str, &'a str, Version<'a>);

fn compare(path: &str, before: Option<Version>, after: Option<Version>, found: &mut Vec<Difference>) {
    match (before, after) {
        (Some(old), Some(new)) if old.real == new.real => {}
        (Some(old), Some(new)) if old.real.is_map() && new.real.is_map() => {
            compare_children(&fields(old), &fields(new), |key| field_path(path, key), found);
        }
        (Some(old), Some(new)) if old.real.is_seq() && new.real.is_seq() => {
            match named_items(old).zip(named_items(new)).filter(|(old, new)| is_in_same_order(old, new)) {
                Some((old, new)) => compare_children(&old, &new, |name| format!("{path}[name={name}]"), found),
                None => compare_by_position(path, &items(old), &items(new), found),
            }
        }
        _ => {
            let shown = |version: Version| version.shown.clone();
            found.push(Difference { path: path.into(), before: before.map(shown), after: after.map(shown) });
        }
    }
}

fn compare_children(old: &[Child], new: &[Child], path_of: impl Fn(&str) -> String, found: &mut Vec<Difference>) {
    let mut unpaired: HashMap<_, _> = new.iter().map(|(key, _, child)| (key, *child)).collect();
    for (key, label, child) in old {
        compare(&path_of(label), Some(*child), unpaired.remove(key), found);
    }
    for (_, label, child) in new.iter().filter(|(key, ..)| unpaired.contains_key(key)) {
        compare(&path_of(label), None, Some(*child), found);
    }
}

/// A common end is set aside first, so that one item put in the middle is one difference.
fn compare_by_position(path: &str, old: &[Version], new: &[Version], found: &mut Vec<Difference>) {
    let same_end = old.iter().rev().zip(new.iter().rev()).take_while(|(old, new)| old.real == new.real).count();
    let (old, new) = (&old[..old.len() - same_end], &new[..new.len() - same_end]);
    for index in 0..old.len().max(new.len()) {
        compare(&format!("{path}[{index}]"), old.get(index).copied(), new.get(index).copied(), found);
    }
}

fn fields(map: Version) -> Vec<Child> {
    let pairs = map.real.fields().iter().zip(map.shown.fields());
    pairs.map(|(real, shown)| (&*real.key, &*shown.key, Version { real: &real.node, shown: &shown.node })).collect()
}

fn items(list: Version) -> Vec<Version> {
    list.real.items().iter().zip(list.shown.items()).map(|(real, shown)| Version { real, shown }).collect()
}

/// `None` unless each item has a name of its own.
fn named_items(list: Version) -> Option<Vec<Child>> {
    let mut names = HashSet::default();
    let children = items(list).into_iter().map(|version| {
        let key = version.real.text_at("name");
        (!key.is_empty() && names.insert(key)).then(|| (key, version.shown.text_at("name"), version))
    });
    children.collect()
}

fn is_in_same_order(old: &[Child], new: &[Child]) -> bool {
    let positions: HashMap<_, _> = new.iter().enumerate().map(|(position, (key, ..))| (key, position)).collect();
    old.iter().filter_map(|(key, ..)| positions.get(key)).is_sorted()
}

fn field_path(parent: &str, key: &str) -> String {
    let is_plain = !key.is_empty() && key.chars().all(|it| it.is_alphanumeric() || matches!(it, '-' | '_'));
    match (is_plain, parent) {
        (true, "") => key.into(),
        (true, _) => format!("{parent}.{key}"),
        (false, _) => format!("{parent}[{key:?}]"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::manifest::{Span, parse};

    fn paths(before: &str, after: &str) -> Vec<String> {
        let [before, after] = [before, after].map(|text| parse(text, Span::start_of("f")).unwrap()[0].clone());
        let [before, after] = [&before, &after].map(|node| Some(Version { real: node, shown: node }));
        let found = differences(before, after);
        found.into_iter().map(|difference| difference.path).collect()
    }

    #[test]
    fn items_are_paired_by_name_or_else_by_position() {
        assert_eq!(paths("l: [{name: a}, {name: b, v: 1}]", "l: [{name: b, v: 2}]"), ["l[name=a]", "l[name=b].v"]);
        assert_eq!(paths("l: [{name: a}, {name: b}]", "l: [{name: b}, {name: a}]"), ["l[0].name", "l[1].name"]);
        assert_eq!(paths("l: [a, b, c]", "l: [a, x, b, c]"), ["l[1]"]);
        assert_eq!(paths("{m: {a.b: 1}, n: 1}", "{n: 1, m: {a.b: '1'}}"), [r#"m["a.b"]"#]);
    }
}
