//! Findings that point at the same line are shown together.

use super::prelude::*;
use super::tally::cluster_phrase;

pub struct FindingGroup<'a> {
    /// Never empty, and the gravest first.
    pub findings: Vec<&'a Finding>,
}

/// An object, and the clusters in which it meets the same fate.
pub struct Row<'a> {
    pub subject: &'a Subject,
    pub clusters: Vec<&'a ClusterName>,
}

impl<'a> FindingGroup<'a> {
    /// In the order of their first findings.
    pub fn all(findings: impl IntoIterator<Item = &'a Finding>) -> Vec<Self> {
        let groups = grouped_as_met(findings, |finding| (finding.place, finding.allowed));
        groups.into_iter().map(|findings| Self { findings }).collect()
    }

    pub fn lead(&self) -> &'a Finding {
        self.findings[0]
    }

    pub fn place(&self) -> Place {
        self.lead().place
    }

    /// The chain of the finding with the most subjects.
    pub fn chain(&self) -> &'a [String] {
        let widest = self.findings.iter().rev().max_by_key(|it| (!it.chain.is_empty(), it.subjects.len()));
        widest.map_or(&[], |finding| &finding.chain)
    }

    /// A paragraph for each finding that has something to add.
    pub fn remedies(&self) -> Vec<String> {
        let mut said = HashSet::default();
        let paragraph = |finding: &&'a Finding| {
            Vec::from_iter(finding.remedy.iter().filter(|step| said.insert(*step)).map(|step| sentence(step))).join(" ")
        };
        self.findings.iter().map(paragraph).filter(|paragraph| !paragraph.is_empty()).collect()
    }

    pub fn remedy_title(&self) -> &'static str {
        let has_fates =
            self.findings.iter().flat_map(|finding| &finding.subjects).any(|subject| subject.fate.is_some());
        if has_fates { "The safe way" } else { "How to fix it" }
    }

    pub fn rows(&self) -> Vec<Row<'a>> {
        Row::all(self.findings.iter().copied())
    }
}

impl<'a> Row<'a> {
    /// Those that still need an answer first, and of them the stateful ones.
    pub fn all(findings: impl IntoIterator<Item = &'a Finding>) -> Vec<Self> {
        let subjects = findings.into_iter().flat_map(|finding| &finding.subjects);
        let row = |same: Vec<&'a Subject>| Self {
            subject: same.iter().find(|subject| subject.holds.is_some()).unwrap_or(&same[0]),
            clusters: distinct(same.iter().map(|subject| &subject.cluster)),
        };
        let mut rows: Vec<_> =
            grouped_as_met(subjects, |it| (&it.id, it.fate, it.allowed)).into_iter().map(row).collect();
        rows.sort_by_key(|row| (row.subject.allowed, row.subject.holds.is_none()));
        rows
    }

    /// Its fate, with whatever qualifies that.
    pub fn outcome(&self) -> String {
        let Subject { fate, race, allowed, .. } = self.subject;
        let words = [fate.map(|fate| fate.as_str()), race.then_some("in a race"), allowed.then_some("(acknowledged)")];
        words.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }

    pub fn cluster_phrase(&self) -> String {
        cluster_phrase(self.clusters.iter().copied())
    }
}

/// As in `15 Kustomization, 3 Service`, the commonest kinds first.
pub fn kinds_phrase<'a>(rows: impl IntoIterator<Item = &'a Row<'a>>) -> String {
    let mut kinds = grouped_as_met(rows, |row| &row.subject.id.kind);
    kinds.sort_by_key(|rows| std::cmp::Reverse(rows.len()));
    let (named, more) = shortened(&kinds, 4);
    let named = named.iter().map(|rows| format!("{} {}", rows.len(), rows[0].subject.id.kind));
    named.chain((more > 0).then(|| format!("and {more} other kinds"))).collect::<Vec<_>>().join(", ")
}
