//! What nearly every kind of download needs.

pub(super) use std::sync::{Arc, OnceLock};
pub(super) use std::time::Duration;

pub(super) use parking_lot::Mutex;
pub(super) use url::Url;

pub(super) use super::error::{Error, ErrorKind, Result, error};
pub(super) use super::http::{Client, Request, Response};
pub(super) use super::once::Once;
pub(super) use super::trust::Target;
pub(super) use super::{address, versions};
pub(super) use crate::limits;
pub(super) use crate::snapshot::{MemoryFiles, Snapshot, path};
