//! What a directory's name says: the weakest evidence, for where manifests give none.

use crate::snapshot::path::{self, upwards};
use crate::snapshot::{EntryKind, Files};

/// Directories that hold what is no longer applied. As a suffix, these also mark a copy: `apps.bak`.
const RETIRED: [&str; 13] = [
    "archive",
    "archived",
    "archives",
    "attic",
    "bak",
    "decommissioned",
    "deprecated",
    "disabled",
    "inactive",
    "obsolete",
    "old",
    "retired",
    "unused",
];
/// Directories that hold what is never applied, unless an app has that name.
const NEVER_APPLIED: [&str; 9] =
    ["doc", "docs", "example", "examples", "fixtures", "samples", "templates", "testdata", "tests"];
/// Directories in which each entry is a cluster.
const CLUSTER_LISTS: [&str; 7] = ["clusters", "env", "environments", "envs", "overlays", "sites", "stages"];
const ENVIRONMENTS: [&str; 10] =
    ["dev", "development", "preprod", "prod", "production", "qa", "stage", "staging", "test", "uat"];

/// Whether `directory` is, or lies in, one where manifests are kept without being applied.
pub fn is_inactive(files: &dyn Files, directory: &str) -> bool {
    let is_never_applied =
        |it: &str| NEVER_APPLIED.contains(&plain_name(it).as_str()) && !is_like_its_siblings(files, it);
    is_retired(directory) || upwards(directory).any(is_never_applied)
}

/// Whether its name, or one above it, marks what is no longer applied.
pub fn is_retired(directory: &str) -> bool {
    upwards(directory).any(|directory| {
        let name = plain_name(directory);
        // Beside `clusters/new`, `clusters/old` is likely still running.
        let is_a_cluster = name == "old" && environment(directory) == Some(directory);
        name.starts_with('.') || (RETIRED.contains(&name.rsplit('.').next().unwrap_or_default()) && !is_a_cluster)
    })
}

fn plain_name(directory: &str) -> String {
    path::file_name(directory).trim_start_matches('_').to_ascii_lowercase()
}

/// Whether it is below the top level, and most directories beside it have an entry of the same name as one of its own.
fn is_like_its_siblings(files: &dyn Files, directory: &str) -> bool {
    let own = files.list(directory).unwrap_or_default();
    let names = || own.iter().map(|(name, _)| name).filter(|name| !name.ends_with(".md"));
    let is_alike = |sibling: &&String| names().any(|name| files.entry(&path::child(sibling, name)).is_some());
    let siblings = siblings(files, directory);
    !path::parent(directory).is_empty() && siblings.iter().filter(is_alike).count() * 2 > siblings.len()
}

/// The other directories in the same parent.
pub fn siblings(files: &dyn Files, directory: &str) -> Vec<String> {
    let (parent, own) = (path::parent(directory), path::file_name(directory));
    let listing = files.list(parent).unwrap_or_default();
    let others =
        listing.iter().filter(|(name, it)| it.kind == EntryKind::Directory && name != own && !name.starts_with('.'));
    others.map(|(name, _)| path::child(parent, name)).collect()
}

/// The nearest directory at or above `directory` that is named like a cluster.
pub fn environment(directory: &str) -> Option<&str> {
    upwards(directory).find(|it| {
        ENVIRONMENTS.contains(&path::file_name(it)) || CLUSTER_LISTS.contains(&path::file_name(path::parent(it)))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::snapshot::MemoryFiles;

    #[test]
    fn an_inactive_directory_is_no_app_and_no_cluster() {
        let paths = ["apps/docs/app.yaml", "apps/shop/app.yaml", "docs/app.yaml", "x/examples/a.yaml", "x/y/b.yaml"];
        let files = MemoryFiles::new(paths.map(|path| (path, "")));
        for directory in ["docs", "x/examples", "Archive/a", "a/_old", "a/owners.bak", ".github"] {
            assert!(is_inactive(&files, directory), "{directory}");
        }
        for directory in ["apps/docs", "clusters/old", "older", "apps/backup", ""] {
            assert!(!is_inactive(&files, directory), "{directory}");
        }
    }
}
