//! SARIF 2.1.0, within the limits of GitHub's code scanning.

use super::prelude::*;
use crate::rules::catalogue;

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const LONGEST_DESCRIPTION: usize = 1024;

pub fn write(masked: &MaskedReport) -> String {
    // Code scanning ignores `suppressions`, and closes an alert only when its result is gone.
    let open: Vec<_> = masked.findings.iter().zip(masked.fingerprints()).filter(|(it, _)| !it.allowed).collect();
    let ids = distinct(open.iter().map(|(finding, _)| finding.rule.as_str()));
    // A driver must describe some rule even when nothing is found.
    let ids = if ids.is_empty() { vec![catalogue::RULES[0].id] } else { ids };
    let results = open.iter().map(|(finding, fingerprint)| {
        result(finding, ids.iter().position(|id| finding.rule == *id).unwrap_or_default(), fingerprint)
    });
    let remarks = masked.remarks();
    let notifications: Vec<_> =
        remarks.iter().map(|it| json!({"level": "note", "message": {"text": plain(it)}})).collect();
    to_json(&json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "prunelint",
                "semanticVersion": env!("CARGO_PKG_VERSION"),
                "rules": ids.iter().map(|id| rule(id)).collect::<Vec<_>>(),
            }},
            "invocations": [{"executionSuccessful": true, "toolExecutionNotifications": notifications}],
            "results": results.collect::<Vec<_>>(),
        }],
    }))
}

fn rule(id: &str) -> Json {
    const CUSTOM: &str = "A custom rule from the repository's prunelint config";
    let page = catalogue::find(id).map(catalogue::Rule::page);
    let (summary, explanation) = page.map_or((CUSTOM, CUSTOM), |page| (&page.summary, page.explanation.trim()));
    let opening = explanation.split("\n\n").next().unwrap_or(explanation).replace('\n', " ");
    json!({
        "id": id,
        "shortDescription": {"text": summary},
        "fullDescription": {"text": clipped(&opening, LONGEST_DESCRIPTION)},
        "help": {"text": explanation, "markdown": explanation},
    })
}

fn result(finding: &Finding, rule_index: usize, fingerprint: &str) -> Json {
    let span = finding.place.span;
    // Results are drawn on head's files, where a line of base's would be some other line.
    let line = if finding.place.side == Side::Head { span.line } else { 1 };
    let message: Vec<_> = plain_lines(finding).iter().map(|line| plain(line)).collect();
    json!({
        "ruleId": finding.rule,
        "ruleIndex": rule_index,
        "level": if finding.is_quiet { "note" } else { finding.severity.as_str() },
        "message": {"text": message.join("\n")},
        "locations": [{"physicalLocation": {
            "artifactLocation": {"uri": uri(span.file.as_str()), "uriBaseId": "%SRCROOT%"},
            "region": {"startLine": line},
        }}],
        "partialFingerprints": {"prunelint/v1": fingerprint},
    })
}

/// Even plain text has links in SARIF, written as in Markdown.
fn plain(text: &str) -> String {
    printable(text).replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]")
}

fn uri(file: &str) -> String {
    let name =
        |name: &str| url::form_urlencoded::byte_serialize(name.as_bytes()).collect::<String>().replace('+', "%20");
    crate::snapshot::path::display(file).split('/').map(name).collect::<Vec<_>>().join("/")
}
