//! What the rules say, as plain data for the reports.

use ecow::EcoString;
use serde::Deserialize;

use crate::manifest::ObjectId;
use crate::plan::{Fate, Place, Step};
use crate::render::ClusterName;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Warning,
    Error,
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
    /// The patterns that would acknowledge what is not yet acknowledged.
    pub acknowledge: Vec<String>,
    /// Routine: with nothing else to say it is a clause of the one-line pass, and draws no comment.
    pub is_quiet: bool,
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
    pub steps: Vec<Step>,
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

    /// The number of findings of this severity that are not acknowledged.
    pub fn open(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|finding| !finding.allowed && finding.severity == severity).count()
    }
}
