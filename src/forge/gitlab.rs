//! GitLab CI, which says everything in variables and collects the report from a file.

use super::{Descriptions, Ends, Forge, Job, Proposal, Push, Tip, commit_variable, is_set, required, variable};
use crate::report::Format;
use crate::snapshot::{Error, Repository};

pub struct GitLab<'a> {
    pub job: &'a Job<'a>,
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
        let mut text = variable("CI_MERGE_REQUEST_DESCRIPTION").unwrap_or_default();
        let mut gaps = Vec::new();
        if is_set("CI_MERGE_REQUEST_DESCRIPTION_IS_TRUNCATED") {
            // Half a pattern may match more than the whole would.
            text.truncate(text.rfind('\n').unwrap_or(0));
            let gap = "GitLab truncated the description at 2,700 characters: put `Prune-Allow` lines near its top";
            gaps.push(gap.to_owned());
        }
        Descriptions { texts: vec![text], gaps }
    }

    fn artifact(&self) -> Option<(Format, &'static str)> {
        Some((Format::Gitlab, "gl-code-quality-report.json"))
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
