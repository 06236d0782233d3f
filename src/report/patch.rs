//! The difference between two revisions as a patch, with no secret in it.

use std::borrow::Cow;

use similar::TextDiff;

use super::prelude::*;
use crate::snapshot::{ContentId, EntryKind, Repository, Revision};

/// The lines around a change, in the order in which they are tried: fewer may leave a secret out.
const CONTEXTS: [usize; 2] = [3, 1];
const SUBMODULE: u16 = 0o160000;

pub struct Patcher<'a> {
    repository: &'a Repository,
    fleets: &'a [Fleet],
    mask: &'a Mask,
    /// For each fleet, the owners that read each file.
    readers: Vec<HashMap<Cow<'a, str>, Vec<&'a Owner>>>,
}

/// One side of a file's change.
struct Version {
    mode: u16,
    id: ContentId,
    /// `None` if it is not text.
    text: Option<String>,
}

impl Version {
    fn of(revision: &Revision, file: &str, mode: Option<u16>) -> Option<Self> {
        let (mode, entry) = (mode?, revision.files.entry(file)?);
        let text = match entry.kind {
            EntryKind::Submodule => Some(format!("Subproject commit {}\n", entry.id)),
            _ => revision.files.read(file).ok().and_then(|bytes| String::from_utf8(bytes.to_vec()).ok()),
        };
        Some(Self { mode, id: entry.id, text: text.filter(|text| !text.contains('\0')) })
    }
}

impl<'a> Patcher<'a> {
    pub fn new(repository: &'a Repository, fleets: &'a [Fleet], mask: &'a Mask) -> Self {
        let mut readers = vec![HashMap::<_, Vec<_>>::default(); fleets.len()];
        for (fleet, readers) in fleets.iter().zip(&mut readers) {
            for owner in fleet.owners() {
                owner.input_paths().for_each(|path| readers.entry(path).or_default().push(&**owner));
            }
        }
        Self { repository, fleets, mask, readers }
    }

    /// What `git apply` takes.
    pub fn patch(&self, from: &Revision, to: &Revision) -> String {
        let mut patch = String::new();
        for (file, versions) in self.changes(from, to) {
            match versions {
                // To Git, a file that becomes a link is a deletion and a creation.
                [Some(old), Some(new)] if old.mode >> 12 != new.mode >> 12 => {
                    self.write_file(&file, Some(&old), None, &mut patch);
                    self.write_file(&file, None, Some(&new), &mut patch);
                }
                [old, new] => self.write_file(&file, old.as_ref(), new.as_ref(), &mut patch),
            }
        }
        patch
    }

    /// The same without Git's headers, for people.
    pub fn hunks(&self, from: &Revision, to: &Revision) -> String {
        let file = |(file, [old, new]): (String, [Option<Version>; 2])| {
            let hunks = self.text_diff(&file, [old.as_ref(), new.as_ref()], &CONTEXTS[1..]);
            format!("{file}\n{}", hunks.as_deref().unwrap_or("@@ not shown, since a secret stands beside the edit\n"))
        };
        self.changes(from, to).into_iter().map(file).collect()
    }

    fn changes(&self, from: &Revision, to: &Revision) -> Vec<(String, [Option<Version>; 2])> {
        let changed = self.repository.changed_files(from, to).map_err(|error| self.repository.note_fault(error));
        let versions = |(file, [old, new]): (String, [Option<u16>; 2])| {
            let versions = [Version::of(from, &file, old), Version::of(to, &file, new)];
            (file, versions)
        };
        changed.unwrap_or_default().into_iter().map(versions).collect()
    }

    fn write_file(&self, file: &str, old: Option<&Version>, new: Option<&Version>, patch: &mut String) {
        let [a, b] = ["a", "b"].map(|side| quoted(&format!("{side}/{file}")));
        _ = writeln!(patch, "diff --git {a} {b}");
        _ = match (old, new) {
            (None, Some(new)) => writeln!(patch, "new file mode {:o}", new.mode),
            (Some(old), None) => writeln!(patch, "deleted file mode {:o}", old.mode),
            (Some(old), Some(new)) if old.mode != new.mode => {
                writeln!(patch, "old mode {:o}\nnew mode {:o}", old.mode, new.mode)
            }
            _ => Ok(()),
        };
        let [a, b] =
            [(old, a), (new, b)].map(|(version, name)| if version.is_some() { name } else { "/dev/null".into() });
        match self.text_diff(file, [old, new], &CONTEXTS) {
            Some(hunks) if hunks.is_empty() => {}
            Some(hunks) => _ = write!(patch, "--- {a}\n+++ {b}\n{hunks}"),
            // Given both ids in full, Git takes the new content from its own store.
            None => {
                let [old, new] = [old, new].map(|it| it.map_or(gix::hash::Kind::Sha1.null(), |it| it.id));
                _ = writeln!(patch, "index {old}..{new}\nBinary files {a} and {b} differ");
            }
        }
    }

    /// `None` unless both sides are text, and the hunks can be cut so as to show no secret.
    fn text_diff(&self, file: &str, sides: [Option<&Version>; 2], contexts: &[usize]) -> Option<String> {
        let is_submodule = sides.iter().flatten().all(|version| version.mode == SUBMODULE);
        let [old, new] = sides.map(|side| side.map_or(Some(""), |it| it.text.as_deref()));
        let texts = [old?, new?];
        let [old, new] = texts.map(|text| Vec::from_iter(text.split_inclusive('\n')));
        let readers = self.fleets.iter().zip(&self.readers).filter_map(|(fleet, it)| Some((fleet, &it.get(file)?[..])));
        let secret = texts.map(|text| super::mask::secret_lines(self.mask, readers.clone(), file, text));
        let diff = TextDiff::configure().newline_terminated(true).diff_slices(&old, &new);
        let shows_a_secret = |context: usize| {
            let mut shown = diff.grouped_ops(context).into_iter().flatten();
            shown.any(|it| secret[0][it.old_range()].contains(&true) || secret[1][it.new_range()].contains(&true))
        };
        let context = contexts.iter().copied().find(|context| is_submodule || !shows_a_secret(*context))?;
        Some(diff.unified_diff().context_radius(context).to_string())
    }
}

/// A path as Git writes one that holds unusual bytes.
fn quoted(path: &str) -> String {
    if path.bytes().all(|byte| byte.is_ascii_graphic() && !matches!(byte, b'"' | b'\\')) {
        return path.into();
    }
    let escaped = path.bytes().map(|byte| match byte {
        b'"' | b'\\' => format!("\\{}", char::from(byte)),
        b' '..=b'~' => char::from(byte).into(),
        _ => format!("\\{byte:03o}"),
    });
    format!("\"{}\"", escaped.collect::<String>())
}
