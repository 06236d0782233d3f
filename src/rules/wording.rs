//! What a rule hands to the gate, and the phrases that the rules share.

use std::fmt;
use std::time::Duration;

use super::prelude::*;
use crate::basics::first_and_more;
use crate::render::{Barrier, BarrierKind};

/// The text of a finding; see [`super::Finding`].
#[derive(Default)]
pub struct Wording {
    pub message: String,
    pub label: String,
    pub chain: Vec<String>,
    pub remedy: Vec<String>,
}

impl Wording {
    pub fn new(message: impl Into<String>, label: impl Into<String>) -> Self {
        Self { message: message.into(), label: label.into(), ..Self::default() }
    }

    pub fn because(mut self, links: impl IntoIterator<Item = String>) -> Self {
        self.chain.extend(links);
        self
    }

    pub fn advise<S: Into<String>>(mut self, steps: impl IntoIterator<Item = S>) -> Self {
        self.remedy.extend(steps.into_iter().map(Into::into));
        self
    }
}

/// What a rule reports. The gate makes a `Finding` of it, with the rule's id and the configured severity.
pub struct Violation {
    pub place: Place,
    pub subjects: Vec<Subject>,
    pub wording: Wording,
    pub fix: Remedy,
    /// For a case that is more or less severe than the rule's default.
    pub severity: Option<Severity>,
    pub is_quiet: bool,
}

impl Violation {
    pub fn new(place: Place, mut subjects: Vec<Subject>, word: impl FnOnce(Names) -> Wording) -> Self {
        subjects.sort_by(|a, b| (a.holds.is_none(), &a.id, &a.cluster).cmp(&(b.holds.is_none(), &b.id, &b.cluster)));
        subjects.dedup_by(|a, b| a.id == b.id && a.cluster == b.cluster);
        // The message is about what still stands in the way.
        let is_settled = subjects.iter().all(|subject| subject.allowed);
        let named = subjects.iter().filter(|subject| is_settled || !subject.allowed);
        let wording = word(Names::of(named.map(|subject| &subject.id)));
        Self { place, subjects, wording, fix: Remedy::default(), severity: None, is_quiet: false }
    }

    pub fn with_fix(self, fix: Remedy) -> Self {
        Self { fix, ..self }
    }
}

/// Some objects as a phrase: the first by name, and a count of the others.
#[derive(Clone, Copy)]
pub struct Names<'a> {
    pub first: Option<&'a ObjectId>,
    count: usize,
}

impl<'a> Names<'a> {
    pub fn of(ids: impl IntoIterator<Item = &'a ObjectId>) -> Self {
        let mut ids = ids.into_iter().peekable();
        Self { first: ids.peek().copied(), count: ids.collect::<BTreeSet<_>>().len() }
    }

    /// The words that agree with it in number.
    pub fn pick<'w>(self, one: &'w str, several: &'w str) -> &'w str {
        if self.count > 1 { several } else { one }
    }

    pub fn it(self) -> &'static str {
        self.pick("it", "them")
    }

    pub fn its(self) -> &'static str {
        self.pick("its", "their")
    }

    /// The ending of a regular verb that it is the subject of.
    pub fn s(self) -> &'static str {
        self.pick("s", "")
    }
}

impl fmt::Display for Names<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.first.map_or("nothing".into(), |id| first_and_more(format_args!("`{id}`"), self.count)))
    }
}

/// The advice to add the annotations that protect `applied` from `owner`. `whose` is a possessive.
pub fn add_protection(owner: &Owner, applied: &Applied, whose: &str) -> Vec<String> {
    let annotations = owner.lint.advice.protection.iter().map(|(key, value)| format!("`{key}: {value}`"));
    let Some(annotations) = annotations.reduce(|all, next| format!("{all} and {next}")) else { return Vec::new() };
    let is_fixable = !crate::jsonnet::is_source(applied.object.provenance.document.file.as_str());
    let or_fix = if is_fixable { ", or let `prunelint audit --fix` do so" } else { "" };
    let add = format!("Add {annotations} to {whose} `metadata.annotations`{or_fix}");
    [add].into_iter().chain(raise_version(owner)).collect()
}

/// What else it takes for an annotation in a template to arrive.
pub fn raise_version(owner: &Owner) -> Option<String> {
    let advice = "An edit to the chart reaches the cluster only with a new `version` in its `Chart.yaml`";
    owner.lint.packaged_by_version.map(|_| advice.into())
}

/// Why a merged annotation does not reach the live object, as a clause.
pub fn barrier_reason(barrier: Barrier) -> &'static str {
    match barrier.kind {
        BarrierKind::IfNotPresent => "under `ssa: IfNotPresent`, Flux never updates an object that exists",
        BarrierKind::Excluded => "under `reconcile: disabled` or `ssa: Ignore`, Flux applies nothing to the object",
        BarrierKind::CreateOnly => "its owner creates the object and never updates it",
        BarrierKind::Duplicate => "its ApplicationSet generates that name twice, and updates neither",
        BarrierKind::IgnoredField => "its owner is told to ignore differences in that field",
        BarrierKind::Suspended => "its owner is suspended",
        BarrierKind::SuspendedSource => "its owner's source is suspended",
        BarrierKind::StalledDependency => "its owner waits for one that is suspended or does not build",
        BarrierKind::Pinned => "its owner is pinned to another revision",
        BarrierKind::Unpackaged => "its chart has had no new `version` since",
        BarrierKind::Refused => "its owner is stalled, since the API server refuses an earlier update",
        BarrierKind::Broken => "its owner does not build",
    }
}

/// A duration as a spec would have it.
pub fn duration(length: Duration) -> String {
    let seconds = length.as_secs();
    let parts =
        [(seconds / 3600, "h"), (seconds / 60 % 60, "m"), (seconds % 60, "s"), (length.subsec_millis().into(), "ms")];
    let text: String =
        parts.iter().filter(|(count, _)| *count > 0).map(|(count, unit)| format!("{count}{unit}")).collect();
    if text.is_empty() { "0s".into() } else { text }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_read_back_as_themselves() {
        for text in ["0s", "10s", "1m30s", "24h", "1s500ms"] {
            assert_eq!(duration(crate::render::parse_duration(text).unwrap()), text);
        }
    }
}
