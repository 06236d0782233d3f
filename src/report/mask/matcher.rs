//! Finds any number of values in one pass over a text.

use std::borrow::Cow;
use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind, Match};

use super::HIDDEN;
use crate::report::prelude::*;

/// `None` if there are no values.
#[derive(Default)]
pub struct SecretMatcher(Option<AhoCorasick>);

impl SecretMatcher {
    pub fn new(values: &[&str]) -> Self {
        // The other kinds take longer to build than they save, and a DFA takes a table for each byte.
        let build = || AhoCorasick::builder().kind(Some(AhoCorasickKind::NoncontiguousNFA)).build(values);
        Self(values.first().map(|_| build().expect("the limits keep values far below 2 GiB")))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub fn matches(&self, text: &str) -> impl Iterator<Item = Match> {
        self.0.iter().flat_map(move |automaton| automaton.find_overlapping_iter(text))
    }
}

/// Those of `values` that some text holds.
pub fn found<'a>(values: &[&'a str], texts: &[impl AsRef<str>]) -> HashSet<&'a str> {
    let matcher = SecretMatcher::new(values);
    texts.iter().flat_map(|text| matcher.matches(text.as_ref())).map(|it| values[it.pattern().as_usize()]).collect()
}

/// Values that overlap are hidden together, so that no part of one is left by hiding another.
pub fn without<'a>(sets: &[&SecretMatcher], text: &'a str) -> Cow<'a, str> {
    let mut ranges: Vec<Range<usize>> = sets.iter().flat_map(|set| set.matches(text)).map(|it| it.range()).collect();
    if ranges.is_empty() {
        return text.into();
    }
    ranges.sort_unstable_by_key(|range| range.start);
    let (mut shown, mut done) = (String::new(), 0);
    for range in ranges {
        if range.start >= done {
            shown.extend([&text[done..range.start], HIDDEN]);
        }
        done = done.max(range.end);
    }
    (shown + &text[done..]).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_part_of_a_value_is_left() {
        let sets =
            [&SecretMatcher::new(&["abcd", "bc", "é"]), &SecretMatcher::new(&["cdefgh"]), &SecretMatcher::default()];
        assert_eq!(without(&sets, "-abcdefgh-abcd-é-ab"), "-***-***-***-ab");
    }
}
