//! One file per output format.

use crate::plan::Plan;
use crate::render::Fleet;
use crate::rules::Verdict;

/// What a report is made from.
#[derive(Clone, Copy)]
pub struct Report<'a> {
    /// `None` for an audit.
    pub plan: Option<&'a Plan>,
    pub head: &'a Fleet,
    pub verdict: &'a Verdict,
}
