//! `prunelint tree`: clusters, owners and their object counts.

use super::prelude::*;
use crate::report::OwnerTree;

const EXAMPLES: &str = "\
Examples:
  prunelint tree
  prunelint tree origin/main --cluster 'clusters/prod*' --format mermaid

Formats: human, json, mermaid.";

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
        let tree = OwnerTree::new(&fleet, &options.owners_in(&fleet));
        Ok(Outcome::passed(match options.format {
            Format::Json => tree.json(),
            Format::Mermaid => tree.mermaid(),
            _ => tree.human(Terminal::detect()),
        }))
    }
}
