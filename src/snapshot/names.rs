//! From the name of a revision to its commit.

use super::prelude::*;

const DEFAULT_BRANCHES: [&str; 5] = [
    "refs/remotes/origin/HEAD",
    "refs/remotes/origin/main",
    "refs/remotes/origin/master",
    "refs/heads/main",
    "refs/heads/master",
];

pub const UNSHALLOW: &str = "git fetch --unshallow";
pub const IN_CI: &str = "in CI, set `fetch-depth: 0` (GitHub) or `GIT_DEPTH: 0` (GitLab)";

/// A revision as a manifest names it. Git's revision syntax means nothing here.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Pin {
    /// The remote-tracking branch, else the local one.
    Branch(String),
    Tag(String),
    Commit(String),
    /// A full ref name, a branch, a tag or a commit.
    Any(String),
}

impl Pin {
    pub(super) fn commit(&self, git: &gix::Repository) -> Option<ContentId> {
        match self {
            Self::Branch(name) => branch(git, name),
            Self::Tag(name) => tag(git, name),
            Self::Commit(hex) => by_id(git, hex),
            Self::Any(name) => match name.strip_prefix("refs/heads/") {
                Some(name) => branch(git, name),
                None if name.starts_with("refs/") => reference(git, name),
                None => branch(git, name).or_else(|| tag(git, name)).or_else(|| by_id(git, name)),
            },
        }
    }
}

fn reference(git: &gix::Repository, full_name: &str) -> Option<ContentId> {
    Some(git.find_reference(full_name).ok()?.peel_to_commit().ok()?.id)
}

fn branch(git: &gix::Repository, name: &str) -> Option<ContentId> {
    let remotes = std::iter::once("origin".into()).chain(git.remote_names().into_iter().map(|name| name.to_string()));
    let mut tracking = remotes.filter_map(|remote: String| reference(git, &format!("refs/remotes/{remote}/{name}")));
    tracking.next().or_else(|| reference(git, &format!("refs/heads/{name}")))
}

fn tag(git: &gix::Repository, name: &str) -> Option<ContentId> {
    reference(git, &format!("refs/tags/{name}"))
}

fn by_id(git: &gix::Repository, hex: &str) -> Option<ContentId> {
    let id = git.objects.lookup_prefix(gix::hash::Prefix::from_hex(hex).ok()?, None).ok()??.ok()?;
    Some(git.find_object(id).ok()?.peel_to_commit().ok()?.id)
}

pub fn is_shallow(git: &gix::Repository) -> bool {
    git.is_shallow().unwrap_or(false)
}

/// `None` on a branch that has no commit yet.
pub fn head(store: &Store) -> Result<Option<ContentId>, Error> {
    let head = store.with_git(|git| Ok(git.head()?.try_into_peeled_id()?.map(gix::Id::detach)));
    head.map_err(store.failed_to("read HEAD"))
}

/// The commit that is being merged into HEAD.
pub fn merge_head(store: &Store) -> Option<ContentId> {
    store.with_git(|git| reference(git, "MERGE_HEAD"))
}

/// Its short name and its tip.
pub fn default_branch(store: &Store) -> Result<(&'static str, ContentId), Error> {
    let short = |name: &'static str| name.trim_start_matches("refs/remotes/").trim_start_matches("refs/heads/");
    let found =
        store.with_git(|git| DEFAULT_BRANCHES.iter().find_map(|name| Some((short(name), reference(git, name)?))));
    found.ok_or_else(|| {
        Error::new(
            format!("there is no default branch to compare with: none of {}", DEFAULT_BRANCHES.map(short).join(", ")),
            format!(
                "name the base, as in `prunelint check origin/trunk..HEAD`, or run `{} && git remote set-head origin --auto`",
                store.with_git(|git| fetch_command(git, "origin", "*")),
            ),
        )
    })
}

/// The two sides of `A..B` or `A...B`. What starts with `../` is a path.
pub fn split_range(spec: &str) -> Option<(&str, &str)> {
    spec.split_once("...").or_else(|| spec.split_once("..")).filter(|_| !spec.starts_with("../"))
}

/// The commit that `spec`, in Git's revision syntax, names.
pub fn resolve(store: &Store, spec: &str) -> Result<ContentId, Error> {
    // gix would read some of these as their one commit.
    if spec.starts_with('^') || split_range(spec).is_some() || ["^!", "^@", "^-"].iter().any(|mark| spec.contains(mark))
    {
        return Err(Error::new(
            format!("`{spec}` is a set of commits, where one revision is needed"),
            "name a branch, a tag or a commit; only `check`, `diff` and `history` take a range, as `A..B` or `A^!`",
        ));
    }
    store.with_git(|git| {
        let id = git.rev_parse_single(spec).map_err(|error| unknown(store, git, spec, &error))?;
        let object = id.object().map_err(store.failed_to(&format!("read `{spec}`")))?;
        let not_a_commit = |_| Error::new(format!("`{spec}` is not a commit"), "name a branch, a tag or a commit");
        Ok(object.peel_to_commit().map_err(not_a_commit)?.id)
    })
}

fn unknown(store: &Store, git: &gix::Repository, spec: &str, error: &gix::Error) -> Error {
    let name = spec.split(['~', '^']).next().unwrap_or(spec);
    if error.is_corrupted() {
        return store.failure(&format!("read `{spec}`"), &error.probable_cause());
    }
    if name == "HEAD" && head(store) == Ok(None) {
        return Error::new(
            format!("unknown revision `{spec}`: the current branch has no commits yet"),
            "name a branch that has some, or run `prunelint check --staged` on the first commit",
        );
    }
    let is_on_origin = reference(git, &format!("refs/remotes/origin/{name}")).is_some();
    if !is_on_origin && is_path(store, git, spec) {
        return Error::new(
            format!("`{spec}` is a path, and no revision or range"),
            "leave it out: prunelint follows each cluster through the whole repository, and `--cluster GLOB` picks some",
        );
    }
    let on_remote = name.split_once('/').filter(|(remote, _)| git.remote_names().iter().any(|known| known == remote));
    let fetch = on_remote.map(|(remote, branch)| fetch_command(git, remote, branch));
    if is_shallow(git) {
        let fetch = fetch.as_deref().unwrap_or(UNSHALLOW);
        return Error::new(
            format!("unknown revision `{spec}` in this shallow clone"),
            format!("run `{fetch}`; {IN_CI}"),
        );
    }
    let remedy = if name != spec && git.rev_parse_single(name).is_ok() {
        format!("`git log --oneline {name}` shows how far its history goes")
    } else if is_on_origin {
        format!("write `origin/{spec}`")
    } else {
        format!("check its spelling, or run `{}`", fetch.as_deref().unwrap_or("git fetch"))
    };
    Error::new(format!("unknown revision `{spec}`"), remedy)
}

/// Whether the work tree has it, from its root or from the current directory.
fn is_path(store: &Store, git: &gix::Repository, spec: &str) -> bool {
    let Some(root) = store.work_directory().filter(|_| !spec.is_empty() && !spec.starts_with('/')) else {
        return false;
    };
    let current = git.prefix().ok().flatten().map(|prefix| root.join(prefix));
    current.as_deref().into_iter().chain([root]).any(|start| start.join(spec).symlink_metadata().is_ok())
}

/// Spells out where the branch goes, since a single-branch clone tracks no other.
fn fetch_command(git: &gix::Repository, remote: &str, branch: &str) -> String {
    let fetch = if is_shallow(git) { UNSHALLOW } else { "git fetch" };
    format!("{fetch} {remote} '+refs/heads/{branch}:refs/remotes/{remote}/{branch}'")
}
