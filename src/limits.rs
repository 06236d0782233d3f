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
/// Kustomizations entered in one build, counting one as often as it is included.
pub const BUILD_KUSTOMIZATIONS: usize = 10_000;
/// Kustomizations between a build's top and its deepest base or component.
pub const BUILD_DEPTH: usize = 48;
/// Bytes of objects in one build, counting all that patches and replacements copy.
pub const BUILD_BYTES: usize = 256 << 20;
/// Bytes that the ConfigMap and Secret generators of one build read.
pub const GENERATED_BYTES: usize = 48 << 20;
/// Items in a list that a patch merges by key.
pub const MERGED_ITEMS: usize = 2_000;
/// Fields reached through the definitions of one `crds` file.
pub const CRD_FIELDS: usize = 20_000;
/// Bytes in the condition of a custom rule.
pub const CEL_BYTES: usize = 2048;
/// Levels of nesting in that condition.
pub const CEL_DEPTH: u16 = 24;
/// Turns of its loops, for one object.
pub const CEL_ITERATIONS: u64 = 10_000;
/// Custom rules in the config.
pub const CUSTOM_RULES: usize = 64;
