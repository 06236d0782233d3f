//! Words the safe way to make a change that loses objects. Each sentence stands alone, as reports merge these lists.

use super::cause;
use crate::plan::Edit;
use crate::remedy::{Instruction, clause, instructions, named};
use crate::rules::prelude::*;

const SAME_RELEASE: &str = "Put the setting back: a release cannot be renamed or moved in place";
const NO_HOOK: &str = "Take the hook annotation off the object: no protection stops the deletion of a hook";
const ADD_THEN_REMOVE: &str =
    "To rename without a gap, add the new object first, and remove the old manifest in a second merge";
const ONE_PART_AT_A_TIME: &str = "Change the variables, the spec and the files in separate merges: \
                                  add what is new beside the old, switch to it, and then drop the old";

/// The edits of `fix`, as a way to reach `aim`.
pub fn sentence(aim: &str, fix: &Remedy) -> Option<String> {
    let first: HashSet<_> = fix.first.iter().collect();
    let along: Vec<_> = fix.along.iter().filter(|edit| !first.contains(edit)).cloned().collect();
    let along = (!along.is_empty()).then(|| clause(&along));
    if fix.first.is_empty() {
        return along.map(|along| format!("{aim}, {along}"));
    }
    let along = along.map(|along| format!("; with it, {along}")).unwrap_or_default();
    let first = clause(&fix.first);
    Some(format!("{aim}, use two merges: first {first}, and make this change once the cluster has that{along}"))
}

/// How to get what the edit was after without the loss.
pub fn for_surprise<'a>(cx: &ChangeContext<'a>, changes: &[&'a Change], fix: &Remedy) -> Vec<String> {
    let has_step = |test: fn(&Step) -> bool| changes.iter().flat_map(|change| &change.chain).any(test);
    let edit = cause(changes[0]).edit;
    if has_step(|step| matches!(step, Step::Forced(_))) {
        return vec![without_force(&edit)];
    }
    if has_step(|step| matches!(step, Step::Hooked(_))) {
        return vec![NO_HOOK.into()];
    }
    if has_step(|step| matches!(step, Step::PrunedMidway(_))) {
        return vec![ONE_PART_AT_A_TIME.into()];
    }
    if has_step(|step| matches!(step, Step::PrunedByOldSpec(_))) {
        return Vec::from_iter(sentence("To keep the objects", fix).or_else(|| Some(ONE_PART_AT_A_TIME.into())));
    }
    if has_step(|step| matches!(step, Step::Reinstalled(_))) && fix.along.is_empty() {
        return vec![SAME_RELEASE.into()];
    }
    let mut remedy: Vec<String> = undo(&edit).into_iter().collect();
    let is_handed_over = changes.iter().any(|change| change.after.is_some()) || !fix.along.is_empty();
    let is_stateless = changes.iter().all(|change| cx.holds(change).is_none());
    let is_renamed = changes.iter().any(|change| cx.successor(change).is_some());
    if is_handed_over {
        remedy.extend(sentence("To hand the objects over", fix));
    } else if is_renamed {
        let is_plain = |it: &&Change| cx.plan.is_some_and(|plan| plan.base.as_owner(&it.cluster, &it.id).is_none());
        if is_stateless && edit == Edit::Renamed && changes.iter().all(is_plain) {
            remedy.push(ADD_THEN_REMOVE.into());
        }
    } else if let Some(plan) = cx.plan {
        let owners = grouped(changes.iter().filter_map(|change| cascading_owner(cx, change)), |owner| &owner.key);
        let orphan = owners.iter().map(|same| Remedy::first(spec_edits::orphan(same[0], &plan.base))).collect();
        remedy.extend(sentence("To keep the objects running", &orphan));
        let is_dropped = matches!(edit, Edit::Unlisted | Edit::ManifestRemoved);
        if is_stateless && is_dropped && !changes.iter().any(|change| cx.shares_its_manifest(change)) {
            remedy.push("To retire the objects, remove their own manifests in the same change".into());
        }
    }
    remedy
}

/// How to make the change and keep the data.
pub fn for_data(changes: &[&Change], fix: &Remedy) -> Vec<String> {
    let change = changes.iter().min_by_key(|change| change.chain.len()).unwrap_or(&changes[0]);
    let edit = cause(change).edit;
    let mut remedy = Vec::from_iter(match change.chain.iter().rev().find(|step| !matches!(step, Step::Waits(_))) {
        Some(Step::Forced(_)) => Some(without_force(&edit)),
        Some(Step::Hooked(_)) => Some(NO_HOOK.into()),
        Some(Step::PrunedMidway(_)) => Some(ONE_PART_AT_A_TIME.into()),
        Some(Step::ScaledDown(_)) => None,
        Some(Step::Contained(container)) => {
            Some(format!("Keep `{container}`: no annotation of its own saves an object from that deletion"))
        }
        Some(Step::Reinstalled(_)) if fix.along.is_empty() => Some(SAME_RELEASE.into()),
        Some(Step::Reinstalled(_)) => None,
        _ => undo(&edit),
    });
    remedy.extend(keep_the_data(fix));
    let owner = &change.owned().owner;
    let is_annotated = fix.first.iter().any(|edit| edit.applied_by.as_ref() == Some(&owner.key));
    remedy.extend(raise_version(owner).filter(|_| is_annotated && fix.by_hand.is_empty()));
    remedy.push("To let the data go, make sure of a backup and acknowledge the loss".into());
    remedy
}

/// What `fix` does for the data.
pub fn keep_the_data(fix: &Remedy) -> Vec<String> {
    if fix.by_hand.is_empty() {
        return Vec::from_iter(sentence("To keep the data", fix));
    }
    let moves = |task: &Task| matches!(task, Task::Rebind(..) | Task::Restore(..));
    if !fix.by_hand.iter().any(moves) {
        return by_hand(fix);
    }
    let renamed = fix.by_hand.windows(2).filter_map(|pair| match pair {
        [task, Task::Acknowledge(id)] if moves(task) => Some(id),
        _ => None,
    });
    vec![format!(
        "Keep the name and the namespace of {}, since no merge moves data. `prunelint migrate` prints the steps that do",
        named(renamed)
    )]
}

/// The instructions of `fix`, each with its commands.
pub fn by_hand(fix: &Remedy) -> Vec<String> {
    const COMMANDS: usize = 3;
    let worded = instructions(&fix.by_hand).into_iter().map(|Instruction { text, commands }| match commands.len() {
        0 => text,
        1..=COMMANDS => format!("{text}. Run `{}`", commands.join("; ")),
        _ => format!("{text}. `prunelint migrate` prints the commands"),
    });
    worded.collect()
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
        Edit::Setting(name) => format!("If the objects are meant to stay, undo the edit to {name}"),
        Edit::Resumed => "If the objects are meant to stay, put their manifests back in this change".into(),
        Edit::Hooked => NO_HOOK.into(),
        Edit::Other => "If the objects are meant to stay, undo this edit".into(),
        Edit::Renamed => "If the new name is a side effect, put the old value back".into(),
        Edit::ManifestRemoved | Edit::DeletePatch | Edit::Immutable(_) => return None,
    })
}

/// The topmost owner whose deletion takes the object, of those that can be told to let go.
fn cascading_owner<'a>(cx: &ChangeContext<'a>, change: &'a Change) -> Option<&'a Arc<Owner>> {
    let base = &cx.plan?.base;
    let ancestors = std::iter::successors(Some(&change.owned().owner), |it| base.owner(it.parent.as_ref()?));
    let cascades =
        |owner: &Owner| change.chain.iter().any(|step| matches!(step, Step::Cascade(id) if *id == owner.key.id));
    ancestors.filter(|owner| cascades(owner)).last()
}
