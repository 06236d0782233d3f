//! `prunelint migrate`: the merges that make a change without losing data.

use std::cell::LazyCell;

use super::check::Change;
use super::prelude::*;
use crate::basics::first_and_more;
use crate::migrate::{self, CheckedStep, Route, Step};
use crate::plan::Plan;
use crate::report::Migration;
use crate::rules::{TRAILER, Trailers};
use crate::snapshot::{Entry, EntryKind};

const EXAMPLES: &str = "\
Examples:
  prunelint migrate origin/main..HEAD
  prunelint migrate --branch rename-shop

Formats: human, json. Exit status: 0 with a route, 1 when Git alone cannot make the change safe.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Migrate {
    #[command(flatten)]
    change: Change,

    /// Commit the steps as the new branches NAME/1, NAME/2 and so on
    #[arg(long, value_name = "NAME")]
    branch: Option<String>,
}

impl Migrate {
    pub fn run(&self, options: &Options) -> Result<Outcome, Failure> {
        options.require_format("migrate", &[Format::Human, Format::Json])?;
        let session = Session::open_whole(options)?;
        let repository = session.repository();
        let mut change = repository.compare(&self.change.range())?;
        let plan = session.check(&change)?.plan;
        let strays = strays(repository, &plan);
        if let Some(first) = strays.first() {
            let files = first_and_more(first, strays.len());
            remark("note", &format!("the steps leave out {files}, which Git does not track and no owner reads"));
            change.head = repository.edited(&change.head, &Vec::from_iter(strays.into_iter().map(|it| (it, None))))?;
        }
        let route = migrate::route(repository, &change, |step| {
            let checked = session.check(step)?;
            Ok::<_, Failure>(CheckedStep { plan: ManuallyDrop::into_inner(checked.plan), verdict: checked.verdict })
        })?;
        let mut branches = Vec::new();
        if let (Some(name), Route::Steps(steps)) = (&self.branch, &route) {
            let no_base = || Failure::new("there is no commit to branch from", "commit the base first");

            let commits = steps.iter().zip(1..);
            let commits = Vec::from_iter(
                commits.map(|(it, n)| (format!("{name}/{n}"), &it.revision, message(it, &change, options))),
            );
            repository.create_branches(change.base.commit.ok_or_else(no_base)?, &commits)?;
            branches = commits.into_iter().map(|(branch, ..)| branch).collect();
        }
        let fleets = &[plan.base.clone(), plan.head.clone()];
        let acknowledged = &[Trailers::of(&change.messages).patterns, options.patterns()].concat();
        let (change, route, branches) = (&change, &route, &branches);
        let migration = Migration { repository, change, route, fleets, branches, acknowledged };
        let text = if options.format == Format::Json { migration.json() } else { migration.human(Terminal::detect()) };
        repository.take_fault()?;
        Ok(Outcome { text, fails: matches!(route, Route::Blocked(_)) })
    }
}

/// Untracked files that are no part of the change, and must not end up in a patch or on a branch.
fn strays(repository: &Repository, plan: &Plan) -> Vec<String> {
    let (base, head) = (&plan.base.revision.files, &plan.head.revision.files);
    let is_new = |it: Entry| it.kind == EntryKind::File && !repository.is_stored(it.id);
    let untracked =
        plan.changed_paths.iter().filter(|it| base.entry(it).is_none() && head.entry(it).is_some_and(is_new));
    let read =
        LazyCell::new(|| foldhash::HashSet::from_iter(plan.head.owners().iter().flat_map(|owner| owner.input_paths())));
    untracked.filter(|file| !path::is_yaml(file) && !read.contains(**file)).map(|file| (*file).to_owned()).collect()
}

/// The step with the user's change has the user's own words, oldest first.
fn message(step: &Step, change: &Comparison, options: &Options) -> String {
    let own = change.messages.iter().rev().filter(|_| step.has_the_change).map(|message| message.trim().to_owned());
    let given = if step.has_the_change { options.patterns() } else { Vec::new() };
    let trailers = Vec::from_iter(step.allow.iter().chain(&given).map(|pattern| format!("{TRAILER}: {pattern}")));
    let paragraphs = own.chain([step.title.clone(), trailers.join("\n")]).filter(|it| !it.is_empty());
    Vec::from_iter(paragraphs).join("\n\n") + "\n"
}
