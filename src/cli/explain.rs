//! `prunelint explain`: what a rule means, or the list of rules.

use super::prelude::*;
use crate::report::reference;
use crate::rules::catalogue::{self};

const CONFIG_PAGE: &str = include_str!("../../docs/config.md");
const CONFIG_SCHEMA: &str = include_str!("../../docs/config.schema.json");

const EXAMPLES: &str = "\
Examples:
  prunelint explain
  prunelint explain unexpected-deletion
  prunelint explain config

Formats: human, json, markdown.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Explain {
    /// A rule, or `config` for the config file's keys
    #[arg(value_name = "RULE")]
    rule: Option<String>,
}

impl Explain {
    pub fn run(&self, options: &Options) -> Result<Outcome, Failure> {
        options.require_format("explain", &[Format::Human, Format::Json, Format::Markdown])?;
        if self.rule.as_deref() == Some("config") {
            let text = if options.format == Format::Json { CONFIG_SCHEMA } else { CONFIG_PAGE };
            return Ok(Outcome::passed(text.into()));
        }
        let unknown = |id| Failure::new(format!("there is no rule `{id}`"), catalogue::hint(id));
        let rule = self.rule.as_deref().map(|id| catalogue::find(id).ok_or_else(|| unknown(id))).transpose()?;
        Ok(Outcome::passed(match options.format {
            Format::Json => reference::json(rule),
            Format::Markdown => reference::markdown(rule),
            _ => reference::human(rule, Terminal::detect()),
        }))
    }
}
