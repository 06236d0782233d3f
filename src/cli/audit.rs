//! `prunelint audit`: the state rules on one revision.

use super::{Failure, Options, Outcome, Session};
use crate::report::Report;

const EXAMPLES: &str = "\
Examples:
  prunelint audit
  prunelint audit origin/main --fail-on warning";

/// Report unprotected data and risky settings in one revision
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Audit {
    /// [default: the work tree]
    #[arg(value_name = "REV")]
    revision: Option<String>,
}

impl Audit {
    pub fn run(&self, options: &Options) -> Result<Outcome, Failure> {
        let session = Session::open(options)?;
        let (fleet, policy) = session.fleet(self.revision.as_deref())?;
        let verdict = session.judge(&policy, &options.patterns(), |gate| gate.audit(&fleet));
        session.print(Report { plan: None, head: &fleet, verdict: &verdict })
    }
}
