//! What a range compares, and the commits in it.

use super::names::{self, IN_CI, UNSHALLOW};
use super::prelude::*;
use super::{Repository, Revision, index, merge};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Range {
    /// The work tree against its merge base with the default branch.
    WorkTree,
    /// The index against HEAD.
    Staged,
    /// The index against the point at which it left this commit's history.
    StagedSince(ContentId),
    /// `A..B`, `A...B`, `A` or `B^!`: A against B merged into it or, if `exact`, against B as it is.
    Commits { spec: String, exact: bool },
}

impl Range {
    pub fn exactly(from: ContentId, to: ContentId) -> Self {
        Self::Commits { spec: format!("{from}..{to}"), exact: true }
    }
}

#[derive(Clone)]
pub struct Comparison {
    pub base: Revision,
    pub head: Revision,
    /// The target's tip, if the change conflicts with it and base is only where the two parted.
    pub tip: Option<Revision>,
    /// Of the commits in the range.
    pub messages: Vec<String>,
}

impl Repository {
    pub fn compare(&self, range: &Range) -> Result<Comparison, Error> {
        match range {
            Range::WorkTree => self.compare_work_tree(),
            Range::Staged => self.compare_index(),
            Range::StagedSince(target) => match names::head(&self.store)? {
                Some(tip) => self.compare_since((&target.to_string(), *target), tip, self.compare_index()?.head),
                None => self.compare_index(),
            },
            Range::Commits { spec, exact } => self.compare_commits(spec, *exact),
        }
    }

    /// The first-parent commits of a range, or of all of HEAD, oldest first.
    pub fn history(&self, spec: Option<&str>) -> Result<Vec<ContentId>, Error> {
        let (from, to) = spec.map(ends).unzip();
        let from = from.map(|from| names::resolve(&self.store, from)).transpose()?;
        let to = names::resolve(&self.store, to.unwrap_or("HEAD"))?;
        let mut commits = self.walk(from, &[to], true)?;
        commits.reverse();
        Ok(commits)
    }

    fn compare_commits(&self, spec: &str, exact: bool) -> Result<Comparison, Error> {
        let (from_name, to_name) = ends(spec);
        let (from, to) = (names::resolve(&self.store, from_name)?, names::resolve(&self.store, to_name)?);
        let (mut base, mut head) = (self.commit(from)?.revision, self.commit(to)?.revision);
        let mut tip = None;
        if !exact {
            let fork = self.merge_base((from_name, from), (to_name, &[to]))?;
            if fork != from {
                let action = format!("merge `{to_name}` into `{from_name}`");
                match merge::write_tree(&self.store, from, to).map_err(self.store.failed_to(&action))? {
                    Some(tree) => head.files = self.files(tree),
                    None => tip = Some(std::mem::replace(&mut base, self.commit(fork)?.revision)),
                }
            }
        }
        Ok(Comparison { base, head, tip, messages: self.messages(Some(from), &[to])? })
    }

    fn compare_work_tree(&self) -> Result<Comparison, Error> {
        let head = self.revision(None)?;
        let Some(tip) = names::head(&self.store)? else {
            return Ok(Comparison { base: self.commit_or_empty(None)?, head, tip: None, messages: Vec::new() });
        };
        self.compare_since(names::default_branch(&self.store)?, tip, head)
    }

    /// What is not yet committed on top of `tip`, against its merge base with `target`.
    fn compare_since(&self, target: (&str, ContentId), tip: ContentId, head: Revision) -> Result<Comparison, Error> {
        // During a merge it descends from both commits.
        let tips: Vec<ContentId> = [tip].into_iter().chain(names::merge_head(&self.store)).collect();
        let fork = self.merge_base(target, ("HEAD", &tips))?;
        let (base, messages) = (self.commit(fork)?.revision, self.messages(Some(target.1), &tips)?);
        Ok(Comparison { base, head, tip: None, messages })
    }

    fn compare_index(&self) -> Result<Comparison, Error> {
        let cause = "this repository has no index, because nothing is checked out";
        let no_index = || Error::new(cause, "compare commits, as in `prunelint check main..HEAD`");
        let index = index::open(&self.store)?.ok_or_else(no_index)?;
        let tip = names::head(&self.store)?;
        Ok(Comparison {
            base: self.commit_or_empty(tip)?,
            head: self.uncommitted(index::write_tree(&self.store, &index)?, "index"),
            tip: None,
            // A merge stages what its commits did, so what they acknowledged counts.
            messages: self.messages(tip, names::merge_head(&self.store).as_slice())?,
        })
    }

    fn merge_base(&self, from: (&str, ContentId), to: (&str, &[ContentId])) -> Result<ContentId, Error> {
        let pair = format!("`{}` and `{}`", from.0, to.0);
        self.store.with_git(|git| {
            let bases = git.merge_bases_many(from.1, to.1);
            match bases.map_err(self.store.failed_to(&format!("find the merge base of {pair}")))?.first() {
                Some(base) => Ok(base.detach()),
                None if names::is_shallow(git) => Err(Error::new(
                    format!("this shallow clone lacks the merge base of {pair}"),
                    format!("run `{UNSHALLOW}`; {IN_CI}"),
                )),
                None => Err(Error::new(
                    format!("{pair} have no commit in common"),
                    format!("compare them as they are with `prunelint check --exact {}..{}`", from.0, to.0),
                )),
            }
        })
    }

    fn messages(&self, from: Option<ContentId>, tips: &[ContentId]) -> Result<Vec<String>, Error> {
        self.walk(from, tips, false)?.into_iter().map(|id| Ok(self.commit(id)?.message)).collect()
    }

    /// The commits that `tips` reach and `from` does not, starting at the tips. `mainline` is `--first-parent`.
    pub fn walk(&self, from: Option<ContentId>, tips: &[ContentId], mainline: bool) -> Result<Vec<ContentId>, Error> {
        if tips.iter().all(|tip| Some(*tip) == from) {
            return Ok(Vec::new());
        }
        let commits = self.store.with_git(|git| {
            let walk = git.rev_walk(tips.iter().copied()).with_hidden(from);
            let walk = if mainline { walk.first_parent_only() } else { walk };
            walk.all()?.map(|commit| Ok(commit?.id)).collect::<gix::Result<_>>()
        });
        commits.map_err(self.store.failed_to("walk the history"))
    }
}

/// An end that is left out is HEAD, and `A^!` is `A^..A`.
fn ends(spec: &str) -> (&str, &str) {
    if let Some(commit) = spec.strip_suffix("^!").filter(|commit| !commit.is_empty() && !commit.contains("..")) {
        return (spec.trim_end_matches('!'), commit);
    }
    let (from, to) = names::split_range(spec).unwrap_or((spec, ""));
    // An empty range is more likely an unset variable than a wish to compare HEAD with itself.
    let from = if from.is_empty() && !to.is_empty() { "HEAD" } else { from };
    (from, if to.is_empty() { "HEAD" } else { to })
}
