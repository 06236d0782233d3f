//! `prunelint audit`: the state rules on one revision.

use super::prelude::*;
use crate::fix;
use crate::remedy::{self, Remedy};

const EXAMPLES: &str = "\
Examples:
  prunelint audit
  prunelint audit --fix
  prunelint audit origin/main --fail-on warning";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Audit {
    /// [default: the work tree]
    #[arg(value_name = "REV")]
    revision: Option<String>,

    /// Add the missing protection to claims, databases and namespaces in the work tree, then report what is left
    #[arg(long, conflicts_with = "revision")]
    fix: bool,
}

impl Audit {
    pub fn run(&self, options: &Options) -> Result<Outcome, Failure> {
        if self.fix {
            protect(options)?;
        }
        let session = Session::open(options)?;
        let (fleet, policy) = session.fleet_as_applied(self.revision.as_deref())?;
        let verdict = session.judge(&policy, &options.patterns(), |gate| gate.audit(&fleet));
        session.print(Report { plan: None, head: &fleet, verdict: &verdict, run_kind: &RunKind::Ordinary })
    }
}

/// Edits the work tree, and says on stderr what became of each manifest.
fn protect(options: &Options) -> Result<(), Failure> {
    let session = Session::open_whole(options)?;
    let no_files = || Failure::new("--fix needs a work tree, and this repository is bare", "run it in a checkout");
    let root = session.repository().work_directory().ok_or_else(no_files)?;
    let (fleet, policy) = session.fleet(None)?;
    let verdict = session.judge(&policy, &options.patterns(), |gate| gate.audit(&fleet));
    let open = verdict.findings.iter().filter(|finding| !finding.allowed);
    let edits = open.map(|finding| finding.fix.clone()).collect::<Remedy>().along;
    if edits.is_empty() {
        return Ok(());
    }
    let render = |revision: &Revision| Ok::<_, Failure>(ManuallyDrop::into_inner(session.fleet_of(revision)?.0));
    let written = fix::write(session.repository(), &fleet.revision, &fleet, &edits, render)?;
    let unwritten = |error| {
        Failure::new(
            format!("cannot write the fixes: {error}"),
            "check the work tree's permissions, and `git ls-files -v`",
        )
    };
    fix::save(root, &fleet.revision, &written.revision).map_err(unwritten)?;

    let (mask, mut said) = (Mask::new([&*fleet]), foldhash::HashSet::default());
    for (edit, result) in edits.iter().zip(&written.results) {
        let object = mask.id(&edit.object);
        let is_barred = edit.barrier(&fleet).is_some_and(|barrier| barrier.is_lasting());
        match result {
            Ok(place) if said.insert(place) => {
                let (key, value) = edit.annotation().unwrap_or_default();
                let label = if is_barred { "only in Git" } else { "fixed" };
                remark(label, &format!("{object} in {} now has `{key}: {value}`", place.document.file));
            }
            Ok(_) => {}
            Err(refusal) => {
                let file = edit.target(&fleet).map(|it| format!(" in {}", it.provenance.document.file));
                remark("not fixed", &format!("{object}{}: {refusal}", file.unwrap_or_default()));
            }
        }
        if is_barred {
            let command = mask.text(&remedy::command(edit)).into_owned();
            remark("by hand", &format!("its controller does not update {object}, so run `{command}`"));
        }
    }
    Ok(())
}
