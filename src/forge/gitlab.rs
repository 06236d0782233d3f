//! GitLab CI, which says everything in variables and collects the report from a file. Its API takes a token that the
//! user gives, since the job's own may not write a note.

use serde::Deserialize;
use ureq::http::Method;

use super::api::{Access, Api};
use super::comment::Thread;
use super::{Descriptions, Ends, Forge, Job, Proposal, Push, Tip, commit_variable, is_set, required, variable};
use crate::report::{Format, Report};
use crate::snapshot::{Error, Repository};

const ACCESS: Access = Access { root: "CI_API_V4_URL", token: "GITLAB_TOKEN" };

pub struct GitLab<'a> {
    job: &'a Job<'a>,
    /// With the path of the merge request. `None` without one, or without a token.
    api: Option<(Api, String)>,
    /// The merge request has had a newer push, whose own pipeline speaks for it.
    is_outdated: bool,
}

#[derive(Deserialize)]
struct MergeRequest {
    description: Option<String>,
    /// The tip of its source branch.
    sha: Option<String>,
}

impl<'a> GitLab<'a> {
    pub fn new(job: &'a Job) -> Self {
        let api = variable(ACCESS.token).and_then(|_| {
            // In a fork's pipeline, `CI_PROJECT_ID` is the fork's.
            let project = variable("CI_MERGE_REQUEST_PROJECT_ID").or_else(|| variable("CI_PROJECT_ID"))?;
            let path = format!("merge_requests/{}", variable("CI_MERGE_REQUEST_IID")?);
            Some((Api::new(ACCESS, format!("projects/{project}")), path))
        });
        Self { job, api, is_outdated: false }
    }
}

impl Forge for GitLab<'_> {
    fn proposals(&self) -> Result<Vec<Proposal>, Error> {
        if variable("CI_MERGE_REQUEST_IID").is_some() {
            return merge_request();
        }
        let source = variable("CI_PIPELINE_SOURCE").unwrap_or_default();
        let Some(branch) = variable("CI_COMMIT_BRANCH").filter(|_| source == "push") else {
            return Err(Error::new(
                format!(
                    "this `{source}` pipeline is not for a merge request or a push to a branch, so it has no change"
                ),
                "give the job the rule `if: $CI_PIPELINE_SOURCE == \"merge_request_event\"`, or run `prunelint audit`",
            ));
        };
        let before = commit_variable("CI_COMMIT_BEFORE_SHA").ok();
        let push = Push { branch, before, after: commit_variable("CI_COMMIT_SHA")? };
        let default = required(variable("CI_DEFAULT_BRANCH"), "CI_DEFAULT_BRANCH");
        Ok(vec![push.for_job(self.job, default, is_set("CI_COMMIT_REF_PROTECTED"))?])
    }

    fn descriptions(&mut self, _: &Repository, _: Ends) -> Descriptions {
        let mut warnings = Vec::new();
        match self.api.as_ref().map(|(api, path)| api.get::<MergeRequest>(path)) {
            Some(Ok(MergeRequest { description, sha })) => {
                let source = variable("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA").or_else(|| variable("CI_COMMIT_SHA"));
                self.is_outdated = sha.is_some() && sha != source;
                return Descriptions { texts: Vec::from_iter(description), warnings };
            }
            Some(Err(reason)) => {
                warnings.push(format!("the description is read as the pipeline began with it: {reason}"))
            }
            None => {}
        }
        let mut text = variable("CI_MERGE_REQUEST_DESCRIPTION").unwrap_or_default();
        if is_set("CI_MERGE_REQUEST_DESCRIPTION_IS_TRUNCATED") {
            // Half a pattern may match more than the whole would.
            text.truncate(text.rfind('\n').unwrap_or(0));
            let warning = "GitLab truncated the description at 2,700 characters: put `Prune-Allow` lines near its top";
            warnings.push(warning.to_owned());
        }
        Descriptions { texts: vec![text], warnings }
    }

    fn artifact(&self) -> Option<(Format, &'static str)> {
        Some((Format::Gitlab, "gl-code-quality-report.json"))
    }

    fn queue(&self) -> Option<String> {
        variable("CI_MERGE_REQUEST_EVENT_TYPE").filter(|kind| kind == "merge_train")?;
        variable("CI_MERGE_REQUEST_TARGET_BRANCH_NAME")
    }

    fn publish(&self, result: Result<Report, &str>) -> Vec<String> {
        let Some((api, path)) = self.api.as_ref().filter(|_| self.job.comments && !self.is_outdated) else {
            return Vec::new();
        };
        let notes = format!("{path}/notes");
        let thread = Thread { list: notes.clone(), edit: (Method::PUT, notes), job_name: "CI_JOB_NAME" };
        let warning = thread.tell(api, self.job, result.ok()).err().map(|reason| {
            let cause =
                if reason.is_denial() { " (`GITLAB_TOKEN` takes the scope `api` and the role Reporter)" } else { "" };
            format!("the report is not in a note{cause}: {reason}")
        });
        Vec::from_iter(warning)
    }
}

fn merge_request() -> Result<Vec<Proposal>, Error> {
    let commit = commit_variable("CI_COMMIT_SHA")?;
    let mut proposals = Vec::new();
    // Only a merged-results pipeline, or a merge train's, has these.
    let merged = commit_variable("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA").ok();
    proposals.extend(merged.map(|source| Proposal::TestMerge { merge: commit, source: Some(source) }));
    let tip = commit_variable("CI_MERGE_REQUEST_TARGET_BRANCH_SHA").ok().map(Tip::Commit);
    // A fork's branch of the same name is not the target.
    let is_in_target = variable("CI_MERGE_REQUEST_PROJECT_ID") == variable("CI_PROJECT_ID");
    let branch = variable("CI_MERGE_REQUEST_TARGET_BRANCH_NAME").filter(|_| is_in_target).map(Tip::Branch);
    let fork_point = commit_variable("CI_MERGE_REQUEST_DIFF_BASE_SHA").ok().map(Tip::Commit);
    let targets = [tip, branch, fork_point].into_iter().flatten();
    proposals.extend(targets.map(|target| Proposal::Merge { target, source: merged.unwrap_or(commit) }));
    Ok(proposals)
}
