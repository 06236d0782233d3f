//! Bounds the time and memory that one owner's templates may take.

use std::cell::{Cell, RefCell};

use ecow::{EcoString, eco_format};
use foldhash::HashSet;

use super::{Error, ErrorKind, Result};
use crate::{limits, meter};

/// A step is an action, a call, an item of a collection, or this many bytes of text.
const STEP_BYTES: usize = 16;

pub struct Budget {
    left: Cell<usize>,
    patterns: RefCell<HashSet<EcoString>>,
}

impl Default for Budget {
    fn default() -> Self {
        Self { left: Cell::new(limits::TEMPLATE_STEPS), patterns: RefCell::default() }
    }
}

impl Drop for Budget {
    fn drop(&mut self) {
        meter::add(limits::TEMPLATE_STEPS - self.left.get());
    }
}

impl Budget {
    #[inline]
    pub fn steps(&self, steps: usize) -> Result<()> {
        self.left.set(self.left.get().checked_sub(steps).ok_or_else(Self::exceeded)?);
        Ok(())
    }

    #[inline]
    pub fn bytes(&self, bytes: usize) -> Result<()> {
        self.steps(1 + bytes / STEP_BYTES)
    }

    /// One level further into a value, which may hold itself.
    #[inline]
    pub fn descend(&self, depth: usize) -> Result<usize> {
        if depth > limits::YAML_DEPTH {
            let message = eco_format!("a value nests deeper than the limit of {} levels", limits::YAML_DEPTH);
            return Err(Error::new(ErrorKind::Limit, message));
        }
        self.steps(2).map(|()| depth + 1)
    }

    /// Whether compiling the pattern is yet to be paid for.
    pub(super) fn is_first_use(&self, pattern: &str) -> bool {
        let mut patterns = self.patterns.borrow_mut();
        !patterns.contains(pattern) && patterns.insert(pattern.into())
    }

    #[cold]
    fn exceeded() -> Box<Error> {
        let millions = limits::TEMPLATE_STEPS / 1_000_000;
        Error::new(ErrorKind::Limit, eco_format!("its templates take more than the limit of {millions} million steps"))
    }
}
