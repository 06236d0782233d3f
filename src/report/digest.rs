//! The verdict as every format sees it: masked, and counted.

use foldhash::HashMap;
use sha2::{Digest as _, Sha256};

use super::summary::Summary;
use super::text::{count, distinct, sentence, shortened};
use super::{Mask, Report};
use crate::basics::grouped_as_met;
use crate::basics::hex;
use crate::plan::{Side, Step};
use crate::rules::{Finding, Severity, Subject, TRAILER};

pub struct Digest<'a> {
    pub report: Report<'a>,
    pub mask: Mask,
    pub findings: Vec<Finding>,
    pub notes: Vec<String>,
    pub summary: Summary,
    /// There are several clusters, so an object needs its own named.
    pub names_clusters: bool,
}

impl<'a> Digest<'a> {
    pub fn new(report: Report<'a>) -> Self {
        let mask = Mask::new(report.fleets());
        let findings: Vec<_> = report.verdict.findings.iter().map(|finding| masked(finding, &mask)).collect();
        let notes = report.verdict.notes.iter().map(String::as_str).chain(report.occasion.remark());
        let notes = notes.map(|note| mask.text(note).into_owned()).collect();
        let summary = Summary::new(report, &findings, &mask);
        let names_clusters = summary.clusters.len() > 1 || report.head.clusters().len() > 1;
        Self { report, mask, findings, notes, summary, names_clusters }
    }

    /// Whether the finding is routine, and so told only as a clause.
    pub fn is_aside(&self, finding: &Finding) -> bool {
        finding.is_quiet && !self.is_failing(finding)
    }

    /// The notes, and a clause for each thing that the verdict does not cover.
    pub fn remarks(&self) -> Vec<String> {
        [self.notes_and_asides(), self.summary.caveats()].concat()
    }

    fn notes_and_asides(&self) -> Vec<String> {
        let asides =
            grouped_as_met(self.findings.iter().filter(|finding| self.is_aside(finding)), |finding| &finding.rule);
        let clause = |findings: &Vec<&Finding>| {
            let rule = &findings[0].rule;
            match distinct(findings.iter().flat_map(|finding| &finding.subjects).map(|subject| &subject.id))[..] {
                [id] => format!("{rule} change to `{id}`"),
                _ => count(findings.len(), &format!("{rule} change")),
            }
        };
        self.notes.iter().cloned().chain(asides.iter().map(clause)).collect()
    }

    /// The headline and the remarks in brief, which is all that there is to say of a routine change.
    pub fn one_line(&self) -> String {
        [vec![self.summary.headline()], self.notes_and_asides(), self.summary.standing_counts()].concat().join("; ")
    }

    /// Whether the finding is one of those that fail the gate.
    pub fn is_failing(&self, finding: &Finding) -> bool {
        !finding.allowed && (finding.severity == Severity::Error || self.report.verdict.fails_on_warnings)
    }

    /// The patterns that acknowledge all that fails the gate. An audit has no change to acknowledge.
    pub fn offered_patterns(&self) -> Vec<&str> {
        let is_offered = |finding: &&Finding| self.report.plan.is_some() && self.is_failing(finding);
        let patterns = self.findings.iter().filter(is_offered).flat_map(|it| &it.acknowledge);
        distinct(patterns.map(String::as_str))
    }

    /// The same, as lines of a message.
    pub fn trailers(&self) -> Vec<String> {
        self.offered_patterns().into_iter().map(|pattern| format!("{TRAILER}: {pattern}")).collect()
    }

    /// An identity for each finding, in order, that no edit elsewhere in its file changes.
    pub fn fingerprints(&self) -> Vec<String> {
        let mut occurrences = HashMap::<String, usize>::default();
        let fingerprint = |finding: &Finding| {
            let subjects = finding.subjects.iter().map(|it| format!("\0{}\0{}\0{}", it.cluster, it.id.group, it.id));
            let identity = format!("{}\0{}{}", finding.rule, finding.place.span.file, subjects.collect::<String>());
            let hasher = Sha256::new_with_prefix(&identity);
            let occurrence = occurrences.entry(identity).and_modify(|seen| *seen += 1).or_default();
            let hash = hasher.chain_update(format!("\0{occurrence}")).finalize();
            hex(&hash[..16])
        };
        self.findings.iter().map(fingerprint).collect()
    }
}

pub fn severity_name(severity: Severity) -> &'static str {
    match severity {
        Severity::Warning => "warning",
        Severity::Error => "error",
    }
}

/// What to say after a place whose line may be gone.
pub fn side_remark(side: Side) -> &'static str {
    if side == Side::Base { " (before the change)" } else { "" }
}

/// A finding as lines of plain text, for a format that has one field for it all. They are not yet printable.
pub fn plain_lines(finding: &Finding) -> Vec<String> {
    const LISTED: usize = 10;
    let mut lines = vec![sentence(&finding.message)];
    if finding.place.side == Side::Base {
        lines.push(format!("At {}{}: {}", finding.place.span, side_remark(Side::Base), sentence(&finding.label)));
    }
    lines.extend(finding.chain.iter().map(|link| sentence(link)));
    let objects = distinct(finding.subjects.iter().map(|subject| (&subject.id, subject.fate)));
    let (listed, more) = shortened(&objects, LISTED);
    lines.extend(listed.iter().filter_map(|(id, fate)| Some(format!("- {id}: {}", fate.as_ref()?.as_str()))));
    lines.extend((more > 0).then(|| format!("- and {more} more")));
    lines.extend(finding.remedy.iter().map(|step| sentence(step)));
    if !finding.acknowledge.is_empty() {
        lines.push("If it is intended, acknowledge it with:".into());
        lines.extend(finding.acknowledge.iter().map(|pattern| format!("{TRAILER}: {pattern}")));
    }
    lines
}

fn masked(finding: &Finding, mask: &Mask) -> Finding {
    let mut finding = finding.clone();
    let Finding { message, label, chain, remedy, acknowledge, subjects, .. } = &mut finding;
    for text in [message, label].into_iter().chain(chain).chain(remedy).chain(acknowledge) {
        *text = mask.text(text).into_owned();
    }
    for Subject { cluster, id, holds, steps, .. } in subjects {
        *cluster = mask.cluster(cluster);
        *holds = holds.as_ref().map(|holds| mask.text(holds).into());
        for id in steps.iter_mut().filter_map(actor).chain([id]) {
            *id = mask.id(id);
        }
    }
    finding
}

fn actor(step: &mut Step) -> Option<&mut crate::manifest::ObjectId> {
    match step {
        Step::Pruned(id)
        | Step::Dropped(id)
        | Step::PrunedByOldSpec(id)
        | Step::PrunedMidway(id)
        | Step::Cascade(id)
        | Step::Released(id)
        | Step::Reinstalled(id)
        | Step::Redirected(id)
        | Step::Forced(id)
        | Step::Hooked(id)
        | Step::ScaledDown(id)
        | Step::Contained(id) => Some(id),
        Step::Waits(_) => None,
    }
}
