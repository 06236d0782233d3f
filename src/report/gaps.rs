//! What a fleet leaves unknown: owners that do not build, and inputs that cannot be read.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use super::Mask;
use super::text::{count, distinct};
use crate::render::{ClusterName, Fleet, Outcome, Owner};

#[derive(Serialize)]
pub struct Unbuilt {
    cluster: ClusterName,
    owner: String,
    message: String,
    file: &'static str,
    line: u32,
}

#[derive(Serialize)]
pub struct Unread {
    kind: &'static str,
    name: String,
    reason: String,
    #[serde(skip)]
    way_to_read: Option<&'static str>,
    file: &'static str,
    line: u32,
}

impl Unbuilt {
    pub fn of(owner: &Owner, mask: &Mask) -> Option<Self> {
        let (span, message) = match (&owner.rendering.outcome, &owner.path) {
            (Outcome::Rendered | Outcome::Opaque, _) => return None,
            (Outcome::Failed(fault), _) => (fault.span, fault.message.to_string()),
            (Outcome::MissingPath, Some(path)) => (path.span, format!("`{}` does not exist", path.directory)),
            (Outcome::MissingPath, None) => (owner.manifest.provenance.document, "its path does not exist".into()),
        };
        Some(Self {
            cluster: mask.cluster(&owner.cluster),
            owner: mask.id(&owner.key.id).to_string(),
            message: mask.text(&message).into(),
            file: span.file.as_str(),
            line: span.line,
        })
    }
}

impl fmt::Display for Unbuilt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "does not build: {}:{}: {}", self.file, self.line, self.message)
    }
}

impl Unread {
    pub fn of<'a>(owner: &'a Owner, mask: &'a Mask) -> impl Iterator<Item = Self> + 'a {
        owner.rendering.unseen.iter().filter(|input| !input.is_skipped()).map(|input| Self {
            kind: input.kind.noun(),
            name: mask.text(&input.name).into(),
            reason: mask.text(&input.reason.to_string()).into(),
            way_to_read: input.reason.way_to_read(),
            file: input.span.file.as_str(),
            line: input.span.line,
        })
    }
}

impl fmt::Display for Unread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "not seen: {} {}: {}", self.kind, self.name, self.reason)
    }
}

pub struct Gaps {
    pub unbuilt: Vec<Unbuilt>,
    /// By kind and name, each once.
    pub unseen: Vec<Unread>,
}

impl Gaps {
    pub fn new(fleet: &Fleet, mask: &Mask) -> Self {
        let mut unseen = BTreeMap::new();
        for input in fleet.owners().iter().flat_map(|owner| Unread::of(owner, mask)) {
            unseen.entry((input.kind, input.name.clone())).or_insert(input);
        }
        let unbuilt = fleet.owners().iter().filter_map(|owner| Unbuilt::of(owner, mask)).collect();
        Self { unbuilt, unseen: unseen.into_values().collect() }
    }

    /// A clause for each sort of gap that there is.
    pub fn clauses(&self) -> Vec<String> {
        let mut clauses = Vec::new();
        if !self.unbuilt.is_empty() {
            clauses.push(format!("{} not building (see `prunelint tree`)", count(self.unbuilt.len(), "owner")));
        }
        if !self.unseen.is_empty() {
            let kinds = self.unseen.chunk_by(|a, b| a.kind == b.kind).map(|same| count(same.len(), same[0].kind));
            let ways = distinct(self.unseen.iter().filter_map(|input| input.way_to_read));
            let advice = if ways.is_empty() { String::new() } else { format!(" (try `{}`)", ways.join("`, `")) };
            clauses.push(format!("{} not seen{advice}", kinds.collect::<Vec<_>>().join(", ")));
        }
        clauses
    }
}

/// The gaps of some owners as lines, where a reason that many inputs share is given once for them all.
pub struct GapLines<'a> {
    mask: &'a Mask,
    /// The inputs' names, by kind and reason.
    shared: BTreeMap<(&'static str, String), Vec<String>>,
}

impl<'a> GapLines<'a> {
    pub fn new<'o>(owners: impl IntoIterator<Item = &'o Owner>, mask: &'a Mask) -> Self {
        const REPEATS: usize = 2;
        let mut shared = BTreeMap::<_, Vec<_>>::new();
        for owner in owners {
            Unread::of(owner, mask).for_each(|it| shared.entry((it.kind, it.reason)).or_default().push(it.name));
        }
        shared.retain(|_, names| names.len() > REPEATS);
        Self { mask, shared }
    }

    /// A line for each of the owner's gaps that has a reason of its own.
    pub fn own(&self, owner: &Owner) -> Vec<String> {
        let unbuilt = Unbuilt::of(owner, self.mask).map(|it| it.to_string());
        let unread = Unread::of(owner, self.mask).filter(|it| !self.is_shared(it));
        unbuilt.into_iter().chain(unread.map(|it| it.to_string())).collect()
    }

    /// A few words for each of its other gaps.
    pub fn mentions(&self, owner: &Owner) -> Vec<String> {
        let unread = Unread::of(owner, self.mask).filter(|it| self.is_shared(it));
        unread.map(|it| format!("{} {} not seen", it.kind, it.name)).collect()
    }

    /// A line for each shared reason.
    pub fn sums(&self) -> Vec<String> {
        let sum = |((kind, reason), names): (&(&str, String), &Vec<String>)| {
            format!(
                "not seen: {}, used {} times; in each case {reason}",
                count(distinct(names).len(), kind),
                names.len()
            )
        };
        self.shared.iter().map(sum).collect()
    }

    fn is_shared(&self, input: &Unread) -> bool {
        self.shared.contains_key(&(input.kind, input.reason.clone()))
    }
}

pub fn outcome_name(owner: &Owner) -> &'static str {
    match owner.rendering.outcome {
        Outcome::Rendered => "rendered",
        Outcome::MissingPath => "missing-path",
        Outcome::Failed(_) => "failed",
        Outcome::Opaque => "opaque",
    }
}
