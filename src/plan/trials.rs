//! Checks a guessed cause by rendering head with some of the change undone.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use foldhash::HashMap;

use super::edits::{Edits, Hunk};
use super::history::lineage;
use super::sides::Sides;
use super::{Cause, Edit, Place, Side};
use crate::basics::grouped;
use crate::manifest::{FilePath, Span, decode};
use crate::render::{Applied, Owner, OwnerKey, RenderOptions};

/// With more hunks among an owner's inputs, the guess stands.
const MOST_HUNKS: usize = 256;
/// A better line is not worth more waiting, and must not bring a change near its limits.
const MOST_RENDERS: usize = 64;
const MOST_TIME: Duration = Duration::from_secs(1);

pub struct Trials<'a> {
    sides: &'a Sides,
    edits: &'a Edits,
    /// Those of head.
    options: RenderOptions<'a>,
    of_owners: RefCell<HashMap<OwnerKey, OwnerTrials>>,
    /// What a guess was last found to be. It answers once no render is left, so that one cause stays one finding.
    corrections: RefCell<HashMap<Cause, Cause>>,
    spent: Cell<(usize, Duration)>,
}

struct OwnerTrials {
    /// All but the guess, in the order in which they are undone.
    hunks: Vec<(FilePath, Hunk)>,
    guess: Place,
    /// By the number of hunks undone.
    renders: HashMap<usize, Option<Arc<Owner>>>,
}

impl<'a> Trials<'a> {
    pub fn new(sides: &'a Sides, edits: &'a Edits, options: RenderOptions<'a>) -> Self {
        let (of_owners, corrections, spent) = Default::default();
        Self { sides, edits, options, of_owners, corrections, spent }
    }

    /// `guess`, unless the object comes back while that edit stays. Then it is the edit that does take it away.
    pub fn confirm(&self, guess: Cause, owner: &OwnerKey, applied: &Applied) -> Cause {
        match self.cause(&guess, owner, applied) {
            Some(cause) => {
                self.corrections.borrow_mut().insert(guess, cause.clone());
                cause
            }
            None => self.corrections.borrow().get(&guess).cloned().unwrap_or(guess),
        }
    }

    /// `None` if the renders run out.
    fn cause(&self, guess: &Cause, key: &OwnerKey, applied: &Applied) -> Option<Cause> {
        let gives_it = |owner: &Owner| {
            let found = owner.inventory.get(&applied.id).filter(|_| owner.rendering.is_rendered());
            found.is_some_and(|it| !it.policy.is_untracked || applied.policy.is_untracked)
        };
        let Some(owner) = self.sides.head.owner(key).filter(|owner| !gives_it(owner)) else {
            return Some(guess.clone());
        };
        let mut of_owners = self.of_owners.borrow_mut();
        if of_owners.get(key).is_none_or(|known| known.guess != guess.place) {
            self.has_room().then_some(())?;
            let hunks = self.other_hunks(owner, guess.place);
            of_owners.insert(key.clone(), OwnerTrials { hunks, guess: guess.place, renders: HashMap::default() });
        }
        let OwnerTrials { hunks, renders, .. } = of_owners.get_mut(key)?;
        let mut comes_back = |count: usize| {
            (renders.contains_key(&count) || self.has_room()).then_some(())?;
            let rendered = renders.entry(count).or_insert_with(|| self.render(owner, &hunks[..count]));
            Some(rendered.as_deref().is_some_and(gives_it))
        };
        if !(1..=MOST_HUNKS).contains(&hunks.len()) || !comes_back(hunks.len())? {
            return Some(guess.clone());
        }
        let (mut without, mut with) = (0, hunks.len());
        while with - without > 1 {
            let middle = without.midpoint(with);
            *if comes_back(middle)? { &mut with } else { &mut without } = middle;
        }
        let (file, hunk) = &hunks[without];
        let edit = if self.old_path(*file).is_some() { Edit::Other } else { Edit::FileAdded };
        Some(edit.at(self.place_of(*file, hunk)))
    }

    fn has_room(&self) -> bool {
        let (renders, time) = self.spent.get();
        renders < MOST_RENDERS && time < MOST_TIME
    }

    fn old_path(&self, file: FilePath) -> Option<FilePath> {
        self.edits.counterpart(Side::Head, file.as_str()).map(FilePath::new)
    }

    /// The edits to the files at head that the owner, or any that it depends on, reads.
    fn other_hunks(&self, owner: &Arc<Owner>, guess: Place) -> Vec<(FilePath, Hunk)> {
        let (base, head) = (&self.sides.base, &self.sides.head);
        let lineage = lineage([owner].into_iter(), head);
        let owners = lineage.iter().flat_map(|key| [base.owner(key), head.owner(key)]).flatten();
        let inputs = owners.flat_map(|it| it.input_paths()).filter(|path| self.edits.touches(path));
        let files: BTreeSet<_> =
            inputs.filter(|it| head.revision.files.is_file(it)).map(|it| FilePath::new(&it)).collect();
        let is_guess = |(file, hunk): &(FilePath, Hunk)| match guess.side {
            Side::Head => guess.span.file == *file && hunk.own.contains(&guess.span.line),
            Side::Base => Some(guess.span.file) == self.old_path(*file) && hunk.other.contains(&guess.span.line),
        };
        let hunks = files.into_iter().flat_map(|file| self.edits.hunks(file).into_iter().map(move |it| (file, it)));
        hunks.flat_map(|(file, hunk)| by_line(hunk).map(move |it| (file, it))).filter(|it| !is_guess(it)).collect()
    }

    fn place_of(&self, file: FilePath, hunk: &Hunk) -> Place {
        let added = || self.edits.first_change(Side::Head, file, hunk.own.clone());
        let removed = || self.edits.first_change(Side::Base, self.old_path(file)?, hunk.other.clone());
        added().or_else(removed).unwrap_or(Place::head(Span { file, line: hunk.own.start }))
    }

    /// The owner at head, with `undone` as they were at base.
    fn render(&self, owner: &Arc<Owner>, undone: &[(FilePath, Hunk)]) -> Option<Arc<Owner>> {
        let (head, start) = (&self.sides.head, Instant::now());
        let text = |hunks: Vec<&(FilePath, Hunk)>| (hunks[0].0.as_str().to_owned(), self.text_without(&hunks));
        let texts = Vec::from_iter(grouped(undone, |(file, _)| *file).into_iter().map(text));
        let revision = self.options.renderer.repository.edited(&head.revision, &texts).ok();
        let lineage = lineage([owner].into_iter(), head);
        let fleet =
            revision.as_ref().map(|revision| RenderOptions { revision, ..self.options }.excerpt(head, &lineage));
        let (renders, time) = self.spent.get();
        self.spent.set((renders + 1, time + start.elapsed()));
        Some(Arc::new(self.sides.scopes.corrected(fleet?.owner(&owner.key)?)))
    }

    /// Head's text of one file, with these hunks undone. `None` if base lacks the file.
    fn text_without(&self, hunks: &[&(FilePath, Hunk)]) -> Option<String> {
        let lines = |side, file: FilePath| {
            let bytes = self.edits.files(side).read(file.as_str()).unwrap_or_default();
            Vec::from_iter(decode(&bytes, file).unwrap_or_default().lines().map(|line| format!("{line}\n")))
        };
        let (old, mut new) = (lines(Side::Base, self.old_path(hunks[0].0)?), lines(Side::Head, hunks[0].0));
        let from_zero = |lines: &std::ops::Range<u32>| lines.start as usize - 1..lines.end as usize - 1;
        for (_, hunk) in hunks.iter().rev() {
            new.splice(from_zero(&hunk.own), old[from_zero(&hunk.other)].iter().cloned());
        }
        Some(new.concat())
    }
}

/// Lines that are edited in place are as many edits, even side by side.
fn by_line(hunk: Hunk) -> impl Iterator<Item = Hunk> {
    let is_in_place = hunk.own.len() == hunk.other.len();
    let lines = hunk.own.clone().zip(hunk.other.clone()).filter(move |_| is_in_place);
    lines.map(|(own, other)| Hunk { own: own..own + 1, other: other..other + 1 }).chain((!is_in_place).then_some(hunk))
}
