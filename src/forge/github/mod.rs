//! GitHub Actions.

mod api;
mod comment;
mod event;
mod pulls;
mod runner;

use api::Api;
use comment::Comment;
use event::{Event, Kind};

use super::{Descriptions, Ends, Forge, Job, Proposal};
use crate::report::{Format, Report, Terminal};
use crate::snapshot::{Error, Repository};

/// The cause is for the log alone, where it cannot be taken for Markdown.
const UNCHECKED: &str = "### prunelint could not check this change\n\nThe job's log gives the cause and the remedy.\n";

pub struct GitHub<'a> {
    job: &'a Job<'a>,
    event: Event,
    api: Api,
    /// The pull request has had a newer push, whose own run speaks for it.
    is_outdated: bool,
}

impl<'a> GitHub<'a> {
    pub fn new(job: &'a Job) -> Result<Self, Error> {
        Ok(Self { job, event: Event::read()?, api: Api::new(), is_outdated: false })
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
        let gap = |reason| format!("acknowledgements in the pull request may be missing or out of date: {reason}");
        Descriptions { texts, gaps: failure.map(gap).into_iter().collect() }
    }

    fn publish(&self, result: Result<Report, &str>) -> Vec<String> {
        let markdown = result.map_or(UNCHECKED.into(), |report| report.write(Format::Markdown, Terminal::PLAIN));
        runner::annotate(result, self.job.format);
        let mut outcomes = vec![runner::summarise(&markdown), runner::set_outputs(result.ok())];
        if let (Kind::PullRequest, Some(number)) = (self.event.kind(), self.event.number())
            && self.job.comments
            && !self.is_outdated
        {
            let is_news = result.is_ok_and(|report| !report.is_routine());
            let outcome = Comment::new(&self.api, number, self.job).set(&markdown, is_news);
            outcomes.push(outcome.map_err(|reason| {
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
