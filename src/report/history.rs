//! The report of `history`: a line for each stopped commit, and a summary by rule.

use ecow::EcoString;

use super::prelude::*;
use crate::rules::Verdict;

/// Oldest first.
pub struct History(pub Vec<CommitResult>);

#[derive(Serialize)]
pub struct CommitResult {
    commit: String,
    subject: String,
    /// As `check` would exit.
    status: u8,
    /// Why it could not be checked.
    #[serde(skip_serializing_if = "Option::is_none")]
    failure: Option<String>,
    findings: Vec<Json>,
    /// The rules with a finding that is not acknowledged.
    #[serde(skip)]
    rules: BTreeSet<(Severity, EcoString)>,
}

#[derive(Default, Serialize)]
struct Tally {
    errors: usize,
    warnings: usize,
}

impl CommitResult {
    pub fn new(commit: String, subject: String, verdict: Result<Verdict, String>) -> Self {
        let (status, failure, findings) = match verdict {
            Ok(verdict) => (verdict.fails.into(), None, verdict.findings),
            Err(cause) => (2, Some(cause), Vec::new()),
        };
        let brief = |Finding { rule, severity, allowed, message, subjects, place, .. }: &Finding| {
            json!({
                "rule": rule, "severity": severity.as_str(), "allowed": allowed, "message": message,
                "objects": Vec::from_iter(subjects.iter().map(|subject| subject.id.to_string())),
                "file": place.span.file.as_str(), "line": place.span.line,
            })
        };
        let rules = findings.iter().filter(|it| !it.allowed).map(|it| (it.severity, it.rule.clone())).collect();
        Self { commit, subject, status, failure, findings: findings.iter().map(brief).collect(), rules }
    }
}

impl History {
    pub fn human(&self) -> String {
        let mut text = String::new();
        for commit in self.0.iter().filter(|commit| commit.status != 0) {
            let worst = commit.rules.last().map(|(severity, _)| severity);
            let rules = commit.rules.iter().filter(|(severity, _)| Some(severity) == worst).map(|(_, rule)| &**rule);
            let why = commit.failure.clone().unwrap_or_else(|| Vec::from_iter(rules).join(", "));
            let subject = clipped(&commit.subject, 60);
            _ = writeln!(text, "{:.10} {} [{}]", commit.commit, printable(&subject), printable(&why));
        }
        let (stopped, unchecked) = (self.count(1), self.count(2));
        let gap = if text.is_empty() { "" } else { "\n" };
        _ = write!(text, "{gap}The gate would have stopped {stopped} of {}", count(self.0.len(), "commit"));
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
        let (stopped, unchecked, rules) = (self.count(1), self.count(2), self.tallies());
        let summary = json!({"commits": self.0.len(), "stopped": stopped, "unchecked": unchecked, "rules": rules});
        to_json(&json!({"version": VERSION, "summary": summary, "commits": self.0}))
    }

    fn count(&self, status: u8) -> usize {
        self.0.iter().filter(|commit| commit.status == status).count()
    }

    fn tallies(&self) -> BTreeMap<&str, Tally> {
        let mut tallies = BTreeMap::<_, Tally>::new();
        for (severity, rule) in self.0.iter().flat_map(|commit| &commit.rules) {
            let tally = tallies.entry(rule.as_str()).or_default();
            *if *severity == Severity::Error { &mut tally.errors } else { &mut tally.warnings } += 1;
        }
        tallies
    }
}
