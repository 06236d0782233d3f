//! Read-only file trees: a commit, the index, the work tree, and views of them.

mod changes;
mod disk;
mod error;
mod files;
mod links;
mod memo;
mod memory;
pub mod path;
mod subtree;

pub use changes::changed_paths;
pub use disk::disk_tree;
pub use error::Error;
pub use files::{ContentId, Entry, EntryKind, Files, Listing, ReadError, Snapshot};
pub use links::following_links;
pub use memo::{Memo, Reads};
pub use memory::MemoryFiles;
pub use subtree::subtree;
