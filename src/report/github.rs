//! Workflow commands, which GitHub Actions shows as annotations.

use super::prelude::*;

pub fn write(masked: &MaskedReport) -> String {
    if masked.report.is_routine() {
        return format!("Passed: {}\n", printable(&masked.one_line()));
    }
    let shown = masked.findings.iter().filter(|finding| !masked.is_minor(finding));
    let mut out: String = shown.map(annotation).collect();
    out.extend(masked.notes.iter().map(|note| plain_annotation("notice", note)));
    let verdict = if masked.report.verdict.fails { "Failed" } else { "Passed" };
    out + &format!("{verdict}: {}; {}\n", masked.findings_phrase(), printable(&masked.one_line()))
}

/// One that belongs to no file. `level` is `notice`, `warning` or `error`.
pub fn plain_annotation(level: &str, text: &str) -> String {
    format!("::{level} title=prunelint::{}\n", data(text))
}

fn annotation(finding: &Finding) -> String {
    let level = if finding.allowed { "notice" } else { finding.severity.as_str() };
    let span = finding.place.span;
    // An annotation is drawn on head's file, where a line of base's would be some other line.
    let line = if finding.place.side == Side::Head { format!(",line={}", span.line) } else { String::new() };
    let title = format!("prunelint {}{}", finding.rule, if finding.allowed { " (acknowledged)" } else { "" });
    let message: Vec<_> = plain_lines(finding).iter().map(|line| data(line)).collect();
    let (title, message) = (property(&title), message.join("%0A"));
    match span.file.is_in_another_source() {
        true => format!("::{level} title={title}::{}: {message}\n", data(&span.to_string())),
        false => format!("::{level} file={}{line},title={title}::{message}\n", property(span.file.as_str())),
    }
}

fn data(text: &str) -> String {
    printable(text).replace('%', "%25")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
