//! The report for a terminal or a log.

mod snippet;

use anstyle::Style;

use super::digest::{Digest, severity_name, side_remark};
use super::story::{Row, Story, grouped};
use super::summary::cluster_phrase;
use super::terminal::{BOLD, DIM, GREEN, PLAIN, Page, RED, Terminal, YELLOW, mark};
use super::text::{count, distinct, sentence, shortened};
use crate::rules::{Finding, Severity};

const CLUSTERS_LISTED: usize = 8;
/// Of each rule: failing stories told in full, and passing ones that a check mentions.
const STORIES_TOLD: usize = 4;
const OBJECTS_IN_FULL: usize = 10;
const OBJECTS_IN_BRIEF: usize = 3;
/// Stateful objects are what a reader looks for, so more of them are listed.
const STATEFUL_OBJECTS: usize = 30;

pub fn write(digest: &Digest, terminal: Terminal) -> String {
    let mut writer = Writer { digest, page: Page::new(terminal), names_clusters: digest.names_clusters() };
    if digest.report.is_routine() {
        writer.page.line(&[(GREEN.bold(), "Passed: "), (PLAIN, &digest.summary.one_line())]);
    } else {
        writer.plan();
        writer.stories();
        writer.verdict();
    }
    writer.page.text
}

struct Writer<'a> {
    digest: &'a Digest<'a>,
    page: Page,
    names_clusters: bool,
}

impl Writer<'_> {
    fn plan(&mut self) {
        let summary = &self.digest.summary;
        self.page.paragraph((PLAIN, ""), (BOLD, &summary.opening()), 2);
        if summary.clusters.len() > 1 {
            let mut clusters: Vec<_> = summary.clusters.iter().collect();
            clusters.sort_by_key(|(_, tally)| std::cmp::Reverse(tally.worst()));
            let (listed, more) = shortened(&clusters, CLUSTERS_LISTED);
            for (cluster, tally) in listed {
                self.page.paragraph(
                    (PLAIN, "  "),
                    (PLAIN, &format!("{}: {}", cluster_phrase([*cluster]), tally.phrase())),
                    4,
                );
            }
            self.more("  ", more, "cluster");
        }
    }

    fn stories(&mut self) {
        let digest = self.digest;
        let stories = Story::all(&digest.findings);
        for same_rule in
            grouped(&stories, |story| (&story.lead().rule, digest.is_failing(story.lead()), story.lead().allowed))
        {
            let (told, more) = shortened(&same_rule, STORIES_TOLD);
            let is_failing = digest.is_failing(told[0].lead());
            self.page.gap();
            if is_failing {
                told.iter().for_each(|story| self.in_full(story));
                same_rule[told.len()..].iter().for_each(|story| self.in_brief(story));
            } else if digest.report.plan.is_some() {
                told.iter().for_each(|story| self.in_brief(story));
                self.more("", more, &format!("`{}` finding", told[0].lead().rule));
            } else {
                same_rule.iter().for_each(|story| self.in_brief(story));
            }
            if !is_failing && !told[0].lead().allowed {
                for step in told[0].remedy() {
                    self.page.paragraph((BOLD, "  help: "), (PLAIN, step), 8);
                }
            }
        }
    }

    fn in_full(&mut self, story: &Story) {
        story.findings.iter().for_each(|finding| self.heading(finding, BOLD));
        match snippet::snippet(self.digest, story.lead(), self.page.terminal) {
            Some(snippet) => self.page.text.push_str(&snippet),
            None => self.place(story, &story.lead().label),
        }
        self.steps("How it happens", &story.chain().iter().collect::<Vec<_>>());
        let rows = story.rows();
        if self.is_worth_listing(story, &rows) {
            self.page.line(&[(BOLD, "  Objects")]);
            self.objects(&rows, OBJECTS_IN_FULL, "    ");
        }
        self.steps(story.remedy_title(), &story.remedy());
        self.page.gap();
    }

    fn in_brief(&mut self, story: &Story) {
        story.findings.iter().for_each(|finding| self.heading(finding, PLAIN));
        self.place(story, "");
        let rows = story.rows();
        if rows.len() > 1 || rows.iter().any(|row| !is_named(story, row)) {
            self.objects(&rows, OBJECTS_IN_BRIEF, "  ");
        }
    }

    fn heading(&mut self, finding: &Finding, style: Style) {
        let (word, colour) = match finding.severity {
            _ if finding.allowed => ("allowed", GREEN),
            Severity::Error => (severity_name(finding.severity), RED),
            Severity::Warning => (severity_name(finding.severity), YELLOW),
        };
        self.page.paragraph((colour.bold(), &format!("{word}[{}]: ", finding.rule)), (style, &finding.message), 2);
    }

    fn place(&mut self, story: &Story, label: &str) {
        let place = story.place();
        let label = if label.is_empty() { String::new() } else { format!(": {label}") };
        self.page.paragraph((DIM, "  at "), (DIM, &format!("{}{}{label}", place.span, side_remark(place.side))), 5);
    }

    fn steps(&mut self, title: &str, steps: &[&String]) {
        if !steps.is_empty() {
            self.page.line(&[(BOLD, "  "), (BOLD, title)]);
        }
        for (index, step) in steps.iter().enumerate() {
            let lead = if steps.len() == 1 { "    ".into() } else { format!("    {}. ", index + 1) };
            self.page.paragraph((DIM, &lead), (PLAIN, &sentence(step)), lead.len());
        }
    }

    /// A list of one that only repeats the message is not.
    fn is_worth_listing(&self, story: &Story, rows: &[Row]) -> bool {
        rows.len() > 1
            || rows.iter().any(|row| self.names_clusters || row.subject.fate.is_some() || !is_named(story, row))
    }

    fn objects(&mut self, rows: &[Row], limit: usize, indent: &str) {
        let stateful = rows.iter().take_while(|row| row.subject.holds.is_some() && !row.subject.allowed).count();
        let (listed, more) = shortened(rows, limit.max(stateful.min(STATEFUL_OBJECTS)));
        for row in listed {
            let (sign, colour) = row.subject.fate.map_or(("*", DIM), mark);
            let cluster = if self.names_clusters { format!("in {}", row.cluster_phrase()) } else { String::new() };
            let outcome = [row.outcome(), cluster].join(" ");
            let holds = row.subject.holds.as_deref().unwrap_or_default();
            let remarks: Vec<_> = [outcome.trim(), holds].into_iter().filter(|it| !it.is_empty()).collect();
            let (lead, id, remarks) = (format!("{indent}{sign} "), row.subject.id.to_string(), remarks.join(": "));
            let style = if holds.is_empty() { PLAIN } else { BOLD };
            if remarks.is_empty() {
                self.page.line(&[(colour, &lead), (style, &id)]);
            } else if lead.len() + id.len() + 2 + remarks.len() <= self.page.terminal.width {
                self.page.line(&[(colour, &lead), (style, &id), (PLAIN, "  "), (DIM, &remarks)]);
            } else {
                self.page.line(&[(colour, &lead), (style, &id)]);
                self.page.paragraph((PLAIN, &format!("{indent}    ")), (DIM, &remarks), indent.len() + 4);
            }
        }
        self.more(indent, more, "object");
    }

    fn more(&mut self, indent: &str, number: usize, noun: &str) {
        if number > 0 {
            let text = format!("and {} (`--format json` lists all)", count(number, &format!("more {noun}")));
            self.page.line(&[(PLAIN, indent), (DIM, &text)]);
        }
    }

    fn verdict(&mut self) {
        let Digest { summary, notes, report, .. } = self.digest;
        self.page.gap();
        for note in distinct(notes.iter().chain(&summary.caveats())) {
            self.page.paragraph((BOLD, "note: "), (PLAIN, note), 6);
        }
        let lead = if report.verdict.fails { (RED.bold(), "Failed: ") } else { (GREEN.bold(), "Passed: ") };
        self.page.line(&[lead, (PLAIN, &summary.findings_phrase())]);
        let trailers = self.digest.trailers();
        if !trailers.is_empty() {
            self.page.gap();
            let advice = "If this is intended, say so in a commit message or the pull request's body:";
            self.page.paragraph((PLAIN, ""), (PLAIN, advice), 0);
            self.page.gap();
            trailers.iter().for_each(|trailer| self.page.line(&[(BOLD, trailer)]));
        }
    }
}

fn is_named(story: &Story, row: &Row) -> bool {
    let name = row.subject.id.to_string();
    story.findings.iter().any(|finding| finding.message.contains(&name))
}
