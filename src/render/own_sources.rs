//! Which sources are this repository, and which of its directories each is built from.

use ecow::EcoString;
use foldhash::{HashMap, HashSet};

use super::{RootCandidate, SourceRequest, has_variable};
use crate::snapshot::path;

#[derive(Clone, Default)]
pub struct Sources {
    pub by_url: HashMap<String, String>,
    /// For sources whose URL is not committed, or holds a variable.
    pub by_name: HashMap<EcoString, NamedSource>,
    /// The sources whose Git URL is not this repository's.
    pub other_repositories: HashSet<EcoString>,
}

#[derive(Clone)]
pub struct NamedSource {
    pub directory: String,
    pub has_url: bool,
    pub has_variable_url: bool,
}

impl Sources {
    /// The directory for a source as a [`RootCandidate`] names it.
    pub fn directory_of(&self, name: &str) -> Option<&str> {
        let by_url = || self.by_url.get(&normal_url(name));
        self.by_name.get(name).map(|named| &named.directory).or_else(by_url).map(String::as_str)
    }

    /// Those of its paths that are in this repository, from its root.
    pub fn directories_of<'a>(&'a self, candidate: &'a RootCandidate) -> impl Iterator<Item = String> + 'a {
        candidate.paths.iter().filter_map(|(source, path)| Some(path::child(self.directory_of(source)?, path)))
    }

    pub fn is_another_repository(&self, name: &str) -> bool {
        self.other_repositories.contains(name) || (crate::fetch::is_git_url(name) && !has_variable(name))
    }

    pub fn directory(&self, request: &SourceRequest) -> Option<&str> {
        let is_unsure = request.url.is_empty() || has_variable(request.url);
        let named = self.by_name.get(request.name).filter(|named| is_unsure || named.has_variable_url);
        self.by_url.get(&normal_url(request.url)).or(named.map(|named| &named.directory)).map(String::as_str)
    }
}

/// `host/owner/name`, the same for ssh and https, with or without a user, a port or `.git`.
pub fn normal_url(url: &str) -> String {
    let url = url.trim().to_ascii_lowercase();
    let (has_scheme, rest) = url.split_once("://").map_or((false, url.as_str()), |(_, rest)| (true, rest));
    // Argo CD also takes `git@host/owner/name` for ssh.
    let has_colon = !has_scheme && (rest.contains(':') || !rest.contains('@'));
    let (authority, path) = rest.split_once(if has_colon { ':' } else { '/' }).unwrap_or(("", rest));
    let host = authority.rsplit('@').next().and_then(|host| host.split(':').next()).unwrap_or_default();
    let path = path.trim_matches('/');
    [host.trim_start_matches("ssh.").trim_start_matches("www."), "/", path.strip_suffix(".git").unwrap_or(path)]
        .concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_is_the_same_over_ssh_and_https() {
        for url in [
            "https://Git.example.com/acme/fleet.git/",
            "ssh://git@git.example.com:22/acme/fleet",
            "git@git.example.com:acme/fleet.git",
            "git@git.example.com/acme/fleet",
        ] {
            assert_eq!(normal_url(url), "git.example.com/acme/fleet");
        }
    }
}
