//! The kinds of glob that the controllers match paths with. A malformed one matches nothing.

use glob::MatchOptions;

use crate::limits;
use crate::snapshot::{Entry, EntryKind, Files, path};

/// Alternatives that the braces of one pattern may spell.
const ALTERNATIVES: usize = 1024;

pub struct Pattern {
    alternatives: Vec<glob::Pattern>,
    stops_at_slash: bool,
}

impl Pattern {
    /// Go's `path.Match`: `*` stops at `/`.
    pub fn segments(text: &str) -> Self {
        Self { alternatives: compile(text).into_iter().collect(), stops_at_slash: true }
    }

    /// The same, but `**/` is any number of directories.
    pub fn recursive(text: &str) -> Self {
        Self { alternatives: bounded(text).into_iter().collect(), stops_at_slash: true }
    }

    /// Git's: `*` crosses `/`, and a directory stands for all that is in it.
    pub fn pathspec(text: &str) -> Self {
        let text = path::clamp(text);
        let alternatives =
            compile(&text).into_iter().chain(compile(&path::child(&text, "*")).filter(|_| is_plain(&text)));
        Self { alternatives: alternatives.collect(), stops_at_slash: false }
    }

    /// `*` crosses `/`, and `{a,b}` is a choice.
    pub fn choice(text: &str) -> Self {
        let mut pending = Vec::from_iter((text.len() <= limits::GLOB_BYTES).then(|| text.to_owned()));
        let mut alternatives = Vec::new();
        for _ in 0..2 * ALTERNATIVES {
            let Some(text) = pending.pop() else { break };
            match text.split_once('}').and_then(|(before, after)| Some((before.rsplit_once('{')?, after))) {
                Some(((before, choices), after)) => {
                    let room = ALTERNATIVES.saturating_sub(pending.len());
                    pending.extend(choices.split(',').take(room).map(|choice| [before, choice, after].concat()));
                }
                None => alternatives.extend(compile(&text)),
            }
        }
        Self { alternatives, stops_at_slash: false }
    }

    pub fn matches(&self, path: &str) -> bool {
        let options = MatchOptions { require_literal_separator: self.stops_at_slash, ..MatchOptions::new() };
        self.alternatives.iter().any(|pattern| pattern.matches_with(path, options))
    }

    /// The paths that match, in order: those of `kind`, if one is given. A checked-out submodule is a directory.
    pub fn find(&self, files: &dyn Files, kind: impl Into<Option<EntryKind>>) -> Vec<String> {
        let kind = kind.into();
        let Some(text) = self.alternatives.first().map(glob::Pattern::as_str) else { return Vec::new() };
        let is_deep = !self.stops_at_slash || text.contains("**");
        let (start, depth) = (fixed_start(text), text.split('/').count());
        let mut found = Vec::new();
        let mut visit = |path: &str, entry: Entry| {
            let own = if entry.kind == EntryKind::Submodule { EntryKind::Directory } else { entry.kind };
            // The look-up makes the path one of the owner's inputs.
            if kind.is_none_or(|kind| kind == own) && self.matches(path) && files.entry(path).is_some() {
                found.push(path.to_owned());
            }
            is_deep || path.split('/').count() < depth
        };
        if files.entry(start).is_some_and(|entry| start.is_empty() || visit(start, entry)) {
            files.walk(start, &mut visit);
        }
        found
    }
}

pub fn is_glob(text: &str) -> bool {
    text.contains(['*', '?', '['])
}

fn is_plain(text: &str) -> bool {
    !text.contains(['*', '?', '[', '{', '$'])
}

/// The part of a pattern or template before the first name that is not spelt out.
pub fn fixed_start(text: &str) -> &str {
    path::upwards(text).find(|start| is_plain(start)).unwrap_or_default()
}

/// A run of stars means no more than one does.
fn compile(text: &str) -> Option<glob::Pattern> {
    let mut characters: Vec<_> = text.replace("[^", "[!").chars().collect();
    characters.dedup_by(|a, b| (*a, *b) == ('*', '*'));
    bounded(&String::from_iter(characters))
}

fn bounded(text: &str) -> Option<glob::Pattern> {
    (text.len() <= limits::GLOB_BYTES).then(|| glob::Pattern::new(text).ok())?
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::snapshot::MemoryFiles;

    #[test]
    fn each_kind_of_glob_has_its_own_star() {
        let files = MemoryFiles::new(["a/x.json", "a/b/x.json", "a/b/c/x.json", "d/x.json"].map(|path| (path, "")));
        assert_eq!(Pattern::segments("a/*").find(&files, EntryKind::Directory), ["a/b"]);
        assert_eq!(Pattern::segments("a/**").find(&files, EntryKind::Directory), ["a/b"]);
        assert_eq!(Pattern::segments("*").find(&files, EntryKind::Directory), ["a", "d"]);
        assert_eq!(Pattern::segments("d").find(&files, EntryKind::Directory), ["d"]);
        assert_eq!(Pattern::pathspec("a/**/x.json").find(&files, EntryKind::File), ["a/b/c/x.json", "a/b/x.json"]);
        assert_eq!(Pattern::pathspec("./d").find(&files, EntryKind::File), ["d/x.json"]);
        assert_eq!(Pattern::recursive("a/**/x.json").find(&files, EntryKind::File).len(), 3);
    }

    #[test]
    fn braces_are_choices() {
        let pattern = Pattern::choice("{*.y{a,}ml,top.json}");
        assert_eq!(
            ["a/b.yml", "b.yaml", "top.json", "a/top.json"].map(|it| pattern.matches(it)),
            [true, true, true, false]
        );
    }
}
