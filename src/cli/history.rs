//! `prunelint history`: what the gate would have stopped.

use std::collections::BTreeMap;

use indicatif::{ProgressBar, ProgressStyle};
use parking_lot::Mutex;

use super::prelude::*;
use crate::report::{CommitResult, History as Record};

/// The caches start afresh this often, which bounds memory however long the history is.
const COMMITS_PER_SESSION: usize = 256;
/// The most sets of caches that are alive at once.
const SESSIONS: usize = 4;

const EXAMPLES: &str = "\
Examples:
  prunelint history
  prunelint history HEAD~200 --format json

Formats: human, json. The exit status is 0 however many commits would have been stopped.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct History {
    /// A..B, A alone for A..HEAD, or A^! for one commit [default: all of HEAD's history]
    range: Option<String>,
}

impl History {
    pub fn run(&self, options: &Options) -> Result<Outcome, Failure> {
        options.require_format("history", &[Format::Human, Format::Json])?;
        let commits = Session::open(options)?.repository().history(self.range.as_deref())?;
        let style = ProgressStyle::with_template("{bar:40} {pos}/{len} commits")
            .unwrap_or_else(|_| ProgressStyle::default_bar());
        let progress = ProgressBar::new(commits.len() as u64).with_style(style);
        let record = Record(judge_all(options, &commits, &progress)?);
        progress.finish_and_clear();
        if record.0.is_empty() {
            let cause = "nothing to check: no commit in the range has a parent and manifests";
            return Err(Failure::new(cause, "give a longer range, or deepen the clone"));
        }
        Ok(Outcome::passed(if options.format == Format::Json { record.json() } else { record.human() }))
    }
}

/// Runs of neighbouring commits share their caches, and are judged side by side.
fn judge_all(options: &Options, commits: &[ContentId], progress: &ProgressBar) -> Result<Vec<CommitResult>, Failure> {
    let workers = rayon::current_num_threads().min(SESSIONS);
    let run_count = commits.len().div_ceil(COMMITS_PER_SESSION).next_multiple_of(workers).max(1);
    let runs = Mutex::new(commits.chunks(commits.len().div_ceil(run_count).max(1)).enumerate());
    let judge_run = |run: &[ContentId]| -> Result<Vec<CommitResult>, Failure> {
        let session = Session::open(options)?;
        let judged =
            run.iter().inspect(|_| progress.inc(1)).filter_map(|id| judge(&session, *id).transpose()).collect();
        drop(ManuallyDrop::into_inner(session.discovery));
        judged
    };
    // A parallel iterator would start a further run wherever a thread waits, and so bound nothing.
    let work = |thread: rayon::BroadcastContext| -> Vec<_> {
        let taken = std::iter::from_fn(|| (thread.index() < workers).then(|| runs.lock().next())?);
        taken.map(|(position, run)| (position, judge_run(run))).collect()
    };
    let done: BTreeMap<_, _> = rayon::broadcast(work).into_iter().flatten().collect();
    Ok(done.into_values().collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect())
}

/// `None` for a commit with no parent, or from before the repository held any manifests.
fn judge(session: &Session, id: ContentId) -> Result<Option<CommitResult>, Failure> {
    let repository = session.repository();
    let commit = repository.commit(id)?;
    let Some(parent) = commit.parent else { return Ok(None) };
    let verdict = match session.check_even_if_empty(&repository.compare(&Range::exactly(parent, id))?) {
        Ok(Checked { plan, verdict, run_kind }) => {
            let plan = ManuallyDrop::into_inner(plan);
            if plan.base.roots.is_empty() && plan.head.roots.is_empty() && plan.fallback.files.is_empty() {
                return Ok(None);
            }
            Ok(Report { plan: Some(&plan), head: &plan.head, verdict: &verdict, run_kind: &run_kind }.masked_verdict())
        }
        Err(failure) if failure.is_bad_config => Err(failure.cause),
        Err(failure) => return Err(failure),
    };
    Ok(Some(CommitResult::new(id.to_string(), commit.subject, verdict)))
}
