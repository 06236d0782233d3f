//! The verdict as every format sees it: with secrets masked, and with its counts and headline.

use sha2::{Digest as _, Sha256};

use super::Report;
use super::prelude::*;
use super::tally::{Tally, cluster_phrase};
use super::unrendered::Unrendered;
use crate::basics::hex;
use crate::discovery::coverage::Status;

pub struct MaskedReport<'a> {
    pub report: Report<'a>,
    pub mask: Mask,
    pub findings: Vec<Finding>,
    pub notes: Vec<String>,
    /// The clusters in which anything differs.
    pub clusters: BTreeMap<ClusterName, Tally>,
    pub total: Tally,
    /// At head.
    pub unrendered: Unrendered,
    /// There are several clusters, so an object needs its own named.
    pub names_clusters: bool,
}

impl<'a> MaskedReport<'a> {
    pub fn new(report: Report<'a>) -> Self {
        let mask = Mask::new(report.fleets());
        let findings: Vec<_> = report.verdict.findings.iter().map(|finding| masked_finding(finding, &mask)).collect();
        let notes = report.verdict.notes.iter().map(String::as_str).chain(report.run_kind.remark());
        let notes = notes.map(|note| mask.text(note).into_owned()).collect();
        let mut clusters = BTreeMap::<_, Tally>::new();
        report.changes().iter().for_each(|it| clusters.entry(mask.cluster(&it.cluster)).or_default().add(it.fate));
        let names_clusters = clusters.len() > 1 || report.head.clusters().len() > 1;
        let (total, unrendered) = (Tally::of(report.changes()), Unrendered::new(report.head, &mask));
        Self { report, mask, findings, notes, clusters, total, unrendered, names_clusters }
    }

    /// What was checked, as in `12 objects in clusters/prod`.
    fn scope(&self) -> String {
        let owners = self.report.head.owners().iter().filter(|it| self.report.verdict.clusters.contains(&it.cluster));
        let objects = owners.map(|owner| owner.inventory.objects.len()).sum();
        format!("{} in {}", count(objects, "object"), self.mask.text(&cluster_phrase(&self.report.verdict.clusters)))
    }

    /// What the change does, or what the audit covered.
    fn headline(&self) -> String {
        let changes = format!("{} in {}", self.total.phrase(), cluster_phrase(self.clusters.keys()));
        let has_unread_files = self.report.unapplied_files().iter().any(|(_, status)| *status >= Status::Unseen);
        match self.total.worst() {
            _ if self.report.plan.is_none() => format!("audited {}", self.scope()),
            None if has_unread_files || !self.unrendered.unbuilt.is_empty() => {
                format!("no known change among {}", self.scope())
            }
            None => format!("nothing changes among {}", self.scope()),
            Some(fate) if fate.is_lost() => changes,
            Some(_) => format!("nothing deleted; {changes}"),
        }
    }

    /// The first line of a full report.
    pub fn opening(&self) -> String {
        self.report.plan.map_or_else(|| format!("Audit: {}", self.scope()), |_| format!("Plan: {}", self.headline()))
    }

    /// As in `2 errors, 1 warning`.
    pub fn findings_phrase(&self) -> String {
        let is_warning = |it: &&Finding| !it.allowed && !it.is_quiet && it.severity == Severity::Warning;
        let (errors, warnings) =
            (self.report.verdict.open(Severity::Error), self.findings.iter().filter(is_warning).count());
        let counts = [(errors, "error"), (warnings, "warning"), (self.allowed(), "acknowledged finding")];
        let parts: Vec<_> = counts.iter().filter(|(number, _)| *number > 0).map(|(n, noun)| count(*n, noun)).collect();
        if parts.is_empty() { "no findings".into() } else { parts.join(", ") }
    }

    pub fn allowed(&self) -> usize {
        self.findings.iter().filter(|finding| finding.allowed).count()
    }

    /// Whether the finding is routine, and so shown only as a clause.
    pub fn is_minor(&self, finding: &Finding) -> bool {
        finding.is_quiet && !self.is_failing(finding)
    }

    /// The notes, and a clause for each thing that the verdict does not cover.
    pub fn remarks(&self) -> Vec<String> {
        let older = self.report.verdict.older;
        let older = (older > 0).then(|| format!("{} (see `prunelint audit`)", count(older, "older finding")));
        self.notes_and_minor_findings().chain(self.unrendered.clauses()).chain(older).collect()
    }

    fn notes_and_minor_findings(&self) -> impl Iterator<Item = String> {
        let minor =
            grouped_as_met(self.findings.iter().filter(|finding| self.is_minor(finding)), |finding| &finding.rule);
        let clause = |findings: Vec<&Finding>| {
            let rule = &findings[0].rule;
            match distinct(findings.iter().flat_map(|finding| &finding.subjects).map(|subject| &subject.id))[..] {
                [id] => format!("{rule} change to `{id}`"),
                _ => count(findings.len(), &format!("{rule} change")),
            }
        };
        let files = Some(self.report.unapplied_files()).filter(|files| !files.is_empty());
        let files = files.map(|files| format!("it touches {}", super::coverage::tally(files)));
        self.notes.iter().cloned().chain(minor.into_iter().map(clause)).chain(files)
    }

    /// The headline and the remarks in brief, which is all that there is to say of a routine change.
    pub fn one_line(&self) -> String {
        // These are the same for change after change, so they come without advice.
        let counts = [
            (self.unrendered.unbuilt.len(), "owner", " not building"),
            (self.unrendered.unseen.len(), "input", " not seen"),
            (self.report.verdict.older, "older finding", ""),
        ];
        let counts = counts.iter().filter(|(number, ..)| *number > 0).map(|(n, noun, rest)| count(*n, noun) + rest);
        Vec::from_iter([self.headline()].into_iter().chain(self.notes_and_minor_findings()).chain(counts)).join("; ")
    }

    /// Whether the finding is one of those that fail the gate.
    pub fn is_failing(&self, finding: &Finding) -> bool {
        self.report.verdict.is_failed_by(finding)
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

fn masked_finding(finding: &Finding, mask: &Mask) -> Finding {
    let mut finding = finding.clone();
    let Finding { message, label, chain, remedy, acknowledge, subjects, .. } = &mut finding;
    for text in [message, label].into_iter().chain(chain).chain(remedy).chain(acknowledge) {
        *text = mask.text(text).into_owned();
    }
    for Subject { cluster, id, holds, steps, .. } in subjects {
        *cluster = mask.cluster(cluster);
        *holds = holds.as_ref().map(|holds| mask.text(holds).into());
        for id in steps.iter_mut().map(|(actor, _)| actor).chain([id]) {
            *id = mask.id(id);
        }
    }
    finding
}
