//! What nearly every command needs.

pub(super) use std::mem::ManuallyDrop;
pub(super) use std::path::{Path, PathBuf};

pub(super) use super::options::Options;
pub(super) use super::outcome::{Failure, Outcome, remark};
pub(super) use super::session::{Checked, Session};
pub(super) use crate::report::{Format, Mask, Report, RunKind, Terminal};
pub(super) use crate::snapshot::{Comparison, ContentId, Range, Repository, Revision, path};
