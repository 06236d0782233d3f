//! Bounds on the work that a repository can ask for. `docs/limits.md` states each one.

/// Bytes in one file.
pub const FILE_BYTES: u64 = 32 << 20;
/// Files and directories in one revision.
pub const TREE_PATHS: usize = 1_000_000;
/// Names in one path.
pub const PATH_DEPTH: usize = 256;
/// Symlinks followed to resolve one path, as on Linux.
pub const LINK_HOPS: usize = 40;
/// Bytes in a symlink's target, as on Linux.
pub const LINK_BYTES: usize = 4096;
/// Symlinks to directories that are entered one inside another, since each level can multiply a walk.
pub const NESTED_DIRECTORY_LINKS: usize = 3;
/// Levels of nesting in one YAML document.
pub const YAML_DEPTH: usize = 120;
/// Nodes that aliases may add to one file.
pub const ALIAS_NODES: usize = 1_000_000;
/// Bytes that variables may add to one owner's objects.
pub const SUBSTITUTED_BYTES: usize = 32 << 20;
/// Objects in one build.
pub const OWNER_OBJECTS: usize = 50_000;
/// Owners between a root and its deepest descendant.
pub const OWNER_DEPTH: usize = 32;
/// Commits searched for the last revision at which an owner built.
pub const LOOK_BACK_COMMITS: usize = 50;
