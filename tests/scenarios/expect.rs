//! The verdict that a scenario is owed.

use std::collections::BTreeMap;

use glob::Pattern;
use serde::Deserialize;

use crate::support::Run;

const LOST: [&str; 3] = ["deleted", "recreated", "deferred"];

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Expect {
    pub exit: i32,
    errors: Vec<String>,
    warnings: Vec<String>,
    allowed: Vec<String>,
    absent: Vec<String>,
    fates: BTreeMap<String, String>,
    race: Vec<String>,
    blames: Option<String>,
    says: Vec<String>,
    hides: Vec<String>,
}

#[derive(Deserialize)]
struct Report {
    findings: Vec<Finding>,
    #[serde(default)]
    changes: Vec<Change>,
}

#[derive(Deserialize)]
struct Finding {
    rule: String,
    severity: String,
    allowed: bool,
    file: String,
    line: u32,
}

#[derive(Deserialize)]
struct Change {
    object: String,
    fate: String,
    race: bool,
}

impl Expect {
    /// Each way in which `run` falls short, and then what it printed.
    pub fn faults(&self, run: &Run, is_json: bool) -> Vec<String> {
        let output = format!("{}{}", run.stdout, run.stderr);
        let mut faults = Vec::new();
        faults.extend(self.says.iter().filter(|it| !output.contains(*it)).map(|it| format!("the output lacks {it:?}")));
        faults.extend(self.hides.iter().filter(|it| output.contains(*it)).map(|it| format!("the output shows {it:?}")));
        if run.status != self.exit {
            faults.push(format!("exit {}, expected {}", run.status, self.exit));
        }
        if is_json && matches!(run.status, 0 | 1) {
            let report: Report = serde_json::from_value(run.json()).unwrap();
            self.judge_findings(&report.findings, &mut faults);
            self.judge_changes(&report.changes, &mut faults);
        }
        faults.extend((!faults.is_empty()).then_some(output));
        faults
    }

    fn judge_findings(&self, findings: &[Finding], faults: &mut Vec<String>) {
        for (rules, state) in [(&self.errors, "error"), (&self.warnings, "warning"), (&self.allowed, "allowed")] {
            let is_so = |it: &&Finding| state == if it.allowed { "allowed" } else { &it.severity };
            let missing = rules.iter().filter(|rule| !findings.iter().filter(is_so).any(|it| it.rule == **rule));
            faults.extend(missing.map(|rule| format!("no {state} finding of {rule}")));
        }
        let unwanted = findings.iter().filter(|it| self.absent.contains(&it.rule));
        faults.extend(unwanted.map(|it| format!("{} should not fire", it.rule)));
        let is_blamed = |place: &&String| {
            findings
                .iter()
                .any(|it| !it.allowed && [it.file.clone(), format!("{}:{}", it.file, it.line)].contains(place))
        };
        faults.extend(self.blames.iter().filter(|it| !is_blamed(it)).map(|it| format!("no finding points at {it}")));
    }

    fn judge_changes(&self, changes: &[Change], faults: &mut Vec<String>) {
        let matches = |pattern: &str, change: &Change| Pattern::new(pattern).unwrap().matches(&change.object);
        for (pattern, fate) in &self.fates {
            let own = || changes.iter().filter(|change| matches(pattern, change));
            if !own().any(|change| change.fate == *fate) {
                faults.push(format!("{pattern} is not {fate}"));
            } else if own().any(|change| change.race) != self.race.contains(pattern) {
                faults.push(format!("{pattern}: race should be {}", self.race.contains(pattern)));
            }
        }
        let is_foreseen =
            |it: &Change| self.fates.iter().any(|(pattern, fate)| it.fate == *fate && matches(pattern, it));
        let unforeseen = changes.iter().filter(|it| LOST.contains(&it.fate.as_str()) && !is_foreseen(it));
        faults.extend(unforeseen.map(|it| format!("{} is wrongly {}", it.object, it.fate)));
    }
}
