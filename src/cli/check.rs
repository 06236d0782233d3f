//! `prunelint check`: the gate.

use super::prelude::*;

const EXAMPLES: &str = "\
Examples:
  prunelint check origin/main..HEAD
  prunelint check --staged
  prunelint check origin/main --allow 'Deployment/shop/worker'";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Check {
    #[command(flatten)]
    change: Change,
}

/// The two sides to compare.
#[derive(clap::Args)]
pub struct Change {
    /// A..B compares A with B merged into A, A alone is A..HEAD, and A^! is one commit [default: the work tree against the default branch]
    range: Option<String>,

    /// Compare the two ends of RANGE as they are, without merging
    #[arg(long, requires = "range")]
    exact: bool,

    /// Compare the index with HEAD
    #[arg(long, conflicts_with = "range")]
    staged: bool,
}

impl Change {
    pub fn check(&self, session: &Session) -> Result<Checked, Failure> {
        let comparison = session.repository().compare(&self.range())?;
        let mut checked = session.check(&comparison)?;
        // With `--exact`, the ends of a reversed range do differ.
        if self.range.is_some() && comparison.messages.is_empty() && checked.plan.changed_paths.is_empty() {
            checked.run_kind = RunKind::EmptyRange;
        }
        Ok(checked)
    }

    pub fn range(&self) -> Range {
        match &self.range {
            Some(spec) => Range::Commits { spec: spec.clone(), exact: self.exact },
            None if self.staged => Range::Staged,
            None => Range::WorkTree,
        }
    }
}

impl Check {
    pub fn run(&self, options: &Options) -> Result<Outcome, Failure> {
        let session = Session::open(options)?;
        session.print(self.change.check(&session)?.report())
    }
}
