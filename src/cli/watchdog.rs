//! Ends a run that is interrupted, or that takes too much, as many inputs that each keep to their own limit can make it.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::thread;
use std::time::Duration;

use signal_hook::consts::{SIGABRT, SIGINT, SIGTERM};
use signal_hook::{flag, low_level};

use super::outcome::{COULD_NOT_CHECK, Failure, give_up};
use crate::meter::{self, BaseSection};
use crate::{limits, process, system};

/// Memory can grow by some gigabytes a second.
const POLL: Duration = Duration::from_millis(5);
/// Processor time grows no faster than the clock, and reading it at every poll would cost a hundredth of a run.
const POLLS_FOR_TIME: usize = 16;
const STACK_BYTES: usize = 128 << 10;
const INTERRUPTS: &[i32] = &[
    SIGINT,
    SIGTERM,
    #[cfg(unix)]
    signal_hook::consts::SIGHUP,
];
const MORE_MEMORY: &str = "set PRUNELINT_MAX_MEMORY to the MiB that it may take";
const MORE_TIME: &str = "set PRUNELINT_MAX_SECONDS to the processor time that it may take";

/// What a command works on, which decides its limits.
#[derive(Clone, Copy, PartialEq)]
pub enum Subject {
    /// It may be a stranger's.
    Change,
    OwnWork,
    History,
}

struct Gauge {
    /// `None` where the system does not tell.
    read: fn() -> Option<u64>,
    unit: &'static str,
    limit: u64,
    polls_between_readings: usize,
    /// The way to raise the limit.
    remedy: &'static str,
    /// For a limit on a change, which grows with what base takes.
    base: Option<Share>,
}

#[derive(Default)]
struct Share {
    taken: u64,
    last_reading: u64,
}

fn gauges(subject: Subject) -> Vec<Gauge> {
    let [memory, seconds] = [limits::MAX_MEMORY, limits::MAX_SECONDS].map(limits::given);
    let resident =
        |limit| Gauge::new(|| Some(system::resident_bytes("self")? >> 20), "MiB of memory", limit, MORE_MEMORY);
    let mut gauges = vec![resident(memory.unwrap_or(limits::RUN_MEMORY >> 20))];
    if subject != Subject::History {
        let own = || Some(system::processor_time()?.own.as_secs());
        let of_programs = || Some(system::processor_time()?.of_children.as_secs());
        let [own_limit, programs_limit] = [limits::RUN_SECONDS, limits::RUN_PROGRAM_SECONDS];
        let timers = [
            Gauge::new(own, "s of processor time", seconds.unwrap_or(own_limit), MORE_TIME),
            Gauge::new(of_programs, "s in `git`", programs_limit.max(seconds.unwrap_or(0)), MORE_TIME),
        ];
        gauges.extend(timers.map(|timer| Gauge { polls_between_readings: POLLS_FOR_TIME, ..timer }));
    }
    if subject == Subject::Change {
        let work = Gauge::new(|| Some(meter::steps()), "steps of work", limits::CHANGE_STEPS as u64, MORE_TIME);
        // The allocator reserves up to a third more than it uses. Stopping first makes for a clearer message.
        let room = system::address_space().map_or(u64::MAX, |bytes| bytes / 3 * 2);
        let of_change = [(memory, resident(limits::CHANGE_MEMORY.min(room) >> 20)), (seconds, work)];
        let unless_given = of_change.into_iter().filter(|(given, _)| given.is_none());
        gauges.extend(unless_given.map(|(_, gauge)| Gauge { base: Some(Share::default()), ..gauge }));
    }
    gauges
}

/// `announce` is told why the run is refused, for a job that must show that elsewhere too.
pub fn start(subject: Subject, announce: Option<fn(&str)>) {
    // Rust says that an allocation failed, as one does under `ulimit`, and then aborts.
    _ = flag::register_conditional_shutdown(SIGABRT, COULD_NOT_CHECK.into(), Arc::new(true.into()));
    let watch = move || {
        let mut gauges = gauges(subject);
        for &signal in INTERRUPTS.iter().filter(|signal| system::ignores(**signal) != Some(true)) {
            _ = flag::register_usize(signal, process::ENDING.clone(), signal as usize);
        }
        for poll in 1.. {
            thread::sleep(POLL);
            let signal = process::ENDING.load(Ordering::Relaxed) as i32;
            if INTERRUPTS.contains(&signal) {
                process::abandon_all();
                _ = low_level::emulate_default_handler(signal);
            }
            let is_on_base = BaseSection::is_any_open();
            let mut due = gauges.iter_mut().filter(|gauge| poll % gauge.polls_between_readings == 0);
            if let Some(failure) = due.find_map(|gauge| gauge.refusal(is_on_base)) {
                announce.inspect(|announce| announce(&failure.to_string()));
                give_up(failure);
            }
        }
    };
    // With no room for a thread, the system's own limits are at work.
    _ = thread::Builder::new().stack_size(STACK_BYTES).spawn(watch);
}

impl Gauge {
    fn new(read: fn() -> Option<u64>, unit: &'static str, limit: u64, remedy: &'static str) -> Self {
        Self { read, unit, limit, polls_between_readings: 1, remedy, base: None }
    }

    fn refusal(&mut self, is_on_base: bool) -> Option<Failure> {
        let Self { unit, remedy, .. } = *self;
        let reading = (self.read)()?;
        let (mut what, mut limit) = ("run", self.limit);
        if let Some(base) = &mut self.base {
            let growth = reading.saturating_sub(std::mem::replace(&mut base.last_reading, reading));
            base.taken += if is_on_base { growth } else { 0 };
            (what, limit) = ("change", limit.max(limits::CHANGE_FACTOR * base.taken));
        }
        (reading >= limit).then(|| {
            Failure::new(
                format!("nothing was checked, because the {what} reached the limit of {limit} {unit}"),
                format!("if it really takes this much, {remedy}"),
            )
        })
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicU64;

    use super::*;

    #[test]
    fn the_limit_on_a_change_grows_with_base_and_with_nothing_else() {
        static READING: AtomicU64 = AtomicU64::new(0);
        let read = || Some(READING.load(Ordering::Relaxed));
        let mut gauge = Gauge { base: Some(Share::default()), ..Gauge::new(read, "", 100, "") };
        let mut refuses = |reading, is_on_base| {
            READING.store(reading, Ordering::Relaxed);
            gauge.refusal(is_on_base).is_some()
        };
        assert_eq!([refuses(10, true), refuses(99, false), refuses(100, false)], [false, false, true]);
        assert!(!refuses(1090, true));
        let limit = 1000 * limits::CHANGE_FACTOR;
        assert_eq!([refuses(limit - 1, false), refuses(limit, false)], [false, true]);
    }
}
