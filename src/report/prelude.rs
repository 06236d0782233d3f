//! What nearly every format needs.

pub(super) use std::collections::{BTreeMap, BTreeSet};
pub(super) use std::fmt::Write;
pub(super) use std::sync::Arc;

pub(super) use foldhash::{HashMap, HashSet};
pub(super) use serde::Serialize;
pub(super) use serde_json::{Value as Json, json};

pub(super) use super::group::{FindingGroup, Row};
pub(super) use super::json::VERSION;
pub(super) use super::mask::Mask;
pub(super) use super::masked_report::{MaskedReport, plain_lines, side_remark};
pub(super) use super::terminal::{BOLD, DIM, GREEN, PLAIN, Page, RED, Terminal, YELLOW, mark};
pub(super) use super::text::{clipped, count, fitting, printable, sentence, shortened, to_json};
pub(super) use crate::basics::{capitalised, distinct, first_and_more, grouped, grouped_as_met};
pub(super) use crate::manifest::{Node, ObjectId};
pub(super) use crate::plan::{Change, Fate, Place, Plan, Side};
pub(super) use crate::render::{ClusterName, Fleet, Owner};
pub(super) use crate::rules::{Finding, Severity, Subject, TRAILER};
pub(super) use crate::snapshot::path;
