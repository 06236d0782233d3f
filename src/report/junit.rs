//! JUnit XML: a test for each finding, which fails if the finding fails the gate.

use super::prelude::*;

pub fn write(masked: &MaskedReport) -> String {
    let failures = masked.findings.iter().filter(|finding| masked.is_failing(finding)).count();
    // The plan is a test of its own, since some readers take a suite with none for a broken run.
    let counts = format!(r#"name="prunelint" tests="{}" failures="{failures}" errors="0""#, masked.findings.len() + 1);
    let cases: String = masked.findings.iter().map(|finding| case(finding, masked.is_failing(finding))).collect();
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
        masked.allowed(),
        escaped(&masked.one_line()),
    )
}

fn case(finding: &Finding, is_failing: bool) -> String {
    let (rule, message) = (escaped(&finding.rule), escaped(&finding.message));
    let details = Vec::from_iter(plain_lines(finding).iter().map(|line| escaped(line))).join("\n");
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

fn escaped(text: &str) -> String {
    printable(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
