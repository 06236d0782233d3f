//! One thing that is wrong with one object.

use std::time::Duration;

use crate::manifest::Origin;
use crate::rules::prelude::*;

/// Most problems are old and only counted, so the words are made on demand.
pub struct Problem<'a> {
    pub cluster: &'a ClusterName,
    pub id: &'a ObjectId,
    pub object: &'a Object,
    pub span: Span,
    /// The document in which a comment silences it.
    pub document: Span,
    /// Tells it from other problems of the same rule and object. It holds no line number, so it survives a move.
    pub detail: &'a str,
    /// How bad it is. A problem that the change makes worse counts as new.
    pub degree: u128,
    /// Problems with the same root and detail are one finding, as when many owners share a patched line.
    pub root: Option<Span>,
    /// A value that whole fleets tend to share, such as an interval. An audit joins the problems that have the same.
    pub shared_value: Option<Duration>,
    /// Another document in which a comment silences it.
    pub related_document: Option<Span>,
    /// For a case that is milder than the rule's default.
    pub severity: Option<Severity>,
    /// The owner whose protection annotation would fix it.
    pub unprotected_from: Option<&'a Owner>,
    pub word: Box<dyn Fn(Names) -> Wording + 'a>,
}

impl<'a> Problem<'a> {
    /// A problem with the owner's own spec.
    pub fn of_owner(owner: &'a Owner, span: Span, word: impl Fn(Names) -> Wording + 'a) -> Self {
        Self {
            cluster: &owner.key.home,
            id: &owner.key.id,
            object: &owner.manifest,
            document: owner.manifest.provenance.document,
            span,
            detail: "",
            degree: 0,
            root: Some(span),
            shared_value: None,
            related_document: None,
            severity: None,
            unprotected_from: None,
            word: Box::new(word),
        }
    }

    /// A problem with an object that the owner applies.
    pub fn of_object(owner: &'a Owner, applied: &'a Applied, span: Span, word: impl Fn(Names) -> Wording + 'a) -> Self {
        // A chart's template may be nobody's to edit.
        let related_document =
            applied.object.provenance.origin.is_templated().then_some(owner.manifest.provenance.document);
        // A downloaded chart's objects stand at its source, which many releases may share.
        let is_downloaded =
            applied.object.provenance.origin == Origin::Packaged && owner.prune_policy.is_stateful_when_unseen;
        let problem = match is_downloaded {
            true => Self::of_owner(owner, owner.manifest.provenance.document, word),
            false => Self {
                document: applied.object.provenance.document,
                related_document,
                ..Self::of_owner(owner, span, word)
            },
        };
        Self { cluster: &owner.cluster, id: &applied.id, object: &applied.object, ..problem }
    }

    /// The faults that rendering found, each in an object or, with `None`, in the owner itself.
    pub fn of_faults(
        owner: &'a Owner,
        faults: impl Iterator<Item = (Option<&'a ObjectId>, &'a Fault)>,
        word: fn(Names, &str) -> Wording,
    ) -> impl Iterator<Item = Self> {
        faults.map(move |(id, Fault { span, message, .. })| {
            let word = move |names: Names| word(names, message);
            let problem = match (id, id.and_then(|id| owner.inventory.get(id))) {
                (_, Some(applied)) => Self::of_object(owner, applied, *span, word),
                (Some(id), _) if *id != owner.key.id => {
                    Self { cluster: &owner.cluster, id, ..Self::of_owner(owner, *span, word) }
                }
                _ => Self::of_owner(owner, *span, word),
            };
            Self { detail: message, ..problem }
        })
    }

    /// An object that lacks the annotation which would keep `owner` from deleting it.
    pub fn unprotected(owner: &'a Owner, applied: &'a Applied, word: impl Fn(Names) -> Wording + 'a) -> Self {
        Self { unprotected_from: Some(owner), ..Self::of_object(owner, applied, super::written_at(applied), word) }
    }

    /// The documents in which a comment silences it.
    pub fn documents(&self) -> impl Iterator<Item = Span> + use<> {
        std::iter::once(self.document).chain(self.related_document)
    }
}
