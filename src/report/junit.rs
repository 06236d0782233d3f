//! JUnit XML: a test for each finding, which fails if the finding fails the gate.

use super::digest::{Digest, plain_lines};
use super::printable;
use crate::rules::Finding;

pub fn write(digest: &Digest) -> String {
    let failures = digest.findings.iter().filter(|finding| digest.is_failing(finding)).count();
    // The plan is a test of its own, since some readers take a suite with none for a broken run.
    let counts = format!(r#"name="prunelint" tests="{}" failures="{failures}" errors="0""#, digest.findings.len() + 1);
    let cases: String = digest.findings.iter().map(|finding| case(finding, digest.is_failing(finding))).collect();
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<testsuites {counts}>
  <testsuite {counts} skipped="{}">
    <testcase classname="prunelint" name="summary">
      <system-out>{}</system-out>
    </testcase>
{cases}  </testsuite>
</testsuites>
"#,
        digest.summary.allowed,
        escaped(&digest.one_line()),
    )
}

fn case(finding: &Finding, is_failing: bool) -> String {
    let (rule, message, details) = (escaped(&finding.rule), escaped(&finding.message), body(&plain_lines(finding)));
    let result = match (is_failing, finding.allowed) {
        (true, _) => format!(r#"<failure type="{rule}" message="{message}">{details}</failure>"#),
        (_, true) => format!(r#"<skipped message="acknowledged: {message}"/>"#),
        _ => format!("<system-out>{details}</system-out>"),
    };
    let (file, line) = (escaped(finding.place.span.file.as_str()), finding.place.span.line);
    let attributes =
        format!(r#"classname="prunelint.{rule}" name="{file}:{line}: {message}" file="{file}" line="{line}""#);
    format!("    <testcase {attributes}>\n      {result}\n    </testcase>\n")
}

fn body(lines: &[String]) -> String {
    lines.iter().map(|line| escaped(line)).collect::<Vec<_>>().join("\n")
}

fn escaped(text: &str) -> String {
    printable(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
