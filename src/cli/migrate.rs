//! `prunelint migrate`: the merges that make a change without losing data.

use std::cell::OnceCell;
use std::mem::ManuallyDrop;

use super::check::Change;
use super::{Failure, Options, Outcome, Session};
use crate::migrate::{self, Judged, Route, Step};
use crate::report::{Format, Migration, Terminal};
use crate::rules::{TRAILER, Trailers};
use crate::snapshot::Comparison;

const EXAMPLES: &str = "\
Examples:
  prunelint migrate origin/main..HEAD
  prunelint migrate --branch rename-shop

Formats: human, json. Exit status: 0 with a route, 1 when Git alone cannot make the change safe.";

/// Write the merges that make a change without losing data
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
        let session = Session::open(options)?;
        let repository = session.repository();
        let change = repository.compare(&self.change.range())?;
        // The first check is of the change as it is.
        let fleets = OnceCell::new();
        let route = migrate::route(repository, &change, |step| {
            let checked = session.check(step)?;
            let plan = ManuallyDrop::into_inner(checked.plan);
            fleets.get_or_init(|| [plan.base.clone(), plan.head.clone()]);
            Ok::<_, Failure>(Judged { plan, verdict: checked.verdict })
        })?;
        let mut branches = Vec::new();
        if let (Some(name), Route::Steps(steps)) = (&self.branch, &route) {
            let no_base = || Failure::new("there is no commit to branch from", "commit the base first");
            let commits = steps
                .iter()
                .zip(1..)
                .map(|(step, n)| (format!("{name}/{n}"), &step.revision, message(step, &change, options)));
            let commits: Vec<_> = commits.collect();
            repository.create_branches(change.base.commit.ok_or_else(no_base)?, &commits)?;
            branches = commits.into_iter().map(|(branch, ..)| branch).collect();
        }
        let fleets = fleets.get().map_or(&[][..], |fleets| fleets);
        let acknowledged = [Trailers::of(&change.messages).patterns, options.patterns()].concat();
        let migration = Migration {
            repository,
            change: &change,
            route: &route,
            fleets,
            branches: &branches,
            acknowledged: &acknowledged,
        };
        let text = if options.format == Format::Json { migration.json() } else { migration.human(Terminal::detect()) };
        repository.take_fault()?;
        Ok(Outcome { text, fails: matches!(route, Route::Blocked(_)) })
    }
}

/// The step with the user's change has the user's own words, oldest first.
fn message(step: &Step, change: &Comparison, options: &Options) -> String {
    let own = change.messages.iter().rev().filter(|_| step.has_the_change).map(|message| message.trim().to_owned());
    let given = if step.has_the_change { options.patterns() } else { Vec::new() };
    let trailers = Vec::from_iter(step.allow.iter().chain(&given).map(|pattern| format!("{TRAILER}: {pattern}")));
    let paragraphs = own.chain([step.title.clone(), trailers.join("\n")]).filter(|it| !it.is_empty());
    Vec::from_iter(paragraphs).join("\n\n") + "\n"
}
