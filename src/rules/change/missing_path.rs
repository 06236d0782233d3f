//! An owner's path does not exist.

use super::{chain, path_place};
use crate::render::Outcome;
use crate::rules::prelude::*;

/// Each search goes through the whole change or tree, so only the first findings get one.
const SEARCHES: usize = 20;

pub fn check(cx: &ChangeContext) -> Vec<Violation> {
    let new = cx.owners().filter(|OwnerChange { before, after, .. }| {
        missing(after).is_some() && before.as_deref().and_then(missing) != missing(after)
    });
    let was_there = |directory: &str| cx.plan.filter(|plan| plan.base.revision.files.is_directory(directory));
    // The cause is the directory if the change took it away, and else the line that names it.
    let groups = grouped(new, |&change| {
        missing(&change.after).filter(|directory| was_there(directory).is_some()).ok_or(path_place(&change.after))
    });
    let directories = LazyCell::new(|| cx.head.revision.files.directories());
    let violations = groups.iter().enumerate().map(|(index, changes)| {
        let owner = &changes[0].after;
        let directory = missing(owner).unwrap_or_default();
        let (plan, searches) = (was_there(directory), index < SEARCHES);
        let shown = path::display(directory);
        let remedy = match (plan, plan.filter(|_| searches).and_then(|plan| moved_to(plan, directory))) {
            (_, Some(new)) if owner.parent.is_none() && !owner.is_implicit() => vec![
                format!("The files are now in `{new}`, but a root learns its new path only from its old directory"),
                format!(
                    "Use two merges: first copy the files and change the path in both places, then remove `{shown}`"
                ),
            ],
            (_, Some(new)) if owner.is_implicit() => vec![format!(
                "The files are now in `{new}`: point whatever applies `{shown}`, which is not committed, at that first"
            )],
            (Some(_), None) if owner.is_implicit() => vec![format!(
                "Put `{shown}` back or, if the whole cluster is retired, acknowledge that: what it runs stays as it is"
            )],
            (_, Some(new)) => vec![format!("The files are now in `{new}`: change the path to that")],
            (Some(_), None) => vec![format!("Put `{shown}` back or, to retire what it held, remove its owner as well")],
            (None, None) => match searches.then(|| closest(directory, &directories)).flatten() {
                Some(near) => vec![format!("Correct the path: the closest directory is `{near}`")],
                None => vec!["Correct the path, or commit the directory: Git keeps none that is empty".into()],
            },
        };
        let cause = changes[0].cause.as_ref();
        let undo = cause.map(|_| vec!["Put this setting back, or make it provide that directory".into()]);
        Violation::new(cause.map_or(path_place(owner), |cause| cause.place), cx.owner_subjects(changes), |names| {
            let message = format!("`{shown}` does not exist, so {names} will stall, and neither apply nor prune");
            let label =
                if plan.is_some() { "the change takes this directory away" } else { "there is no such directory" };
            Wording::new(message, cause.map_or(label.into(), |cause| chain::label(&cause.edit)))
                .because(data_left_behind(cx, changes))
                .advise(undo.unwrap_or(remedy))
        })
    });
    violations.collect()
}

/// The obvious fixes, an empty directory or removing the owner, would delete this data.
fn data_left_behind(cx: &ChangeContext, changes: &[&OwnerChange]) -> Option<String> {
    let held = changes.iter().flat_map(|change| &change.before).flat_map(|owner| &owner.inventory.objects);
    let names = Names::of(held.filter(|it| cx.policy.holds(&it.object).is_some()).map(|it| &it.id));
    names.first.map(|_| format!("{names} hold{} data, and stay{} only while that lasts", names.s(), names.s()))
}

fn missing(owner: &Owner) -> Option<&str> {
    (owner.rendering.outcome == Outcome::MissingPath).then(|| owner.path.as_ref().map_or("", |path| &path.directory))
}

/// The directory in which most of the files of `directory` turn up again.
fn moved_to<'a>(plan: &'a Plan, directory: &str) -> Option<&'a str> {
    let (base, head) = (&plan.base.revision.files, &plan.head.revision.files);
    let paths = || plan.changed_paths.iter();
    let gone: HashMap<_, _> =
        paths().filter_map(|old| Some((path::strip(old, directory)?, base.entry(old)?))).collect();
    let mut votes: BTreeMap<&str, usize> = BTreeMap::new();
    for new in paths().filter(|new| base.entry(new).is_none()) {
        for (at, _) in new.match_indices('/') {
            if let Some(old) = gone.get(&new[at + 1..]) {
                *votes.entry(&new[..at]).or_default() += if head.entry(new) == Some(*old) { 3 } else { 1 };
            }
        }
    }
    // One name in common, such as `kustomization.yaml`, is no evidence.
    votes.retain(|_, votes| *votes >= gone.len().min(2));
    votes.into_iter().max_by_key(|(_, votes)| *votes).map(|(new, _)| new)
}

/// A directory that is a typo away, or else the most similar of those with the same name.
fn closest<'a>(directory: &str, directories: &'a [String]) -> Option<&'a str> {
    const MAX_TYPOS: usize = 2;
    let is_namesake = |other: &str| path::file_name(other) == path::file_name(directory);
    let likely =
        directories.iter().filter(|other| other.len().abs_diff(directory.len()) <= MAX_TYPOS || is_namesake(other));
    let scored = likely.map(|other| (strsim::osa_distance(directory, other), other.as_str()));
    scored.filter(|(distance, other)| *distance <= MAX_TYPOS || is_namesake(other)).min().map(|(_, other)| other)
}
