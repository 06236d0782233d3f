//! The safe way to make a change, as data. Reports word it, and `audit --fix` and `migrate` write it.

mod by_hand;
mod edit;
mod prose;
pub mod spec_edits;

pub use by_hand::{Instruction, Task, command, instructions};
pub use edit::{Edit, Operation, Purpose, nested};
pub use prose::{clause, named};

use crate::basics::distinct;

/// Controllers read protection from the cluster, so most remedies take two merges.
#[derive(Clone, Debug, Default)]
pub struct Remedy {
    /// The edits of a merge that comes before the change. They are lifted once the change is through.
    pub first: Vec<Edit>,
    /// The edits that go in with the change, and stay.
    pub along: Vec<Edit>,
    /// What to do where Git alone cannot make the change safe.
    pub by_hand: Vec<Task>,
}

impl Remedy {
    pub fn first(edits: Vec<Edit>) -> Self {
        Self { first: edits, ..Self::default() }
    }

    pub fn along(edits: Vec<Edit>) -> Self {
        Self { along: edits, ..Self::default() }
    }

    pub fn by_hand(tasks: Vec<Task>) -> Self {
        Self { by_hand: tasks, ..Self::default() }
    }

    pub fn has_edits(&self) -> bool {
        !self.first.is_empty() || !self.along.is_empty()
    }

    pub fn is_empty(&self) -> bool {
        !self.has_edits() && self.by_hand.is_empty()
    }
}

/// Joins remedies, with each edit and task once.
impl FromIterator<Self> for Remedy {
    fn from_iter<I: IntoIterator<Item = Self>>(remedies: I) -> Self {
        let mut all = Self::default();
        for Self { first, along, by_hand } in remedies {
            all.first.extend(first);
            all.along.extend(along);
            all.by_hand.extend(by_hand);
        }
        Self { first: distinct(all.first), along: distinct(all.along), by_hand: distinct(all.by_hand) }
    }
}
