//! How a command ends: what it prints, and its exit status.

use std::fmt;
use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use crate::manifest::Fault;
use crate::report::printable;
use crate::snapshot;

pub const COULD_NOT_CHECK: u8 = 2;
const MEND_THE_CONFIG: &str = "mend the config; `prunelint explain config` describes its keys";

pub struct Outcome {
    /// For stdout.
    pub text: String,
    pub fails: bool,
}

impl Outcome {
    pub fn passed(text: String) -> Self {
        Self { text, fails: false }
    }

    /// Fails with nothing on stdout, after saying each line on stderr under its label.
    pub fn failed<'a>(lines: impl IntoIterator<Item = (&'a str, String)>) -> Self {
        lines.into_iter().for_each(|(label, text)| remark(label, &text));
        Self { text: String::new(), fails: true }
    }
}

/// Why a command could not do its job.
pub struct Failure {
    pub cause: String,
    pub remedy: Option<String>,
    pub is_bad_config: bool,
}

impl Failure {
    pub fn new(cause: impl ToString, remedy: impl Into<String>) -> Self {
        Self { cause: cause.to_string(), remedy: Some(remedy.into()), is_bad_config: false }
    }

    fn without_remedy(cause: String) -> Self {
        Self { cause, remedy: None, is_bad_config: false }
    }

    pub fn bad_config(fault: Fault) -> Self {
        Self { is_bad_config: true, ..Self::new(fault, MEND_THE_CONFIG) }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.cause)?;
        self.remedy.iter().try_for_each(|remedy| write!(f, "; {remedy}"))
    }
}

impl From<snapshot::Error> for Failure {
    fn from(snapshot::Error { cause, remedy }: snapshot::Error) -> Self {
        Self { cause, remedy, is_bad_config: false }
    }
}

/// One line for stderr. `text` may quote the repository.
pub fn remark(label: &str, text: &str) {
    // With stderr gone there is nobody left to tell.
    _ = writeln!(std::io::stderr(), "{label}: {}", printable(text));
}

pub fn finish(result: Result<Outcome, Failure>) -> ExitCode {
    let printed = result.and_then(|outcome| {
        let mut stdout = std::io::stdout().lock();
        match stdout.write_all(outcome.text.as_bytes()).and_then(|()| stdout.flush()) {
            // A reader that has seen enough changes nothing about the verdict.
            Err(error) if error.kind() != ErrorKind::BrokenPipe => {
                Err(Failure::without_remedy(format!("cannot write the report: {error}")))
            }
            _ => Ok(outcome.fails),
        }
    });
    ExitCode::from(match printed {
        Ok(fails) => fails.into(),
        Err(Failure { cause, remedy, .. }) => {
            remark("error", &cause);
            remedy.inspect(|remedy| remark("help", remedy));
            COULD_NOT_CHECK
        }
    })
}

/// Ends the run from any thread.
pub fn give_up(failure: Failure) -> ! {
    // Held to the end, so that no other thread goes on to print a report.
    let _stdout = std::io::stdout().lock();
    finish(Err(failure));
    crate::process::abandon_all();
    std::process::exit(COULD_NOT_CHECK.into())
}

/// A bug must read as "could not check". Its message is left out, since it might quote a Secret.
pub fn report_panics() {
    std::panic::set_hook(Box::new(|panic| {
        let place = panic.location().map(ToString::to_string).unwrap_or_default();
        give_up(Failure::without_remedy(format!("nothing was checked, because of a bug in prunelint at {place}")))
    }));
}
