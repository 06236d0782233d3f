//! The report for a terminal or a log.

mod objects;
mod snippet;

use anstyle::Style;

use super::Occasion;
use super::digest::{Digest, severity_name, side_remark};
use super::story::{Row, Story};
use super::summary::cluster_phrase;
use super::terminal::{BOLD, DIM, GREEN, PLAIN, Page, RED, Terminal, YELLOW};
use super::text::{count, sentence, shortened};
use crate::basics::grouped_as_met;
use crate::plan::Fate;
use crate::rules::{Finding, Severity};

const CLUSTERS_LISTED: usize = 8;
/// Of each rule, the stories that are told before the rest are only listed.
const STORIES_TOLD: usize = 3;
/// Of each rule, the further places that a check lists. An audit lists them all.
const PLACES_LISTED: usize = 3;

pub fn write(digest: &Digest, terminal: Terminal) -> String {
    let mut writer = Writer { digest, page: Page::new(terminal) };
    if digest.report.is_routine() {
        writer.page.line(&[(GREEN.bold(), "Passed: "), (PLAIN, &digest.one_line())]);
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
            self.more(more, "cluster");
        }
    }

    fn stories(&mut self) {
        let digest = self.digest;
        let stories = Story::all(digest.findings.iter().filter(|finding| !digest.is_aside(finding)));
        let sort = |lead: &Finding| (lead.rule.clone(), digest.is_failing(lead), lead.allowed);
        for same_rule in grouped_as_met(&stories, |story| sort(story.lead())) {
            self.page.gap();
            if digest.is_failing(same_rule[0].lead()) {
                let (told, _) = shortened(&same_rule, STORIES_TOLD);
                told.iter().for_each(|story| self.in_full(story));
                same_rule[told.len()..].iter().for_each(|story| self.in_brief(story));
            } else {
                self.passing(&same_rule);
            }
        }
    }

    /// Stories of one rule that do not fail the gate. Where there are many, the first stands for all.
    fn passing(&mut self, stories: &[&Story]) {
        let (told, rest) = stories.split_at(if stories.len() > STORIES_TOLD { 1 } else { stories.len() });
        told.iter().for_each(|story| self.in_brief(story));
        let mut rows = Row::all(rest.iter().flat_map(|story| &story.findings).copied());
        rows.retain(|row| row.subject.fate >= Some(Fate::Moved));
        if rows.is_empty() {
            let (listed, more) =
                shortened(rest, if self.digest.report.plan.is_some() { PLACES_LISTED } else { rest.len() });
            listed.iter().for_each(|story| self.place("  and at ", story, ""));
            self.more(more, "place");
        } else {
            self.page.line(&[(DIM, &format!("  and likewise at {}:", count(rest.len(), "more place")))]);
            self.objects(&rows);
        }
        for remedy in told[0].remedies().iter().filter(|_| !told[0].lead().allowed) {
            self.page.paragraph((BOLD, "  help: "), (PLAIN, remedy), 8);
        }
    }

    fn in_full(&mut self, story: &Story) {
        story.findings.iter().for_each(|finding| self.heading(finding, BOLD));
        match snippet::snippet(self.digest, story.lead(), self.page.terminal) {
            Some(snippet) => self.page.text.push_str(&snippet),
            None => self.place("  at ", story, &story.lead().label),
        }
        self.list("How it happens", story.chain(), |index| format!("{}.", index + 1));
        self.objects_of(story, self.digest.names_clusters);
        self.list(story.remedy_title(), &story.remedies(), |_| "•".into());
        self.page.gap();
    }

    fn in_brief(&mut self, story: &Story) {
        story.findings.iter().for_each(|finding| self.heading(finding, PLAIN));
        self.place("  at ", story, "");
        self.objects_of(story, false);
    }

    fn heading(&mut self, finding: &Finding, style: Style) {
        let (word, colour) = match finding.severity {
            _ if finding.allowed => ("allowed", GREEN),
            Severity::Error => (severity_name(finding.severity), RED),
            Severity::Warning => (severity_name(finding.severity), YELLOW),
        };
        self.page.paragraph((colour.bold(), &format!("{word}[{}]: ", finding.rule)), (style, &finding.message), 2);
    }

    fn place(&mut self, lead: &str, story: &Story, label: &str) {
        let place = story.place();
        let label = if label.is_empty() { String::new() } else { format!(": {label}") };
        self.page.paragraph((DIM, lead), (DIM, &format!("{}{}{label}", place.span, side_remark(place.side))), 5);
    }

    fn list(&mut self, title: &str, items: &[String], bullet: fn(usize) -> String) {
        if !items.is_empty() {
            self.page.line(&[(PLAIN, "  "), (BOLD, title)]);
        }
        for (index, item) in items.iter().enumerate() {
            let lead = if items.len() == 1 { "    ".into() } else { format!("    {} ", bullet(index)) };
            self.page.paragraph((DIM, &lead), (PLAIN, &sentence(item)), lead.chars().count());
        }
    }

    /// A list of one that would only repeat the message is left out.
    fn objects_of(&mut self, story: &Story, is_wanted: bool) {
        let mut rows = story.rows();
        let is_named = |row: &Row| story.findings.iter().any(|it| it.message.contains(&row.subject.id.to_string()));
        if rows.iter().any(|row| row.subject.fate.is_some()) {
            rows.retain(|row| row.subject.fate.is_some() || !is_named(row));
        }
        if is_wanted || rows.len() > 1 || !rows.iter().all(is_named) {
            self.objects(&rows);
        }
    }

    fn objects(&mut self, rows: &[Row]) {
        objects::write(rows, self.digest.names_clusters, &mut self.page);
    }

    fn more(&mut self, number: usize, noun: &str) {
        if number > 0 {
            let text = format!("  and {} (`--format json` lists all)", count(number, &format!("more {noun}")));
            self.page.line(&[(DIM, &text)]);
        }
    }

    fn verdict(&mut self) {
        let Digest { summary, report, .. } = self.digest;
        self.page.gap();
        for note in &self.digest.remarks() {
            self.page.paragraph((BOLD, "note: "), (PLAIN, note), 6);
        }
        let lead = if report.verdict.fails { (RED.bold(), "Failed: ") } else { (GREEN.bold(), "Passed: ") };
        self.page.line(&[lead, (PLAIN, &summary.findings_phrase())]);
        self.way_to_acknowledge();
    }

    fn way_to_acknowledge(&mut self) {
        let digest = self.digest;
        let offered = digest.offered_patterns();
        if offered.is_empty() {
            return;
        }
        let (advice, lines) = match digest.report.occasion {
            Occasion::BeforeMessage(given) => {
                let list = Vec::from_iter(given.iter().map(String::as_str).chain(offered)).join(",");
                let command =
                    format!("PRUNELINT_ALLOW='{}' git commit", digest.mask.text(&list).replace('\'', r"'\''"));
                ("This hook runs before the commit has a message. If this is intended, run:", vec![command])
            }
            _ => ("If this is intended, say so in a commit message or the pull request's body:", digest.trailers()),
        };
        self.page.gap();
        self.page.paragraph((PLAIN, ""), (PLAIN, advice), 0);
        self.page.gap();
        lines.iter().for_each(|line| self.page.line(&[(BOLD, line)]));
    }
}
