//! Read-only file trees: a commit, the index, the work tree, and views of them.

mod changes;
mod disk;
mod edits;
mod error;
mod files;
mod index;

mod line_endings;
mod links;
mod loose;
mod memo;
mod memory;
mod merge;
mod names;
pub mod path;
mod prelude;
mod range;
mod recent;
mod repository;
mod store;
mod tree_files;

#[cfg(all(test, unix))]
mod tests;
mod tree;
mod views;
mod work_tree;

pub use changes::changed_paths;
pub use disk::{directory_tree, disk_tree, read_file, read_stream};
pub use error::Error;
pub use files::{ContentId, Entry, EntryKind, Files, Listing, ReadError, Snapshot};

pub use links::following_links;
pub use loose::LooseFiles;
pub use memo::{Memo, Reads};
pub use memory::MemoryFiles;
pub use names::Pin;
pub use range::{Comparison, Range};
pub use recent::Recent;
pub use repository::{Commit, Repository, Revision};
pub use views::{labelled, subtree};
