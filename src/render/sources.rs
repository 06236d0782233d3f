//! Finds the tree that a source stands for.

use super::own_sources::normal_url;
use super::{Context, Layout, is_symbolic};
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

impl Context<'_> {
    pub fn source(&self, request: &SourceRequest) -> Source {
        let renderer = self.scene.renderer;
        let configured = configured_directory(self.scene.layout, request);
        let is_given = self.is_local_source(request.url);
        let guessed = || self.sources.directory(request).filter(|_| !is_given);
        let Some(directory) = configured.as_deref().or_else(guessed) else {
            let of_owners = renderer.fleet_repository.as_ref().filter(|_| !is_given);
            let of_owners = of_owners.and_then(|fleet| fleet.source(request, self));
            return of_owners.unwrap_or_else(|| Source { files: self.other_repository(request), is_pinned: false });
        };
        let followed_branch = match renderer.fleet_repository {
            Some(_) => self.followed_as_a_source(request.reference),
            None => request.followed_branch,
        };
        let (revision, is_pinned) =
            match (SourceRequest { followed_branch, ..*request }).pinned_in(&renderer.repository) {
                Some(pinned) if !self.scene.ignores_pins => (pinned, true),
                _ => (Ok(self.scene.revision.clone()), false),
            };
        Source { files: revision.map(|revision| self.subtree(revision.files, directory)), is_pinned }
    }

    pub(super) fn subtree(&self, files: Snapshot, directory: &str) -> Snapshot {
        match directory {
            "" => files,
            _ => self.view(("subtree", root_id(&*files), files.origin(directory)), || {
                snapshot::subtree(files.clone(), directory)
            }),
        }
    }

    fn other_repository(&self, request: &SourceRequest) -> Result<Snapshot, Reason> {
        let is_a_bucket_here = request.url.starts_with("s3://") && self.is_local_source(request.url);
        if !crate::fetch::is_git_url(request.url) && !is_a_bucket_here {
            return Err(Reason::UnknownSource(request.id.into()));
        }
        self.access().download(|fetcher| fetcher.repository(request.url, request.reference))
    }
}

impl SourceRequest<'_> {
    /// `None` if the request is for the revision being rendered.
    pub(super) fn pinned_in(&self, repository: &Repository) -> Option<Result<Revision, Reason>> {
        let highest = |range: &str| repository.pinned(&Pin::Tag(highest_tag(range, repository.tags())?));
        let (name, revision) = match self.reference {
            Reference::Default => return None,
            Reference::Branch(name) | Reference::Any(name) if is_followed(name, self.followed_branch, repository) => {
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

/// The directory that the config's `sources` gives for it.
pub(super) fn configured_directory(layout: &Layout, request: &SourceRequest) -> Option<String> {
    let is_it = |key: &str| key == request.id || normal_url(key) == normal_url(request.url);
    layout.sources.iter().find(|(key, _)| is_it(key)).map(|(_, directory)| path::clamp(directory))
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
