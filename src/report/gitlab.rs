//! A GitLab code quality report.

use serde_json::json;

use super::digest::Digest;
use super::text::{printable, to_json};
use crate::rules::{Finding, Severity};

pub fn write(digest: &Digest) -> String {
    let entry = |(finding, fingerprint): (&Finding, String)| {
        json!({
            "description": printable(&finding.message),
            "check_name": finding.rule,
            "fingerprint": fingerprint,
            "severity": severity(finding),
            "location": {"path": finding.place.span.file.as_str(), "lines": {"begin": finding.place.span.line}},
        })
    };
    to_json(&digest.findings.iter().zip(digest.fingerprints()).map(entry).collect::<Vec<_>>())
}

fn severity(finding: &Finding) -> &'static str {
    match finding.severity {
        _ if finding.allowed || finding.is_quiet => "info",
        Severity::Warning => "minor",
        Severity::Error if finding.subjects.iter().any(|subject| subject.holds.is_some()) => "critical",
        Severity::Error => "major",
    }
}
