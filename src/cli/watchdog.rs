//! Ends a run that takes too much, as many inputs that each keep to their own limit can make it.

use std::time::Duration;
use std::{env, fs, thread};

use super::outcome::{Failure, give_up};
use crate::{limits, process};

const POLL: Duration = Duration::from_millis(50);
const STACK_BYTES: usize = 128 << 10;
/// Linux reports processor time in these, whatever its clock does.
const TICKS_PER_SECOND: u64 = 100;

struct Gauge {
    variable: &'static str,
    default: u64,
    unit: &'static str,
    read: fn() -> Option<u64>,
}

const MEMORY: Gauge = Gauge {
    variable: "PRUNELINT_MAX_MEMORY",
    default: limits::RUN_MEMORY >> 20,
    unit: "MiB of memory",
    read: || Some(process::resident_bytes("self")? >> 20),
};

const TIME: Gauge = Gauge {
    variable: "PRUNELINT_MAX_SECONDS",
    default: limits::RUN_SECONDS,
    unit: "s of processor time",
    read: processor_seconds,
};

/// Watches for as long as the system tells what the process takes.
pub fn start(is_timed: bool) {
    let watch = move || -> Option<()> {
        loop {
            thread::sleep(POLL);
            MEMORY.check()?;
            if is_timed {
                TIME.check()?;
            }
        }
    };
    // With no room for a thread, the system's own limits are at work.
    _ = thread::Builder::new().stack_size(STACK_BYTES).spawn(watch);
}

impl Gauge {
    fn check(&self) -> Option<()> {
        let Self { variable, unit, .. } = self;
        let limit = env::var(variable).ok().and_then(|text| text.parse().ok()).unwrap_or(self.default);
        if (self.read)()? >= limit {
            give_up(Failure::new(
                format!("nothing was checked, because the run reached the limit of {limit} {unit}"),
                format!("if the repository is really this large, set {variable} to a higher number"),
            ));
        }
        Some(())
    }
}

/// In user and in system mode, by all threads.
fn processor_seconds() -> Option<u64> {
    let stat = fs::read_to_string("/proc/self/stat").ok()?;
    let fields = stat.rsplit_once(')')?.1.split_whitespace();
    Some(fields.skip(11).take(2).map(|ticks| ticks.parse::<u64>().ok()).sum::<Option<u64>>()? / TICKS_PER_SECOND)
}
