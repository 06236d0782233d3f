//! `prunelint tree`: clusters, owners and their object counts.

use super::{Failure, Options, Outcome, Session};
use crate::report::{Forest, Format, Terminal};

const EXAMPLES: &str = "\
Examples:
  prunelint tree
  prunelint tree origin/main --cluster 'clusters/prod*' --format mermaid

Formats: human, json, mermaid.";

/// Show the clusters, their owners, and what could not be read
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Tree {
    /// [default: the work tree]
    #[arg(value_name = "REV")]
    revision: Option<String>,
}

impl Tree {
    pub fn run(&self, options: &Options) -> Result<Outcome, Failure> {
        options.require_format("tree", &[Format::Human, Format::Json, Format::Mermaid])?;
        let (fleet, _) = Session::open(options)?.fleet(self.revision.as_deref())?;
        let forest = Forest::new(&fleet, &options.owners_in(&fleet));
        Ok(Outcome::passed(match options.format {
            Format::Json => forest.json(),
            Format::Mermaid => forest.mermaid(),
            _ => forest.human(Terminal::detect()),
        }))
    }
}
