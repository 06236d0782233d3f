//! The event that started the workflow. Any field of its payload may be missing.

use serde_json::Value;

use crate::forge::{Job, Proposal, Push, Tip, commit_id, commit_variable, required, variable};
use crate::snapshot::{ContentId, Error};

#[derive(Clone, Copy)]
pub enum Kind {
    PullRequest,
    MergeGroup,
    Push,
    Other,
}

pub struct Event {
    name: String,
    /// The ref that the job runs on.
    reference: String,
    payload: Value,
}

impl Event {
    pub fn read() -> Result<Self, Error> {
        let bytes = variable("GITHUB_EVENT_PATH").and_then(|path| std::fs::read(path).ok());
        Ok(Self {
            name: required(variable("GITHUB_EVENT_NAME"), "GITHUB_EVENT_NAME")?,
            reference: variable("GITHUB_REF").unwrap_or_default(),
            payload: required(bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok()), "GITHUB_EVENT_PATH")?,
        })
    }

    pub fn kind(&self) -> Kind {
        match self.name.as_str() {
            "pull_request" => Kind::PullRequest,
            "merge_group" => Kind::MergeGroup,
            "push" => Kind::Push,
            _ => Kind::Other,
        }
    }

    pub fn proposals(&self, job: &Job) -> Result<Vec<Proposal>, Error> {
        let required_commit = |pointer| required(self.commit(pointer), pointer);
        match self.kind() {
            Kind::PullRequest => {
                // `base.sha` can lag behind what was merged, so it serves only where there is no test merge.
                let test_merge = Proposal::TestMerge { merge: commit_variable("GITHUB_SHA")?, source: self.source() };
                let ends = self.commit("/pull_request/base/sha").zip(self.source());
                let merge = ends.map(|(target, source)| Proposal::Merge { target: Tip::Commit(target), source });
                Ok([test_merge].into_iter().chain(merge).collect())
            }
            Kind::MergeGroup => Ok(vec![Proposal::Update {
                from: required_commit("/merge_group/base_sha")?,
                to: required_commit("/merge_group/head_sha")?,
            }]),
            Kind::Push => {
                let Some((branch, after)) = self.branch().zip(self.commit("/after")) else {
                    return Err(Error::new(
                        format!("this push of `{}` brings no commits to a branch", self.reference),
                        "limit the trigger with `on: {push: {branches: [main]}}`; for a tag, run `prunelint check --exact OLD..NEW`",
                    ));
                };
                let push = Push { branch: branch.to_owned(), before: self.commit("/before"), after };
                let default = required(self.text("/repository/default_branch"), "/repository/default_branch");
                // `GITHUB_REF_PROTECTED` tells nothing: any ruleset sets it, also one that covers every topic branch.
                Ok(vec![push.for_job(job, default.map(str::to_owned), false)?])
            }
            Kind::Other if self.name == "pull_request_target" => Err(Error::new(
                "`pull_request_target` checks out the base branch and not the change, so there is nothing to judge",
                "trigger the workflow on `pull_request`, which works for forks too",
            )),
            Kind::Other => Err(Error::new(
                format!("a `{}` event has no change to check", self.name),
                "trigger the workflow on `pull_request`, `merge_group` or `push`, or run `prunelint audit` for this event",
            )),
        }
    }

    /// Of the pull request. The merge queue tells it only in a ref: `gh-readonly-queue/main/pr-7-<commit>`.
    pub fn number(&self) -> Option<u64> {
        if let Some(queued) = self.text("/merge_group/head_ref") {
            return queued.rsplit_once("/pr-")?.1.split('-').next()?.parse().ok();
        }
        let in_ref = || self.reference.strip_prefix("refs/pull/")?.split('/').next()?.parse().ok();
        self.payload.pointer("/pull_request/number").and_then(Value::as_u64).or_else(in_ref)
    }

    /// The branch that the merge queue leads to.
    pub fn queue(&self) -> Option<&str> {
        let in_ref = || Some(self.reference.strip_prefix("refs/heads/gh-readonly-queue/")?.rsplit_once("/pr-")?.0);
        self.text("/merge_group/base_ref").map(|name| name.trim_start_matches("refs/heads/")).or_else(in_ref)
    }

    /// The tip of the pull request.
    pub fn source(&self) -> Option<ContentId> {
        self.commit("/pull_request/head/sha")
    }

    pub fn body(&self) -> Option<String> {
        self.text("/pull_request/body").map(str::to_owned)
    }

    pub fn is_from_fork(&self) -> bool {
        self.text("/pull_request/head/repo/full_name") != self.text("/pull_request/base/repo/full_name")
    }

    /// The one that was pushed to.
    pub fn branch(&self) -> Option<&str> {
        self.reference.strip_prefix("refs/heads/")
    }

    fn text(&self, pointer: &str) -> Option<&str> {
        self.payload.pointer(pointer)?.as_str()
    }

    fn commit(&self, pointer: &str) -> Option<ContentId> {
        commit_id(self.text(pointer)?)
    }
}
