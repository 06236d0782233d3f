//! What the rules say, as plain data for the reports.

use ecow::EcoString;
use serde::Deserialize;

use super::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Warning,
    Error,
}

impl Severity {
    pub fn as_str(self) -> &'static str {
        if self == Self::Error { "error" } else { "warning" }
    }
}

/// All text is plain, may quote the repository, and marks code with backticks.
#[derive(Clone, Debug)]
pub struct Finding {
    pub rule: EcoString,
    pub severity: Severity,
    /// Every subject is acknowledged, so it does not fail the gate.
    pub allowed: bool,
    /// One sentence about the consequence, without a full stop.
    pub message: String,
    pub place: Place,
    /// A few words on what the line at `place` does.
    pub label: String,
    /// Stateful ones first.
    pub subjects: Vec<Subject>,
    /// From the line to the subjects, a sentence a link.
    pub chain: Vec<String>,
    /// The safe way to make the change, a sentence a step.
    pub remedy: Vec<String>,
    /// The same as data, where it is more than words.
    pub fix: Remedy,
    /// The patterns that would acknowledge what is not yet acknowledged.
    pub acknowledge: Vec<String>,
    /// Routine: with nothing else to say it is a clause of the one-line pass, and draws no comment.
    pub is_quiet: bool,
}

/// Rules whose findings an acknowledgement settles at no risk, as long as their subjects are stateless.
const ROUTINE: [&str; 9] = [
    "unexpected-deletion",
    "deletion",
    "mass-deletion",
    "unsafe-move",
    "empty-render",
    "unverified",
    "orphan",
    "first-prune",
    "removed-backup",
];

impl Finding {
    /// It comes from a change rule or a custom one, not from a state rule.
    pub fn judges_the_change(&self) -> bool {
        super::catalogue::find(&self.rule).is_none_or(|rule| rule.judges_changes())
    }

    fn is_routine(&self) -> bool {
        ROUTINE.contains(&self.rule.as_str()) && !self.acknowledge.is_empty()
    }

    fn risks_data(&self) -> bool {
        let is_at_risk = |it: &Subject| it.race || it.fate.is_some_and(Fate::is_lost);
        self.subjects.iter().any(|it| !it.allowed && it.holds.is_some() && is_at_risk(it))
    }
}

/// An object, or an owner, that a finding is about.
#[derive(Clone, Debug)]
pub struct Subject {
    pub cluster: ClusterName,
    pub id: ObjectId,
    pub fate: Option<Fate>,
    pub race: bool,
    /// For a stateful object, what is lost with it.
    pub holds: Option<EcoString>,
    /// Each owner, Namespace or CRD on the way from the cause to it, with a verb for what that does to the next.
    pub steps: Vec<(ObjectId, &'static str)>,
    pub allowed: bool,
}

impl Subject {
    /// With no fate, and not acknowledged.
    pub(super) fn new(cluster: &ClusterName, id: &ObjectId, holds: Option<&str>) -> Self {
        let (cluster, id, holds) = (cluster.clone(), id.clone(), holds.map(Into::into));
        Self { cluster, id, fate: None, race: false, holds, steps: Vec::new(), allowed: false }
    }
}

/// The gate's answer.
#[derive(Clone, Debug, Default)]
pub struct Verdict {
    /// Errors first, then warnings, then what is allowed.
    pub findings: Vec<Finding>,
    /// Head's clusters that were judged.
    pub clusters: std::collections::BTreeSet<crate::render::ClusterName>,
    /// State findings that the base already had.
    pub older: usize,
    /// Remarks that are no finding: a pattern that matches nothing, an edit to the policy.
    pub notes: Vec<String>,
    pub fails: bool,
    /// A warning is enough to fail it.
    pub fails_on_warnings: bool,
}

impl Verdict {
    /// It fails, and a pattern would settle some finding.
    pub fn awaits_acknowledgement(&self) -> bool {
        self.fails && self.findings.iter().any(|finding| !finding.acknowledge.is_empty())
    }

    pub fn is_failed_by(&self, finding: &Finding) -> bool {
        !finding.allowed && (finding.severity == Severity::Error || self.fails_on_warnings)
    }

    /// The findings that a change must not be merged with: all but those that only want stateless objects acknowledged.
    pub fn unsettled(&self) -> impl Iterator<Item = &Finding> {
        let is_unsettled = |it: &&Finding| {
            it.risks_data() || !it.fix.by_hand.is_empty() || (self.is_failed_by(it) && !it.is_routine())
        };
        self.findings.iter().filter(|finding| !finding.allowed).filter(is_unsettled)
    }

    /// The unsettled findings that no edit mends. A routine one is left out, since a more severe one reports the same data.
    pub fn obstacles(&self) -> impl Iterator<Item = &Finding> {
        let has_no_edits = |it: &Finding| !it.fix.has_edits() || !it.fix.by_hand.is_empty();
        let is_hopeless = move |it: &&Finding| has_no_edits(it) && (!it.is_routine() || it.rule == "unsafe-move");
        self.unsettled().filter(is_hopeless)
    }

    /// The number of findings of this severity that are not acknowledged.
    pub fn open(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|finding| !finding.allowed && finding.severity == severity).count()
    }
}
