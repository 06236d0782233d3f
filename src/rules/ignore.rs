//! `# prunelint: ignore RULE` comments. A file is read only when a finding points into it.

use std::cell::RefCell;
use std::rc::Rc;

use super::prelude::*;
use crate::manifest::FilePath;
use crate::snapshot::Files;

const MARKER: &str = "prunelint:";
/// Jsonnet has both.
const MARKS: [&str; 2] = ["#", "//"];

/// One rule that a comment names.
pub struct Comment {
    pub line: u32,
    /// Empty if the comment names none.
    pub rule: String,
    /// Nothing else is on its line, so it applies to the next line.
    stands_alone: bool,
}

#[derive(Default)]
pub struct Comments {
    /// In the order of their lines.
    pub all: Vec<Comment>,
    /// The lines that start a document.
    separators: Vec<u32>,
}

impl Comments {
    pub fn read(files: &dyn Files, file: FilePath) -> Self {
        let bytes = files.read(file.as_str()).unwrap_or_default();
        let text = manifest::decode(&bytes, file).unwrap_or_default();
        if text.contains(MARKER) { Self::of(&text) } else { Self::default() }
    }

    fn of(text: &str) -> Self {
        let mut comments = Self::default();
        for (line, text) in (1..).zip(text.lines()) {
            if manifest::is_document_start(text) {
                comments.separators.push(line);
            }
            let stands_alone = MARKS.iter().any(|mark| text.trim_start().starts_with(mark));
            let comment = |rule: &str| Comment { line, rule: rule.into(), stands_alone };
            comments.all.extend(rules_in(text).into_iter().map(comment));
        }
        comments
    }

    /// The first and last line of the document that holds `line`.
    fn document(&self, line: u32) -> (u32, u32) {
        let next = self.separators.partition_point(|separator| *separator <= line);
        let first = next.checked_sub(1).map_or(1, |index| self.separators[index]);
        (first, self.separators.get(next).map_or(u32::MAX, |separator| separator - 1))
    }

    fn between(&self, (first, last): (u32, u32)) -> impl Iterator<Item = &Comment> {
        let start = self.all.partition_point(|comment| comment.line < first);
        self.all[start..].iter().take_while(move |comment| comment.line <= last)
    }
}

/// The rules after `ignore`. The list ends at the first word that follows no comma and is no rule: a reason.
fn rules_in(line: &str) -> Vec<&str> {
    let Some((before, after)) = line.split_once(MARKER) else { return Vec::new() };
    let is_comment = MARKS
        .iter()
        .find_map(|mark| before.trim_end().strip_suffix(mark))
        .is_some_and(|code| code.is_empty() || code.ends_with([' ', '\t', '#']));
    let is_whole_word = |rest: &&str| rest.is_empty() || rest.starts_with(char::is_whitespace);
    let list = after.trim_start().strip_prefix("ignore").filter(is_whole_word);
    let Some(list) = list.filter(|_| is_comment) else { return Vec::new() };
    let (mut rules, mut expects_rule) = (Vec::new(), true);
    for word in list.split_whitespace().flat_map(|word| word.split_inclusive(',')) {
        let rule = word.trim_end_matches([',', ':', ';', '.']);
        if !rule.is_empty() {
            if !expects_rule && catalogue::find(rule).is_none() {
                break;
            }
            rules.push(rule);
        }
        expects_rule = word.ends_with(',');
    }
    if rules.is_empty() { vec![""] } else { rules }
}

/// The comments of one revision.
pub struct Ignores<'a> {
    files: &'a dyn Files,
    read: RefCell<HashMap<FilePath, Rc<Comments>>>,
}

impl<'a> Ignores<'a> {
    pub fn new(files: &'a dyn Files) -> Self {
        Self { files, read: RefCell::default() }
    }

    /// Whether a comment on the line `at`, just above it, or in one of `documents` silences `rule`.
    pub fn silence(&self, rule: &str, at: Span, documents: impl IntoIterator<Item = Span>) -> bool {
        let is_at_line = |it: &Comment| it.rule == rule && (it.line == at.line || it.stands_alone);
        self.of(at.file).between((at.line.saturating_sub(1), at.line)).any(is_at_line)
            || documents.into_iter().any(|document| {
                let comments = self.of(document.file);
                comments.between(comments.document(document.line)).any(|comment| comment.rule == rule)
            })
    }

    fn of(&self, file: FilePath) -> Rc<Comments> {
        self.read.borrow_mut().entry(file).or_insert_with(|| Rc::new(Comments::read(self.files, file))).clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::snapshot::MemoryFiles;

    #[test]
    fn a_comment_lists_rules_and_then_a_reason() {
        assert_eq!(
            rules_in("a: 1 #prunelint: ignore no-prune,typo slow-retry by hand, too"),
            ["no-prune", "typo", "slow-retry"]
        );
        assert_eq!(rules_in("# prunelint: ignore no-prune: it is a trial"), ["no-prune"]);
        assert_eq!(rules_in("# prunelint: ignore"), [""]);
        for line in ["prunelint: ignore no-prune", "a: x#prunelint: ignore no-prune", "# prunelint: ignored here"] {
            assert!(rules_in(line).is_empty(), "{line}");
        }
    }

    #[test]
    fn a_comment_reaches_its_document_and_no_other() {
        let files = MemoryFiles::new([(
            "f",
            "a: 1\r\n--- # prunelint: ignore x\r\nb: 1\r\n---\r\n# prunelint: ignore y\r\nc: 1\r\nd: 1\r\n",
        )]);
        let (ignores, line) = (Ignores::new(&files), |line| Span::start_of("f").at_line(line));
        let in_document = |rule, at| ignores.silence(rule, Span::start_of("other"), [line(at)]);
        assert_eq!([1, 3, 6].map(|at| in_document("x", at)), [false, true, false]);
        assert_eq!([3, 6, 7].map(|at| ignores.silence("y", line(at), [])), [false, true, false]);
    }
}
