//! Words the chain from an edit to an object's fate.

use super::cause;
use crate::limits::LISTED_CLAIMS;
use crate::plan::Edit;
use crate::rules::prelude::*;

/// A finding about changes that share a cause, with its label and chain.
pub fn violation<'a>(
    cx: &ChangeContext<'a>,
    changes: &[&'a Change],
    message: impl Fn(Names) -> String,
    steps: Vec<String>,
) -> Violation {
    // The group is described by the change with the shortest chain.
    let nearest = changes.iter().map(|change| (change.chain.len(), cause(change))).min();
    let (_, cause) = nearest.expect("no group is empty");
    let all_begin = |test: fn(&Step) -> bool| changes.iter().all(|change| change.chain.first().is_some_and(test));
    let (label, opening) = match cause.edit {
        Edit::Other if all_begin(|step| matches!(step, Step::Forced(_))) => {
            ("this recreates the object on every sync".into(), "Any change to the owner's objects starts a sync".into())
        }
        Edit::Renamed if all_begin(|step| matches!(step, Step::Reinstalled(_))) => {
            ("this makes it another release".into(), "The release gets another name, namespace or chart".into())
        }
        Edit::Renamed | Edit::ManifestRemoved | Edit::Unlisted | Edit::ManifestMoved
            if let Some(words) = renaming(cx, changes, &cause) =>
        {
            words
        }
        _ => (label(&cause.edit), opening(&cause, changes)),
    };
    let unlisted = changes.iter().any(|change| change.has_unlisted_peers).then(|| {
        format!("More claims are lost than are counted here: at most {LISTED_CLAIMS} of one StatefulSet are listed")
    });
    let unapplied = changes.iter().find_map(|change| unapplied_protection(change));
    let chain = [opening].into_iter().chain(links(changes)).chain(unapplied).chain(unlisted);
    Violation::new(cause.place, cx.subjects(changes), |names| {
        Wording::new(message(names), label).because(chain).advise(steps)
    })
}

/// The change whose object a message names first.
pub fn named_change<'a>(changes: &[&'a Change], names: Names) -> Option<&'a Change> {
    changes.iter().copied().find(|change| Some(&change.id) == names.first)
}

/// The sentence for an object that is lost although its manifest is protected.
fn unapplied_protection(change: &Change) -> Option<String> {
    let OwnedObject { owner, applied } = change.before.as_ref().filter(|_| change.fate.is_lost())?;
    let written = owner.rendering.get(&change.id).filter(|written| applied.is_less_protected_than(written))?;
    let refused = || {
        let (desired, field) = crate::plan::refused_update(owner, written)?;
        Some(format!(": the API server refuses an earlier edit to the `{field}` of `{}`", desired.id))
    };
    let reason =
        owner.barrier(written).map(|it| format!(": {}", barrier_reason(it))).or_else(refused).unwrap_or_default();
    Some(format!("The protection of `{}` has not reached the cluster{reason}", change.id))
}

/// The label and the opening for a cause that renames an object, or moves it to another namespace or owner.
fn renaming<'a>(cx: &ChangeContext<'a>, changes: &[&'a Change], at: &Cause) -> Option<(String, String)> {
    let nearest = changes.iter().filter(|change| cause(change) == *at).min_by_key(|change| change.chain.len())?;
    // The object that the edit is about may be an owner above those of the finding.
    let owners = std::iter::successors(Some(*nearest), |it| {
        cx.change_to(&it.owned().owner).filter(|up| up.chain.len() < it.chain.len())
    });
    let old = owners.filter(|change| change.fate >= Fate::Orphaned && cause(change) == *at).last()?;
    let sides = old.before.as_ref().zip(old.after.as_ref());
    if let Some((from, to)) = sides.filter(|(from, to)| from.owner.key != to.owner.key) {
        let opening = format!("`{}` moves from `{}` to `{}`", old.id, from.owner.key.id, to.owner.key.id);
        return Some(("this hands the object to another owner".into(), opening));
    }
    let (old, new) = (&old.id, &cx.successor(old)?.id);
    let (label, verb) = succession(old, new)?;
    Some((label.into(), format!("`{old}` {verb} `{new}`, which to Kubernetes is another object")))
}

/// A label and a verb for how `old` becomes `new`.
fn succession(old: &ObjectId, new: &ObjectId) -> Option<(&'static str, &'static str)> {
    match (old.name == new.name, old.namespace == new.namespace) {
        (true, true) => None,
        (true, false) => Some(("this moves it to another namespace", "moves to")),
        (false, true) => Some(("this renames it", "is renamed to")),
        (false, false) => Some(("this renames it, and moves it to another namespace", "becomes")),
    }
}

/// What to add to the outcome of objects that all have successors.
pub fn as_renamed<'a>(cx: &ChangeContext<'a>, changes: &[&'a Change], names: Names) -> String {
    let named = named_change(changes, names);
    let words = named.filter(|_| changes.iter().all(|change| cx.successor(change).is_some())).and_then(|old| {
        let new = &cx.successor(old)?.id;
        Some(format!(", as {} {} `{new}`", names.pick("it", "the first"), succession(&old.id, new)?.1))
    });
    words.unwrap_or_default()
}

/// What happens to most of `changes`, to follow their names.
pub fn outcome(changes: &[&Change]) -> &'static str {
    let alike = grouped(changes.iter().map(|change| (change.fate, !change.race)), |outcome| *outcome);
    match alike.iter().max_by_key(|same| same.len()).map(|same| same[0]) {
        Some((Fate::Deferred, _)) => "will be deleted later",
        Some((Fate::Recreated, true)) => "will be deleted and created again",
        Some((Fate::Recreated, false)) => "may be deleted and created again",
        Some((_, false)) => "may be deleted",
        _ => "will be deleted",
    }
}

pub fn label(edit: &Edit) -> String {
    match edit {
        Edit::ManifestRemoved => "this manifest is removed".into(),
        Edit::ManifestMoved => "this manifest moves out of its owner's reach".into(),
        Edit::DeletePatch => "this patch deletes the object".into(),
        Edit::Unlisted => "this entry is dropped".into(),
        Edit::Renamed => "this changes a name or a namespace".into(),
        Edit::Setting(name) => format!("{name} changes here"),
        Edit::Ignored => "this hides the manifest from the controller".into(),
        Edit::FileAdded => "this new file changes what is rendered".into(),
        Edit::Immutable(field) => format!("`{field}` cannot be updated in place"),
        Edit::Resumed => "this lets earlier merges through".into(),
        Edit::Hooked => "this makes a hook of a live object".into(),
        Edit::Other => "this edit changes what is rendered".into(),
    }
}

fn opening(Cause { place, edit }: &Cause, changes: &[&Change]) -> String {
    let file = place.span.file;
    match edit {
        Edit::ManifestRemoved => {
            let files: BTreeSet<_> = changes.iter().map(|change| cause(change).place.span.file).collect();
            match files.len() {
                1 => format!("The change removes what `{file}` described"),
                count => format!("The change removes manifests from {count} files, `{file}` among them"),
            }
        }
        Edit::ManifestMoved => "The manifest now stands in a file that its owner does not read".into(),
        Edit::DeletePatch => format!("A patch in `{file}` takes the object out of the build"),
        Edit::Unlisted => format!("`{file}` no longer lists the entry"),
        Edit::Renamed => match changes.iter().find_map(|change| Some((&change.id, change.successor.as_ref()?))) {
            Some((old, new)) => format!("`{old}` becomes `{new}`, which to Kubernetes is another object"),
            None => "Under another name or namespace, an object is another object to Kubernetes".into(),
        },
        Edit::Setting(name) => format!("The change edits {name}, which decides what the owner applies"),
        Edit::Ignored => format!("A rule in `{file}` keeps the manifest out of what the controller reads"),
        Edit::FileAdded => format!("`{file}` is new, and decides which files are rendered"),
        Edit::Immutable(field) => format!("The API server refuses a change to `{field}`"),
        Edit::Resumed => "An earlier merge took the objects out of the render, and the cluster still has them".into(),
        Edit::Hooked => "The object is in the cluster, and the change marks it as a hook".into(),
        Edit::Other => format!("The edit to `{file}` changes what is rendered"),
    }
}

/// One sentence for each kind of step, however many owners take it.
fn links(changes: &[&Change]) -> Vec<String> {
    let mut actors: BTreeMap<[&str; 2], (usize, BTreeSet<&ObjectId>)> = BTreeMap::new();
    for (depth, step) in changes.iter().flat_map(|change| change.chain.iter().enumerate()) {
        let (actor, phrases) = phrases(step);
        let (first_depth, all) = actors.entry(phrases).or_insert((depth, BTreeSet::new()));
        *first_depth = depth.min(*first_depth);
        all.extend(actor);
    }
    let mut links: Vec<_> = actors.into_iter().collect();
    links.sort_by_key(|(_, (depth, actors))| (actors.is_empty(), *depth));
    let sentence = |([one, several], (_, actors)): ([&str; 2], (usize, BTreeSet<&ObjectId>))| match Names::of(actors) {
        names if names.first.is_none() => format!("The deletion waits {one}"),
        names => format!("{names} {}", names.pick(one, several)),
    };
    links.into_iter().map(sentence).collect()
}

/// Who acts, and the rest of the sentence for one actor and for several.
fn phrases(step: &Step) -> (Option<&ObjectId>, [&'static str; 2]) {
    let (actor, one, several) = match step {
        Step::Waits(until) => return (None, [until, until]),
        Step::Pruned(id) => (id, "prunes what it no longer renders", "prune what they no longer render"),
        Step::Dropped(id) => (id, "leaves behind what it no longer renders", "leave behind what they no longer render"),
        Step::PrunedByOldSpec(id) => (
            id,
            "may build the new files with its old spec, and prune what that lacks",
            "may build the new files with their old specs, and prune what those lack",
        ),
        Step::PrunedMidway(id) => (
            id,
            "may render while its variables, its spec and its files are out of step, and prune what that lacks",
            "may render while their variables, specs and files are out of step, and prune what that lacks",
        ),
        Step::Cascade(id) => {
            (id, "is deleted, and deletes what it applied", "are deleted, and delete what they applied")
        }
        Step::Released(id) => {
            (id, "leaves Git, and lets go of what it applied", "leave Git, and let go of what they applied")
        }
        Step::Reinstalled(id) => (id, "removes everything and installs again", "remove everything and install again"),
        Step::Redirected(id) => (id, "now applies to another cluster", "now apply to another cluster"),
        Step::Forced(id) => {
            (id, "forces the update: it deletes and creates", "force the update: they delete and create")
        }
        Step::Hooked(id) => {
            (id, "deletes the live object when it runs the hook", "delete the live objects when they run the hooks")
        }
        Step::ScaledDown(id) => (
            id,
            "has fewer replicas, and `whenScaled: Delete` deletes the claims of the others",
            "have fewer replicas, and `whenScaled: Delete` deletes the claims of the others",
        ),
        Step::Contained(id) => (
            id,
            "is deleted, and Kubernetes deletes all that belongs to it, protected or not",
            "are deleted, and Kubernetes deletes all that belongs to them, protected or not",
        ),
    };
    (Some(actor), [one, several])
}

/// The same step as an edge of a diagram.
pub fn actor_and_verb(step: &Step) -> Option<(ObjectId, &'static str)> {
    let (actor, verb) = match step {
        Step::Pruned(actor) | Step::PrunedByOldSpec(actor) | Step::PrunedMidway(actor) => (actor, "prunes"),
        Step::Dropped(actor) | Step::Released(actor) | Step::Redirected(actor) => (actor, "leaves behind"),
        Step::Cascade(actor) => (actor, "deletes"),
        Step::Reinstalled(actor) => (actor, "reinstalls"),
        Step::Forced(actor) | Step::Hooked(actor) => (actor, "replaces"),
        Step::ScaledDown(actor) => (actor, "scales down"),
        Step::Contained(actor) => (actor, "takes with it"),
        Step::Waits(_) => return None,
    };
    Some((actor.clone(), verb))
}
