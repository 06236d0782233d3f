//! Finds any number of values in one pass over a text.

use std::borrow::Cow;
use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind, Match};
use foldhash::HashSet;

use super::HIDDEN;

#[derive(Default)]
pub struct SecretMatcher {
    /// `None` if there are no values.
    automaton: Option<AhoCorasick>,
}

impl SecretMatcher {
    pub fn new<T: AsRef<str>>(values: &[T]) -> Self {
        let values = || values.iter().map(AsRef::as_ref);
        // The other kinds take longer to build than they save, and a DFA takes a table for each byte.
        let build = || AhoCorasick::builder().kind(Some(AhoCorasickKind::NoncontiguousNFA)).build(values());
        Self { automaton: values().next().map(|_| build().expect("the limits keep values far below 2 GiB")) }
    }

    pub fn is_empty(&self) -> bool {
        self.automaton.is_none()
    }

    pub fn is_in(&self, text: &str) -> bool {
        self.matches(text).next().is_some()
    }

    /// The indices of the values that some text holds.
    pub fn found_in<T: AsRef<str>>(&self, texts: impl IntoIterator<Item = T>) -> HashSet<usize> {
        let mut found = HashSet::default();
        for text in texts.into_iter().take_while(|_| !self.is_empty()) {
            found.extend(self.matches(text.as_ref()).map(|it| it.pattern().as_usize()));
        }
        found
    }

    fn matches(&self, text: &str) -> impl Iterator<Item = Match> {
        self.automaton.iter().flat_map(move |automaton| automaton.find_overlapping_iter(text))
    }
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
