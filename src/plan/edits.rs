//! The change as text: which files and lines differ.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeSet;
use std::ops::Range;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use gix::diff::blob::{Algorithm, Diff, InternedInput};

use super::{Place, Side};
use crate::controllers::is_directive;
use crate::limits;
use crate::manifest::{FilePath, Span, decode};
use crate::snapshot::{Files, Snapshot, changed_paths, path};

/// Lines. Histogram aligns better, but takes quadratic time on a long file with an edit every few lines.
const LONG_FILE: usize = 5_000;

pub struct Edits {
    base: Snapshot,
    head: Snapshot,
    pub paths: BTreeSet<&'static str>,
    moves: OnceCell<HashMap<(Side, &'static str), &'static str>>,
    diffs: RefCell<HashMap<(Side, FilePath), Rc<FileDiff>>>,
}

/// One file, as one side has it, against what it is on the other.
#[derive(Default)]
struct FileDiff {
    own: Vec<String>,
    /// The text of the other side's changed lines.
    changed_on_other: HashSet<String>,
    hunks: Vec<Hunk>,
    /// The lines outside the hunks that have another indent, each with its number on the other side.
    reindented: Vec<(u32, u32)>,
}

/// Lines counted from 1.
#[derive(Clone)]
pub struct Hunk {
    pub own: Range<u32>,
    pub other: Range<u32>,
}

impl Edits {
    pub fn new(base: Snapshot, head: Snapshot) -> Self {
        let paths = changed_paths(&*base, &*head).iter().map(|path| FilePath::new(path).as_str()).collect();
        Self { base, head, paths, moves: OnceCell::new(), diffs: RefCell::default() }
    }

    pub fn files(&self, side: Side) -> &dyn Files {
        match side {
            Side::Base => &*self.base,
            Side::Head => &*self.head,
        }
    }

    pub fn touches(&self, file: &str) -> bool {
        self.paths.contains(file)
    }

    /// Whether the change takes away a file, or a whole directory.
    pub fn removes(&self, path: &str) -> bool {
        self.head.entry(path).is_none() && self.base.entry(path).is_some()
    }

    /// The path that `side`'s file has on the other side.
    pub fn counterpart(&self, side: Side, file: &'static str) -> Option<&'static str> {
        if self.files(side.other()).is_file(file) {
            return Some(file);
        }
        self.moves.get_or_init(|| self.find_moves()).get(&(side, file)).copied()
    }

    /// The run of changed lines that `place` is in.
    pub fn hunk(&self, place: Place) -> Option<Hunk> {
        let diff = self.diff(place.side, place.span.file);
        let after = diff.hunks.partition_point(|hunk| hunk.own.end <= place.span.line);
        diff.hunks.get(after).filter(|hunk| hunk.own.contains(&place.span.line)).cloned()
    }

    /// Those of a file at head.
    pub fn hunks(&self, file: FilePath) -> Vec<Hunk> {
        self.diff(Side::Head, file).hunks.clone()
    }

    pub fn is_changed(&self, place: Place) -> bool {
        self.hunk(place).is_some()
    }

    /// The text of a line of a file that differs, without its indent.
    pub fn line(&self, place: Place) -> String {
        self.diff(place.side, place.span.file).own.get(place.span.line as usize - 1).cloned().unwrap_or_default()
    }

    /// Whether the line is changed, and has not merely moved within its file.
    pub fn is_gone(&self, place: Place) -> bool {
        let diff = self.diff(place.side, place.span.file);
        let text = diff.own.get(place.span.line as usize - 1);
        self.is_changed(place) && !text.is_some_and(|text| diff.changed_on_other.contains(text))
    }

    /// The first changed line of `side`'s file within `lines` that is more than a comment.
    pub fn first_change(&self, side: Side, file: FilePath, lines: Range<u32>) -> Option<Place> {
        let diff = self.diff(side, file);
        let hunks = &diff.hunks[diff.hunks.partition_point(|hunk| hunk.own.end <= lines.start)..];
        let hunks = hunks.iter().take_while(|hunk| hunk.own.start < lines.end);
        let mut changed = hunks.flat_map(|hunk| hunk.own.start.max(lines.start)..hunk.own.end.min(lines.end));
        let line = changed.find(|line| diff.own.get(*line as usize - 1).is_some_and(|text| says_something(text)))?;
        Some(Place { span: Span { file, line }, side })
    }

    /// Where the change to a file starts: at head if that has new lines, else at base.
    pub fn first_change_in(&self, file: &str) -> Option<Place> {
        [Side::Head, Side::Base].into_iter().find_map(|side| self.first_change(side, FilePath::new(file), 1..u32::MAX))
    }

    /// The same, even if that line is a comment or blank.
    pub fn first_hunk_in(&self, file: &str) -> Option<Place> {
        let file = FilePath::new(file);
        [Side::Head, Side::Base].into_iter().find_map(|side| {
            let line = self.diff(side, file).hunks.iter().find_map(|hunk| hunk.own.clone().next())?;
            Some(Place { span: Span { file, line }, side })
        })
    }

    /// Head's place for the first of `side`'s `lines` of which only the indent changes. That is no hunk, since a
    /// reformat would make one of the whole file.
    pub fn first_reindent(&self, side: Side, file: FilePath, lines: Range<u32>) -> Option<Place> {
        let diff = self.diff(side, file);
        let from = diff.reindented.partition_point(|(own, _)| *own < lines.start);
        let (own, other) = *diff.reindented.get(from).filter(|(own, _)| *own < lines.end)?;
        Some(Place::head(match side {
            Side::Head => Span { file, line: own },
            Side::Base => Span { file: FilePath::new(self.counterpart(side, file.as_str())?), line: other },
        }))
    }

    fn diff(&self, side: Side, file: FilePath) -> Rc<FileDiff> {
        let compute = || {
            if !self.touches(file.as_str()) {
                return FileDiff::default();
            }
            let lines = |side, path: Option<&str>| -> (Vec<String>, Vec<usize>) {
                let bytes = path.and_then(|path| self.files(side).read(path).ok()).unwrap_or_default();
                let text = decode(&bytes, file).unwrap_or_default();
                text.lines()
                    .take(limits::FILE_MARKS)
                    .map(|it| (it.trim().to_owned(), it.len() - it.trim_start().len()))
                    .unzip()
            };
            let (own, own_indents) = lines(side, Some(file.as_str()));
            let (other, other_indents) = lines(side.other(), self.counterpart(side, file.as_str()));
            let mut input = InternedInput::default();
            input.update_before(own.iter().map(String::as_str));
            input.update_after(other.iter().map(String::as_str));
            let from_one = |lines: Range<u32>| lines.start + 1..lines.end + 1;
            let algorithm =
                if own.len().min(other.len()) > LONG_FILE { Algorithm::Myers } else { Algorithm::Histogram };
            let diff = Diff::compute(algorithm, &input);
            let hunks = diff.hunks().map(|it| Hunk { own: from_one(it.before), other: from_one(it.after) }).collect();
            let changed = diff.hunks().flat_map(|hunk| hunk.after).map(|line| other[line as usize].clone());
            let kept = (0..own.len() as u32).filter(|line| !diff.is_removed(*line));
            let kept = kept.zip((0..other.len() as u32).filter(|line| !diff.is_added(*line)));
            let is_reindented = |&(here, there): &(u32, u32)| {
                own_indents[here as usize] != other_indents[there as usize] && says_something(&own[here as usize])
            };
            let reindented = kept.filter(is_reindented).map(|(here, there)| (here + 1, there + 1)).collect();
            FileDiff { changed_on_other: changed.collect(), own, hunks, reindented }
        };
        self.diffs.borrow_mut().entry((side, file)).or_insert_with(|| Rc::new(compute())).clone()
    }

    /// Pairs a removed file with an added one: by content, by its neighbours, or by a unique name.
    fn find_moves(&self) -> HashMap<(Side, &'static str), &'static str> {
        let only_on = |side: Side| {
            let paths = self.paths.iter().filter(move |path| !self.files(side.other()).is_file(path));
            paths.filter_map(move |path| Some((*path, self.files(side).entry(path)?.id)))
        };
        let (mut by_content, mut by_name) = (HashMap::<_, Vec<_>>::default(), HashMap::<_, Vec<_>>::default());
        for (added, id) in only_on(Side::Head) {
            by_content.entry(id).or_default().push(added);
            by_name.entry(path::file_name(added)).or_default().push(added);
        }
        let mut directories = HashMap::default();
        for (removed, id) in only_on(Side::Base) {
            if let Some([added]) = by_content.get(&id).map(Vec::as_slice) {
                directories.insert(path::parent(removed), path::parent(added));
            }
        }
        let mut moves = HashMap::default();
        for (removed, id) in only_on(Side::Base) {
            let namesakes = by_name.get(path::file_name(removed)).map_or(&[][..], Vec::as_slice);
            let new_directory = directories.get(path::parent(removed));
            let beside = new_directory.map(|directory| path::child(directory, path::file_name(removed)));
            let with_neighbours = beside.and_then(|it| namesakes.get(namesakes.binary_search(&it.as_str()).ok()?));
            let in_a_namesake = || {
                let directory = |file| path::file_name(path::parent(file));
                namesakes.first().filter(|added| namesakes.len() == 1 && directory(added) == directory(removed))
            };
            let added = with_neighbours.or(by_content.get(&id).and_then(|same| same.first())).or_else(in_a_namesake);
            if let Some(added) = added {
                moves.extend([((Side::Base, removed), *added), ((Side::Head, *added), removed)]);
            }
        }
        moves
    }
}

fn says_something(line: &str) -> bool {
    !matches!(line, "" | "---") && (!line.starts_with('#') || is_directive(line))
}
