//! `prunelint explain`: what a rule means, or the list of rules.

use super::{Failure, Options, Outcome};
use crate::report::{Format, Terminal, reference};
use crate::rules::catalogue::{self, Rule};

const EXAMPLES: &str = "\
Examples:
  prunelint explain
  prunelint explain unexpected-deletion

Formats: human, json, markdown.";

/// Explain a rule, or list them all
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Explain {
    #[arg(value_name = "RULE")]
    rule: Option<String>,
}

impl Explain {
    pub fn run(&self, options: &Options) -> Result<Outcome, Failure> {
        options.require_format("explain", &[Format::Human, Format::Json, Format::Markdown])?;
        let rule = self.rule.as_deref().map(find).transpose()?;
        Ok(Outcome::passed(match options.format {
            Format::Json => reference::json(rule),
            Format::Markdown => reference::markdown(rule),
            _ => reference::human(rule, Terminal::detect()),
        }))
    }
}

fn find(id: &str) -> Result<&'static Rule, Failure> {
    catalogue::find(id).ok_or_else(|| Failure::new(format!("there is no rule `{id}`"), catalogue::hint(id)))
}
