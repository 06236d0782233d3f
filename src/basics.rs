//! Small functions that know nothing of the product, and that several stages need.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::hash::Hash;

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The items with equal keys together, in the order of the keys. No group is empty.
pub fn grouped<T, K: Ord>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> K) -> Vec<Vec<T>> {
    let mut groups: BTreeMap<K, Vec<T>> = BTreeMap::new();
    items.into_iter().for_each(|item| groups.entry(key(&item)).or_default().push(item));
    groups.into_values().collect()
}

/// The same groups, in the order of their first items.
pub fn grouped_as_met<T: Copy, K: Ord>(items: impl IntoIterator<Item = T>, key: impl Fn(T) -> K) -> Vec<Vec<T>> {
    let mut groups = grouped(items.into_iter().enumerate(), |(_, item)| key(*item));
    groups.sort_by_key(|group| group[0].0);
    groups.into_iter().map(|group| group.into_iter().map(|(_, item)| item).collect()).collect()
}

/// The items in order, each once.
pub fn distinct<T: Clone + Eq + Hash>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = foldhash::HashSet::default();
    items.into_iter().filter(|item| seen.insert(item.clone())).collect()
}

/// The first of `total` things by name, and a count of the others.
pub fn first_and_more(first: impl Display, total: usize) -> String {
    if total > 1 { format!("{first} and {} more", total - 1) } else { first.to_string() }
}

pub fn capitalised(text: &str) -> String {
    let mut characters = text.chars();
    characters.next().into_iter().flat_map(char::to_uppercase).chain(characters).collect()
}

/// The candidate that `word` is most likely a typo for.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let tolerance = (word.len() / 3).clamp(1, 3);
    let distance = |candidate: &str| {
        if candidate.len().abs_diff(word.len()) <= tolerance && word.len() <= 256 {
            Some(strsim::osa_distance(word, candidate)).filter(|distance| *distance <= tolerance)
        } else {
            let is_cut_short =
                word.len().min(candidate.len()) > 3 && (word.starts_with(candidate) || candidate.starts_with(word));
            is_cut_short.then_some(tolerance + 1)
        }
    };
    candidates.into_iter().filter_map(|candidate| Some((distance(candidate)?, candidate))).min().map(|(_, found)| found)
}

/// The clause that offers the nearest candidate, to end a complaint with. Empty if none is near.
pub fn did_you_mean<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    nearest(word, candidates).map(|near| format!("; did you mean `{near}`?")).unwrap_or_default()
}

/// The base that an integer's prefix gives it in Go, and the digits after that prefix.
pub fn split_radix(unsigned: &str) -> (u32, &str) {
    match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', _, ..] => (8, &unsigned[1..]),
        _ => (10, unsigned),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn groups_come_in_either_order() {
        assert_eq!(grouped([3, 2, 5, 4], |number| number % 2), [[2, 4], [3, 5]]);
        assert_eq!(grouped_as_met([3, 2, 5, 4], |number| number % 2), [[3, 5], [2, 4]]);
    }

    #[test]
    fn only_a_slip_is_a_near_miss() {
        let words = ["roots", "rules", "infra"];
        assert_eq!(nearest("rulse", words), Some("rules"));
        assert_eq!(nearest("infrastructure", words), Some("infra"));
        assert_eq!(nearest("custom", words), None);
    }
}
