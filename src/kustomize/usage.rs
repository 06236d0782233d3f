//! What a build has used of its limits.

use foldhash::HashMap;

use super::Result;
use crate::budget::Budget;
use crate::limits;
use crate::manifest::Span;

/// Prices in steps. Testing one object against a selector is 1.
pub const EDIT_STEPS: usize = 24;
pub const REGEX_STEPS: usize = 20_000;

#[derive(Default)]
pub struct Usage {
    pub totals: Totals,
    pub budget: Budget,
    /// The steps of each base included so far. A base is built once, so it is charged once.
    pub base_steps: HashMap<u64, usize>,
}

/// These count a base as often as it is included.
#[derive(Clone, Copy, Default)]
pub struct Totals {
    pub kustomizations: usize,
    pub depth: usize,
    pub bytes: usize,
    pub generated_bytes: usize,
}

impl Usage {
    pub fn add(&mut self, more: Totals, span: Span) -> Result {
        let totals = &mut self.totals;
        totals.kustomizations += more.kustomizations;
        totals.depth = totals.depth.max(more.depth);
        totals.bytes = totals.bytes.saturating_add(more.bytes);
        totals.generated_bytes += more.generated_bytes;
        let passed = [
            (totals.kustomizations, limits::BUILD_KUSTOMIZATIONS, "kustomizations"),
            (totals.bytes >> 20, limits::BUILD_BYTES >> 20, "MiB of objects"),
            (totals.generated_bytes >> 20, limits::GENERATED_BYTES >> 20, "MiB of generated data"),
        ];
        match passed.into_iter().find(|(used, limit, _)| used > limit) {
            Some((_, limit, unit)) => Err(past_limit!(span, "the build grows past the limit of {limit} {unit}")),
            None => Ok(()),
        }
    }

    pub fn add_bytes(&mut self, bytes: usize, span: Span) -> Result {
        self.add(Totals { bytes, ..Totals::default() }, span)
    }

    pub fn spend(&self, steps: usize, span: Span) -> Result {
        self.budget.steps(steps).map_err(|limit| past_limit!(span, "the build takes {limit}"))
    }
}
