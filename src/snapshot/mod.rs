//! Read-only file trees: a commit, the index, the work tree, and views of them.

mod files;
mod memo;
mod memory;
pub mod path;

pub use files::{ContentId, Entry, EntryKind, Files, Listing, ReadError, Snapshot};
pub use memo::{Memo, Reads};
pub use memory::MemoryFiles;
