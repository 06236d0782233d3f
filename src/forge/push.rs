//! What a push proposes, which depends on whether a cluster follows its branch.

use super::{Job, Proposal, Tip};
use crate::snapshot::{ContentId, Error};

/// The branches that clusters follow, besides the default branch, `main` and `master`.
#[derive(Clone, Copy)]
pub struct Deployed<'a>(pub &'a [glob::Pattern]);

impl Deployed<'_> {
    /// The branch through which commits to `branch` reach a cluster.
    pub fn target(self, branch: &str, default_branch: Result<String, Error>) -> Result<String, Error> {
        let is_deployed = matches!(branch, "main" | "master") || self.0.iter().any(|glob| glob.matches(branch));
        if is_deployed { Ok(branch.to_owned()) } else { default_branch }
    }
}

pub struct Push {
    pub branch: String,
    /// `None` for a new branch.
    pub before: Option<ContentId>,
    pub after: ContentId,
}

impl Push {
    /// A topic branch was never applied, so its old tip is no base: a rebase would look like a deletion.
    /// `None` for the first push to `target` itself.
    pub fn proposal(&self, target: String) -> Option<Proposal> {
        if self.branch == target {
            Some(Proposal::Update { from: self.before?, to: self.after })
        } else {
            Some(Proposal::Merge { target: Tip::Branch(target), source: self.after })
        }
    }

    /// As a job sees it, which must not pass unchecked. Its forge may know that the branch `is_deployed`.
    pub fn for_job(&self, job: &Job, default: Result<String, Error>, is_deployed: bool) -> Result<Proposal, Error> {
        let target = match self.before {
            None => default?,
            Some(_) if is_deployed => self.branch.clone(),
            Some(_) => job.deployed.target(&self.branch, default)?,
        };
        let cause = format!("this push creates `{}`, so there is nothing to compare it with", self.branch);
        self.proposal(target).ok_or(Error::new(cause, "run `prunelint audit` on it; the next push will be checked"))
    }
}
