//! The remote entries of a kustomization, as kustomize reads them.

use super::prelude::*;

#[derive(Debug, PartialEq, Eq)]
pub enum Resource {
    /// The entry is the URL of one file.
    File,
    Directory {
        repository: String,
        path: String,
        reference: String,
    },
}

impl Resource {
    pub fn of(entry: &str) -> Self {
        let (address, query) = entry.split_once('?').unwrap_or((entry, ""));
        let mut parameters = url::form_urlencoded::parse(query.as_bytes());
        let reference = parameters.find(|(key, _)| key == "ref" || key == "version").map(|(_, value)| value);
        let start = address.find("://").map_or(0, |at| at + 3);
        let (scheme, rest) = address.split_at(start);
        // The host ends at a slash, or at the colon of `git@host:owner/name`.
        let host = rest.find(|it| it == '/' || (it == ':' && scheme.is_empty())).map_or(rest.len(), |at| at + 1);
        let inside = &rest[host..];
        let after = |from: usize, names| inside[from..].match_indices('/').nth(names).map(|(at, _)| from + at);
        let marked = (inside.find("_git/").map(|at| after(at, 1).unwrap_or(inside.len())))
            .or_else(|| inside.find("//"))
            .or_else(|| inside.find(".git/").map(|at| at + 4));
        let is_file = path::is_yaml(address) || address.ends_with(".json");
        if scheme.starts_with("http") && is_file && marked.is_none() {
            return Self::File;
        }
        let (repository, path) = address.split_at(start + host + marked.or(after(0, 1)).unwrap_or(inside.len()));
        let reference = reference.unwrap_or_default().into();
        Self::Directory { repository: repository.into(), path: path::clamp(path), reference }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_splits_into_repository_path_and_ref() {
        for (entry, repository, path, reference) in [
            ("https://example.com/a/b/c//d/e?ref=v1", "https://example.com/a/b/c", "d/e", "v1"),
            ("github.com/a/b/config/crd?timeout=9&version=x%2Fy", "github.com/a/b", "config/crd", "x/y"),
            ("git@example.com:a/b.git/c", "git@example.com:a/b.git", "c", ""),
            ("https://example.com/a/b/_git/c/d", "https://example.com/a/b/_git/c", "d", ""),
            ("https://example.com/a/b", "https://example.com/a/b", "", ""),
        ] {
            let [repository, path, reference] = [repository, path, reference].map(String::from);
            assert_eq!(Resource::of(entry), Resource::Directory { repository, path, reference });
        }
        assert_eq!(Resource::of("https://example.com/a/b/v1/install.yaml"), Resource::File);
    }
}
