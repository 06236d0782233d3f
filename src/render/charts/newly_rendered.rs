//! The charts that are unseen at base and rendered at head, as after vendoring them.

use foldhash::HashMap;

use crate::kustomize::{InputKind, Naming, SeenChart, Unseen};
use crate::render::Owner;

/// The charts that an owner renders at head and did not at base, by name.
pub struct NewlyRendered<'a>(HashMap<&'a str, Vec<&'a SeenChart>>);

impl<'a> NewlyRendered<'a> {
    pub fn new(before: &Owner, after: &'a Owner) -> Self {
        let mut added = Self(HashMap::default());
        after.rendering.charts.iter().for_each(|chart| added.0.entry(&chart.name).or_default().push(chart));
        // A wrapper is often named after what it wraps, and must not pass for that.
        for old in &before.inventory.charts {
            added.take_if(&old.name, &old.naming, |new| new.values.is_some() == old.values.is_some());
        }
        added
    }

    /// What `unseen` has become, if that gives its objects the same names. No chart stands for two.
    pub fn take(&mut self, unseen: &Unseen) -> Option<&'a SeenChart> {
        self.take_if(&unseen.name, &unseen.naming, |_| unseen.kind == InputKind::Chart)
    }

    fn take_if(&mut self, name: &str, naming: &Naming, fits: impl Fn(&SeenChart) -> bool) -> Option<&'a SeenChart> {
        let namesakes = self.0.get_mut(name)?;
        let position = namesakes.iter().position(|chart| fits(chart) && chart.naming.gives_the_same_ids(naming))?;
        Some(namesakes.remove(position))
    }
}
