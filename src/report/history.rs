//! The report of `history`: a line for each stopped commit, and a summary by rule.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use ecow::EcoString;
use serde::Serialize;

use super::digest::severity_name;
use super::json::VERSION;
use super::text::{clipped, count, printable, to_json};
use crate::rules::Verdict;

#[derive(Default)]
pub struct History {
    /// Oldest first.
    pub commits: Vec<Judged>,
}

#[derive(Serialize)]
pub struct Judged {
    commit: String,
    subject: String,
    /// As `check` would exit.
    status: u8,
    /// Why it could not be checked.
    #[serde(skip_serializing_if = "Option::is_none")]
    failure: Option<String>,
    findings: Vec<Brief>,
}

#[derive(Serialize)]
struct Brief {
    rule: EcoString,
    severity: &'static str,
    allowed: bool,
    message: String,
    objects: Vec<String>,
    file: &'static str,
    line: u32,
}

#[derive(Default, Serialize)]
struct Tally {
    errors: usize,
    warnings: usize,
}

impl Judged {
    pub fn new(commit: String, subject: String, verdict: Result<Verdict, String>) -> Self {
        let (status, failure, findings) = match verdict {
            Ok(verdict) => (verdict.fails.into(), None, verdict.findings),
            Err(cause) => (2, Some(cause), Vec::new()),
        };
        let findings = findings.into_iter().map(|finding| Brief {
            rule: finding.rule,
            severity: severity_name(finding.severity),
            allowed: finding.allowed,
            message: finding.message,
            objects: finding.subjects.iter().map(|subject| subject.id.to_string()).collect(),
            file: finding.place.span.file.as_str(),
            line: finding.place.span.line,
        });
        Self { commit, subject, status, failure, findings: findings.collect() }
    }

    fn rules(&self, severity: &str) -> BTreeSet<&str> {
        self.findings.iter().filter(|it| !it.allowed && it.severity == severity).map(|it| it.rule.as_str()).collect()
    }
}

impl History {
    pub fn human(&self) -> String {
        let mut text = String::new();
        for commit in self.commits.iter().filter(|commit| commit.status != 0) {
            let rules =
                ["error", "warning"].map(|severity| commit.rules(severity)).into_iter().find(|rules| !rules.is_empty());
            let why = commit.failure.clone().unwrap_or_else(|| Vec::from_iter(rules.unwrap_or_default()).join(", "));
            let subject = clipped(&commit.subject, 60);
            _ = writeln!(text, "{:.10} {} [{}]", commit.commit, printable(&subject), printable(&why));
        }
        let (stopped, unchecked) = (self.count(1), self.count(2));
        let gap = if text.is_empty() { "" } else { "\n" };
        _ = write!(text, "{gap}The gate would have stopped {stopped} of {}", count(self.commits.len(), "commit"));
        _ = if unchecked > 0 { writeln!(text, "; {unchecked} could not be checked.") } else { writeln!(text, ".") };
        let tallies = self.tallies();
        if !tallies.is_empty() {
            _ = writeln!(text, "\n{:<24}{:>10}{:>12}", "commits by rule", "as error", "as warning");
        }
        for (rule, Tally { errors, warnings }) in tallies {
            _ = writeln!(text, "{:<24}{errors:>10}{warnings:>12}", printable(rule));
        }
        text
    }

    pub fn json(&self) -> String {
        let summary = serde_json::json!({"commits": self.commits.len(), "stopped": self.count(1), "unchecked": self.count(2), "rules": self.tallies()});
        to_json(&serde_json::json!({"version": VERSION, "summary": summary, "commits": self.commits}))
    }

    fn count(&self, status: u8) -> usize {
        self.commits.iter().filter(|commit| commit.status == status).count()
    }

    fn tallies(&self) -> BTreeMap<&str, Tally> {
        let mut tallies = BTreeMap::<_, Tally>::new();
        for commit in &self.commits {
            commit.rules("error").into_iter().for_each(|rule| tallies.entry(rule).or_default().errors += 1);
            commit.rules("warning").into_iter().for_each(|rule| tallies.entry(rule).or_default().warnings += 1);
        }
        tallies
    }
}
