//! The safe way to make a change that loses objects.

use std::sync::Arc;

use super::{Review, cause, story};
use crate::plan::{Change, Edit, Fate, Step};
use crate::render::Owner;
use crate::rules::wording::{Who, protection};

/// How to get what the edit was after without the loss.
pub fn for_surprise(review: &Review, changes: &[&Change]) -> Vec<String> {
    let steps = || changes.iter().flat_map(|change| &change.chain);
    let edit = cause(changes[0]).edit;
    if steps().any(|step| matches!(step, Step::PrunedByOldSpec(_))) {
        return vec![
            "Use two merges: first change the owner's spec, with the old files still in place".into(),
            "Once the cluster has the new spec, remove the old files".into(),
        ];
    }
    if steps().any(|step| matches!(step, Step::Forced(_))) {
        return vec![without_force(&edit)];
    }
    if steps().any(|step| matches!(step, Step::Reinstalled(_))) {
        return vec!["Put the setting back: a release cannot be renamed or moved in place".into()];
    }
    let mut remedy: Vec<String> = undo(&edit).into_iter().collect();
    let cascading = changes.iter().find_map(|change| cascading_owner(review, change));
    let is_handed_over = changes.iter().any(|change| change.fate == Fate::Recreated);
    match cascading.filter(|owner| !owner.conduct.advice.release.is_empty()) {
        Some(owner) => {
            let (id, release) = (&owner.key.id, owner.conduct.advice.release);
            let aim = if is_handed_over { "hand the objects over" } else { "keep the objects running" };
            remedy.push(format!("To {aim}, use two merges: first {release} on `{id}`"));
            remedy.push("Once the cluster has that, make this change".into());
        }
        None if edit == Edit::Renamed => {
            remedy.push("To rename without a gap, use two merges: first add the new object beside the old one".into());
            remedy.push("Once nothing uses the old one, remove its manifest".into());
        }
        None => {}
    }
    if !is_handed_over && matches!(edit, Edit::Unlisted | Edit::ManifestRemoved) {
        remedy.push("To retire the objects, remove their own manifests in the same change".into());
    }
    remedy
}

/// How to make the change and keep the data.
pub fn for_data(review: &Review, changes: &[&Change]) -> Vec<String> {
    let change = changes.iter().min_by_key(|change| change.chain.len()).unwrap_or(&changes[0]);
    let way = change.chain.iter().rev().find(|step| !matches!(step, Step::Waits(_)));
    let mut remedy = match way {
        Some(Step::Forced(_)) => vec![without_force(&cause(change).edit)],
        Some(Step::Contained(container)) => {
            vec![format!("To keep the data, keep `{container}`: no annotation saves an object from its deletion")]
        }
        // No annotation of its own stops a release from reinstalling itself.
        Some(Step::Reinstalled(_)) | None if change.hides_state => for_surprise(review, changes),
        _ => {
            // Protecting a Namespace or a CRD saves what it would have taken.
            let direct = changes.iter().filter(|it| !it.chain.iter().any(|step| matches!(step, Step::Contained(_))));
            protect_first("To keep the data", Who::of(direct.map(|change| &change.id)), &change.holding().owner)
        }
    };
    remedy.push("If the data is meant to go, make sure of a backup and acknowledge the loss".into());
    remedy
}

/// Protection is read from the live object, so it has to arrive in a merge of its own.
pub fn protect_first(aim: &str, who: Who, owner: &Owner) -> Vec<String> {
    let Some(annotation) = protection(owner) else { return Vec::new() };
    vec![
        format!("{aim}, use two merges: first annotate {who} with {annotation}"),
        "Once the cluster has the annotation, make this change".into(),
    ]
}

fn without_force(edit: &Edit) -> String {
    match edit {
        Edit::Immutable(field) => format!("Put `{field}` back, or make the change on a new object beside this one"),
        _ => "Take the force option off the object, in a merge of its own: no protection stops a forced update".into(),
    }
}

fn undo(edit: &Edit) -> Option<String> {
    Some(match edit {
        Edit::Unlisted => "If the entry went by mistake, put it back".into(),
        Edit::ManifestMoved => "Move the file back, or have the owner read it where it is now".into(),
        Edit::Ignored => "Narrow the ignore rule, so that it lets the manifests through".into(),
        Edit::FileAdded => "Make the new file let through every manifest that was rendered without it".into(),
        Edit::Setting(name) => {
            format!("Put {} back, or make the new value render these objects too", story::setting(name))
        }
        Edit::Other => "If the objects are meant to stay, undo this edit".into(),
        Edit::Renamed | Edit::ManifestRemoved | Edit::DeletePatch | Edit::Immutable(_) => return None,
    })
}

/// The topmost owner whose deletion takes the object.
fn cascading_owner<'a>(review: &Review<'a>, change: &'a Change) -> Option<&'a Arc<Owner>> {
    let id = change.chain.iter().find_map(|step| if let Step::Cascade(id) = step { Some(id) } else { None })?;
    let base = &review.plan?.base;
    let mut ancestors = std::iter::successors(Some(&change.holding().owner), |it| base.owner(it.parent.as_ref()?));
    ancestors.find(|owner| owner.key.id == *id)
}
