//! The command line: one file per command.

mod audit;
mod build;
mod check;
mod ci;
mod completions;
mod diff;
mod explain;
mod history;
mod hook;
mod init;
mod log;
mod migrate;
mod new_failures;
mod options;
mod outcome;
mod prelude;
mod render;
mod repositories;
mod session;
mod template;
mod tree;
mod watchdog;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use options::Options;
use outcome::{Failure, Outcome};
use watchdog::Subject;

const EXAMPLES: &str = "\
Examples:
  prunelint check origin/main..HEAD    what merging this branch will delete
  prunelint check                      the same for the work tree, committed or not
  prunelint migrate                    the merges that make that change without losing data
  prunelint audit                      risky settings and unprotected data, as they are now
  prunelint history                    what the gate would have stopped in the past

Exit status: 0 passed, 1 findings fail the gate, 2 could not check.";

/// `terraform plan` for GitOps deletes: what Flux or Argo CD will delete after a merge, and why.
#[derive(Parser)]
#[command(name = "prunelint", version, after_help = EXAMPLES, max_term_width = 100)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    options: Options,
}

#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Say what a change will delete, and fail if that is a surprise
    Check(check::Check),
    /// Write the merges that make a change without losing data
    Migrate(migrate::Migrate),
    /// Report unprotected data and risky settings in one revision
    Audit(audit::Audit),
    /// Say which roots were found and which manifests they cover, and write a config that pins them
    Init(init::Init),
    /// Check the change that this GitHub or GitLab job is about, and report it there
    Ci(ci::Ci),
    /// Check a commit or a push from a Git hook
    Hook(hook::Hook),
    /// Check every first-parent commit against its parent
    History(history::History),
    /// Show how the rendered objects differ, field by field
    Diff(diff::Diff),
    /// Print the objects that the controllers would apply
    Render(render::Render),
    /// Show the clusters, their owners, and what could not be read
    Tree(tree::Tree),
    /// Build a kustomization, as kustomize does
    Build(build::Build),
    /// Render a Helm chart, as helm does
    Template(template::Template),
    /// Explain a rule, or list them all
    Explain(explain::Explain),
    /// Print a completion script for a shell
    Completions(completions::Completions),
}

fn parse() -> Result<Arguments, clap::Error> {
    let is_named = |command: &str| std::env::args_os().any(|it| it == command);
    Arguments::from_arg_matches(&options::hide_unused(Arguments::command(), is_named).try_get_matches()?)
}

/// A job whose arguments are bad must still say so where its forge shows results.
fn refuse(error: &clap::Error) -> ! {
    let given = Arguments::command().ignore_errors(true).try_get_matches();
    if error.use_stderr() && given.is_ok_and(|given| given.subcommand_name() == Some("ci")) {
        let text = error.to_string();
        let cause = text.trim_start_matches("error: ").lines().take_while(|line| !line.is_empty()).map(str::trim);
        crate::forge::refuse(&Vec::from_iter(cause).join(" "));
    }
    error.exit()
}

pub fn run() -> ExitCode {
    match std::env::args_os().nth(1) {
        Some(first) if first == crate::jsonnet::WORKER_FLAG => return crate::jsonnet::serve(),
        // Parsing the arguments would already take several.
        Some(first) if first == "template" => crate::system::decline_huge_pages(),
        _ => {}
    }
    outcome::report_panics();
    let Arguments { command, options } = parse().unwrap_or_else(|error| refuse(&error));
    // It keeps to the limits on a chart, and starting threads would be a third of its work.
    if let Command::Template(command) = &command {
        return outcome::finish(command.run(&options));
    }
    // Handing each parallel step over to other threads and sleeping would cost a tenth of a small check.
    _ = rayon::ThreadPoolBuilder::new().use_current_thread().build_global();
    // Other threads have nothing else to do until the repository is open.
    rayon::spawn(crate::kustomize::load_tables);
    if options.verbose {
        log::start();
    }
    let subject = match command {
        Command::Check(_) | Command::Ci(_) | Command::Diff(_) => Subject::Change,
        Command::History(_) => Subject::History,
        _ => Subject::OwnWork,
    };
    watchdog::start(subject, matches!(command, Command::Ci(_)).then_some(crate::forge::refuse));
    outcome::finish(match command {
        Command::Check(command) => command.run(&options),
        Command::Migrate(command) => command.run(&options),
        Command::Audit(command) => command.run(&options),
        Command::Init(command) => command.run(&options),
        Command::Ci(command) => command.run(&options),
        Command::Hook(command) => command.run(&options),
        Command::History(command) => command.run(&options),
        Command::Diff(command) => command.run(&options),
        Command::Render(command) => command.run(&options),
        Command::Tree(command) => command.run(&options),
        Command::Build(command) => command.run(&options),
        Command::Template(command) => command.run(&options),
        Command::Explain(command) => command.run(&options),
        Command::Completions(command) => Ok(command.run()),
    })
}
