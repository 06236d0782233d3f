//! What nearly every kind of tree needs.

pub(super) use std::borrow::Cow;
pub(super) use std::path::{Path, PathBuf};
pub(super) use std::sync::Arc;

pub(super) use foldhash::{HashMap, HashSet};
pub(super) use parking_lot::{Mutex, RwLock};

pub(super) use super::store::{Store, Unstored};
pub(super) use super::{ContentId, Entry, EntryKind, Error, Files, Listing, ReadError, Snapshot, path};
pub(super) use crate::limits;
