//! Decides which sources are this repository, and finds the tree that each stands for.

use std::collections::{BTreeMap, BTreeSet};

use ecow::EcoString;
use foldhash::HashMap;

use super::{Context, Sightings, is_symbolic};
use crate::fetch::{Reference, highest_tag};
use crate::kustomize::Reason;
use crate::snapshot::{self, Files, Pin, Repository, Revision, Snapshot, path};

pub struct SourceRequest<'a> {
    /// As the config's `sources` would name it, if it is an object: `Kind/namespace/name`.
    pub id: &'a str,
    /// As a [`super::SourceSighting`] would name it.
    pub name: &'a str,
    /// Empty if the source is not committed.
    pub url: &'a str,
    pub reference: Reference<'a>,
    /// The branch that the root follows, for which the revision being rendered stands.
    pub followed_branch: &'a str,
}

pub struct Source {
    /// An `Err` says why it cannot be read.
    pub files: Result<Snapshot, Reason>,
    /// It is this repository at another revision than the one being rendered.
    pub is_pinned: bool,
}

/// The directory here that each source is built from.
#[derive(Clone, Default)]
pub struct Sources {
    by_url: HashMap<String, String>,
    /// For sources whose URL is not committed, or holds a variable.
    by_name: HashMap<EcoString, Named>,
}

#[derive(Clone)]
struct Named {
    directory: String,
    has_url: bool,
    has_variable_url: bool,
}

/// One source as the search for roots saw it.
#[derive(Default)]
struct Usage<'a> {
    urls: BTreeSet<&'a str>,
    paths: BTreeSet<&'a str>,
    is_artifact: bool,
}

impl Sources {
    /// What `earlier` decided stands, so that a wrong path cannot turn a source into a stranger.
    pub(super) fn guess(sightings: &Sightings, files: &dyn Files, remotes: &[String], earlier: Option<&Self>) -> Self {
        let mut sources = earlier.cloned().unwrap_or_default();
        sources.by_url.extend(remotes.iter().map(|url| (normal_url(url), String::new())));
        let usages = usages(sightings);
        let is_known = |url: &&str| sources.by_url.contains_key(&normal_url(url));
        // Once base has told which sources are ours, only a move to another host or owner keeps a new URL so.
        let is_settled = earlier.is_some_and(|earlier| !earlier.by_name.is_empty());
        let names: BTreeSet<_> = sources.by_url.keys().map(|url| path::file_name(url)).collect();
        let urls = || usages.values().flat_map(|usage| &usage.urls);
        let is_relocated = urls().any(|url| names.contains(repository_name(url).as_str()));
        let had_urls = earlier.is_some_and(|earlier| earlier.by_name.values().any(|named| named.has_url));
        let is_recognised = urls().any(is_known) || (had_urls && !is_relocated);

        // Without a matching remote, the source with the most paths here is this repository.
        let existing = |usage: &Usage| usage.paths.iter().filter(|path| files.is_directory(path)).count();
        let main = usages.values().filter(|usage| existing(usage) > 0).max_by_key(|usage| existing(usage));
        let main_names: Vec<_> = main.iter().flat_map(|usage| &usage.urls).map(|url| repository_name(url)).collect();

        let mut directories = None;
        for (name, usage) in &usages {
            let has_variable_url = usage.urls.iter().any(|url| is_symbolic(url));
            let is_nameless = usage.urls.is_empty() || has_variable_url;
            let is_alike =
                main_names.is_empty() || usage.urls.iter().any(|url| main_names.contains(&repository_name(url)));
            let known = usage.urls.iter().find_map(|url| sources.by_url.get(&normal_url(url))).cloned();
            // A name that no document defines and base never used is as likely a slip as a new source.
            let directory =
                if known.is_some() || (is_recognised && !is_nameless) || (is_settled && usage.urls.is_empty()) {
                    known
                } else if existing(usage) * 2 > usage.paths.len() || main.is_some_and(|main| std::ptr::eq(main, usage))
                {
                    (is_nameless || is_alike || usage.is_artifact).then(String::new)
                } else if usage.is_artifact || main.is_none() {
                    only_home(&usage.paths, files, directories.get_or_insert_with(|| files.directories()))
                } else {
                    None
                };
            let Some(directory) = directory else { continue };
            if !is_recognised {
                usage
                    .urls
                    .iter()
                    .for_each(|url| _ = sources.by_url.entry(normal_url(url)).or_insert(directory.clone()));
            }
            sources.by_name.entry((*name).into()).or_insert(Named {
                directory,
                has_url: !is_nameless,
                has_variable_url,
            });
        }
        sources
    }

    /// The directory for a source as a [`super::Nominee`] names it.
    pub(super) fn directory_of(&self, name: &str) -> Option<&str> {
        self.by_name.get(name).map(|named| named.directory.as_str())
    }

    fn directory(&self, request: &SourceRequest) -> Option<&str> {
        let is_unsure = request.url.is_empty() || is_symbolic(request.url);
        let named = self.by_name.get(request.name).filter(|named| is_unsure || named.has_variable_url);
        self.by_url.get(&normal_url(request.url)).or(named.map(|named| &named.directory)).map(String::as_str)
    }
}

fn usages(sightings: &Sightings) -> BTreeMap<&str, Usage<'_>> {
    let mut usages: BTreeMap<&str, Usage> = BTreeMap::new();
    for (source, path) in sightings.nominees.iter().flat_map(|nominee| &nominee.paths) {
        let usage = usages.entry(source).or_default();
        // Every repository has a root, so that path is no evidence; nor is one that is yet to be filled in.
        if !path.is_empty() && !path.contains(['$', '{']) {
            usage.paths.insert(path);
        }
        if source.contains(':') {
            usage.urls.insert(source);
        }
    }
    for source in &sightings.sources {
        let usage = usages.entry(&source.name).or_default();
        usage.urls.extend(Some(source.url.as_str()).filter(|url| !url.is_empty()));
        usage.is_artifact = !source.is_git;
    }
    usages
}

/// The one directory under which all of `paths` exist.
fn only_home(paths: &BTreeSet<&str>, files: &dyn Files, directories: &[String]) -> Option<String> {
    let first = format!("/{}", paths.first()?);
    let homes = directories.iter().filter_map(|directory| directory.strip_suffix(&first));
    let mut homes = homes.filter(|home| paths.iter().all(|path| files.is_directory(&path::child(home, path))));
    homes.next().filter(|_| homes.next().is_none()).map(str::to_owned)
}

/// `host/owner/name`, the same for ssh and https, with or without a user, a port or `.git`.
pub fn normal_url(url: &str) -> String {
    let url = url.trim().to_ascii_lowercase();
    let (has_scheme, rest) = url.split_once("://").map_or((false, url.as_str()), |(_, rest)| (true, rest));
    let (authority, path) = rest.split_once(if has_scheme { '/' } else { ':' }).unwrap_or(("", rest));
    let host = authority.rsplit('@').next().and_then(|host| host.split(':').next()).unwrap_or_default();
    let path = path.trim_matches('/');
    [host.trim_start_matches("ssh.").trim_start_matches("www."), "/", path.strip_suffix(".git").unwrap_or(path)]
        .concat()
}

fn repository_name(url: &str) -> String {
    path::file_name(&normal_url(url)).to_owned()
}

impl Context<'_> {
    pub fn source(&self, request: &SourceRequest) -> Source {
        let mut configured = self.scene.layout.sources.iter();
        let configured = configured.find(|(key, _)| *key == request.id || normal_url(key) == normal_url(request.url));
        let configured = configured.map(|(_, directory)| path::clamp(directory));
        let Some(directory) = configured.as_deref().or_else(|| self.sources.directory(request)) else {
            return Source { files: self.other_repository(request), is_pinned: false };
        };
        let (revision, is_pinned) = match self.pinned(request) {
            Some(pinned) if !self.scene.ignores_pins => (pinned, true),
            _ => (Ok(self.scene.revision.clone()), false),
        };
        let files = revision.map(|Revision { files, .. }| match directory {
            "" => files,
            _ => self.view(("subtree", root_id(&*files), directory), || snapshot::subtree(files, directory)),
        });
        Source { files, is_pinned }
    }

    fn other_repository(&self, request: &SourceRequest) -> Result<Snapshot, Reason> {
        if !crate::fetch::is_git_url(request.url) {
            return Err(Reason::UnknownSource(request.id.into()));
        }
        self.access().download(|fetcher| fetcher.repository(request.url, request.reference))
    }

    /// `None` if the request is for the revision being rendered.
    fn pinned(&self, request: &SourceRequest) -> Option<Result<Revision, Reason>> {
        let repository = &self.scene.renderer.repository;
        let highest = |range: &str| repository.pinned(&Pin::Tag(highest_tag(range, repository.tags())?));
        let (name, revision) = match request.reference {
            Reference::Default => return None,
            Reference::Branch(name) | Reference::Any(name)
                if is_followed(name, request.followed_branch, repository) =>
            {
                return None;
            }
            Reference::Branch(name) => (name, repository.pinned(&Pin::Branch(name.into()))),
            Reference::Tag(name) => (name, repository.pinned(&Pin::Tag(name.into()))),
            Reference::Commit(name) => (name, repository.pinned(&Pin::Commit(name.into()))),
            Reference::Semver(range) => (range, highest(range)),
            Reference::Any(name) => (name, repository.pinned(&Pin::Any(name.into())).or_else(|| highest(name))),
        };
        Some(revision.ok_or_else(|| Reason::NotInClone(name.into())))
    }
}

/// Identifies a whole tree, for the key of a [`Context::view`] of it.
pub fn root_id(files: &dyn Files) -> Option<snapshot::ContentId> {
    files.entry("").map(|entry| entry.id)
}

fn is_followed(branch: &str, followed: &str, repository: &Repository) -> bool {
    let [branch, followed] = [branch, followed].map(|name| name.trim_start_matches("refs/heads/"));
    let is_usual = |name| matches!(name, "main" | "master");
    // These two are often names for one branch, before and after a rename, unless the clone has both.
    let are_distinct =
        || [branch, followed].iter().all(|it| is_usual(it) && repository.pinned(&Pin::Branch((*it).into())).is_some());
    matches!(branch, "" | "HEAD") || branch == followed || is_symbolic(branch) || (is_usual(branch) && !are_distinct())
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
        ] {
            assert_eq!(normal_url(url), "git.example.com/acme/fleet");
        }
    }
}
