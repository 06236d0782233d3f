//! The CI systems: which change a job is about, what its author acknowledged, and where the report goes.

mod api;
mod checkout;
mod comment;
mod github;
mod gitlab;
mod proposal;
mod push;

pub use checkout::Checkout;
pub use proposal::{Ends, Proposal, Tip, commit_id};
pub use push::{Deployed, Push};

use crate::report::{Format, Report};
use crate::snapshot::{ContentId, Error, Repository};

/// What the command line adds to the job's environment.
pub struct Job<'a> {
    pub deployed: Deployed<'a>,
    pub comments: bool,
    /// A harmless change gets a comment too, for its rendered diff.
    pub diffs: bool,
    /// Stands in for the job's own name in telling its comment from those of other jobs.
    pub comment_key: Option<&'a str>,
    /// The part of the fleet that this job checks. Empty for all of it.
    pub shard: Vec<&'a str>,
    /// Of what the command itself prints.
    pub format: Format,
}

/// What people wrote about a change outside its commits.
#[derive(Default)]
pub struct Descriptions {
    pub texts: Vec<String>,
    /// Why an acknowledgement may be missing from them.
    pub warnings: Vec<String>,
}

/// Only `proposals` can fail: what goes wrong after it comes back as warnings, and never costs the verdict.
pub trait Forge {
    /// The ways to find the job's change, best first.
    fn proposals(&self) -> Result<Vec<Proposal>, Error>;

    fn descriptions(&mut self, repository: &Repository, ends: Ends) -> Descriptions;

    /// The branch that the change is queued for, if it is in a merge queue or a merge train.
    fn queue(&self) -> Option<String>;

    /// What was written about the entries ahead in the queue, whose `commits` these are. `None` unless all is known.
    fn descriptions_ahead(&self, _repository: &Repository, _commits: &[ContentId]) -> Option<Vec<String>> {
        None
    }

    /// A report that this forge collects from a file.
    fn artifact(&self) -> Option<(Format, &'static str)> {
        None
    }

    /// Shows the report, or why there is none.
    fn publish(&self, result: Result<Report, &str>) -> Vec<String>;
}

/// The forge whose job this process is part of.
pub fn detect<'a>(job: &'a Job) -> Result<Box<dyn Forge + 'a>, Error> {
    if is_set("GITHUB_ACTIONS") {
        Ok(Box::new(github::GitHub::new(job)?))
    } else if is_set("GITLAB_CI") {
        Ok(Box::new(gitlab::GitLab::new(job)))
    } else {
        let remedy = "name the range yourself, as in `prunelint check origin/main..HEAD`";
        Err(Error::new("this is not a job of GitHub Actions or of GitLab CI", remedy))
    }
}

/// Tells the forge of a job that cannot even start.
pub fn refuse(cause: &str) {
    if is_set("GITHUB_ACTIONS") {
        github::refuse(cause);
    }
}

/// An environment variable, unless it is empty.
pub fn variable(name: &str) -> Option<String> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(|value| value.to_string_lossy().into_owned())
}

fn is_set(name: &str) -> bool {
    variable(name).is_some_and(|value| value == "true")
}

/// For what every job of its kind is told.
fn required<T>(value: Option<T>, name: &str) -> Result<T, Error> {
    let remedy = "pass the job's environment on to prunelint, or name the range with `prunelint check A..B`";
    value.ok_or_else(|| Error::new(format!("cannot tell what to compare: `{name}` is missing or malformed"), remedy))
}

fn commit_variable(name: &str) -> Result<ContentId, Error> {
    required(variable(name).as_deref().and_then(commit_id), name)
}
