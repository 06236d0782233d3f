//! Which subjects the patterns cover.

mod offer;
mod widen;

use std::collections::BTreeSet;

use super::pattern::Target;
use super::{Finding, Policy, Subject};
use crate::basics::nearest;
use crate::plan::{Change, Fate};
pub use offer::suggest;

/// A hint is worth little time: it is looked for among so many subjects, for so many patterns of at most such a length.
const HINT_SUBJECTS: usize = 1000;
const HINT_PATTERNS: usize = 20;
const HINT_LENGTH: usize = 512;

#[derive(Clone, Copy)]
pub struct Acknowledged<'a> {
    pub policy: &'a Policy,
    pub patterns: &'a [String],
}

impl Acknowledged<'_> {
    pub fn is_empty(self) -> bool {
        self.patterns.is_empty() && self.policy.allowances().next().is_none()
    }

    pub fn covers(self, Subject { cluster, id, holds, .. }: &Subject) -> bool {
        if self.is_empty() {
            return false;
        }
        let target = Target::new(cluster, id);
        let mut patterns = self.patterns.iter().map(|pattern| pattern.trim()).chain(self.policy.allowances());
        patterns
            .any(|pattern| if holds.is_some() { target.is_named_by(pattern) } else { target.is_matched_by(pattern) })
            && !self.policy.forbids(cluster, id)
    }

    /// A remark on each of the change's own patterns that does not do what its author expects.
    pub fn notes(self, findings: &[Finding], changes: &[Change]) -> Vec<String> {
        if self.patterns.is_empty() {
            return Vec::new();
        }
        let subjects = findings.iter().flat_map(|finding| &finding.subjects);
        let subjects: Vec<_> = subjects.map(|subject| (Target::new(&subject.cluster, &subject.id), subject)).collect();
        // These may draw no finding here, as in another cluster's share of the work, and yet be what a pattern means.
        let leaving = changes.iter().filter(|change| change.fate >= Fate::Rotated);
        let leaving: Vec<_> = leaving.map(|change| Target::new(&change.cluster, &change.id)).collect();
        let note = |(index, pattern): (usize, &str)| {
            let mut matched = subjects.iter().filter(|(target, _)| target.is_matched_by(pattern)).peekable();
            if matched.peek().is_none() && !leaving.iter().any(|target| target.is_matched_by(pattern)) {
                let is_cheap = index < HINT_PATTERNS && pattern.len() <= HINT_LENGTH;
                let hint = if is_cheap { near_miss(pattern, &subjects) } else { String::new() };
                return Some(format!("The pattern `{pattern}` matches nothing{hint}"));
            }
            let is_passed_over = |subject: &Subject| {
                subject.holds.is_some() && !subject.allowed && !self.policy.forbids(&subject.cluster, &subject.id)
            };
            let (_, Subject { id, .. }) = matched.find(|(_, it)| it.fate.is_some() && is_passed_over(it))?;
            Some(format!("The pattern `{pattern}` does not cover `{id}`, which is stateful: spell out its kind"))
        };
        let patterns: BTreeSet<_> = self.patterns.iter().map(|pattern| pattern.trim()).collect();
        patterns.into_iter().filter(|pattern| !pattern.is_empty()).enumerate().filter_map(note).collect()
    }
}

/// The clause that offers the open subject which `pattern` was probably meant for.
fn near_miss(pattern: &str, subjects: &[(Target, &Subject)]) -> String {
    let open = Vec::from_iter(subjects.iter().filter(|(_, subject)| !subject.allowed).take(HINT_SUBJECTS));
    // A cluster in the pattern stays in the offer, which would otherwise cover more than was asked.
    let cluster_end =
        pattern.match_indices(':').map(|(at, _)| at).find(|at| open.iter().any(|(_, it)| it.cluster == pattern[..*at]));
    let (cluster, object) = pattern.split_at(cluster_end.map_or(0, |at| at + 1));
    let is_there = |subject: &Subject| cluster.strip_suffix(':').is_none_or(|cluster| subject.cluster == cluster);
    let targets = || open.iter().filter(|(_, subject)| is_there(subject)).map(|(target, _)| target);
    let meant = targets().find(|target| target.is_meant_by(object)).map(Target::name);
    let meant = meant.or_else(|| nearest(object, targets().map(Target::name)));
    meant.map(|name| format!("; did you mean `{cluster}{name}`?")).unwrap_or_default()
}
