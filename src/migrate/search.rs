//! Builds the steps, has each checked, and adds what the findings ask for.

use std::collections::BTreeSet;

use foldhash::HashSet;

use super::{Judged, Obstacle, Route, Step};
use crate::basics::grouped;
use crate::fix::{self, TextEdit};
use crate::plan::{Fate, Plan};
use crate::remedy::{Edit, Purpose, Remedy, Task};
use crate::render::{Fleet, Owner};
use crate::rules::{Finding, Verdict};
use crate::snapshot::{self, Comparison, Repository, Revision};

/// A remedy can bring another finding to light, but hardly this many times over.
const ROUNDS: usize = 8;
const SPLIT: &str = "No protection is known to be enough here, so split the change into smaller ones";

/// `check` plans and judges one step.
pub fn route<E: From<snapshot::Error>>(
    repository: &Repository,
    change: &Comparison,
    check: impl Fn(&Comparison) -> Result<Judged, E>,
) -> Result<Route, E> {
    let Comparison { base, head, .. } = change;
    let mut search = Search {
        repository,
        change,
        check,
        prepared: base.clone(),
        finished: head.clone(),
        written: Vec::new(),
        made: Remedy::default(),
    };
    for _ in 0..ROUNDS {
        let stages = search.stages()?;
        let obstacles: Vec<_> = stages.iter().flat_map(|stage| stage.judged.verdict.obstacles()).collect();
        if !obstacles.is_empty() {
            return Ok(Route::Blocked(blocked_by(&obstacles)));
        }
        match search.follow(&stages)? {
            Progress::Made => {}
            Progress::Stuck(obstacle) => return Ok(Route::Blocked(obstacle)),
            Progress::None => {
                let unsettled: Vec<_> = stages.iter().flat_map(|stage| stage.judged.verdict.unsettled()).collect();
                return Ok(match unsettled.is_empty() {
                    true => Route::Steps(stages.iter().map(|stage| search.step(stage)).collect()),
                    false => Route::Blocked(blocked_by(&unsettled)),
                });
            }
        }
    }
    Ok(Route::Blocked(Obstacle {
        reasons: vec![format!("The steps still lose something after {ROUNDS} rounds of remedies")],
        by_hand: vec![Task::Other(SPLIT.into())],
    }))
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
    judged: Judged,
}

enum Progress {
    Made,
    None,
    Stuck(Obstacle),
}

impl<E: From<snapshot::Error>, F: Fn(&Comparison) -> Result<Judged, E>> Search<'_, F> {
    fn stages(&self) -> Result<Vec<Stage>, E> {
        // An owner may meet the new files before its new spec, or the reverse, so a safeguard outlasts the change.
        let (guarded, _) = fix::apply(self.repository, &self.finished, self.written.iter())?;
        let mut stages: Vec<Stage> = Vec::new();
        for (role, files) in [(Role::Prepare, &self.prepared), (Role::Change, &guarded), (Role::Lift, &self.finished)] {
            let base = stages.last().map_or(&self.change.base, |stage| &stage.revision).clone();
            if role == Role::Change || !files.has_the_files_of(&base) {
                let messages = if role == Role::Change { self.change.messages.clone() } else { Vec::new() };
                let revision = self.repository.stacked(&base, files);
                let judged =
                    (self.check)(&Comparison { base, head: revision.clone(), tip: self.change.tip.clone(), messages })?;
                stages.push(Stage { role, revision, judged });
            }
        }
        Ok(stages)
    }

    /// Writes the edits that the findings of the earliest stage with any ask for.
    fn follow(&mut self, stages: &[Stage]) -> Result<Progress, E> {
        for Stage { role, judged: Judged { plan, verdict }, .. } in stages.iter().filter(|it| it.role != Role::Prepare)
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
            self.made.first.extend(first);
            self.made.along.extend(along);
            return Ok(Progress::Made);
        }
        Ok(Progress::None)
    }

    /// The state is judged only once the change is settled, since a pinned release has other objects.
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

    fn step(&self, Stage { role, revision, judged: Judged { plan, verdict } }: &Stage) -> Step {
        let title = match role {
            Role::Prepare => capitalised(&summary(&self.made.first)),
            Role::Change if self.made.along.is_empty() => "Make the change".into(),
            Role::Change => format!("Make the change, and {}", summary(&self.made.along)),
            Role::Lift => "Lift the temporary protection".into(),
        };
        let failing = verdict.findings.iter().filter(|finding| verdict.is_failed_by(finding));
        let allow: BTreeSet<_> = failing.flat_map(|finding| finding.acknowledge.iter().cloned()).collect();
        let orphaned = plan.changes.iter().filter(|change| change.fate == Fate::Orphaned);
        let orphaned: BTreeSet<_> = orphaned.map(|change| change.id.clone()).collect();
        let unread =
            self.made.first.iter().filter(|_| *role == Role::Change).filter_map(|edit| unread_remains(edit, plan));
        let orphans = verdict.findings.iter().filter(|finding| finding.rule == "orphan" && !finding.allowed);
        let unverified = verdict.findings.iter().filter(|finding| finding.rule == "unverified");
        let unverified: Vec<_> = unverified.map(|finding| finding.message.clone()).collect();
        let notes = unread.chain(orphans.flat_map(|finding| finding.remedy.iter().cloned())).collect();
        let (allow, orphaned) = (Vec::from_iter(allow), Vec::from_iter(orphaned));
        Step {
            title,
            revision: revision.clone(),
            has_the_change: *role == Role::Change,
            allow,
            orphaned,
            notes,
            unverified,
        }
    }
}

/// A note on the unseen objects that `edit` leaves behind, since no list of orphans can name them.
fn unread_remains(edit: &Edit, plan: &Plan) -> Option<String> {
    let (id, owner) = (&edit.object, plan.base.as_owner(&edit.cluster, &edit.object)?);
    let unseen = |owner: &Owner| Vec::from_iter(owner.inventory.unseen_contents().map(|it| it.name.clone()));
    let mut new = plan.owners.iter().filter(|it| it.before.is_none() && it.after.key.id.kind == id.kind);
    match (edit.purpose, plan.head.owner(&owner.key)) {
        (Purpose::Orphan, None) if !unseen(owner).is_empty() && !new.any(|it| unseen(&it.after) == unseen(owner)) => {
            Some(format!(
                "All that `{id}` applied keeps running, since it is unread. With `--fetch`, only what is stateful would stay"
            ))
        }
        (Purpose::StopPruning, Some(after)) if unseen(after) != unseen(owner) => {
            Some(format!("Whatever `{id}` no longer renders keeps running, and cannot be listed, since it is unread"))
        }
        _ => None,
    }
}

fn summary(edits: &[Edit]) -> String {
    let phrases = grouped(edits, |edit| edit.purpose).into_iter().map(|edits| {
        let names: BTreeSet<_> =
            edits.iter().map(|edit| format!("{} {}", edit.object.kind, edit.object.name)).collect();
        let first = names.first().cloned().unwrap_or_default();
        let who = if names.len() > 1 { format!("{first} and {} more", names.len() - 1) } else { first };
        match edits[0].purpose {
            Purpose::Protect => format!("protect {who}"),
            Purpose::Orphan => format!("orphan the objects of {who}"),
            Purpose::StopPruning => format!("stop {who} from pruning"),
            Purpose::RetainClaims => format!("retain the claims of {who}"),
            Purpose::KeepDefinitions => format!("keep the CRDs of {who}"),
            Purpose::PinRelease => format!("pin the release name of {who}"),
            Purpose::UpgradeInPlace => format!("upgrade {who} in place"),
        }
    });
    Vec::from_iter(phrases).join(", and ")
}

fn capitalised(text: &str) -> String {
    text.get(..1).map(|first| first.to_ascii_uppercase() + &text[1..]).unwrap_or_default()
}

fn blocked_by(findings: &[&Finding]) -> Obstacle {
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
    let mut said = HashSet::default();
    let reasons = reasons.filter(|reason| said.insert(reason.clone()));
    Obstacle { reasons: reasons.collect(), by_hand: findings.iter().map(tasks).collect::<Remedy>().by_hand }
}

fn unwritable(refused: &[(&Edit, fix::Refusal)]) -> Obstacle {
    let reasons = refused.iter().map(|(edit, refusal)| format!("`{}` cannot be edited: {refusal}", edit.object));
    let edits: Vec<_> = refused.iter().map(|(edit, _)| (*edit).clone()).collect();
    let text =
        format!("Where it is written, {}, and run this again once that is merged", crate::remedy::clause(&edits));
    Obstacle { reasons: reasons.collect(), by_hand: vec![Task::Other(text)] }
}
