//! What a fleet leaves unknown: owners that do not build, and inputs that cannot be read.

use super::prelude::*;
use crate::render::Outcome;

#[derive(Serialize)]
pub struct Unbuilt {
    cluster: ClusterName,
    owner: String,
    message: String,
    file: &'static str,
    line: u32,
}

#[derive(Serialize)]
pub struct UnseenInput {
    kind: String,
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

impl UnseenInput {
    pub fn of<'a>(owner: &'a Owner, mask: &'a Mask) -> impl Iterator<Item = Self> + 'a {
        owner.rendering.unseen.iter().filter(|input| !input.is_skipped()).map(|input| Self {
            kind: input.kind.to_string(),
            name: mask.text(&input.name).into(),
            reason: mask.text(&input.reason.to_string()).into(),
            way_to_read: super::causes::way_to_read(&input.reason),
            file: input.span.file.as_str(),
            line: input.span.line,
        })
    }
}

pub struct Unrendered {
    pub unbuilt: Vec<Unbuilt>,
    /// By kind and name, each once.
    pub unseen: Vec<UnseenInput>,
}

impl Unrendered {
    pub fn new(fleet: &Fleet, mask: &Mask) -> Self {
        let mut unseen = BTreeMap::new();
        for input in fleet.owners().iter().flat_map(|owner| UnseenInput::of(owner, mask)) {
            unseen.entry((input.kind.clone(), input.name.clone())).or_insert(input);
        }
        let unbuilt = fleet.owners().iter().filter_map(|owner| Unbuilt::of(owner, mask)).collect();
        Self { unbuilt, unseen: unseen.into_values().collect() }
    }

    /// A clause for the owners that do not build, and one for the unseen inputs.
    pub fn clauses(&self) -> Vec<String> {
        let mut clauses = Vec::new();
        if !self.unbuilt.is_empty() {
            clauses.push(format!("{} not building (see `prunelint tree`)", count(self.unbuilt.len(), "owner")));
        }
        if !self.unseen.is_empty() {
            let kinds = self.unseen.chunk_by(|a, b| a.kind == b.kind).map(|same| count(same.len(), &same[0].kind));
            let ways = distinct(self.unseen.iter().filter_map(|input| input.way_to_read));
            let advice = if ways.is_empty() { String::new() } else { format!(" (try `{}`)", ways.join("`, `")) };
            clauses.push(format!("{} not seen{advice}", kinds.collect::<Vec<_>>().join(", ")));
        }
        clauses
    }
}

/// The same as lines under each owner, where a reason that many inputs share is given once for them all.
pub struct UnrenderedLines<'a> {
    mask: &'a Mask,
    /// The inputs' names, by kind and reason.
    shared: BTreeMap<(String, String), Vec<String>>,
}

impl<'a> UnrenderedLines<'a> {
    pub fn new<'o>(owners: impl IntoIterator<Item = &'o Owner>, mask: &'a Mask) -> Self {
        const REPEATS: usize = 2;
        let mut shared = BTreeMap::<_, Vec<_>>::new();
        for owner in owners {
            UnseenInput::of(owner, mask).for_each(|it| shared.entry((it.kind, it.reason)).or_default().push(it.name));
        }
        shared.retain(|_, names| names.len() > REPEATS);
        Self { mask, shared }
    }

    /// A line for each of the owner's own reasons, and a few words for each input whose reason is shared.
    pub fn of(&self, owner: &Owner) -> (Vec<String>, Vec<String>) {
        let unbuilt = Unbuilt::of(owner, self.mask);
        let mut lines =
            Vec::from_iter(unbuilt.map(|it| format!("does not build: {}:{}: {}", it.file, it.line, it.message)));
        let mut mentions = Vec::new();
        for UnseenInput { kind, name, reason, .. } in UnseenInput::of(owner, self.mask) {
            match self.shared.contains_key(&(kind.clone(), reason.clone())) {
                true => mentions.push(format!("{kind} {name} not seen")),
                false => lines.push(format!("not seen: {kind} {name}: {reason}")),
            }
        }
        (lines, mentions)
    }

    /// A line for each shared reason.
    pub fn sums(&self) -> impl Iterator<Item = String> {
        self.shared.iter().map(|((kind, reason), names)| {
            format!(
                "not seen: {}, used {} times; in each case {reason}",
                count(distinct(names).len(), kind),
                names.len()
            )
        })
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
