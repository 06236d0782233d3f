//! The paths at which two trees differ.

use super::prelude::*;

/// Files, links and submodules that were added, removed or edited, sorted. Equal directories are not entered.
pub fn changed_paths(base: &dyn Files, head: &dyn Files) -> Vec<String> {
    let mut changed = Vec::new();
    let mut pending = vec![(String::new(), [base.entry(""), head.entry("")])];
    while let Some((at, sides)) = pending.pop() {
        if sides[0] == sides[1] {
            continue;
        }
        let is_directory = |side: Option<Entry>| side.is_some_and(|entry| entry.kind == EntryKind::Directory);
        let [before, after] = [(base, sides[0]), (head, sides[1])]
            .map(|(files, side)| is_directory(side).then(|| files.list(&at)).flatten().unwrap_or_default());
        for (name, entry) in before.iter() {
            let now = super::files::look_up(&after, name);
            if now != Some(*entry) {
                pending.push((path::child(&at, name), [Some(*entry), now]));
            }
        }
        let added = after.iter().filter(|(name, _)| super::files::look_up(&before, name).is_none());
        pending.extend(added.map(|(name, entry)| (path::child(&at, name), [None, Some(*entry)])));
        if sides.into_iter().flatten().any(|entry| entry.kind != EntryKind::Directory) {
            changed.push(at);
        }
    }
    changed.sort_unstable();
    changed
}
