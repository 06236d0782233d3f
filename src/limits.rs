//! Bounds on the work that a repository can ask for. `docs/limits.md` states each one.

/// The variables that replace limits.
pub static MAX_MEMORY: &str = "PRUNELINT_MAX_MEMORY";
pub static MAX_SECONDS: &str = "PRUNELINT_MAX_SECONDS";

pub fn given(variable: &str) -> Option<u64> {
    std::env::var(variable).ok()?.parse().ok()
}

/// Resident memory of a run, on Linux. `PRUNELINT_MAX_MEMORY` gives another number of MiB.
pub const RUN_MEMORY: u64 = 2048 << 20;
/// Seconds of processor time for any run but `history`. `PRUNELINT_MAX_SECONDS` gives another number.
pub const RUN_SECONDS: u64 = 60;
/// Resident memory for judging a change, on Linux, unless base is large or `PRUNELINT_MAX_MEMORY` is set.
pub const CHANGE_MEMORY: u64 = 400 << 20;
/// Seconds of processor time for judging a change, unless base is large or `PRUNELINT_MAX_SECONDS` is set.
pub const CHANGE_SECONDS: u64 = 4;
/// For each so many objects at base, judging a change may take that memory and that time once more.
pub const CHANGE_OBJECTS: u64 = 50_000;
/// Judging a change may always take this many times the memory and the time that rendering base takes.
pub const CHANGE_FACTOR: u64 = 5;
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
/// Lines and punctuation marks in one YAML file, which bound its nodes before any is made.
pub const FILE_MARKS: usize = 3_000_000;
/// Lines and punctuation marks in one YAML document, all of which a parser may hold at once.
pub const DOCUMENT_MARKS: usize = 1_000_000;
/// Nodes that aliases may add to one file.
pub const ALIAS_NODES: usize = 1_000_000;
/// Bytes that variables may add to one owner's objects.
pub const SUBSTITUTED_BYTES: usize = 32 << 20;
/// Steps for one kustomize build, or for the Go templates of one owner.
pub const RENDER_STEPS: usize = 20_000_000;
/// Objects in one build.
pub const OWNER_OBJECTS: usize = 50_000;
/// Owners between a root and its deepest descendant.
pub const OWNER_DEPTH: usize = 32;
/// Owners in one revision.
pub const FLEET_OWNERS: usize = 50_000;
/// Objects in one revision, counting one as often as it is applied.
pub const FLEET_OBJECTS: usize = 300_000;
/// Distinct patterns that one change acknowledges, since each is tried on every loss.
pub const ACKNOWLEDGEMENTS: usize = 1_000;
/// Bytes that variables may add to all the objects of one revision.
pub const FLEET_SUBSTITUTED_BYTES: usize = 128 << 20;
/// Ignore rules of one Flux source.
pub const IGNORE_RULES: usize = 2_000;
/// Bytes in one of Argo CD's globs. A longer one matches nothing, like any that is malformed.
pub const GLOB_BYTES: usize = 4096;
/// Recent commits, which are searched even where base shows no sign that the cluster is behind it.
pub const LOOK_BACK_COMMITS: usize = 50;
/// Commits searched for what an owner last applied.
pub const HISTORY_COMMITS: usize = 1000;
/// Earlier versions of one owner that are rendered in that search.
pub const HISTORY_VERSIONS: usize = 100;
/// Owners whose changes to one owner's spec and variables are tried in every order. Further ones count as on time.
pub const RACING_SUPPLIERS: usize = 4;
/// Claims of one StatefulSet that a plan lists.
pub const LISTED_CLAIMS: usize = 1_000;
/// Kustomizations entered in one build, counting one as often as it is included.
pub const BUILD_KUSTOMIZATIONS: usize = 10_000;
/// Kustomizations between a build's top and its deepest base or component.
pub const BUILD_DEPTH: usize = 48;
/// Bytes of objects in one build, counting all that patches and replacements copy.
pub const BUILD_BYTES: usize = 256 << 20;
/// Bytes in one compiled regular expression.
pub const REGEX_BYTES: usize = 262_144;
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
/// Time for those turns.
pub const CEL_TIME: std::time::Duration = std::time::Duration::from_secs(1);
/// Custom rules in the config.
pub const CUSTOM_RULES: usize = 64;
/// Resident bytes of one run of `git`, on Linux.
pub const PROGRAM_MEMORY: u64 = 400 << 20;
/// Bytes in a chart with its dependencies unpacked, and again in what it renders.
pub const CHART_BYTES: u64 = 64 << 20;
/// Files in a chart with its dependencies.
pub const CHART_FILES: usize = 10_000;
/// Charts between a chart and its deepest dependency.
pub const CHART_DEPTH: usize = 8;
/// Documents in one file of values.
pub const VALUES_DOCUMENTS: usize = 100;
/// Schemas that `values.schema.json` holds one value to, through `$ref`, `allOf` and their like.
pub const SCHEMA_PARTS: usize = 2_000;
/// The highest list index in the key of a Helm parameter, as in Helm.
pub const HELM_LIST_INDEX: usize = 65_536;
/// Names and indexes in the key of a Helm parameter.
pub const HELM_KEY_DEPTH: usize = 30;
/// Seconds of processor time for one Jsonnet program. `PRUNELINT_MAX_SECONDS` gives another number.
pub const JSONNET_SECONDS: u64 = 5;
/// Resident memory for it, on Linux. `PRUNELINT_MAX_MEMORY` gives another number of MiB.
pub const JSONNET_MEMORY: u64 = 400 << 20;
/// Seconds for the body of one response, or one run of `git`.
pub const DOWNLOAD_SECONDS: u64 = 60;
/// Bytes in one download, packed or unpacked.
pub const DOWNLOAD_BYTES: u64 = 128 << 20;
/// Bytes in the index of a Helm repository, which is never held in memory.
pub const INDEX_BYTES: u64 = 512 << 20;
/// Further attempts at one request after an outage.
pub const RETRIES: u32 = 4;
/// Seconds after the first attempt at which the last may start.
pub const RETRY_SECONDS: u64 = 65;
/// Downloads that are started ahead of need at one time.
pub const PARALLEL_DOWNLOADS: usize = 16;
/// Entries in one downloaded archive.
pub const ARCHIVE_ENTRIES: usize = 100_000;
/// Redirects followed for one request.
pub const REDIRECTS: usize = 5;
/// Pages of tags read from a registry.
pub const TAG_PAGES: usize = 500;
/// Blocks, parentheses and pipes inside each other in one Go template.
pub const TEMPLATE_NESTING: usize = 100;
/// Bytes in one compiled regular expression of a Go template.
pub const TEMPLATE_REGEX_BYTES: usize = 4 << 20;
/// Calls of `include`, `template` and `tpl` inside each other.
pub const TEMPLATE_CALLS: usize = 2_000;
/// Commits of one push whose pull requests are looked up, newest first.
pub const PUSHED_COMMITS: usize = 50;
/// Pages of 100 items that are read of one list in a forge's API.
pub const API_PAGES: usize = 30;
/// Seconds that one request to a forge's API may take.
pub const API_SECONDS: u64 = 10;
/// Further tries of one such request, after a rate limit or an outage.
pub const API_RETRIES: u32 = 2;
/// Seconds that one job waits between those tries, in all.
pub const API_WAIT_SECONDS: u64 = 90;
