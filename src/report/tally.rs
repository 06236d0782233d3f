//! Changed objects, counted by fate.

use super::prelude::*;

#[derive(Default)]
pub struct Tally(pub BTreeMap<Fate, usize>);

impl Tally {
    pub fn of<'a>(changes: impl IntoIterator<Item = &'a Change>) -> Self {
        let mut tally = Self::default();
        changes.into_iter().for_each(|change| tally.add(change.fate));
        tally
    }

    pub fn add(&mut self, fate: Fate) {
        *self.0.entry(fate).or_default() += 1;
    }

    pub fn worst(&self) -> Option<Fate> {
        self.0.keys().next_back().copied()
    }

    /// As in `2 deleted, 1 added`, the worst first.
    pub fn phrase(&self) -> String {
        Vec::from_iter(self.0.iter().rev().map(|(fate, number)| format!("{number} {}", fate.as_str()))).join(", ")
    }
}

/// One cluster by its name, several by their number.
pub fn cluster_phrase<'a>(clusters: impl IntoIterator<Item = &'a ClusterName>) -> String {
    match Vec::from_iter(clusters)[..] {
        [only] if only == "." => "the cluster".into(),
        [only] => only.to_string(),
        ref several => count(several.len(), "cluster"),
    }
}
