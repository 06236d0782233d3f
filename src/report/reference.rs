//! The rule reference, from the files in `rules/`. Each form gives one rule, or with `None` all of them.

use super::prelude::*;
use crate::rules::catalogue::{ExampleEdit, RULES, Rule};
use crate::rules::stateful;

/// Whether its rules judge changes, its title, and how its findings are settled.
const FAMILIES: [(bool, &str, &str); 2] = [
    (true, "Change rules", "They judge what a change does. A `Prune-Allow` line acknowledges a finding."),
    (
        false,
        "State rules",
        "They judge one revision: `audit` reports all their findings, and `check` the new ones. \
         The comment `# prunelint: ignore RULE` silences a finding.",
    ),
];

/// The rule whose explanation goes on to list the stateful kinds.
const ABOUT_STATE: &str = "stateful-deletion";

const PREFACE: &str = "\
<!-- Made from rules/ by `prunelint explain --format markdown`. Edit those files, not this one. -->

# Rules

`prunelint explain RULE` prints any of these. [config.md](config.md) shows how to set severities and parameters, and
[acknowledging.md](acknowledging.md) how to settle a finding. An *owner* is whatever applies a set of objects and prunes
it: a Flux Kustomization, a HelmRelease, a ResourceSet, an Application or an ApplicationSet. An object is *lost* when it
is deleted, deleted and created again, or due to be deleted later. The examples edit the small repositories in
[rules/examples](../rules/examples), and run as tests.";

pub fn human(rule: Option<&Rule>, terminal: Terminal) -> String {
    let mut page = Page::new(terminal);
    match rule {
        Some(rule) => write_rule(&mut page, rule),
        None => write_list(&mut page),
    }
    page.text
}

fn write_list(page: &mut Page) {
    let width = RULES.iter().map(|rule| rule.id.len()).max().unwrap_or_default();
    for (judges_changes, title, about) in FAMILIES {
        page.paragraph((BOLD, &format!("{title}. ")), (PLAIN, about), 0);
        page.blank_line();
        for rule in family(judges_changes) {
            let lead = format!("  {:width$}  {:7}  ", rule.id, severity(rule));
            page.paragraph((BOLD, &lead), (PLAIN, &rule.page().summary), lead.len());
        }
        page.blank_line();
    }
    page.line(&[(DIM, "`prunelint explain RULE` says more, with examples.")]);
}

fn write_rule(page: &mut Page, rule: &Rule) {
    page.paragraph((BOLD, &format!("{}: ", rule.id)), (PLAIN, &rule.page().summary), 2);
    page.line(&[(DIM, &defaults(rule))]);
    for paragraph in rule.page().explanation.split("\n\n") {
        page.blank_line();
        page.indented(0, paragraph.replace('\n', " ").trim_end(), 0);
    }
    for (title, about, lines) in examples(rule) {
        page.blank_line();
        page.paragraph((BOLD, &format!("{title}: ")), (PLAIN, about), 2);
        lines.iter().for_each(|line| page.diff_line(line, DIM));
    }
    if rule.id == ABOUT_STATE {
        page.blank_line();
        page.line(&[(BOLD, "Stateful kinds")]);
        for row in stateful::rows() {
            page.paragraph((PLAIN, &format!("  {}: ", group(&row))), (PLAIN, &kinds(&row)), 4);
        }
    }
}

pub fn markdown(rule: Option<&Rule>) -> String {
    let blocks = rule.map_or_else(whole_page, section);
    blocks.join("\n\n") + "\n"
}

fn whole_page() -> Vec<String> {
    let mut blocks = vec![PREFACE.to_owned()];
    for (judges_changes, title, about) in FAMILIES {
        let rows = family(judges_changes)
            .map(|it| [format!("[`{0}`](#{0})", it.id), severity(it).into(), it.page().summary.clone()]);
        blocks.extend([format!("## {title}"), about.into(), table(["rule", "default", "fires when"], rows)]);
    }
    blocks.extend(RULES.iter().flat_map(section));
    let rows = stateful::rows().map(|row| [format!("`{}`", group(&row)), kinds(&row), row.holds.into()]);
    blocks.extend(["## Stateful kinds".into(), table(["group", "kinds", "what is lost"], rows)]);
    blocks
}

fn section(rule: &Rule) -> Vec<String> {
    let page = rule.page();
    let summary = format!("{}. {}", page.summary, defaults(rule));
    let example =
        |(title, about, lines): (_, _, Vec<_>)| format!("**{title}:** {about}\n\n```diff\n{}\n```", lines.join("\n"));
    let text = [format!("## {}", rule.id), summary, page.explanation.trim_end().into()];
    text.into_iter().chain(examples(rule).into_iter().map(example)).collect()
}

fn table(header: [&str; 3], rows: impl Iterator<Item = [String; 3]>) -> String {
    let rows = [header.map(String::from), ["---"; 3].map(String::from)].into_iter().chain(rows);
    rows.map(|cells| format!("| {} |", cells.join(" | "))).collect::<Vec<_>>().join("\n")
}

pub fn json(rule: Option<&Rule>) -> String {
    let rules = rule.map_or(&RULES[..], std::slice::from_ref).iter().map(|rule| {
        json!({
            "id": rule.id,
            "judges": if rule.judges_changes() { "change" } else { "state" },
            "severity": severity(rule),
            "parameters": rule.defaults().parameters,
            "summary": rule.page().summary,
            "explanation": rule.page().explanation,
        })
    });
    to_json(&json!({"version": 1, "rules": rules.collect::<Vec<_>>()}))
}

fn family(judges_changes: bool) -> impl Iterator<Item = &'static Rule> {
    RULES.iter().filter(move |rule| rule.judges_changes() == judges_changes)
}

fn severity(rule: &Rule) -> &'static str {
    rule.defaults().severity.as_str()
}

fn defaults(rule: &Rule) -> String {
    let parameters = rule.defaults().parameters.iter().map(|(name, value)| format!(", `{name}: {value}`"));
    format!("Default: {}{}.", severity(rule), parameters.collect::<String>())
}

fn group(row: &stateful::Row) -> &str {
    if row.group.is_empty() { "core" } else { row.group }
}

fn kinds(row: &stateful::Row) -> String {
    let kinds = row.kinds.replace(' ', ", ").replace('*', "any");
    row.condition_text().into_iter().fold(kinds, |kinds, proviso| format!("{kinds}, {proviso}"))
}

/// Each part of the example: a title, a sentence, and the lines of a diff.
fn examples(rule: &Rule) -> Vec<(&'static str, &str, Vec<String>)> {
    let example = &rule.page().example;
    let given = (!example.base.is_empty()).then(|| ("Given", "This was merged earlier.", diff(&example.base)));
    let attempts = [("Fires", &example.bad), ("Passes", &example.good)].map(|(title, attempt)| {
        let mut lines = diff(&attempt.first);
        if !lines.is_empty() {
            lines.push("# and then, in a second merge:".into());
        }
        lines.extend(diff(&attempt.edits));
        let trailer = |pattern| ["# in the commit message:".into(), format!("+Prune-Allow: {pattern}")];
        lines.extend(attempt.allow.iter().flat_map(trailer));
        (title, attempt.about.as_str(), lines)
    });
    given.into_iter().chain(attempts).collect()
}

fn diff(edits: &[ExampleEdit]) -> Vec<String> {
    let lines = |ExampleEdit { file, old, new }: &ExampleEdit| {
        if old.is_empty() && new.is_empty() {
            return vec![format!("# {file} is removed")];
        }
        // The first line of `new` may repeat `old`, to say where the rest goes.
        let (mark, new) = new.strip_prefix(&format!("{old}\n")).map_or(('-', new.as_str()), |rest| (' ', rest));
        let marked = old.lines().map(|line| format!("{mark}{line}")).chain(new.lines().map(|line| format!("+{line}")));
        std::iter::once(format!("# {file}")).chain(marked).collect()
    };
    edits.iter().flat_map(lines).collect()
}
