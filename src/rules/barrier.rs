//! The words for an annotation that a merge does not deliver.

use crate::render::{Barrier, BarrierKind};

/// Why it does not, as a clause.
pub fn reason(barrier: Barrier) -> &'static str {
    match barrier.kind {
        BarrierKind::IfNotPresent => "under `ssa: IfNotPresent`, Flux never updates an object that exists",
        BarrierKind::Excluded => "under `reconcile: disabled` or `ssa: Ignore`, Flux applies nothing to the object",
        BarrierKind::CreateOnly => "its owner creates the object and never updates it",
        BarrierKind::Duplicate => "its ApplicationSet generates that name twice, and updates neither",
        BarrierKind::IgnoredField => "its owner is told to ignore differences in that field",
        BarrierKind::Suspended => "its owner is suspended",
        BarrierKind::SuspendedSource => "its owner's source is suspended",
        BarrierKind::StalledDependency => "its owner waits for one that is suspended or does not build",
        BarrierKind::Pinned => "its owner is pinned to another revision",
        BarrierKind::Broken => "its owner does not build",
    }
}
