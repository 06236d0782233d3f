//! Finds the merges that make a change without losing data, by following the remedies of its findings until the
//! planner has no more to say.

mod search;

pub use search::route;

use crate::manifest::ObjectId;
use crate::plan::Plan;
use crate::remedy::Task;
use crate::rules::Verdict;
use crate::snapshot::Revision;

/// A change, planned and judged.
pub struct CheckedStep {
    pub plan: Plan,
    pub verdict: Verdict,
}

pub enum Route {
    /// Each is a merge on top of the one before, starting from base.
    Steps(Vec<Step>),
    Blocked(Obstacle),
}

pub struct Step {
    pub title: String,
    pub revision: Revision,
    /// It is the step that makes the user's change.
    pub has_the_change: bool,
    /// It has the change, and edits on top that no earlier step makes.
    pub adds_edits: bool,
    /// The patterns that it needs, all for stateless objects.
    pub allow: Vec<String>,
    /// What it leaves in the cluster, outside Git.
    pub orphaned: Vec<ObjectId>,
    /// What to know about those.
    pub notes: Vec<String>,
    /// What it changes that could not be read, so that the route does not answer for it.
    pub unverified: Vec<String>,
}

/// Why Git alone cannot make the change safe.
pub struct Obstacle {
    pub reasons: Vec<String>,
    pub by_hand: Vec<Task>,
}
