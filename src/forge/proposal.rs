//! A change as an event names it, and the two commits that it comes to.

use std::fmt;

use crate::snapshot::{ContentId, Pin, Range, Repository};

/// A full commit id. `None` for anything else, and for the zeros that stand for no commit.
pub fn commit_id(hex: &str) -> Option<ContentId> {
    ContentId::from_hex(hex.as_bytes()).ok().filter(|id| !id.is_null())
}

#[derive(Clone)]
pub enum Tip {
    Commit(ContentId),
    Branch(String),
}

impl Tip {
    /// `None` if the clone lacks it.
    pub fn find(&self, repository: &Repository) -> Option<ContentId> {
        match self {
            Self::Commit(id) => repository.parents(*id).map(|_| *id),
            Self::Branch(name) => repository.pinned(&Pin::Branch(name.clone()))?.commit,
        }
    }
}

impl fmt::Display for Tip {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Commit(id) => write!(out, "commit {id}"),
            Self::Branch(name) => write!(out, "the branch `{name}`"),
        }
    }
}

pub enum Proposal {
    /// A branch that clusters follow goes from one commit to another.
    Update { from: ContentId, to: ContentId },
    /// `source` is yet to be merged.
    Merge { target: Tip, source: ContentId },
    /// The forge has merged `source` into the tip of the target, which is thus the first parent.
    TestMerge { merge: ContentId, source: Option<ContentId> },
}

impl Proposal {
    /// The commits that must be in the clone, as far as it can tell yet.
    pub(super) fn tips(&self, repository: &Repository) -> Vec<Tip> {
        match self {
            Self::Update { from, to } => vec![Tip::Commit(*from), Tip::Commit(*to)],
            Self::Merge { target, source } => vec![target.clone(), Tip::Commit(*source)],
            Self::TestMerge { merge, .. } => {
                let target = repository.parents(*merge).and_then(|parents| parents.first().copied());
                target.into_iter().chain([*merge]).map(Tip::Commit).collect()
            }
        }
    }

    /// `None` if the commit is no merge of the source after all. An `Err` is what the clone lacks.
    pub fn ends(&self, repository: &Repository) -> Result<Option<Ends>, Tip> {
        if let Self::TestMerge { merge, source } = self {
            let parents = repository.parents(*merge).ok_or(Tip::Commit(*merge))?;
            if parents.len() != 2 || source.is_some_and(|source| source != parents[1]) {
                return Ok(None);
            }
        }
        let found = self.tips(repository).into_iter().map(|tip| tip.find(repository).ok_or(tip));
        let found = found.collect::<Result<Vec<_>, _>>()?;
        let exact = !matches!(self, Self::Merge { .. });
        Ok(<[_; 2]>::try_from(found).ok().map(|[base, head]| Ends { base, head, exact }))
    }
}

#[derive(Clone, Copy)]
pub struct Ends {
    pub base: ContentId,
    pub head: ContentId,
    /// They are compared as they are, without a merge.
    pub exact: bool,
}

impl Ends {
    pub fn spec(&self) -> String {
        format!("{}..{}", self.base, self.head)
    }

    pub fn range(&self) -> Range {
        Range::Commits { spec: self.spec(), exact: self.exact }
    }
}
