//! `prunelint diff`: the rendered objects' differences, field by field.

use super::check::Change;
use super::prelude::*;
use crate::report;

const EXAMPLES: &str = "\
Examples:
  prunelint diff origin/main..HEAD
  prunelint diff --staged --format json

Formats: human, json, markdown. Secret values are masked. The exit status is 0 whatever differs.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Diff {
    #[command(flatten)]
    change: Change,
}

impl Diff {
    pub fn run(&self, options: &Options) -> Result<Outcome, Failure> {
        options.require_format("diff", &[Format::Human, Format::Json, Format::Markdown])?;
        let session = Session::open(options)?;
        let checked = self.change.check(&session)?;
        if let Some(note) = checked.run_kind.remark() {
            remark("note", note);
        }
        let diff = report::Diff::new(&checked.plan);
        Ok(Outcome::passed(match options.format {
            Format::Json => diff.json(),
            Format::Markdown => diff.markdown(),
            _ => diff.human(Terminal::detect()),
        }))
    }
}
