//! A pull request's comment: the verdict and the losses first, then the rendered diff, and the details folded.

mod diff;
pub mod inline;
mod losses;

use std::fmt::Write;

use inline::{block, code, prose};

use super::diff::Diff;
use super::digest::{Digest, severity_name, side_remark};
use super::excerpt::Excerpt;
use super::mermaid;
use super::story::{Row, Story};
use super::text::{capitalised, count, sentence, shortened};
use crate::basics::grouped_as_met;
use crate::limits;
use crate::plan::{Fate, Place, Side};
use crate::rules::Finding;

/// GitHub takes 65,536 characters, and whoever posts this adds a marker.
const LONGEST_COMMENT: usize = 65_000;
/// GitHub takes 1 MiB.
const LONGEST_SUMMARY: usize = 1_000_000;
const STORIES_IN_SIGHT: usize = 5;
const EXCERPT_WIDTH: usize = 110;

/// How much of each part there is room for. Errors give way last, and even then each is counted.
#[derive(Clone, Copy)]
struct Room {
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
pub fn write(digest: &Digest, purpose: Markdown) -> String {
    let verdict = verdict(digest);
    let Some(plan) = digest.report.plan.filter(|_| purpose != Markdown::Comment || !digest.report.is_routine()) else {
        return verdict;
    };
    let limit = if purpose == Markdown::JobSummary { LONGEST_SUMMARY } else { LONGEST_COMMENT };
    let diff = diff::write(&Diff::for_review(plan), digest.names_clusters, limit.saturating_sub(verdict.len() + 1));
    format!("{verdict}\n{diff}").trim_end().to_owned() + "\n"
}

fn verdict(digest: &Digest) -> String {
    if digest.report.is_routine() {
        return format!("✅ **prunelint passed:** {}\n", prose(&digest.one_line()));
    }
    let (failing, passing) = digest
        .findings
        .iter()
        .filter(|it| !digest.is_aside(it))
        .partition::<Vec<_>, _>(|finding| digest.is_failing(finding));
    let mut rows = Row::all(&digest.findings);
    rows.retain(|row| row.subject.fate >= Some(Fate::Moved));
    let comment = Comment { digest, failing: Story::all(failing), passing, rows };
    let roomy = [400, 100, 25, 5].map(|extras| Room { extras, trailers: limits::ACKNOWLEDGEMENTS, places: None });
    let tight = [2000, 1000, 500, 200, 50, 10].map(|places| Room {
        extras: 5,
        trailers: limits::ACKNOWLEDGEMENTS,
        places: Some(places),
    });
    let last = Room { extras: 5, trailers: 20, places: Some(10) };
    let mut drafts = roomy.into_iter().chain(tight).chain([last]).map(|room| comment.draft(room));
    drafts.find(|draft| draft.len() <= LONGEST_COMMENT).unwrap_or_else(|| comment.verdict())
}

struct Comment<'a> {
    digest: &'a Digest<'a>,
    failing: Vec<Story<'a>>,
    passing: Vec<&'a Finding>,
    rows: Vec<Row<'a>>,
}

impl Comment<'_> {
    fn draft(&self, room: Room) -> String {
        let failures = match room.places {
            None => self.stories(room),
            Some(limit) => self.places(limit),
        };
        let diagram = mermaid::diagram(&self.failing).map(|lines| block("mermaid", &lines)).unwrap_or_default();
        let losses = losses::losses(&self.rows, room.extras, self.digest.names_clusters);
        let parts = [self.verdict(), losses, diagram, failures, self.trailers(room), self.remarks(room)];
        parts.concat().trim_end().to_owned() + "\n"
    }

    fn verdict(&self) -> String {
        let Digest { summary, report, .. } = self.digest;
        let (sign, word) = match report.verdict.fails {
            true => ("❌", "failed"),
            false => (if summary.warnings > 0 { "⚠️" } else { "✅" }, "passed"),
        };
        format!("### {sign} prunelint {word}: {}\n\n{}.\n\n", summary.findings_phrase(), prose(&summary.opening()))
    }

    fn stories(&self, room: Room) -> String {
        let (told, more) = shortened(&self.failing, STORIES_IN_SIGHT.min(room.extras / 5));
        let rest = self.failing[told.len()..].iter().flat_map(|story| &story.findings);
        let rest: String = rest.map(|finding| item(finding)).collect();
        told.iter().map(|story| self.story(story)).collect::<String>()
            + &folded(&count(more, "more cause"), &(rest + "\n"))
    }

    fn story(&self, story: &Story) -> String {
        let label = Some(prose(&story.lead().label)).filter(|label| !label.is_empty());
        let mut out =
            format!("**{}**{}\n\n", place(story.place()), label.map(|it| format!(": {it}")).unwrap_or_default());
        for finding in &story.findings {
            _ = writeln!(out, "- **{}**: {}", prose(&finding.rule), prose(&sentence(&finding.message)));
        }
        let mut details = self.excerpt(story.place()).unwrap_or_default();
        details += &list("How it happens", story.chain(), "1.");
        details += &list(story.remedy_title(), &story.remedies(), "-");
        out + "\n" + &folded("The line, and what to do", &details)
    }

    fn excerpt(&self, place: Place) -> Option<String> {
        let Excerpt { first, lines, focus } = Excerpt::at(self.digest, place, EXCERPT_WIDTH)?;
        let sign = if place.side == Side::Base { '-' } else { '!' };
        let digits = (first + lines.len()).to_string().len();
        let line =
            |(index, line)| format!("{} {:digits$} │ {line}", if index == focus { sign } else { ' ' }, first + index);
        Some(block("diff", &lines.iter().enumerate().map(line).collect::<Vec<_>>()))
    }

    fn places(&self, limit: usize) -> String {
        let by_rule = grouped_as_met(self.failing.iter().flat_map(|story| &story.findings), |finding| &finding.rule);
        let rule = |findings: &Vec<&&Finding>| {
            let (listed, more) = shortened(findings, limit);
            let places: String = listed.iter().map(|it| format!("- {}\n", code(&it.place.span.to_string()))).collect();
            let first = findings[0];
            let title = format!("**{}**, {}", prose(&first.rule), count(findings.len(), severity_name(first.severity)));
            let example = prose(&sentence(&first.message));
            format!("{title}. The first: {example}\n\n{}", folded("Where", &(places + "\n" + &and_more(more, "place"))))
        };
        by_rule.iter().map(rule).collect()
    }

    fn trailers(&self, room: Room) -> String {
        let trailers = self.digest.trailers();
        if trailers.is_empty() {
            return String::new();
        }
        let (listed, more) = shortened(&trailers, room.trailers);
        let advice = "**If this is intended,** say so in the pull request's description or in a commit message:";
        format!("{advice}\n\n{}{}", block("text", listed), and_more(more, "line"))
    }

    fn remarks(&self, room: Room) -> String {
        let (listed, more) = shortened(&self.passing, room.extras);
        let items = listed.iter().map(|finding| item(finding)).collect::<String>() + "\n" + &and_more(more, "finding");
        let is_all_there_is = self.failing.is_empty() && self.passing.len() <= STORIES_IN_SIGHT;
        let title = format!("{} not failing the check", count(self.passing.len(), "finding"));
        let mut out = if is_all_there_is { items } else { folded(&title, &items) };
        let remarks = self.digest.remarks();
        let remarks: Vec<_> = remarks.iter().take(room.extras).map(|it| prose(&sentence(&capitalised(it)))).collect();
        if !remarks.is_empty() {
            _ = writeln!(out, "<sub>{}</sub>", remarks.join(" "));
        }
        out
    }
}

fn place(place: Place) -> String {
    code(&place.span.to_string()) + side_remark(place.side)
}

fn item(finding: &Finding) -> String {
    let standing = if finding.allowed { "acknowledged" } else { severity_name(finding.severity) };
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
