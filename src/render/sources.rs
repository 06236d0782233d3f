//! Finds the tree that a source stands for.

use super::{Context, Layout, has_variable, normal_url};
use crate::fetch::{Artifact, Fetcher, Reference, highest_tag};
use crate::kustomize::Reason;
use crate::snapshot::{self, Files, Pin, Repository, Revision, Snapshot, path};

pub struct SourceRequest<'a> {
    /// As the config's `sources` would name it, if it is an object: `Kind/namespace/name`.
    pub id: &'a str,
    /// As a [`super::SourceDeclaration`] would name it.
    pub name: &'a str,
    /// Empty if the source is not committed.
    pub url: &'a str,
    pub reference: Reference<'a>,
    /// The branch that the root follows, for which the revision being rendered stands.
    pub followed_branch: &'a str,
}

pub struct SourceTree {
    /// An `Err` says why it cannot be read.
    pub files: Result<Snapshot, Reason>,
    /// It is this repository at another revision than the one being rendered.
    pub is_pinned: bool,
}

pub fn resolve(context: &Context, request: &SourceRequest) -> SourceTree {
    let renderer = context.options.renderer;
    let configured = configured_directory(context.options.layout, request);
    let is_given = is_local_source(context, request.url);
    let guessed = || context.sources.directory(request).filter(|_| !is_given);
    let Some(directory) = configured.as_deref().or_else(guessed) else {
        let of_owners = renderer.fleet_repository.as_ref().filter(|_| !is_given);
        let of_owners = of_owners.and_then(|fleet| fleet.source(request, context));
        return of_owners.unwrap_or_else(|| SourceTree { files: other_repository(context, request), is_pinned: false });
    };
    let followed_branch = match renderer.fleet_repository {
        Some(_) => followed_as_a_source(context, request.reference),
        None => request.followed_branch,
    };
    let (revision, is_pinned) = match (SourceRequest { followed_branch, ..*request }).pinned_in(&renderer.repository) {
        Some(pinned) if !context.options.ignores_pins => (pinned, true),
        _ => (Ok(context.options.revision.clone()), false),
    };
    SourceTree { files: revision.map(|revision| context.subtree(revision.files, directory)), is_pinned }
}

fn other_repository(context: &Context, request: &SourceRequest) -> Result<Snapshot, Reason> {
    let is_a_bucket_here = request.url.starts_with("s3://") && is_local_source(context, request.url);
    if !crate::fetch::is_git_url(request.url) && !is_a_bucket_here {
        return Err(Reason::UnknownSource(request.id.into()));
    }
    context.downloader().download(|fetcher| fetcher.repository(request.url, request.reference))
}

/// Whether `--source` says that the address is another repository.
fn is_local_source(context: &Context, address: &str) -> bool {
    context.downloader().fetcher.is_some_and(|fetcher| fetcher.has_local(address))
}

/// The files of an OCI artifact, if `reason` is that no directory here is known to fill it.
pub fn download_artifact(context: &Context, artifact: Artifact, reason: Reason) -> Result<Snapshot, Reason> {
    let is_wanted = matches!(reason, Reason::UnknownSource(_)) && artifact.repository.starts_with("oci://");
    let can_read = |fetcher: &Fetcher| fetcher.is_online() || fetcher.has_local(artifact.repository);
    if !is_wanted || !context.downloader().fetcher.is_some_and(can_read) {
        Err(reason)
    } else if has_variable(artifact.repository) || has_variable(artifact.version) {
        Err(Reason::ClusterVariable)
    } else {
        context.downloader().download(|fetcher| fetcher.artifact(artifact))
    }
}

/// The branch for which the revision being rendered stands. The root's is that of another repository here, so
/// it is the one asked for if the change is based on that.
fn followed_as_a_source<'a>(context: &Context, reference: Reference<'a>) -> &'a str {
    let (Reference::Branch(name) | Reference::Any(name)) = reference else { return "" };
    let repository = &context.options.renderer.repository;
    let base = context.options.live.map_or(context.options.revision, |live| &live.revision);
    let commit = base.commit.or_else(|| repository.parent(base)?.commit);
    let tip = repository.pinned(&Pin::Branch(name.trim_start_matches("refs/heads/").into()));
    if tip.is_some_and(|tip| tip.commit == commit) { name } else { "" }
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
    matches!(branch, "" | "HEAD") || branch == followed || has_variable(branch) || (is_usual(branch) && !are_distinct())
}
