//! Tells the watchdog which work is on base, since the limits on a change grow with that.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::RenderOptions;

static BASE_SECTIONS: AtomicUsize = AtomicUsize::new(0);
static BASE_OBJECTS: AtomicUsize = AtomicUsize::new(0);

/// While one is alive, the work is on what has been merged already, and not on a change.
pub struct BaseSection(());

impl BaseSection {
    /// `None` at head.
    pub fn of(options: RenderOptions) -> Option<Self> {
        if options.live.is_some() {
            return None;
        }
        BASE_SECTIONS.fetch_add(1, Ordering::Relaxed);
        Some(Self(()))
    }

    pub fn note_objects(&self, count: usize) {
        BASE_OBJECTS.fetch_max(count, Ordering::Relaxed);
    }

    /// Clusters that share a rendering cost base little, and a plan as much as any.
    pub fn objects() -> u64 {
        BASE_OBJECTS.load(Ordering::Relaxed) as u64
    }

    pub fn is_any_open() -> bool {
        BASE_SECTIONS.load(Ordering::Relaxed) > 0
    }
}

impl Drop for BaseSection {
    fn drop(&mut self) {
        BASE_SECTIONS.fetch_sub(1, Ordering::Relaxed);
    }
}
