//! Writes the edits of a remedy into a revision's files, and changes no other byte.

mod places;
mod replacements;
mod text;
mod work_tree;

use std::collections::BTreeMap;

use foldhash::HashSet;
pub use places::needs_a_trial;
use text::File;
pub use text::TextEdit;
pub use work_tree::save;

use crate::manifest::{Node, Object, Span};
use crate::plan::refused_change;
use crate::remedy::Edit;
use crate::render::{Fleet, Owner};
use crate::snapshot::{self, Repository, Revision, following_links};

/// Why an edit cannot be written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("its manifest is not written out as YAML in this repository, and its owner takes no patch for it")]
    NotWritten,
    #[error("its file is not UTF-8")]
    Encoding,
    #[error("the file is encrypted, and an edit would break its signature")]
    Encrypted,
    #[error("the field is shared through a YAML anchor, or written in a form that no small edit fits")]
    Shared,
    #[error("a patch or a template overrides the field, wherever it is written")]
    Overridden,
    #[error("an edit where it is written keeps another owner from building")]
    BreaksABuild,
    #[error("the value that sets it also reaches a field that cannot be updated")]
    Immutable,
}

pub struct Written {
    pub revision: Revision,
    /// For each edit, where it went.
    pub results: Vec<Result<TextEdit, Refusal>>,
}

/// Makes `edits` to `start`, each in the first of its places at which `render` shows it to take effect.
/// `fleet` says where the objects are written.
pub fn write<E: From<snapshot::Error>>(
    repository: &Repository,
    start: &Revision,
    fleet: &Fleet,
    edits: &[Edit],
    render: impl Fn(&Revision) -> Result<Fleet, E>,
) -> Result<Written, E> {
    let mut remaining: Vec<_> = edits.iter().map(|edit| places::places(edit, fleet, 0).into_iter()).collect();
    let mut results: Vec<_> = remaining.iter_mut().map(|places| places.next().ok_or(Refusal::NotWritten)).collect();
    // The reason that counts is that of the best place.
    let mut refusals = vec![None; edits.len()];
    loop {
        let (revision, outcomes) = apply(repository, start, results.iter().flatten())?;
        let rendered = render(&revision)?;
        let mut broken = newly_broken(fleet, &rendered);
        if !broken.is_empty() {
            broken = newly_broken(&render(start)?, &rendered);
        }
        let stalled = given_a_refused_annotation(edits, fleet, &rendered);
        let (mut outcomes, mut is_settled) = (outcomes.into_iter(), true);
        for (index, result) in results.iter_mut().enumerate().filter(|(_, result)| result.is_ok()) {
            let ineffective = || (!is_in_effect(&edits[index], &rendered)).then_some(Refusal::Overridden);
            let harmful = || {
                let document = result.as_ref().ok()?.document;
                let reaches = |owners: &[&Owner]| owners.iter().any(|it| is_decided_in(document, it, &rendered));
                let is_own = edits[index].target(fleet).is_some_and(|it| it.provenance.document == document);
                (reaches(&broken).then_some(Refusal::BreaksABuild))
                    .or_else(|| (!is_own && reaches(&stalled)).then_some(Refusal::Immutable))
            };
            if let Some(refusal) = outcomes.next().and_then(Result::err).or_else(ineffective).or_else(harmful) {
                *result = remaining[index].next().ok_or(*refusals[index].get_or_insert(refusal));
                is_settled = false;
            }
        }
        if is_settled {
            return Ok(Written { revision, results });
        }
    }
}

fn newly_broken<'a>(before: &Fleet, after: &'a Fleet) -> Vec<&'a Owner> {
    let is_broken = |owner: &Owner| owner.rendering.outcome.is_broken();
    let has_broken = |owner: &&Owner| is_broken(owner) && before.owner(&owner.key).is_some_and(|it| !is_broken(it));
    after.owners().iter().map(|owner| &**owner).filter(has_broken).collect()
}

/// The owners with an object in whose immutable field an edit's annotation now stands, as in `volumeClaimTemplates`.
fn given_a_refused_annotation<'a>(edits: &[Edit], before: &Fleet, after: &'a Fleet) -> Vec<&'a Owner> {
    let keys: HashSet<_> = edits.iter().filter_map(|edit| Some(edit.annotation()?.0)).collect();
    let marks = |object: &Object, field| {
        let mut found = Vec::new();
        let mut note = |node: &Node| found.extend(keys.iter().filter_map(|key| node.get(key).cloned()));
        object.node.at(field).inspect(|field| field.visit(&mut note));
        found
    };
    let is_refused = |old: &Object, new: &Object| {
        refused_change(old, new).is_some_and(|field| marks(old, field) != marks(new, field))
    };
    let has_one = |owner: &&Owner| {
        let old = |id| Some(&before.owner(&owner.key)?.rendering.get(id)?.object);
        let mut updated = owner.rendering.objects.iter().filter(|new| !new.policy.is_hook);
        updated.any(|new| old(&new.id).is_some_and(|old| is_refused(old, &new.object)))
    };
    after.owners().iter().map(|owner| &**owner).filter(has_one).collect()
}

/// Whether the owner reads the file of `document`, or it or an owner above it is written there.
fn is_decided_in(document: Span, owner: &Owner, fleet: &Fleet) -> bool {
    let mut lineage = std::iter::successors(Some(owner), |it| fleet.owner(it.parent.as_ref()?).map(|it| &**it));
    owner.input_files().any(|(_, file)| file == document.file.as_str())
        || lineage.any(|it| it.manifest.provenance.document.file == document.file)
}

fn is_in_effect(edit: &Edit, fleet: &Fleet) -> bool {
    edit.target(fleet).is_some_and(|object| edit.is_made_in(&object.node))
}

/// `start` with those of `edits` that fit its files, and what became of each.
pub fn apply<'a>(
    repository: &Repository,
    start: &Revision,
    edits: impl Iterator<Item = &'a TextEdit>,
) -> Result<(Revision, Vec<Result<(), Refusal>>), snapshot::Error> {
    let (files, edits) = (following_links(start.files.clone()), Vec::from_iter(edits));
    let mut texts = BTreeMap::<String, Result<File, Refusal>>::new();
    let (mut outcomes, mut made) = (vec![Ok(()); edits.len()], HashSet::default());
    // From the last line up, so that no edit moves a manifest that another is to find.
    let mut order = Vec::from_iter(0..edits.len());
    order.sort_by_key(|index| std::cmp::Reverse(edits[*index].document));
    for index in order {
        let (edit, path) = (edits[index], files.origin(edits[index].document.file.as_str()));
        let text = texts.entry(path.to_string()).or_insert_with(|| {
            let bytes = start.files.read(&path).map_err(|_| Refusal::NotWritten)?;
            str::from_utf8(&bytes).map(File::new).map_err(|_| Refusal::Encoding)
        });
        if !made.contains(edit) {
            outcomes[index] = text.as_mut().map_err(|it| *it).and_then(|text| edit.apply(text));
            made.extend(outcomes[index].is_ok().then_some(edit));
        }
    }
    let texts: Vec<_> = texts.into_iter().filter_map(|(path, text)| Some((path, Some(text.ok()?.text())))).collect();
    Ok((repository.edited(start, &texts)?, outcomes))
}
