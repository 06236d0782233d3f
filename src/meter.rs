//! Counts the work of the whole process, so that a limit on it means the same on every machine.
//!
//! A step is some ten nanoseconds. Whatever a repository can make a run repeat reports here, and the
//! command line's watchdog does the judging.

use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering};

/// A thread keeps this many steps to itself, since threads that all write one counter slow each other down.
const BATCH: usize = 1 << 16;

static STEPS: AtomicU64 = AtomicU64::new(0);

thread_local! {
    static UNREPORTED: Cell<usize> = const { Cell::new(0) };
}

/// What work costs, in steps.
pub mod cost {
    pub const LOOK: usize = 2;
    pub const FILE_LOOK_UP: usize = 16;
    pub const PARSED_NODE: usize = 24;
    pub const EDIT: usize = 64;
    pub const OBJECT: usize = 200;
    pub const OWNER: usize = 500;
    pub const REGEX: usize = 50_000;

    /// Of a walk through a whole object of this size, or a search through a text.
    pub const fn walk(bytes: usize) -> usize {
        bytes / 16
    }

    /// Of inflating, parsing, encoding or digesting.
    pub const fn conversion(bytes: usize) -> usize {
        bytes / 4
    }
}

#[inline]
pub fn add(steps: usize) {
    let unreported = UNREPORTED.get() + steps;
    UNREPORTED.set(if unreported < BATCH { unreported } else { report(unreported) });
}

#[cold]
fn report(steps: usize) -> usize {
    STEPS.fetch_add(steps as u64, Ordering::Relaxed);
    0
}

pub fn steps() -> u64 {
    STEPS.load(Ordering::Relaxed)
}
