//! What keeps an edit to a manifest from the live object.

use crate::manifest::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Barrier {
    pub kind: BarrierKind,
    /// The line that raises it.
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BarrierKind {
    /// Flux's `ssa: IfNotPresent`.
    IfNotPresent,
    /// Flux's `ssa: Ignore` or `reconcile: disabled`, under which it is not created either.
    Excluded,
    /// Its owner creates it and never updates it, as under `applicationsSync: create-only`.
    CreateOnly,
    /// Its ApplicationSet generates its name twice.
    Duplicate,
    /// Its owner leaves the live object's annotations as they are.
    IgnoredField,
    Suspended,
    SuspendedSource,
    /// An owner that its owner depends on is suspended or does not build.
    StalledDependency,
    Pinned,
    /// Its chart is edited, and has no new version.
    Unpackaged,
    /// The API server refuses an earlier update, of this object or of one that its owner stops at.
    Refused,
    /// Its owner does not build.
    Broken,
}

impl Barrier {
    /// Waiting does not help: the edit never arrives, so only a command can make it.
    pub fn is_lasting(self) -> bool {
        use BarrierKind::{CreateOnly, Excluded, IfNotPresent, IgnoredField};
        matches!(self.kind, IfNotPresent | Excluded | CreateOnly | IgnoredField)
    }
}
