//! The safe way to make a change that loses objects.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::sync::Arc;

use super::{Review, cause, story};
use crate::manifest::ObjectId;
use crate::plan::{Change, Edit, Fate, OwnedObject, Step};
use crate::render::{Guard, Owner};
use crate::rules::wording::{Who, protection};

const SAME_RELEASE: &str = "Put the setting back: a release cannot be renamed or moved in place";
const NO_HOOK: &str = "Take the hook annotation off the object: no protection stops the deletion of a hook";
const ONE_PART_AT_A_TIME: &str = "Change the variables, the spec and the files in separate merges: \
                                  add what is new beside the old, switch to it, and then drop the old";

/// How to get what the edit was after without the loss. Each sentence stands alone, as reports merge these lists.
pub fn for_surprise(review: &Review, changes: &[&Change]) -> Vec<String> {
    let has_step = |test: fn(&Step) -> bool| changes.iter().flat_map(|change| &change.chain).any(test);
    let edit = cause(changes[0]).edit;
    if has_step(|step| matches!(step, Step::PrunedByOldSpec(_))) {
        return vec![two_merges("To keep the objects", "change the owner's spec, with the old files still in place")];
    }
    if has_step(|step| matches!(step, Step::PrunedMidway(_))) {
        return vec![ONE_PART_AT_A_TIME.into()];
    }
    if has_step(|step| matches!(step, Step::Forced(_))) {
        return vec![without_force(&edit)];
    }
    if has_step(|step| matches!(step, Step::Hooked(_))) {
        return vec![NO_HOOK.into()];
    }
    if has_step(|step| matches!(step, Step::Reinstalled(_))) {
        return vec![SAME_RELEASE.into()];
    }
    let mut remedy: Vec<String> = undo(&edit).into_iter().collect();
    let is_handed_over = changes.iter().any(|change| change.fate == Fate::Recreated);
    let owners: BTreeMap<_, _> = changes
        .iter()
        .filter_map(|change| cascading_owner(review, change))
        .map(|owner| (&owner.key.id, owner))
        .collect();
    match owners.values().next() {
        Some(first) => {
            let release = first.sync_policy.advice.release;
            let who =
                Who::of(owners.iter().filter(|(_, it)| it.sync_policy.advice.release == release).map(|(id, _)| *id));
            let aim = if is_handed_over { "To hand the objects over" } else { "To keep the objects running" };
            remedy.push(two_merges(aim, &format!("go to {who} and {release}")));
        }
        None if edit == Edit::Renamed && changes.iter().all(|change| review.holds(change).is_none()) => {
            remedy.push(
                "To rename without a gap, add the new object first, and remove the old manifest in a second merge"
                    .into(),
            );
        }
        None => {}
    }
    let is_routine_once_plain = !is_handed_over && changes.iter().all(|change| review.holds(change).is_none());
    if is_routine_once_plain && matches!(edit, Edit::Unlisted | Edit::ManifestRemoved) {
        remedy.push("To retire the objects, remove their own manifests in the same change".into());
    }
    remedy
}

/// How to make the change and keep the data.
pub fn for_data(review: &Review, changes: &[&Change]) -> Vec<String> {
    let change = changes.iter().min_by_key(|change| change.chain.len()).unwrap_or(&changes[0]);
    let edit = cause(change).edit;
    let mut remedy = match change.chain.iter().rev().find(|step| !matches!(step, Step::Waits(_))) {
        Some(Step::Forced(_)) => vec![without_force(&edit)],
        Some(Step::Hooked(_)) => vec![NO_HOOK.into()],
        Some(Step::PrunedMidway(_)) => vec![ONE_PART_AT_A_TIME.into()],
        Some(Step::ScaledDown(set)) => {
            vec![two_merges("To keep the data", &format!("give `{set}` `whenScaled: Retain`"))]
        }
        Some(Step::Contained(container)) => {
            vec![format!("To keep the data, keep `{container}`: no annotation saves an object from its deletion")]
        }
        // No annotation of its own stops a release from reinstalling itself.
        Some(Step::Reinstalled(_)) if change.hides_state => for_surprise(review, changes),
        way => {
            // Protecting a Namespace or a CRD saves what it would have taken.
            let direct = changes.iter().filter(|it| is_taken_by_its_owner(review, it));
            let protect = protect_first("To keep the data", named(direct.map(|it| &it.id)), &change.owned().owner);
            let is_reinstalled = matches!(way, Some(Step::Reinstalled(_)));
            let undo = if is_reinstalled { Some(SAME_RELEASE.into()) } else { undo(&edit) };
            undo.into_iter().chain(protect).collect()
        }
    };
    remedy.push("To let the data go, make sure of a backup and acknowledge the loss".into());
    remedy
}

/// Whether the object would still go if its Namespace and its CRD stayed.
fn is_taken_by_its_owner(review: &Review, change: &Change) -> bool {
    let OwnedObject { owner, applied } = change.owned();
    let uninstalls = |step: &Step| matches!(step, Step::Cascade(id) | Step::Reinstalled(id) if *id == owner.key.id);
    let is_pruned = |after: &Arc<Owner>| {
        owner.inventory.get(&change.id).is_some()
            && after.inventory.get(&change.id).is_none()
            && after.sync_policy.can_prune(applied.policy)
    };
    let is_uninstalled = change.chain.iter().any(uninstalls) && owner.inventory.get(&change.id).is_some();
    !change.chain.iter().any(|step| matches!(step, Step::Contained(_)))
        || (is_uninstalled && applied.policy.cascade != Guard::Blocked)
        || review.head.owner(&owner.key).is_some_and(is_pruned)
}

/// A few objects are all named, as each needs an edit.
fn named<'a>(ids: impl Iterator<Item = &'a ObjectId> + Clone) -> String {
    let names: BTreeSet<_> = ids.clone().map(|id| format!("`{id}`")).collect();
    match names.len() {
        2..=3 => Vec::from_iter(names).join(" and "),
        _ => Who::of(ids).to_string(),
    }
}

/// How to hand objects over. An owner that cannot protect the owners that it makes can still make them let go.
pub fn for_move(who: Who, old: &Owner) -> Option<String> {
    let (aim, release) = ("To move safely", old.sync_policy.advice.release);
    let let_go = || (!release.is_empty()).then(|| two_merges(aim, &format!("go to `{}` and {release}", old.key.id)));
    protect_first(aim, who, old).or_else(let_go)
}

/// Protection is read from the live object, so it has to arrive in a merge of its own.
fn protect_first(aim: &str, who: impl Display, owner: &Owner) -> Option<String> {
    Some(two_merges(aim, &format!("annotate {who} with {}", protection(owner)?)))
}

fn two_merges(aim: &str, first: &str) -> String {
    format!("{aim}, use two merges: first {first}, and make this change once the cluster has that")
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
            format!("If the objects are meant to stay, undo the edit to {}", story::setting(name))
        }
        Edit::Hooked => NO_HOOK.into(),
        Edit::Other => "If the objects are meant to stay, undo this edit".into(),
        Edit::Renamed => "If the new name is a side effect, put the old value back".into(),
        Edit::ManifestRemoved | Edit::DeletePatch | Edit::Immutable(_) => return None,
    })
}

/// The topmost owner whose deletion takes the object, of those that can be told to let go.
fn cascading_owner<'a>(review: &Review<'a>, change: &'a Change) -> Option<&'a Arc<Owner>> {
    let base = &review.plan?.base;
    let ancestors = std::iter::successors(Some(&change.owned().owner), |it| base.owner(it.parent.as_ref()?));
    let cascades =
        |owner: &Owner| change.chain.iter().any(|step| matches!(step, Step::Cascade(id) if *id == owner.key.id));
    let can_let_go = |owner: &&Arc<Owner>| !owner.sync_policy.advice.release.is_empty();
    let topmost = ancestors.filter(|owner| cascades(owner)).filter(can_let_go).last()?;
    // A generator that has no way to protect one of its owners decides for all of them.
    let parent = topmost.parent.as_ref().and_then(|key| base.owner(key));
    Some(parent.filter(can_let_go).filter(|parent| parent.sync_policy.advice.protection.is_none()).unwrap_or(topmost))
}
