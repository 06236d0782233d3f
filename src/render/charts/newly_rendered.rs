//! The charts that are unseen at base and rendered at head, as after vendoring them.

use foldhash::HashMap;

use crate::kustomize::{InputKind, SeenChart, Unseen};
use crate::render::Owner;

/// The charts that an owner renders at head and did not at base, by name.
pub struct NewlyRendered<'a>(HashMap<&'a str, Vec<&'a SeenChart>>);

impl<'a> NewlyRendered<'a> {
    pub fn new(before: &Owner, after: &'a Owner) -> Self {
        let mut in_view = Self(HashMap::default());
        after.rendering.charts.iter().for_each(|chart| in_view.0.entry(&chart.name).or_default().push(chart));
        // A wrapper is often named after what it wraps, and must not pass for that.
        for old in &before.inventory.charts {
            in_view.take_if(&old.name, |new| {
                new.values.is_some() == old.values.is_some() && new.naming.gives_the_same_ids(&old.naming)
            });
        }
        in_view
    }

    /// What `unseen` has become, if that gives its objects the same names. No chart stands for two.
    pub fn take(&mut self, unseen: &Unseen) -> Option<&'a SeenChart> {
        self.take_if(&unseen.name, |new| {
            unseen.kind == InputKind::Chart && new.naming.gives_the_same_ids(&unseen.naming)
        })
    }

    fn take_if(&mut self, name: &str, is_it: impl Fn(&SeenChart) -> bool) -> Option<&'a SeenChart> {
        let namesakes = self.0.get_mut(name)?;
        let position = namesakes.iter().position(|chart| is_it(chart))?;
        Some(namesakes.remove(position))
    }
}
