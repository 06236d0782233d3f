//! GitHub Actions.

mod event;
mod pulls;
mod runner;

use event::{Event, Kind};
use ureq::http::Method;

use super::api::{self, Access, Api};
use super::comment::{Thread, UNCHECKED};
use super::{Descriptions, Ends, Forge, Job, Proposal, variable};
use crate::report::{Format, Markdown, Report};
use crate::snapshot::{ContentId, Error, Repository};

const ACCESS: Access = Access { root: "GITHUB_API_URL", token: "GITHUB_TOKEN" };

pub struct GitHub<'a> {
    job: &'a Job<'a>,
    event: Event,
    api: Api,
    /// The pull request has had a newer push, whose own run speaks for it.
    is_outdated: bool,
}

impl<'a> GitHub<'a> {
    pub fn new(job: &'a Job) -> Result<Self, Error> {
        let api = Api::new(ACCESS, format!("repos/{}", repository()));
        Ok(Self { job, event: Event::read()?, api, is_outdated: false })
    }

    fn read_descriptions(&mut self, repository: &Repository, ends: Ends, texts: &mut Vec<String>) -> api::Result<()> {
        match (self.event.kind(), self.event.number()) {
            (Kind::PullRequest, Some(number)) => {
                // The event's copy is stale in a re-run, and serves only if the API does not.
                let pull = pulls::get(&self.api, number).inspect_err(|_| texts.extend(self.event.body()))?;
                self.is_outdated = self.event.source().zip(pull.source()).is_some_and(|(then, now)| then != now);
                texts.extend(pull.body);
                Ok(())
            }
            (Kind::MergeGroup, Some(number)) => pulls::get(&self.api, number)?.add_texts(&self.api, texts),
            (Kind::Push, _) => {
                let commits = repository.history(Some(&ends.spec())).unwrap_or_default();
                pulls::add_texts_of_push(&self.api, &commits, self.event.branch().unwrap_or_default(), texts)
            }
            _ => Err(api::Error::Other("the event names no pull request".into())),
        }
    }
}

/// `owner/name`.
fn repository() -> String {
    variable("GITHUB_REPOSITORY").unwrap_or_default()
}

pub fn refuse(cause: &str) {
    runner::annotate(Err(cause), Format::Human);
    // The run is about to end with the cause, which matters more than a second failure.
    _ = runner::set_outputs(None);
}

impl Forge for GitHub<'_> {
    fn proposals(&self) -> Result<Vec<Proposal>, Error> {
        self.event.proposals(self.job)
    }

    fn descriptions(&mut self, repository: &Repository, ends: Ends) -> Descriptions {
        let mut texts = Vec::new();
        let failure = self.read_descriptions(repository, ends, &mut texts).err();
        let warning = |reason| format!("acknowledgements in the pull request may be missing or out of date: {reason}");
        Descriptions { texts, warnings: failure.map(warning).into_iter().collect() }
    }

    fn queue(&self) -> Option<String> {
        self.event.queue().filter(|_| matches!(self.event.kind(), Kind::MergeGroup)).map(str::to_owned)
    }

    fn descriptions_ahead(&self, repository: &Repository, commits: &[ContentId]) -> Option<Vec<String>> {
        let mut texts = Vec::new();
        for commit in commits {
            let number = pulls::number_in(&repository.commit(*commit).ok()?.message)?;
            pulls::get(&self.api, number).and_then(|pull| pull.add_texts(&self.api, &mut texts)).ok()?;
        }
        Some(texts)
    }

    fn publish(&self, result: Result<Report, &str>) -> Vec<String> {
        let markdown = result.map_or(UNCHECKED.into(), |report| report.markdown(Markdown::JobSummary));
        runner::annotate(result, self.job.format);
        let mut outcomes = vec![runner::summarise(&markdown), runner::set_outputs(result.ok())];
        if let (Kind::PullRequest, Some(number)) = (self.event.kind(), self.event.number())
            && self.job.comments
            && !self.is_outdated
        {
            let list = format!("issues/{number}/comments");
            let thread = Thread { list, edit: (Method::PATCH, "issues/comments".into()), job_name: "GITHUB_JOB" };
            outcomes.push(thread.tell(&self.api, self.job, result.ok()).map_err(|reason| {
                let cause = match (reason.is_denial(), self.event.is_from_fork()) {
                    (true, true) => " (a fork's token cannot write)",
                    (true, false) => " (it takes `pull-requests: write`)",
                    (false, _) => "",
                };
                format!("the report is in the job's summary but not in a comment{cause}: {reason}")
            }));
        }
        outcomes.into_iter().filter_map(Result::err).collect()
    }
}
