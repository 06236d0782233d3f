//! One thing that is wrong with one object.

use std::time::Duration;

use crate::manifest::{Fault, Object, ObjectId, Origin, Span};
use crate::render::{Applied, ClusterName, Owner};
use crate::rules::Severity;
use crate::rules::wording::{Who, Wording};

/// Most problems are old and only counted, so the words are made on demand.
pub struct Problem<'a> {
    pub cluster: &'a ClusterName,
    pub id: &'a ObjectId,
    pub object: &'a Object,
    pub span: Span,
    /// The document in which a comment silences it.
    pub document: Span,
    /// Tells this problem from another of the same rule and object, in a way that survives a move.
    pub detail: &'a str,
    /// A problem that grows in this is a new one.
    pub degree: u128,
    /// Problems with the same root and detail are one finding, as when many owners share a patched line.
    pub root: Option<Span>,
    /// The value of a setting that whole fleets share by habit. An audit makes one finding of many that have the same.
    pub habit: Option<Duration>,
    /// Another document in which a comment silences it.
    pub accomplice: Option<Span>,
    /// For a case that is milder than the rule's default.
    pub severity: Option<Severity>,
    /// The owner against which protecting the object mends it.
    pub unprotected_from: Option<&'a Owner>,
    pub word: Box<dyn Fn(Who) -> Wording + 'a>,
}

impl<'a> Problem<'a> {
    /// A problem with the owner's own spec.
    pub fn of_owner(owner: &'a Owner, span: Span, word: impl Fn(Who) -> Wording + 'a) -> Self {
        Self {
            cluster: &owner.key.home,
            id: &owner.key.id,
            object: &owner.manifest,
            document: owner.manifest.provenance.document,
            span,
            detail: "",
            degree: 0,
            root: Some(span),
            habit: None,
            accomplice: None,
            severity: None,
            unprotected_from: None,
            word: Box::new(word),
        }
    }

    /// A problem with an object that the owner applies.
    pub fn of_object(owner: &'a Owner, applied: &'a Applied, span: Span, word: impl Fn(Who) -> Wording + 'a) -> Self {
        // A chart's template may be nobody's to edit.
        let accomplice = applied.object.provenance.origin.is_templated().then_some(owner.manifest.provenance.document);
        // A downloaded chart's objects stand at its source, which many releases may share.
        let is_downloaded =
            applied.object.provenance.origin == Origin::Packaged && owner.prune_policy.is_stateful_when_unseen;
        if is_downloaded {
            let release = Self::of_owner(owner, owner.manifest.provenance.document, word);
            return Self { cluster: &owner.cluster, id: &applied.id, object: &applied.object, ..release };
        }
        Self {
            cluster: &owner.cluster,
            id: &applied.id,
            object: &applied.object,
            document: applied.object.provenance.document,
            accomplice,
            ..Self::of_owner(owner, span, word)
        }
    }

    /// The problems that the controller's model found while it rendered the owner.
    pub fn of_faults(owner: &'a Owner, faults: &'a [(ObjectId, Fault)], word: fn(Who, &str) -> Wording) -> Vec<Self> {
        let problems = faults.iter().map(|(id, Fault { span, message, .. })| {
            let word = move |who: Who| word(who, message);
            let problem = match owner.inventory.get(id) {
                Some(applied) => Self::of_object(owner, applied, *span, word),
                None if *id == owner.key.id => Self::of_owner(owner, *span, word),
                None => Self { cluster: &owner.cluster, id, ..Self::of_owner(owner, *span, word) },
            };
            Self { detail: message, ..problem }
        });
        problems.collect()
    }

    pub fn mended_by_protection(self, owner: &'a Owner) -> Self {
        Self { unprotected_from: Some(owner), ..self }
    }

    /// The documents in which a comment silences it.
    pub fn documents(&self) -> impl Iterator<Item = Span> + use<> {
        std::iter::once(self.document).chain(self.accomplice)
    }
}
