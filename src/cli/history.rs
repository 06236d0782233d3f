//! `prunelint history`: what the gate would have stopped.

use std::mem::ManuallyDrop;

use indicatif::{ProgressBar, ProgressStyle};

use super::session::Checked;
use super::{Failure, Options, Outcome, Session};
use crate::report::{Format, History as Record, Judged, Report};
use crate::snapshot::{Comparison, ContentId};

/// The caches start afresh this often, which bounds memory however long the history is.
const COMMITS_PER_SESSION: usize = 256;

const EXAMPLES: &str = "\
Examples:
  prunelint history
  prunelint history HEAD~200 --format json

The exit status is 0 however many commits would have been stopped.";

/// Check every first-parent commit against its parent
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct History {
    /// A..B, or A alone for A..HEAD [default: all of HEAD's history]
    range: Option<String>,
}

impl History {
    pub fn run(&self, options: &Options) -> Result<Outcome, Failure> {
        options.require_format("history", &[Format::Human, Format::Json])?;
        let commits = Session::open(options)?.repository().history(self.range.as_deref())?;
        let style = ProgressStyle::with_template("{bar:40} {pos}/{len} commits")
            .unwrap_or_else(|_| ProgressStyle::default_bar());
        let progress = ProgressBar::new(commits.len() as u64).with_style(style);
        let mut record = Record::default();
        for chunk in commits.chunks(COMMITS_PER_SESSION) {
            let session = Session::open(options)?;
            for commit in chunk {
                record.commits.extend(judge(&session, *commit)?);
                progress.inc(1);
            }
            drop(ManuallyDrop::into_inner(session.renderer));
        }
        progress.finish_and_clear();
        if record.commits.is_empty() {
            return Err(Failure::new(
                "nothing to check: no commit in the range has a parent and manifests",
                "give a longer range, or deepen the clone",
            ));
        }
        Ok(Outcome::passed(if options.format == Format::Json { record.json() } else { record.human() }))
    }
}

/// `None` for a commit with no parent, or from before the repository held any manifests.
fn judge(session: &Session, id: ContentId) -> Result<Option<Judged>, Failure> {
    let repository = session.repository();
    let commit = repository.commit(id)?;
    let Some(parent) = commit.parent else { return Ok(None) };
    let range = crate::snapshot::Range::Commits { spec: format!("{parent}..{id}"), exact: true };
    let comparison: Comparison = repository.compare(&range)?;
    let verdict = match session.check_even_if_empty(&comparison) {
        Ok(Checked { plan, verdict }) => {
            let plan = ManuallyDrop::into_inner(plan);
            if plan.base.roots.is_empty() && plan.head.roots.is_empty() {
                return Ok(None);
            }
            Ok(Report { plan: Some(&plan), head: &plan.head, verdict: &verdict }.masked_verdict())
        }
        Err(failure) => Err(failure.cause),
    };
    Ok(Some(Judged::new(id.to_string(), commit.subject, verdict)))
}
