//! Where commits and branches stand to each other, for those who must work out a range.

use super::{ContentId, Error, Repository, names};

impl Repository {
    /// As the commit records them, even if a shallow clone lacks them. `None` if it lacks the commit.
    pub fn parents(&self, id: ContentId) -> Option<Vec<ContentId>> {
        self.store.with_git(|git| Some(git.find_commit(id).ok()?.decode().ok()?.parents().collect()))
    }

    pub fn is_shallow(&self) -> bool {
        self.store.with_git(names::is_shallow)
    }

    /// Whether the clone has every commit of `from..to`.
    pub fn holds_range(&self, from: ContentId, to: ContentId) -> bool {
        let edge = self.store.with_git(|git| git.shallow_commits().ok().flatten());
        let is_at_edge = |id: &ContentId| edge.as_ref().is_some_and(|edge| edge.iter().any(|known| known == id));
        self.walk(Some(from), &[to], false).is_ok_and(|commits| !commits.iter().any(is_at_edge))
    }

    /// The merge base, if the clone shows one.
    pub fn fork_point(&self, one: ContentId, other: ContentId) -> Option<ContentId> {
        self.store.with_git(|git| Some(git.merge_bases_many(one, &[other]).ok()?.first()?.detach()))
    }

    pub fn is_merging(&self) -> bool {
        names::merge_head(&self.store).is_some()
    }

    /// `None` when HEAD is detached.
    pub fn current_branch(&self) -> Option<String> {
        self.store.with_git(|git| Some(git.head_name().ok()??.shorten().to_string()))
    }

    /// Its name, without the remote's.
    pub fn default_branch(&self) -> Result<String, Error> {
        let (name, _) = names::default_branch(&self.store)?;
        let target =
            self.store.with_git(|git| Some(git.find_reference(name).ok()?.target().try_name()?.shorten().to_string()));
        Ok(target.as_deref().unwrap_or(name).trim_start_matches("origin/").to_owned())
    }
}
