//! Ends a run that is interrupted, or that takes too much, as many inputs that each keep to their own limit can make it.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::thread;
use std::time::Duration;

use signal_hook::consts::{SIGABRT, SIGINT, SIGTERM};
use signal_hook::{flag, low_level};

use super::outcome::{COULD_NOT_CHECK, Failure, give_up};
use crate::render::BaseSection;
use crate::{limits, process, system};

/// Memory can grow by some gigabytes a second.
const POLL: Duration = Duration::from_millis(5);
/// A debug build is slower, and must accept the same changes.
const SLOWNESS: u64 = if cfg!(debug_assertions) { 3 } else { 1 };
const STACK_BYTES: usize = 128 << 10;
const INTERRUPTS: &[i32] = &[
    SIGINT,
    SIGTERM,
    #[cfg(unix)]
    signal_hook::consts::SIGHUP,
];

/// What a command works on, which decides its limits.
#[derive(Clone, Copy, PartialEq)]
pub enum Subject {
    /// It may be a stranger's.
    Change,
    OwnWork,
    History,
}

/// What a run may use up.
#[derive(Clone, Copy)]
struct Resource {
    /// In thousandths of `unit`. `None` where the system does not tell.
    read: fn() -> Option<u64>,
    unit: &'static str,
    /// The way to raise the limit.
    remedy: &'static str,
}

const MEMORY: Resource = Resource {
    read: || Some((system::resident_bytes("self")? * 1000) >> 20),
    unit: "MiB of memory",
    remedy: "set PRUNELINT_MAX_MEMORY to the MiB that it may take",
};
const TIME: Resource = Resource {
    read: || Some(cpu_time::ProcessTime::try_now().ok()?.as_duration().as_millis() as u64),
    unit: "s of processor time",
    remedy: "set PRUNELINT_MAX_SECONDS to the processor time that it may take",
};

struct Gauge {
    resource: Resource,
    run_limit: u64,
    /// The limit on a change, for a small base.
    change_limit: Option<u64>,
    taken_by_base: u64,
    last_reading: u64,
}

fn gauges(subject: Subject) -> Vec<Gauge> {
    let gauge = |resource, variable, run_limit, change_limit| {
        let given = limits::given(variable);
        let change_limit = (subject == Subject::Change && given.is_none()).then_some(change_limit);
        Gauge { resource, run_limit: given.unwrap_or(run_limit), change_limit, taken_by_base: 0, last_reading: 0 }
    };
    // The allocator reserves up to a third more than it uses. Stopping first makes for a clearer message.
    let room = system::address_space().map_or(u64::MAX, |bytes| bytes / 3 * 2);
    let memory = gauge(MEMORY, limits::MAX_MEMORY, limits::RUN_MEMORY >> 20, limits::CHANGE_MEMORY.min(room) >> 20);
    let time = gauge(TIME, limits::MAX_SECONDS, limits::RUN_SECONDS, limits::CHANGE_SECONDS * SLOWNESS);
    if subject == Subject::History { vec![memory] } else { vec![memory, time] }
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
        loop {
            thread::sleep(POLL);
            let signal = process::ENDING.load(Ordering::Relaxed) as i32;
            if INTERRUPTS.contains(&signal) {
                process::abandon_all();
                _ = low_level::emulate_default_handler(signal);
            }
            let is_on_base = BaseSection::is_any_open();
            if let Some(failure) = gauges.iter_mut().find_map(|gauge| gauge.refusal(is_on_base, BaseSection::objects()))
            {
                announce.inspect(|announce| announce(&failure.to_string()));
                give_up(failure);
            }
        }
    };
    // With no room for a thread, the system's own limits are at work.
    _ = thread::Builder::new().stack_size(STACK_BYTES).spawn(watch);
}

impl Gauge {
    fn refusal(&mut self, is_on_base: bool, base_objects: u64) -> Option<Failure> {
        let Resource { read, unit, remedy } = self.resource;
        let reading = read()?;
        let growth = reading.saturating_sub(std::mem::replace(&mut self.last_reading, reading));
        self.taken_by_base += if is_on_base { growth } else { 0 };
        let shares = 1 + base_objects / limits::CHANGE_OBJECTS;
        let of_change =
            self.change_limit.map(|limit| (limit * shares).max(limits::CHANGE_FACTOR * self.taken_by_base / 1000));
        let (what, limit) =
            of_change.filter(|it| *it < self.run_limit).map_or(("run", self.run_limit), |it| ("change", it));
        (reading / 1000 >= limit).then(|| {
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
        let read = || Some(1000 * READING.load(Ordering::Relaxed));
        let mut gauge = Gauge {
            resource: Resource { read, ..TIME },
            run_limit: u64::MAX,
            change_limit: Some(100),
            taken_by_base: 0,
            last_reading: 0,
        };
        let mut refuses = |reading, is_on_base| {
            READING.store(reading, Ordering::Relaxed);
            gauge.refusal(is_on_base, 0).is_some()
        };
        assert_eq!([refuses(10, true), refuses(99, false), refuses(100, false)], [false, false, true]);
        assert!(!refuses(1090, true));
        let limit = 1000 * limits::CHANGE_FACTOR;
        assert_eq!([refuses(limit - 1, false), refuses(limit, false)], [false, true]);
        assert!(gauge.refusal(false, limit / 100 * limits::CHANGE_OBJECTS).is_none());
    }
}
