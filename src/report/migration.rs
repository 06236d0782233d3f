//! What `migrate` found: the steps of a route, or why there is none.

use super::patch::Patcher;
use super::prelude::*;
use crate::migrate::{Obstacle, Route, Step};
use crate::remedy::instructions;
use crate::snapshot::{Comparison, Repository, Revision, changed_paths};

const LISTED: usize = 12;

pub struct Migration<'a> {
    pub repository: &'a Repository,
    pub change: &'a Comparison,
    pub route: &'a Route,
    /// Both sides of the change, for their secrets.
    pub fleets: &'a [Fleet],
    /// One for each step, if they were committed.
    pub branches: &'a [String],
    /// The user's own patterns.
    pub acknowledged: &'a [String],
}

impl Migration<'_> {
    fn previous<'s>(&'s self, steps: &'s [Step], index: usize) -> &'s Revision {
        index.checked_sub(1).map_or(&self.change.base, |index| &steps[index].revision)
    }

    pub fn json(&self) -> String {
        let mask = Mask::new(self.fleets);
        let patcher = Patcher::new(self.repository, self.fleets, &mask);
        let masked = |texts: &[String]| Vec::from_iter(texts.iter().map(|text| mask.text(text).into_owned()));
        to_json(&match self.route {
            Route::Steps(steps) => {
                let step = |(index, step): (usize, &Step)| {
                    json!({
                        "title": mask.text(&step.title),
                        "patch": patcher.patch(self.previous(steps, index), &step.revision),
                        "allow": masked(&step.allow),
                        "acknowledged": masked(if step.has_the_change { self.acknowledged } else { &[] }),
                        "orphaned": Vec::from_iter(step.orphaned.iter().map(|id| mask.id(id).to_string())),
                        "notes": masked(&step.notes),
                        "unverified": masked(&step.unverified),
                        "branch": self.branches.get(index),
                    })
                };
                json!({"version": VERSION, "base": self.change.base.label, "steps": Vec::from_iter(steps.iter().enumerate().map(step))})
            }
            Route::Blocked(Obstacle { reasons, by_hand }) => {
                let by_hand = instructions(by_hand)
                    .into_iter()
                    .map(|it| json!({"text": mask.text(&it.text), "commands": masked(&it.commands)}));
                json!({"version": VERSION, "steps": [], "reasons": masked(reasons), "by_hand": Vec::from_iter(by_hand)})
            }
        })
    }

    pub fn human(&self, terminal: Terminal) -> String {
        let (mask, mut page) = (Mask::new(self.fleets), Page::new(terminal));
        match self.route {
            Route::Steps(steps) => self.write_steps(steps, &mask, &mut page),
            Route::Blocked(obstacle) => write_obstacle(obstacle, &mask, &mut page),
        }
        page.text
    }

    fn write_steps(&self, steps: &[Step], mask: &Mask, page: &mut Page) {
        let patcher = Patcher::new(self.repository, self.fleets, mask);
        let Comparison { base, head, .. } = self.change;
        for (index, step) in steps.iter().enumerate() {
            let lead = format!("Step {} of {}: ", index + 1, steps.len());
            page.paragraph((BOLD, &lead), (BOLD, &mask.text(&step.title)), 2);
            // The user knows their own change, so only what is added to it for good is shown.
            let patch = match step.has_the_change {
                true if !step.adds_edits => String::new(),
                true => patcher.hunks(head, &steps[steps.len() - 1].revision),
                false => patcher.hunks(self.previous(steps, index), &step.revision),
            };
            if step.has_the_change {
                let files = count(changed_paths(&*base.files, &*head.files).len(), "file");
                let keeps_edits =
                    index + 1 < steps.len() || (!step.adds_edits && !step.revision.has_the_files_of(head));
                let kept = if keeps_edits { ", with the edits of step 1 still in place" } else { "" };
                let more = if patch.is_empty() { "" } else { ", and on top of it:" };
                page.paragraph((PLAIN, "  "), (DIM, &format!("Your change to {files}{kept}{more}")), 2);
            }
            for line in patch.lines() {
                page.diff_line(line, if line.starts_with('@') { DIM } else { PLAIN });
            }
            write_remarks(step, mask, page);
            page.blank_line();
        }
        let has_edits = steps.len() > 1 || steps.iter().any(|step| !step.revision.has_the_files_of(head));
        let order = "Merge them in order, each once the cluster has applied the one before.";
        let ending = match (self.branches, steps.len()) {
            ([], 1) if !has_edits && !steps[0].unverified.is_empty() => {
                "Nothing that was read loses data. What was not read may: `--fetch` reads remote inputs.".into()
            }
            ([], 1) if !has_edits => "The change loses no data as it is.".into(),
            ([], 1) => "`--branch NAME` commits this step.".into(),
            ([], _) => format!("{order} `--branch NAME` commits the steps."),
            ([only], _) => format!("Committed as `{only}`."),
            (all, _) => format!("Committed as `{}`. {order}", all.join("`, `")),
        };
        page.indented(0, &ending, 0);
    }
}

fn write_remarks(step: &Step, mask: &Mask, page: &mut Page) {
    if !step.orphaned.is_empty() {
        page.line(&[(YELLOW, "  Stays in the cluster, outside Git:")]);
        let (listed, more) = shortened(&step.orphaned, LISTED);
        listed.iter().for_each(|id| page.line(&[(PLAIN, &format!("    {}", mask.id(id)))]));
        if more > 0 {
            page.line(&[(DIM, &format!("    and {more} more"))]);
        }
    }
    step.notes.iter().for_each(|note| page.indented(2, &sentence(&mask.text(note)), 2));
    for message in &step.unverified {
        page.paragraph((YELLOW, "  Not seen: "), (PLAIN, &sentence(&mask.text(message))), 4);
    }
    if !step.allow.is_empty() {
        page.line(&[(YELLOW, "  Its commit message acknowledges what holds no data:")]);
        step.allow.iter().for_each(|it| page.line(&[(PLAIN, &format!("    {TRAILER}: {}", mask.text(it)))]));
    }
}

fn write_obstacle(Obstacle { reasons, by_hand }: &Obstacle, mask: &Mask, page: &mut Page) {
    page.line(&[(RED.bold(), "No series of merges makes this change safe.")]);
    reasons.iter().for_each(|reason| page.indented(2, &sentence(&mask.text(reason)), 2));
    page.blank_line();
    page.line(&[(BOLD, "By hand:")]);
    for (step, number) in instructions(by_hand).iter().zip(1..) {
        page.paragraph((PLAIN, &format!("{number:>3}. ")), (PLAIN, &sentence(&mask.text(&step.text))), 5);
        step.commands.iter().for_each(|command| page.line(&[(PLAIN, "       "), (BOLD, &mask.text(command))]));
    }
}
