//! `prunelint audit`: the state rules on one revision.

use super::outcome::remark;
use super::{Failure, Options, Outcome, Session};
use crate::fix::{self, Attempt};
use crate::report::{Mask, Occasion, Report};

const EXAMPLES: &str = "\
Examples:
  prunelint audit
  prunelint audit --fix
  prunelint audit origin/main --fail-on warning";

/// Report unprotected data and risky settings in one revision
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Audit {
    /// [default: the work tree]
    #[arg(value_name = "REV")]
    revision: Option<String>,

    /// Add the missing protection to claims and namespaces in the work tree, then report what is left
    #[arg(long, conflicts_with = "revision")]
    fix: bool,
}

impl Audit {
    pub fn run(&self, options: &Options) -> Result<Outcome, Failure> {
        if self.fix {
            protect(options)?;
        }
        let session = Session::open(options)?;
        let (fleet, policy) = session.fleet(self.revision.as_deref())?;
        let verdict = session.judge(&policy, &options.patterns(), |gate| gate.audit(&fleet));
        session.print(Report { plan: None, head: &fleet, verdict: &verdict, occasion: &Occasion::Ordinary })
    }
}

/// Edits the work tree, and says on stderr what became of each manifest.
fn protect(options: &Options) -> Result<(), Failure> {
    let session = Session::open(options)?;
    let no_files = || Failure::new("--fix needs a work tree, and this repository is bare", "run it in a checkout");
    let root = session.repository().work_directory().ok_or_else(no_files)?;
    let (fleet, policy) = session.fleet(None)?;
    let verdict = session.judge(&policy, &options.patterns(), |gate| gate.audit(&fleet));
    let mask = Mask::new([&*fleet]);
    for Attempt { manifest, object, result } in fix::protect(root, &fleet, &verdict) {
        let subject = format!("{} in {}", mask.id(&object), manifest.file);
        match result {
            Ok(annotation) => remark("fixed", &format!("{subject} now has `{annotation}`")),
            Err(reason) => remark("not fixed", &format!("{subject}: {reason}")),
        }
    }
    Ok(())
}
