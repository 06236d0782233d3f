//! The report for a terminal or a log.

mod objects;
mod snippet;

use anstyle::Style;

use super::RunKind;
use super::prelude::*;
use super::tally::cluster_phrase;

const CLUSTERS_LISTED: usize = 8;
/// Of each rule, the groups that are shown in full. The rest are only listed.
const GROUPS_IN_FULL: usize = 3;
/// Of each rule, the further places that a check lists. An audit lists them all.
const PLACES_LISTED: usize = 3;

pub fn write(masked: &MaskedReport, terminal: Terminal) -> String {
    let mut writer = Writer { masked, page: Page::new(terminal) };
    if masked.report.is_routine() {
        writer.page.line(&[(GREEN.bold(), "Passed: "), (PLAIN, &masked.one_line())]);
    } else {
        writer.plan();
        writer.groups();
        writer.verdict();
    }
    writer.page.text
}

struct Writer<'a> {
    masked: &'a MaskedReport<'a>,
    page: Page,
}

impl Writer<'_> {
    fn plan(&mut self) {
        self.page.paragraph((PLAIN, ""), (BOLD, &self.masked.opening()), 2);
        if self.masked.clusters.len() > 1 {
            let mut clusters = Vec::from_iter(&self.masked.clusters);
            clusters.sort_by_key(|(_, tally)| std::cmp::Reverse(tally.worst()));
            let (listed, more) = shortened(&clusters, CLUSTERS_LISTED);
            for (cluster, tally) in listed {
                self.page.indented(2, &format!("{}: {}", cluster_phrase([*cluster]), tally.phrase()), 4);
            }
            self.more(more, "cluster");
        }
    }

    fn groups(&mut self) {
        let masked = self.masked;
        let groups = FindingGroup::all(masked.findings.iter().filter(|finding| !masked.is_minor(finding)));
        let sort = |lead: &Finding| (lead.rule.clone(), masked.is_failing(lead), lead.allowed);
        for same_rule in grouped_as_met(&groups, |group| sort(group.lead())) {
            self.page.blank_line();
            if masked.is_failing(same_rule[0].lead()) {
                let (shown, _) = shortened(&same_rule, GROUPS_IN_FULL);
                shown.iter().for_each(|group| self.in_full(group));
                same_rule[shown.len()..].iter().for_each(|group| self.in_brief(group));
            } else {
                self.passing(&same_rule);
            }
        }
    }

    /// Groups of one rule that do not fail the gate. Where there are many, the first stands for all.
    fn passing(&mut self, groups: &[&FindingGroup]) {
        let (shown, rest) = groups.split_at(if groups.len() > GROUPS_IN_FULL { 1 } else { groups.len() });
        shown.iter().for_each(|group| self.in_brief(group));
        let mut rows = Row::all(rest.iter().flat_map(|group| &group.findings).copied());
        rows.retain(|row| row.subject.fate >= Some(Fate::Moved));
        if rows.is_empty() {
            let (listed, more) =
                shortened(rest, if self.masked.report.plan.is_some() { PLACES_LISTED } else { rest.len() });
            listed.iter().for_each(|group| self.place("  and at ", group, ""));
            self.more(more, "place");
        } else {
            self.page.line(&[(DIM, &format!("  and likewise at {}:", count(rest.len(), "more place")))]);
            self.objects(&rows);
        }
        for remedy in shown[0].remedies().iter().filter(|_| !shown[0].lead().allowed) {
            self.page.paragraph((BOLD, "  help: "), (PLAIN, remedy), 8);
        }
    }

    fn in_full(&mut self, group: &FindingGroup) {
        group.findings.iter().for_each(|finding| self.heading(finding, BOLD));
        match snippet::snippet(self.masked, group.lead(), self.page.terminal) {
            Some(snippet) => self.page.text.push_str(&snippet),
            None => self.place("  at ", group, &group.lead().label),
        }
        self.list("How it happens", group.chain(), |index| format!("{}.", index + 1));
        self.objects_of(group, self.masked.names_clusters);
        self.list(group.remedy_title(), &group.remedies(), |_| "•".into());
        self.page.blank_line();
    }

    fn in_brief(&mut self, group: &FindingGroup) {
        group.findings.iter().for_each(|finding| self.heading(finding, PLAIN));
        self.place("  at ", group, "");
        self.objects_of(group, false);
    }

    fn heading(&mut self, finding: &Finding, style: Style) {
        let colour = if finding.severity == Severity::Error { RED } else { YELLOW };
        let (word, colour) = if finding.allowed { ("allowed", GREEN) } else { (finding.severity.as_str(), colour) };
        self.page.paragraph((colour.bold(), &format!("{word}[{}]: ", finding.rule)), (style, &finding.message), 2);
    }

    fn place(&mut self, lead: &str, group: &FindingGroup, label: &str) {
        let place = group.place();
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
    fn objects_of(&mut self, group: &FindingGroup, is_wanted: bool) {
        let mut rows = group.rows();
        let is_named = |row: &Row| group.findings.iter().any(|it| it.message.contains(&row.subject.id.to_string()));
        if rows.iter().any(|row| row.subject.fate.is_some()) {
            let quoted: HashSet<_> = group.findings.iter().flat_map(|it| it.message.split('`')).collect();
            rows.retain(|row| row.subject.fate.is_some() || !quoted.contains(&*row.subject.id.to_string()));
        }
        if is_wanted || rows.len() > 1 || !rows.iter().all(is_named) {
            self.objects(&rows);
        }
    }

    fn objects(&mut self, rows: &[Row]) {
        objects::write(rows, self.masked.names_clusters, &mut self.page);
    }

    fn more(&mut self, number: usize, noun: &str) {
        if number > 0 {
            let text = format!("  and {} (`--format json` lists all)", count(number, &format!("more {noun}")));
            self.page.line(&[(DIM, &text)]);
        }
    }

    fn verdict(&mut self) {
        let report = self.masked.report;
        self.page.blank_line();
        for note in &self.masked.remarks() {
            self.page.paragraph((BOLD, "note: "), (PLAIN, note), 6);
        }
        let lead = if report.verdict.fails { (RED.bold(), "Failed: ") } else { (GREEN.bold(), "Passed: ") };
        self.page.line(&[lead, (PLAIN, &self.masked.findings_phrase())]);
        self.way_to_acknowledge();
    }

    fn way_to_acknowledge(&mut self) {
        let masked = self.masked;
        let offered = masked.offered_patterns();
        if offered.is_empty() {
            return;
        }
        let (advice, lines) = match masked.report.run_kind {
            RunKind::BeforeMessage(given) => {
                let list = Vec::from_iter(given.iter().map(String::as_str).chain(offered)).join(",");
                let command =
                    format!("PRUNELINT_ALLOW='{}' git commit", masked.mask.text(&list).replace('\'', r"'\''"));
                ("This hook runs before the commit has a message. If this is intended, run:", vec![command])
            }
            _ => ("If this is intended, say so in a commit message or the pull request's body:", masked.trailers()),
        };
        self.page.blank_line();
        self.page.indented(0, advice, 0);
        self.page.blank_line();
        lines.iter().for_each(|line| self.page.line(&[(BOLD, line)]));
    }
}
