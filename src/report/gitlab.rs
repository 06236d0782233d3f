//! A GitLab code quality report.

use super::prelude::*;

pub fn write(masked: &MaskedReport) -> String {
    let entry = |(finding, fingerprint): (&Finding, String)| {
        json!({
            "description": printable(&finding.message),
            "check_name": finding.rule,
            "fingerprint": fingerprint,
            "severity": severity(finding),
            "location": {"path": finding.place.span.file.as_str(), "lines": {"begin": finding.place.span.line}},
        })
    };
    to_json(&masked.findings.iter().zip(masked.fingerprints()).map(entry).collect::<Vec<_>>())
}

fn severity(finding: &Finding) -> &'static str {
    match finding.severity {
        _ if finding.allowed || finding.is_quiet => "info",
        Severity::Warning => "minor",
        Severity::Error if finding.subjects.iter().any(|subject| subject.holds.is_some()) => "critical",
        Severity::Error => "major",
    }
}
