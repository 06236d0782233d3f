//! The counts that open and close a report, and the one line that is all of a harmless one.

use std::collections::BTreeMap;

use super::gaps::Gaps;
use super::text::count;
use super::{Mask, Report};
use crate::discovery::coverage::Status;
use crate::plan::{Change, Fate};
use crate::render::ClusterName;
use crate::rules::{Finding, Severity};

/// Objects by fate.
#[derive(Default)]
pub struct Tally(pub BTreeMap<Fate, usize>);

impl Tally {
    pub fn of<'a>(changes: impl IntoIterator<Item = &'a Change>) -> Self {
        let mut tally = Self::default();
        changes.into_iter().for_each(|change| *tally.0.entry(change.fate).or_default() += 1);
        tally
    }

    fn by_cluster<'a>(changes: impl IntoIterator<Item = &'a Change>, mask: &Mask) -> BTreeMap<ClusterName, Self> {
        let mut clusters = BTreeMap::<_, Self>::new();
        for change in changes {
            *clusters.entry(mask.cluster(&change.cluster)).or_default().0.entry(change.fate).or_default() += 1;
        }
        clusters
    }

    pub fn sum<'a>(tallies: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut sum = Self::default();
        for (fate, number) in tallies.into_iter().flat_map(|tally| &tally.0) {
            *sum.0.entry(*fate).or_default() += number;
        }
        sum
    }

    pub fn worst(&self) -> Option<Fate> {
        self.0.keys().next_back().copied()
    }

    /// As in `2 deleted, 1 added`, the worst first.
    pub fn phrase(&self) -> String {
        let parts: Vec<_> = self.0.iter().rev().map(|(fate, number)| format!("{number} {}", fate.as_str())).collect();
        parts.join(", ")
    }
}

pub struct Summary {
    /// The clusters in which anything differs.
    pub clusters: BTreeMap<ClusterName, Tally>,
    pub total: Tally,
    pub errors: usize,
    pub warnings: usize,
    pub allowed: usize,
    /// Those of the warnings that a report gives only as a clause.
    quiet: usize,
    /// At head.
    pub gaps: Gaps,
    older: usize,
    /// The changed manifest files that are not applied, as a clause.
    files: Option<String>,
    /// What was checked, as in `12 objects in clusters/prod`.
    scope: String,
    is_audit: bool,
    /// Some changed file may be applied by an owner that was not seen.
    has_unread_files: bool,
}

impl Summary {
    pub fn new(report: Report, findings: &[Finding], mask: &Mask) -> Self {
        let clusters = Tally::by_cluster(report.plan.iter().flat_map(|plan| &plan.changes), mask);
        let owners = report.head.owners();
        let objects = owners.iter().map(|owner| owner.inventory.objects.len()).sum();
        Self {
            total: Tally::sum(clusters.values()),
            clusters,
            errors: report.verdict.open(Severity::Error),
            warnings: report.verdict.open(Severity::Warning),
            allowed: findings.iter().filter(|finding| finding.allowed).count(),
            quiet: findings
                .iter()
                .filter(|finding| finding.is_quiet && !finding.allowed && finding.severity == Severity::Warning)
                .count(),
            gaps: Gaps::new(report.head, mask),
            files: (report.plan.map(|plan| &plan.fallback.files).filter(|files| !files.is_empty()))
                .map(|files| format!("it touches {}", super::coverage::tally(files))),
            older: report.verdict.older,
            scope: format!("{} in {}", count(objects, "object"), mask.text(&cluster_phrase(report.head.clusters()))),
            has_unread_files: report
                .plan
                .iter()
                .flat_map(|plan| &plan.fallback.files)
                .any(|(_, it)| *it >= Status::Unseen),
            is_audit: report.plan.is_none(),
        }
    }

    /// What the change does, or what the audit covered.
    pub fn headline(&self) -> String {
        let changes = format!("{} in {}", self.total.phrase(), cluster_phrase(self.clusters.keys()));
        match self.total.worst() {
            _ if self.is_audit => format!("audited {}", self.scope),
            None if !self.gaps.unbuilt.is_empty() || self.has_unread_files => {
                format!("no known change among {}", self.scope)
            }
            None => format!("nothing changes among {}", self.scope),
            Some(fate) if fate.is_lost() => changes,
            Some(_) => format!("nothing deleted; {changes}"),
        }
    }

    /// The first line of a full report.
    pub fn opening(&self) -> String {
        if self.is_audit { format!("Audit: {}", self.scope) } else { format!("Plan: {}", self.headline()) }
    }

    /// As in `2 errors, 1 warning`.
    pub fn findings_phrase(&self) -> String {
        let counts =
            [(self.errors, "error"), (self.warnings - self.quiet, "warning"), (self.allowed, "acknowledged finding")];
        let parts: Vec<_> = counts.iter().filter(|(number, _)| *number > 0).map(|(n, noun)| count(*n, noun)).collect();
        if parts.is_empty() { "no findings".into() } else { parts.join(", ") }
    }

    /// What the verdict does not cover, a clause each.
    pub fn caveats(&self) -> Vec<String> {
        let mut clauses = Vec::from_iter(self.files.clone());
        clauses.extend(self.gaps.clauses());
        if self.older > 0 {
            clauses.push(format!("{} (see `prunelint audit`)", count(self.older, "older finding")));
        }
        clauses
    }

    /// The caveats as bare counts. They are the same for change after change, so advice would only be noise.
    pub fn standing_counts(&self) -> Vec<String> {
        let counts = [
            (self.gaps.unbuilt.len(), "owner", " not building"),
            (self.gaps.unseen.len(), "input", " not seen"),
            (self.older, "older finding", ""),
        ];
        let counts = counts.iter().filter(|(number, ..)| *number > 0);
        self.files.iter().cloned().chain(counts.map(|(number, noun, rest)| count(*number, noun) + rest)).collect()
    }
}

/// One cluster by its name, several by their number.
pub fn cluster_phrase<'a>(clusters: impl IntoIterator<Item = &'a ClusterName>) -> String {
    match clusters.into_iter().collect::<Vec<_>>().as_slice() {
        [only] if *only == "." => "the cluster".into(),
        [only] => only.to_string(),
        several => count(several.len(), "cluster"),
    }
}
