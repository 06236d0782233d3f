//! Finds the tree that a source stands for.

use super::own_sources::normal_url;
use super::{Context, is_symbolic};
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
