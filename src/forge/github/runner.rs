//! What a step tells the runner: annotations, a summary and outputs.

use std::fs::OpenOptions;
use std::io::Write;

use crate::forge::variable;
use crate::report::{Format, Report, Terminal, plain_annotation};
use crate::rules::Severity;

/// The runner reads commands from stderr too, which leaves stdout to the report, in whatever `format`.
pub fn annotate(result: Result<Report, &str>, format: Format) {
    let text = match result {
        Ok(_) if format == Format::Github => return,
        Ok(report) => report.write(Format::Github, Terminal::PLAIN),
        Err(reason) => plain_annotation("error", reason),
    };
    let commands: String = text.split_inclusive('\n').filter(|line| line.starts_with("::")).collect();
    _ = std::io::stderr().write_all(commands.as_bytes());
}

pub fn summarise(markdown: &str) -> Result<(), String> {
    append("GITHUB_STEP_SUMMARY", markdown)
}

/// Only fixed words and numbers, so that a later step may paste them into a script.
pub fn set_outputs(report: Option<Report>) -> Result<(), String> {
    let Some(Report { verdict, plan, .. }) = report else { return append("GITHUB_OUTPUT", "result=error\n") };
    let result = if verdict.fails { "failed" } else { "passed" };
    let (errors, warnings) = (verdict.open(Severity::Error), verdict.open(Severity::Warning));
    let lost = plan.iter().flat_map(|plan| &plan.changes).filter(|change| change.fate.is_lost()).count();
    append("GITHUB_OUTPUT", &format!("result={result}\nerrors={errors}\nwarnings={warnings}\nlost={lost}\n"))
}

/// To the file that the variable names, if it names one.
fn append(name: &str, text: &str) -> Result<(), String> {
    let Some(path) = variable(name) else { return Ok(()) };
    let file = OpenOptions::new().create(true).append(true).open(path);
    file.and_then(|mut file| file.write_all(text.as_bytes())).map_err(|error| format!("cannot write `{name}`: {error}"))
}
