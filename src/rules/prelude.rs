//! What nearly every rule needs.

pub(super) use std::cell::{LazyCell, OnceCell};
pub(super) use std::collections::{BTreeMap, BTreeSet};
pub(super) use std::sync::Arc;

pub(super) use foldhash::{HashMap, HashSet};

pub(super) use super::change::{ChangeContext, per_group};
pub(super) use super::state::{FleetContext, Problem};
pub(super) use super::wording::{Names, Violation, Wording, add_protection, barrier_reason, duration, raise_version};
pub(super) use super::{Finding, Gate, Policy, Severity, Subject, catalogue, stateful};
pub(super) use crate::basics::{distinct, grouped, nearest};
pub(super) use crate::limits;
pub(super) use crate::manifest::{self, Fault, Node, Object, ObjectId, Span};
pub(super) use crate::plan::{BlindSpot, Cause, Change, Fate, OwnedObject, OwnerChange, Place, Plan, Risk, Step};
pub(super) use crate::remedy::{Remedy, Task, spec_edits};
pub(super) use crate::render::{Applied, ClusterName, Fleet, Owner, OwnerKey};
pub(super) use crate::snapshot::path;
