//! A pull request's comment: the verdict and the losses first, then the rendered diff, and the details folded.

mod diff;
pub mod inline;
mod losses;

use inline::{block, code, prose};

use super::diff::Diff;
use super::excerpt::Excerpt;
use super::mermaid;
use super::prelude::*;
use crate::limits;

/// GitHub takes 65,536 characters, and whoever posts this adds a marker.
const LONGEST_COMMENT: usize = 65_000;
/// GitHub takes 1 MiB.
const LONGEST_SUMMARY: usize = 1_000_000;
const GROUPS_IN_SIGHT: usize = 5;
const EXCERPT_WIDTH: usize = 110;

/// How much of each part is shown. Errors are cut last, and even then each is counted.
#[derive(Clone, Copy)]
struct Budget {
    /// Folded rows, and findings that pass.
    extras: usize,
    /// Lines to paste, which work only if all are there.
    trailers: usize,
    /// With `Some`, failing findings are only places, and this many of each rule.
    places: Option<usize>,
}

/// What the text is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Markdown {
    /// A routine change is one line.
    Comment,
    CommentWithDiff,
    JobSummary,
}

/// The rendered diff gets the room that the verdict leaves.
pub fn write(masked: &MaskedReport, purpose: Markdown) -> String {
    let verdict = verdict(masked);
    let Some(plan) = masked.report.plan.filter(|_| purpose != Markdown::Comment || !masked.report.is_routine()) else {
        return verdict;
    };
    let limit = if purpose == Markdown::JobSummary { LONGEST_SUMMARY } else { LONGEST_COMMENT };
    let diff = diff::write(&Diff::for_comment(plan), masked.names_clusters, limit.saturating_sub(verdict.len() + 1));
    format!("{verdict}\n{diff}").trim_end().to_owned() + "\n"
}

fn verdict(masked: &MaskedReport) -> String {
    if masked.report.is_routine() {
        return format!("✅ **prunelint passed:** {}\n", prose(&masked.one_line()));
    }
    let shown = masked.findings.iter().filter(|finding| !masked.is_minor(finding));
    let (failing, passing): (Vec<_>, _) = shown.partition(|finding| masked.is_failing(finding));
    let mut rows = Row::all(&masked.findings);
    rows.retain(|row| row.subject.fate >= Some(Fate::Moved));
    let comment = Comment { masked, failing: FindingGroup::all(failing), passing, rows };
    let trailers = limits::ACKNOWLEDGEMENTS;
    let generous = [400, 100, 25, 5].map(|extras| Budget { extras, trailers, places: None });
    let tight = [2000, 1000, 500, 200, 50, 10].map(|places| Budget { extras: 5, trailers, places: Some(places) });
    let last = Budget { extras: 5, trailers: 20, places: Some(10) };
    let mut versions = generous.into_iter().chain(tight).chain([last]).map(|budget| comment.version(budget));
    versions.find(|version| version.len() <= LONGEST_COMMENT).unwrap_or_else(|| comment.verdict())
}

struct Comment<'a> {
    masked: &'a MaskedReport<'a>,
    failing: Vec<FindingGroup<'a>>,
    passing: Vec<&'a Finding>,
    rows: Vec<Row<'a>>,
}

impl Comment<'_> {
    fn version(&self, budget: Budget) -> String {
        let failures = budget.places.map_or_else(|| self.groups(budget), |limit| self.places(limit));
        let diagram = mermaid::diagram(&self.failing).map(|lines| block("mermaid", &lines)).unwrap_or_default();
        let losses = losses::losses(&self.rows, budget.extras, self.masked.names_clusters);
        let parts = [self.verdict(), losses, diagram, failures, self.trailers(budget), self.remarks(budget)];
        parts.concat().trim_end().to_owned() + "\n"
    }

    fn verdict(&self) -> String {
        let (masked, verdict) = (self.masked, self.masked.report.verdict);
        let passed = if verdict.open(Severity::Warning) > 0 { "⚠️" } else { "✅" };
        let (sign, word) = if verdict.fails { ("❌", "failed") } else { (passed, "passed") };
        format!("### {sign} prunelint {word}: {}\n\n{}.\n\n", masked.findings_phrase(), prose(&masked.opening()))
    }

    fn groups(&self, budget: Budget) -> String {
        let (shown, more) = shortened(&self.failing, GROUPS_IN_SIGHT.min(budget.extras / 5));
        let rest = self.failing[shown.len()..].iter().flat_map(|group| &group.findings);
        let rest: String = rest.map(|finding| item(finding)).collect();
        shown.iter().map(|group| self.group(group)).collect::<String>()
            + &folded(&count(more, "more cause"), &(rest + "\n"))
    }

    fn group(&self, group: &FindingGroup) -> String {
        let (at, label) = (group.place(), prose(&group.lead().label));
        let colon = if label.is_empty() { "" } else { ": " };
        let mut out = format!("**{}{}**{colon}{label}\n\n", code(&at.span.to_string()), side_remark(at.side));
        for finding in &group.findings {
            _ = writeln!(out, "- **{}**: {}", prose(&finding.rule), prose(&sentence(&finding.message)));
        }
        let mut details = self.excerpt(group.place()).unwrap_or_default();
        details += &list("How it happens", group.chain(), "1.");
        details += &list(group.remedy_title(), &group.remedies(), "-");
        out + "\n" + &folded("The line, and what to do", &details)
    }

    fn excerpt(&self, place: Place) -> Option<String> {
        let Excerpt { first, lines, focus } = Excerpt::at(self.masked, place, EXCERPT_WIDTH)?;
        let sign = if place.side == Side::Base { '-' } else { '!' };
        let digits = (first + lines.len()).to_string().len();
        let line =
            |(index, line)| format!("{} {:digits$} │ {line}", if index == focus { sign } else { ' ' }, first + index);
        Some(block("diff", &lines.iter().enumerate().map(line).collect::<Vec<_>>()))
    }

    fn places(&self, limit: usize) -> String {
        let by_rule = grouped_as_met(self.failing.iter().flat_map(|group| &group.findings), |finding| &finding.rule);
        let rule = |findings: &Vec<&&Finding>| {
            let (listed, more) = shortened(findings, limit);
            let places: String = listed.iter().map(|it| format!("- {}\n", code(&it.place.span.to_string()))).collect();
            let first = findings[0];
            let title = format!("**{}**, {}", prose(&first.rule), count(findings.len(), first.severity.as_str()));
            let example = prose(&sentence(&first.message));
            format!("{title}. The first: {example}\n\n{}", folded("Where", &(places + "\n" + &and_more(more, "place"))))
        };
        by_rule.iter().map(rule).collect()
    }

    fn trailers(&self, budget: Budget) -> String {
        let trailers = self.masked.trailers();
        if trailers.is_empty() {
            return String::new();
        }
        let (listed, more) = shortened(&trailers, budget.trailers);
        let advice = "**If this is intended,** say so in the pull request's description or in a commit message:";
        format!("{advice}\n\n{}{}", block("text", listed), and_more(more, "line"))
    }

    fn remarks(&self, budget: Budget) -> String {
        let (listed, more) = shortened(&self.passing, budget.extras);
        let items = listed.iter().map(|finding| item(finding)).collect::<String>() + "\n" + &and_more(more, "finding");
        let is_all_there_is = self.failing.is_empty() && self.passing.len() <= GROUPS_IN_SIGHT;
        let title = format!("{} not failing the check", count(self.passing.len(), "finding"));
        let mut out = if is_all_there_is { items } else { folded(&title, &items) };
        let remarks = self.masked.remarks();
        let remarks: Vec<_> = remarks.iter().take(budget.extras).map(|it| prose(&sentence(&capitalised(it)))).collect();
        if !remarks.is_empty() {
            _ = writeln!(out, "<sub>{}</sub>", remarks.join(" "));
        }
        out
    }
}

fn item(finding: &Finding) -> String {
    let standing = if finding.allowed { "acknowledged" } else { finding.severity.as_str() };
    let (rule, message) = (prose(&finding.rule), prose(&sentence(&finding.message)));
    format!("- **{rule}** ({standing}) at {}: {message}\n", code(&finding.place.span.to_string()))
}

fn list(title: &str, items: &[String], bullet: &str) -> String {
    let body: String = items.iter().map(|item| format!("{bullet} {}\n", prose(&sentence(item)))).collect();
    if body.is_empty() { body } else { format!("**{title}**\n\n{body}\n") }
}

fn folded(title: &str, body: &str) -> String {
    match body.trim() {
        "" => String::new(),
        body => format!("<details><summary>{title}</summary>\n\n{body}\n\n</details>\n\n"),
    }
}

fn and_more(number: usize, noun: &str) -> String {
    match number {
        0 => String::new(),
        _ => format!("And {}; `--format json` lists all.\n\n", count(number, &format!("more {noun}"))),
    }
}
