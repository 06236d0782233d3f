//! Which subjects the patterns cover.

mod offer;
mod widen;

use super::pattern::MatchTarget;
pub use offer::suggest;

use super::prelude::*;

/// Bounds on the search for "did you mean".
const HINT_SUBJECTS: usize = 1000;
const HINT_PATTERNS: usize = 20;
const HINT_LENGTH: usize = 512;

/// Whether the change's own patterns, or the config's `allow`, acknowledge the subject.
pub fn covers(gate: &Gate, Subject { cluster, id, holds, .. }: &Subject) -> bool {
    let target = LazyCell::new(|| MatchTarget::new(cluster, id));
    let matches = |pattern| if holds.is_some() { target.is_named_by(pattern) } else { target.is_matched_by(pattern) };
    gate.all_patterns().any(matches) && !gate.policy.forbids(cluster, id)
}

/// A note on each of the change's own patterns that does not do what its author expects.
pub fn notes(gate: &Gate, findings: &[Finding], changes: &[Change]) -> Vec<String> {
    if gate.patterns.is_empty() {
        return Vec::new();
    }
    let subjects = findings.iter().flat_map(|finding| &finding.subjects);
    let subjects: Vec<_> = subjects.map(|subject| (MatchTarget::new(&subject.cluster, &subject.id), subject)).collect();
    // A pattern may mean one of these although it draws no finding here, as under `--cluster`.
    let leaving = changes.iter().filter(|change| change.fate >= Fate::Rotated);
    let leaving: Vec<_> = leaving.map(|change| MatchTarget::new(&change.cluster, &change.id)).collect();
    let note = |(index, pattern): (usize, &str)| {
        let mut matched = subjects.iter().filter(|(target, _)| target.is_matched_by(pattern)).peekable();
        if matched.peek().is_none() && !leaving.iter().any(|target| target.is_matched_by(pattern)) {
            let is_cheap = index < HINT_PATTERNS && pattern.len() <= HINT_LENGTH;
            let hint = if is_cheap { near_miss(pattern, &subjects) } else { String::new() };
            return Some(format!("The pattern `{pattern}` matches nothing{hint}"));
        }
        let (_, Subject { id, .. }) =
            matched.find(|(_, it)| it.fate.is_some() && it.holds.is_some() && gate.is_open(it))?;
        Some(format!("The pattern `{pattern}` does not cover `{id}`, which is stateful: spell out its kind"))
    };
    let patterns: BTreeSet<_> = gate.patterns.iter().map(|pattern| pattern.trim()).collect();
    patterns.into_iter().filter(|pattern| !pattern.is_empty()).enumerate().filter_map(note).collect()
}

/// The clause that offers the open subject which `pattern` was probably meant for.
fn near_miss(pattern: &str, subjects: &[(MatchTarget, &Subject)]) -> String {
    let open = Vec::from_iter(subjects.iter().filter(|(_, subject)| !subject.allowed).take(HINT_SUBJECTS));
    // A cluster in the pattern stays in the offer, which would otherwise cover more than was asked.
    let cluster_end =
        pattern.match_indices(':').map(|(at, _)| at).find(|at| open.iter().any(|(_, it)| it.cluster == pattern[..*at]));
    let (cluster, object) = pattern.split_at(cluster_end.map_or(0, |at| at + 1));
    let is_there = |subject: &Subject| cluster.strip_suffix(':').is_none_or(|cluster| subject.cluster == cluster);
    let targets = || open.iter().filter(|(_, subject)| is_there(subject)).map(|(target, _)| target);
    let meant = targets().find(|target| target.is_meant_by(object)).map(MatchTarget::name);
    let meant = meant.or_else(|| nearest(object, targets().map(MatchTarget::name)));
    meant.map(|name| format!("; did you mean `{cluster}{name}`?")).unwrap_or_default()
}
