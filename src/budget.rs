//! Bounds the work of one render. Steps are counted and not timed, so every machine refuses the same input.

use std::cell::Cell;
use std::marker::PhantomData;

use crate::limits;

/// Copying this many bytes of text is one step.
pub const STEP_BYTES: usize = 16;

#[derive(Debug, thiserror::Error)]
pub enum Exceeded {
    #[error("more than the limit of {} million steps", limits::RENDER_STEPS / 1_000_000)]
    Steps,
    #[error("deeper than the limit of {} levels", limits::YAML_DEPTH)]
    Depth,
}

/// The steps that are left. It fails with `E`, the error type of the engine that spends it.
pub struct Budget<E = Exceeded> {
    left: Cell<usize>,
    error: PhantomData<fn() -> E>,
}

impl<E: From<Exceeded>> Default for Budget<E> {
    fn default() -> Self {
        Self::new(limits::RENDER_STEPS)
    }
}

impl<E: From<Exceeded>> Budget<E> {
    pub fn new(steps: usize) -> Self {
        Self { left: Cell::new(steps), error: PhantomData }
    }

    pub fn left(&self) -> usize {
        self.left.get()
    }

    #[inline]
    pub fn steps(&self, steps: usize) -> Result<(), E> {
        self.left.set(self.left.get().checked_sub(steps).ok_or(Exceeded::Steps)?);
        Ok(())
    }

    #[inline]
    pub fn bytes(&self, bytes: usize) -> Result<(), E> {
        self.steps(1 + bytes / STEP_BYTES)
    }

    /// Enters a nested value and returns its depth. A template can make a map that contains itself.
    #[inline]
    pub fn descend(&self, depth: usize) -> Result<usize, E> {
        if depth > limits::YAML_DEPTH { Err(Exceeded::Depth.into()) } else { self.steps(2).map(|()| depth + 1) }
    }
}
