//! The flags that commands share.

use std::path::PathBuf;

use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::Failure;
use super::repositories::GivenSource;
use crate::forge::Deployed;
use crate::render::{Fleet, Owner};
use crate::report::Format;
use crate::rules::Severity;

#[derive(clap::Args)]
#[command(next_help_heading = "Common options")]
pub struct Options {
    /// Run as if started in DIR
    #[arg(short = 'C', value_name = "DIR", default_value = ".", hide_default_value = true, global = true)]
    pub directory: PathBuf,

    /// How to print the report
    #[arg(long, value_enum, default_value = "human", global = true)]
    pub format: Format,

    /// Use this config for both sides, and not the repository's own
    #[arg(long, value_name = "FILE", global = true)]
    pub config: Option<PathBuf>,

    /// Acknowledge the loss of what PATTERN matches, such as 'Deployment/shop/*' [also: PRUNELINT_ALLOW]
    #[arg(long, value_name = "PATTERN", global = true)]
    allow: Vec<String>,

    /// The lowest severity that fails the gate
    #[arg(long, value_name = "SEVERITY", default_value = "error", value_parser = severity(), global = true)]
    pub fail_on: Severity,

    /// Download remote charts, bases and Git sources, from the hosts that the base revision names
    #[arg(long, global = true)]
    pub fetch: bool,

    /// Read the repository, artifact or chart at URL from this local clone or directory
    #[arg(long, value_name = "URL=DIR", global = true)]
    pub source: Vec<GivenSource>,

    /// Take the owners from the clone DIR, which has this repository as one of its sources
    #[arg(long, value_name = "DIR", global = true)]
    pub fleet: Option<PathBuf>,

    /// Report only on the clusters whose names match
    #[arg(long, value_name = "GLOB", global = true)]
    pub cluster: Vec<glob::Pattern>,

    /// Log to stderr why each root, source and owner was taken as it was
    #[arg(short, long, global = true)]
    pub verbose: bool,
}

#[derive(clap::Args)]
pub struct Branches {
    /// A branch that a cluster follows, besides the default branch, main and master
    #[arg(long, value_name = "GLOB", global = true)]
    deployed: Vec<glob::Pattern>,
}

impl Branches {
    pub fn deployed(&self) -> Deployed<'_> {
        Deployed(&self.deployed)
    }
}

fn severity() -> impl TypedValueParser<Value = Severity> {
    PossibleValuesParser::new(["error", "warning"])
        .map(|name| if name == "error" { Severity::Error } else { Severity::Warning })
}

pub fn format_names(formats: &[Format]) -> String {
    let names = formats.iter().filter_map(Format::to_possible_value).map(|it| it.get_name().to_owned());
    Vec::from_iter(names).join(", ")
}

/// Keeps the common options that mean nothing to a command out of its help.
pub fn hide_unused(program: clap::Command, is_needed: impl Fn(&str) -> bool) -> clap::Command {
    let common: Vec<_> = program.get_arguments().cloned().collect();
    program.mut_subcommands(|command| {
        let unused: &[&str] = match command.get_name() {
            name if !is_needed(name) => return command,
            "history" | "migrate" => &[],
            "diff" | "render" | "tree" => &["allow", "fail_on"],
            "init" => &["format", "allow", "fail_on", "cluster"],
            "explain" => &["directory", "config", "allow", "fail_on", "fetch", "source", "fleet", "cluster"],
            "build" | "template" => &["format", "config", "allow", "fail_on", "fetch", "source", "fleet", "cluster"],
            "completions" => {
                &["directory", "format", "config", "allow", "fail_on", "fetch", "source", "fleet", "cluster"]
            }
            _ => return command,
        };
        // Each of these commands lists the few formats that it has.
        let own = |option: &clap::Arg| {
            let id = option.get_id().as_str();
            option.clone().hide(unused.contains(&id)).hide_possible_values(id == "format")
        };
        command.args(common.iter().map(own))
    })
}

impl Options {
    /// The acknowledgements from `--allow` and from the environment.
    pub fn patterns(&self) -> Vec<String> {
        let variable = std::env::var("PRUNELINT_ALLOW").unwrap_or_default();
        let lists = self.allow.iter().chain([&variable]).flat_map(|list| list.split([',', '\n']));
        lists.map(str::trim).filter(|pattern| !pattern.is_empty()).map(str::to_owned).collect()
    }

    /// The fleet's owners in the clusters that are asked for.
    pub fn owners_in<'a>(&self, fleet: &'a Fleet) -> Vec<&'a Owner> {
        fleet.owners().iter().map(|owner| &**owner).filter(|owner| self.includes_cluster(&owner.cluster)).collect()
    }

    /// For a command that has only some of the formats.
    pub fn require_format(&self, command: &str, formats: &[Format]) -> Result<(), Failure> {
        if formats.contains(&self.format) {
            return Ok(());
        }
        Err(Failure::new(
            format!("`{command}` has no such format"),
            format!("give --format one of {}", format_names(formats)),
        ))
    }

    pub fn includes_cluster(&self, name: &str) -> bool {
        self.cluster.is_empty() || self.cluster.iter().any(|glob| glob.matches(name))
    }
}
