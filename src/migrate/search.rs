//! Builds the steps, has each checked, and adds what the findings ask for.

use std::collections::BTreeSet;

use foldhash::HashSet;

use super::{CheckedStep, Obstacle, Route, Step};
use crate::basics::{capitalised, distinct, first_and_more, grouped};
use crate::fix::{self, TextEdit};
use crate::plan::{Fate, Plan};
use crate::remedy::{Edit, Purpose, Remedy, Task};
use crate::render::{Fleet, Owner};
use crate::rules::{Finding, Verdict};
use crate::snapshot::{self, Comparison, Repository, Revision};

/// A remedy can bring another finding to light, but hardly this many times over.
const ROUNDS: usize = 8;
const EXPOSED: &str = "The safeguard of step 1 covers other objects too. They get protection of their own, \
    since the step that lifts it would otherwise expose them";
const SPLIT: &str = "No protection is known to be enough here, so split the change into smaller ones";

/// `check` plans and judges one step.
pub fn route<E: From<snapshot::Error>>(
    repository: &Repository,
    change: &Comparison,
    check: impl Fn(&Comparison) -> Result<CheckedStep, E>,
) -> Result<Route, E> {
    let Comparison { base, head, .. } = change;
    let (prepared, finished) = (base.clone(), head.clone());
    let mut search = Search {
        repository,
        change,
        check,
        prepared,
        finished,
        written: Vec::new(),
        made: Remedy::default(),
        added: Vec::new(),
        exposes_others: false,
    };
    for _ in 0..ROUNDS {
        let stages = search.stages()?;
        let verdicts = || stages.iter().map(|stage| &stage.checked.verdict);
        if let Some(obstacle) = blocked_by(verdicts().flat_map(Verdict::obstacles).collect()) {
            return Ok(Route::Blocked(obstacle));
        }
        match search.follow(&stages)? {
            Progress::Made => {}
            Progress::Stuck(obstacle) => return Ok(Route::Blocked(obstacle)),
            Progress::None => {
                let steps = || Route::Steps(stages.iter().map(|stage| search.step(stage)).collect());
                return Ok(
                    blocked_by(verdicts().flat_map(Verdict::unsettled).collect()).map_or_else(steps, Route::Blocked)
                );
            }
        }
    }
    let reason = format!("The steps still lose something after {ROUNDS} rounds of remedies");
    Ok(Route::Blocked(Obstacle { reasons: vec![reason], by_hand: vec![Task::Other(SPLIT.into())] }))
}

struct Search<'a, F> {
    repository: &'a Repository,
    change: &'a Comparison,
    check: F,
    /// Base, with the edits that must reach the cluster first.
    prepared: Revision,
    /// Head, with the edits that stay.
    finished: Revision,
    /// Where the edits to `prepared` went.
    written: Vec<TextEdit>,
    made: Remedy,
    /// The edits to `finished` that step 1 has not made already.
    added: Vec<Edit>,
    /// Undoing step 1 would leave several other objects without prune protection.
    exposes_others: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Prepare,
    Change,
    Lift,
}

struct Stage {
    role: Role,
    revision: Revision,
    checked: CheckedStep,
}

enum Progress {
    Made,
    None,
    Stuck(Obstacle),
}

impl<E: From<snapshot::Error>, F: Fn(&Comparison) -> Result<CheckedStep, E>> Search<'_, F> {
    fn stages(&self) -> Result<Vec<Stage>, E> {
        // An owner may meet the new files before its new spec, or the reverse, so a safeguard outlasts the change.
        let (guarded, _) = fix::apply(self.repository, &self.finished, self.written.iter())?;
        let mut stages: Vec<Stage> = Vec::new();
        for (role, files) in [(Role::Prepare, &self.prepared), (Role::Change, &guarded), (Role::Lift, &self.finished)] {
            let base = stages.last().map_or(&self.change.base, |stage| &stage.revision).clone();
            if role == Role::Change || !files.has_the_files_of(&base) {
                let messages = if role == Role::Change { self.change.messages.clone() } else { Vec::new() };
                let revision = self.repository.stacked(&base, files);
                let checked =
                    (self.check)(&Comparison { base, head: revision.clone(), tip: self.change.tip.clone(), messages })?;
                stages.push(Stage { role, revision, checked });
            }
        }
        Ok(stages)
    }

    /// Writes the edits that the findings of the earliest stage with any ask for.
    fn follow(&mut self, stages: &[Stage]) -> Result<Progress, E> {
        for Stage { role, checked: CheckedStep { plan, verdict }, .. } in
            stages.iter().filter(|it| it.role != Role::Prepare)
        {
            let Remedy { first, along, .. } = self.wanted(verdict, *role);
            if first.is_empty() && along.is_empty() {
                continue;
            }
            let before = self.write(&self.change.base, &self.prepared, &plan.base, &first)?;
            let after = self.write(&before.revision, &self.finished, &plan.head, &along)?;
            let results = first.iter().zip(&before.results).chain(along.iter().zip(&after.results));
            let refused: Vec<_> = results.filter_map(|(edit, result)| Some((edit, *result.as_ref().err()?))).collect();
            if !refused.is_empty() {
                return Ok(Progress::Stuck(unwritable(&refused)));
            }
            (self.prepared, self.finished) = (before.revision, after.revision);
            self.written.extend(before.results.into_iter().flatten());
            let written: HashSet<_> = self.written.iter().collect();
            let is_new = |place: &Result<TextEdit, _>| place.as_ref().is_ok_and(|it| !written.contains(it));
            let known = self.added.len();
            self.added.extend(along.iter().zip(&after.results).filter(|(_, it)| is_new(it)).map(|(it, _)| it.clone()));
            self.exposes_others |= *role == Role::Lift && self.added.len() > known + 1;
            self.made.first.extend(first);
            self.made.along.extend(along);
            return Ok(Progress::Made);
        }
        Ok(Progress::None)
    }

    /// State findings wait until no change finding has edits, since pinning a release name renames its objects.
    fn wanted(&self, verdict: &Verdict, role: Role) -> Remedy {
        let open = verdict.findings.iter().filter(|finding| !finding.allowed);
        let (of_change, of_state): (Vec<_>, Vec<_>) = open.partition(|finding| finding.judges_the_change());
        // A warning about the state that the user's own change brings in is the user's to heed.
        let protected: HashSet<_> = self.made.first.iter().map(|edit| &edit.object).collect();
        let is_wanted = |finding: &&Finding| {
            role == Role::Lift
                || verdict.is_failed_by(finding)
                || finding.fix.along.iter().any(|edit| protected.contains(&edit.object))
        };
        let new = |findings: Vec<&Finding>| {
            let mut remedy: Remedy = findings.into_iter().map(|finding| finding.fix.clone()).collect();
            for (wanted, made) in [(&mut remedy.first, &self.made.first), (&mut remedy.along, &self.made.along)] {
                let made: HashSet<_> = made.iter().collect();
                wanted.retain(|edit| !made.contains(edit));
            }
            remedy.first.retain(|_| role == Role::Change);
            remedy
        };
        Some(new(of_change))
            .filter(Remedy::has_edits)
            .unwrap_or_else(|| new(of_state.into_iter().filter(is_wanted).collect()))
    }

    /// `previous` is the step before `start`.
    fn write(&self, previous: &Revision, start: &Revision, fleet: &Fleet, edits: &[Edit]) -> Result<fix::Written, E> {
        if edits.is_empty() {
            return Ok(fix::Written { revision: start.clone(), results: Vec::new() });
        }
        fix::write(self.repository, start, fleet, edits, |revision| {
            let (base, head) = (previous.clone(), self.repository.stacked(previous, revision));
            Ok((self.check)(&Comparison { base, head, tip: self.change.tip.clone(), messages: Vec::new() })?.plan.head)
        })
    }

    fn step(&self, Stage { role, revision, checked: CheckedStep { plan, verdict } }: &Stage) -> Step {
        let title = match role {
            Role::Prepare => capitalised(&summary(&self.made.first)),
            Role::Change if self.added.is_empty() => "Make the change".into(),
            Role::Change => format!("Make the change, and {}", summary(&self.added)),
            Role::Lift => "Lift the temporary protection".into(),
        };
        let failing = verdict.findings.iter().filter(|finding| verdict.is_failed_by(finding));
        let allow: BTreeSet<_> = failing.flat_map(|finding| finding.acknowledge.iter().cloned()).collect();
        let orphaned = plan.changes.iter().filter(|change| change.fate == Fate::Orphaned);
        let orphaned: BTreeSet<_> = orphaned.map(|change| change.id.clone()).collect();
        let unread = unread_remains(if *role == Role::Change { &self.made.first } else { &[] }, plan);
        let exposed = (*role == Role::Change && self.exposes_others).then(|| EXPOSED.into());
        let of_rule = |rule| verdict.findings.iter().filter(move |finding| finding.rule.as_str() == rule);
        let orphans = of_rule("orphan").filter(|finding| !finding.allowed);
        Step {
            title,
            revision: revision.clone(),
            has_the_change: *role == Role::Change,
            adds_edits: *role == Role::Change && !self.added.is_empty(),
            allow: Vec::from_iter(allow),
            orphaned: Vec::from_iter(orphaned),
            notes: exposed
                .into_iter()
                .chain(unread)
                .chain(orphans.flat_map(|finding| finding.remedy.iter().cloned()))
                .collect(),
            unverified: of_rule("unverified").map(|finding| finding.message.clone()).collect(),
        }
    }
}

/// A note for each edit that leaves unseen objects behind, since no list of orphans can name them.
fn unread_remains(edits: &[Edit], plan: &Plan) -> impl Iterator<Item = String> {
    let unseen = |owner: &Owner| Vec::from_iter(owner.inventory.unseen_contents().map(|it| it.name.clone()));
    let new = plan.owners.iter().filter(|it| it.before.is_none());
    let new: HashSet<_> = new.map(|it| (&it.after.key.id.kind, unseen(&it.after))).collect();
    edits.iter().filter_map(move |edit| {
let (id, owner) = (&edit.object, plan.base.as_owner(&edit.cluster, &edit.object)?);
let is_left = !unseen(owner).is_empty() && !new.contains(&(&id.kind, unseen(owner)));
match (edit.purpose, plan.head.owner(&owner.key)) {
(Purpose::Orphan, None) if is_left => Some(format!(
"All that `{id}` applied keeps running, since it is unread. With `--fetch`, only what is stateful would stay"
)),
(Purpose::StopPruning, Some(after)) if unseen(after) != unseen(owner) => Some(format!(
"Whatever `{id}` no longer renders keeps running, and cannot be listed, since it is unread"
)),
_ => None,
}
})
}

fn summary(edits: &[Edit]) -> String {
    let phrases = grouped(edits, |edit| edit.purpose).into_iter().map(|edits| {
        let all = BTreeSet::from_iter(edits.iter().map(|edit| format!("{} {}", edit.object.kind, edit.object.name)));
        let objects = first_and_more(all.first().cloned().unwrap_or_default(), all.len());
        match edits[0].purpose {
            Purpose::Protect => format!("protect {objects}"),
            Purpose::Orphan => format!("orphan the objects of {objects}"),
            Purpose::StopPruning => format!("stop {objects} from pruning"),
            Purpose::RetainClaims => format!("retain the claims of {objects}"),
            Purpose::KeepDefinitions => format!("keep the CRDs of {objects}"),
            Purpose::PinRelease => format!("pin the release name of {objects}"),
            Purpose::UpgradeInPlace => format!("upgrade {objects} in place"),
        }
    });
    Vec::from_iter(phrases).join(", and ")
}

fn blocked_by(findings: Vec<&Finding>) -> Option<Obstacle> {
    let tasks = |finding: &&Finding| match &finding.fix {
        fix if !fix.by_hand.is_empty() => Remedy::by_hand(fix.by_hand.clone()),
        // Its edits were made, and did not help.
        fix if !fix.first.is_empty() => {
            let edits =
                fix.first.iter().map(|edit| Task::EditLive(edit.clone(), "no merge is known to reach it in time"));
            let data = finding.subjects.iter().filter(|it| !it.allowed && it.holds.is_some());
            Remedy::by_hand(edits.chain(data.map(|subject| Task::Acknowledge(subject.id.clone()))).collect())
        }
        fix if fix.has_edits() => Remedy::by_hand(vec![Task::Other(SPLIT.into())]),
        _ => Remedy::by_hand(finding.remedy.iter().cloned().map(Task::Other).collect()),
    };
    let reasons = findings.iter().flat_map(|finding| {
        let moves = finding.fix.by_hand.iter().filter_map(|task| match task {
            Task::Rebind(old, new) => Some(format!("`{old}` becomes `{new}`, which starts on an empty volume")),
            Task::Restore(old, new) => Some(format!("{old} becomes {new}, which starts empty")),
            _ => None,
        });
        let moves = Some(Vec::from_iter(moves)).filter(|moves| !moves.is_empty());
        moves.unwrap_or_else(|| vec![format!("{} ({})", finding.message, finding.place.span)])
    });
    let by_hand = findings.iter().map(tasks).collect::<Remedy>().by_hand;
    (!findings.is_empty()).then(|| Obstacle { reasons: distinct(reasons), by_hand })
}

fn unwritable(refused: &[(&Edit, fix::Refusal)]) -> Obstacle {
    let reasons = refused.iter().map(|(edit, refusal)| format!("`{}` cannot be edited: {refusal}", edit.object));
    let edits: Vec<_> = refused.iter().map(|(edit, _)| (*edit).clone()).collect();
    let is_overridden = refused.iter().any(|(_, refusal)| *refusal == fix::Refusal::Overridden);
    let place = if is_overridden { "In the patch or template that has the last word" } else { "Where it is written" };
    let text = format!("{place}, {}, and run this again once that is merged", crate::remedy::clause(&edits));
    Obstacle { reasons: reasons.collect(), by_hand: vec![Task::Other(text)] }
}
