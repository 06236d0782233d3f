//! `prunelint completions`.

use clap::CommandFactory;
use clap_complete::Shell;

use super::Arguments;
use super::prelude::*;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  source <(prunelint completions bash)")]
pub struct Completions {
    shell: Shell,
}

impl Completions {
    pub fn run(&self) -> Outcome {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Arguments::command(), "prunelint", &mut script);
        Outcome::passed(String::from_utf8_lossy(&script).into())
    }
}
