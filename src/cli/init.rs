//! `prunelint init`: what was found, and a config that pins it.

use std::io::Write;

use super::prelude::*;
use crate::discovery::coverage::{Coverage, CoverageHints};
use crate::report::Setup;
use crate::rules::CONFIG_FILES;

const EXAMPLES: &str = "\
Examples:
  prunelint init

It never overwrites a config. With one in place, it only says what it finds.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Init {}

impl Init {
    pub fn run(&self, options: &Options) -> Result<Outcome, Failure> {
        options.require_format("init", &[Format::Human])?;
        let session = Session::open_whole(options)?;
        let no_files = || Failure::new("init needs a work tree, and this repository is bare", "run it in a checkout");
        let directory = session.repository().work_directory().ok_or_else(no_files)?;
        let (fleet, policy) = session.fleet_even_if_empty(&session.repository().revision(None)?)?;
        let files = &*fleet.revision.files;
        let hints = CoverageHints { is_unmanaged: &|file| policy.is_unmanaged(file), is_known: &|_| false };
        let statuses = Coverage::new(&session.discovery.renderer, &fleet, &session.discovery.scan(files), hints).all();
        let setup = Setup { fleet: &fleet, files: &statuses };
        if let Some(name) = CONFIG_FILES.into_iter().find(|name| files.entry(name).is_some()) {
            return Ok(Outcome::passed(format!("{}{name} exists, and is left as it is\n", setup.summary())));
        }
        // Flux fails on a YAML file that is no manifest, in a directory that it lists.
        let builds_the_top =
            fleet.owners().iter().any(|owner| owner.path.as_ref().is_some_and(|it| it.directory.is_empty()));
        let name = CONFIG_FILES[usize::from(builds_the_top)];
        let target = directory.join(name);
        let write = || {
            target.parent().map_or(Ok(()), std::fs::create_dir_all)?;
            std::fs::File::create_new(&target)?.write_all(setup.config().as_bytes())
        };
        write().map_err(|error| Failure::new(format!("cannot write {name}: {error}"), "nothing else was changed"))?;
        Ok(Outcome::passed(format!("{}Wrote {name}\n", setup.summary())))
    }
}
