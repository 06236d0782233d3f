//! Paths inside a snapshot: relative, `/`-separated, with no `.` or `..`. The root is `""`.

use std::hash::BuildHasher;
use std::sync::LazyLock;

/// Stands for a path in a set: a fleet reads each file many times, and the text is slow to hash and to copy.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct PathHash(u64);

impl PathHash {
    pub fn of(path: &str) -> Self {
        // Seeded anew in each run, so that no change can choose two paths with one hash.
        static HASHER: LazyLock<foldhash::quality::RandomState> = LazyLock::new(Default::default);
        Self(HASHER.hash_one(path))
    }
}

/// `relative` as seen from `directory`, or `None` if it is absolute or climbs out of the tree.
pub fn join(directory: &str, relative: &str) -> Option<String> {
    let (joined, escaped) = walk(directory, relative);
    (!escaped && !relative.starts_with('/')).then_some(joined)
}

/// `path` as a controller reads it: it cannot climb out of its source, so `../x` is `x`.
pub fn clamp(path: &str) -> String {
    walk("", path).0
}

fn walk(directory: &str, relative: &str) -> (String, bool) {
    let mut path = String::with_capacity(directory.len() + relative.len() + 1);
    path.push_str(directory);
    let mut escaped = false;
    for segment in relative.split('/') {
        match segment {
            "" | "." => {}
            ".." => {
                escaped |= path.is_empty();
                path.truncate(parent(&path).len());
            }
            name => {
                if !path.is_empty() {
                    path.push('/');
                }
                path.push_str(name);
            }
        }
    }
    (path, escaped)
}

/// The path of `name` in `directory`. Both are already clean, and either may be empty.
pub fn child(directory: &str, name: &str) -> String {
    let separator = if directory.is_empty() || name.is_empty() { "" } else { "/" };
    [directory, separator, name].concat()
}

/// A stored file name as text. One that is not UTF-8 is escaped, so that different names stay different.
pub(super) fn name(bytes: &[u8]) -> ecow::EcoString {
    str::from_utf8(bytes).map_or_else(|_| bytes.escape_ascii().to_string().into(), Into::into)
}

pub fn parent(path: &str) -> &str {
    last_slash(path).map_or("", |slash| &path[..slash])
}

/// `path` and each directory above it, nearest first, without the root.
pub fn upwards(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| Some(parent(path))).take_while(|path| !path.is_empty())
}

pub fn file_name(path: &str) -> &str {
    last_slash(path).map_or(path, |slash| &path[slash + 1..])
}

fn last_slash(path: &str) -> Option<usize> {
    memchr::memrchr(b'/', path.as_bytes())
}

/// The rest of `path` if it is `directory` or lies below it.
pub fn strip<'a>(path: &'a str, directory: &str) -> Option<&'a str> {
    // Comparing with an empty text, whose pointer dangles, stalls some processors.
    if directory.is_empty() {
        return Some(path);
    }
    path.strip_prefix(directory).and_then(|rest| if rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') })
}

/// Whether `path` matches a glob, in which `*` stops at `/` and `**` does not.
pub fn matches(glob: &str, path: &str) -> bool {
    let options = glob::MatchOptions { require_literal_separator: true, ..glob::MatchOptions::new() };
    glob::Pattern::new(glob).is_ok_and(|pattern| pattern.matches_with(path, options))
}

/// The name for a path of another source. No path of this repository looks like it.
pub fn labelled(label: &str, path: &str) -> String {
    format!("{label}//{path}")
}

pub fn is_labelled(path: &str) -> bool {
    path.contains("//")
}

pub fn is_yaml(path: &str) -> bool {
    path.ends_with(".yaml") || path.ends_with(".yml")
}

/// The path as people write it: the root is `.`.
pub fn display(path: &str) -> &str {
    if path.is_empty() { "." } else { path }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn joining_stays_inside_the_tree() {
        assert_eq!(join("a/b", "./../c//d/").as_deref(), Some("a/c/d"));
        assert_eq!(join("a", "../../c"), None);
        assert_eq!(join("a", "/etc"), None);
        assert_eq!(clamp("../x/./y"), "x/y");
    }

    #[test]
    fn stripping_respects_segments() {
        assert_eq!(strip("apps/shop", "apps"), Some("shop"));
        assert_eq!(strip("apps", "apps"), Some(""));
        assert_eq!(strip("apps", ""), Some("apps"));
        assert_eq!(strip("apps2/shop", "apps"), None);
    }
}
