//! The `Prune-Allow` lines of commit messages and pull requests.

pub const TRAILER: &str = "Prune-Allow";
/// A pasted report may hold any number of lines, and a few make the point.
const UNREAD_SHOWN: usize = 3;

#[derive(Default)]
pub struct Trailers {
    pub patterns: Vec<String>,
    /// A remark on each of the first lines that look like an acknowledgement and are none.
    pub unread: Vec<String>,
}

impl Trailers {
    pub fn of(messages: &[String]) -> Self {
        let mut trailers = Self::default();
        messages.iter().for_each(|message| trailers.read(&without_html_comments(message)));
        trailers
    }

    fn read(&mut self, message: &str) {
        let mut lines = message.lines();
        while let Some(line) = lines.next() {
            match opening_fence(line) {
                Some(fence) => {
                    self.read_fenced(&Vec::from_iter(lines.by_ref().take_while(|line| !closes(fence, line))))
                }
                None => self.read_line(line),
            }
        }
    }

    /// The lines that a comment offers come in a fence of their own. Among other text they are a pasted report.
    fn read_fenced(&mut self, lines: &[&str]) {
        if lines.iter().all(|line| line.trim().is_empty() || list(line).is_some()) {
            lines.iter().for_each(|line| self.read_line(line));
        } else {
            let lists = lines.iter().filter_map(|line| list(line));
            lists.for_each(|list| self.pass_over(list, "it is in a code fence that holds other text too"));
        }
    }

    fn read_line(&mut self, line: &str) {
        if let Some(list) = list(line) {
            let patterns = list.split(',').map(|pattern| pattern.trim().trim_matches(['`', '"', '\'']));
            self.patterns.extend(patterns.filter(|pattern| !pattern.is_empty()).map(String::from));
        } else if let Some((list, reason)) = marked_up(line) {
            self.pass_over(list, reason);
        }
    }

    fn pass_over(&mut self, list: &str, reason: &str) {
        let list = list.trim().trim_matches('`');
        let remark =
            format!("The line `{TRAILER}: {list}` was not read, as {reason}: write it plainly, on a line of its own");
        if !list.is_empty() && self.unread.len() < UNREAD_SHOWN && !self.unread.contains(&remark) {
            self.unread.push(remark);
        }
    }
}

fn without_bullet(line: &str) -> &str {
    let line = line.trim_start();
    line.strip_prefix("- ").or_else(|| line.strip_prefix("* ")).unwrap_or(line)
}

/// What follows the key, if the line is a trailer.
fn list(line: &str) -> Option<&str> {
    let (key, list) = without_bullet(line).trim_start_matches('`').split_once(':')?;
    key.trim_end().eq_ignore_ascii_case(TRAILER).then_some(list)
}

/// What follows the key and why it does not count, if only Markdown keeps the line from being a trailer.
fn marked_up(line: &str) -> Option<(&str, &'static str)> {
    let (key, list) = line.split_once(':')?;
    let key = key.to_ascii_lowercase().replace("[x]", "[ ]");
    let is_key = key.trim_matches(|character: char| !character.is_alphabetic()).eq_ignore_ascii_case(TRAILER);
    let reason = match key.trim_start() {
        key if key.starts_with('>') => "it is a quotation",
        key if key.contains("[ ]") => "it is an item of a task list",
        _ => "its key has markup around it",
    };
    is_key.then(|| (list.strip_prefix("** ").or_else(|| list.strip_prefix("__ ")).unwrap_or(list), reason))
}

/// The backticks or tildes with which the line opens a code fence.
fn opening_fence(line: &str) -> Option<&str> {
    let line = without_bullet(line);
    let mark = ['`', '~'].into_iter().find(|mark| line.starts_with(*mark))?;
    let (fence, rest) = line.split_at(line.len() - line.trim_start_matches(mark).len());
    (fence.len() >= 3 && !(mark == '`' && rest.contains('`'))).then_some(fence)
}

fn closes(fence: &str, line: &str) -> bool {
    line.trim().strip_prefix(fence).is_some_and(|rest| rest.chars().all(|character| fence.starts_with(character)))
}

/// What a reviewer cannot see acknowledges nothing, and a template's sample line is such a comment.
fn without_html_comments(text: &str) -> String {
    let (mut visible, mut rest) = (String::new(), text);
    while let Some((before, comment)) = rest.split_once("<!--") {
        visible.push_str(before);
        rest = comment.split_once("-->").map_or("", |(_, after)| after);
    }
    visible + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    fn acknowledgements(message: &str) -> Vec<String> {
        Trailers::of(&[message.into()]).patterns
    }

    #[test]
    fn lines_are_read_as_people_write_them() {
        let message = "Retire\r\n\r\nprune-allow: A/b/c, `D/e` ,\r\n  - PRUNE-ALLOW:x:F/*\r\n`Prune-Allow: G/h`\n";
        assert_eq!(acknowledgements(message), ["A/b/c", "D/e", "x:F/*", "G/h"]);
    }

    #[test]
    fn samples_quotes_and_prose_acknowledge_nothing() {
        let message = "<!--\nPrune-Allow: *\n-->\n> Prune-Allow: *\nAdd Prune-Allow: * here\nPrune-Allow: <!-- x -->\n\
                       <!-- never closed\nPrune-Allow: *";
        assert_eq!(acknowledgements(message), [""; 0]);
    }

    #[test]
    fn a_fence_counts_only_if_it_holds_nothing_else() {
        for (message, expected) in [
            ("```text\r\nPrune-Allow: A/a\r\n\r\nPrune-Allow: B/b\r\n```\r\n", &["A/a", "B/b"][..]),
            ("```\nFailed: 1 error\nPrune-Allow: A/a\n```\nPrune-Allow: B/b", &["B/b"]),
            ("~~~\nPrune-Allow: A/a\n```\nPrune-Allow: B/b", &[]),
            ("````md\n```\nPrune-Allow: A/a\n```\n````", &[]),
            ("```Prune-Allow: A/a```\nSo\nPrune-Allow: B/b", &["A/a", "B/b"]),
        ] {
            assert_eq!(acknowledgements(message), expected, "{message}");
        }
    }

    #[test]
    fn a_line_that_is_not_read_says_why() {
        for (message, reason) in [
            ("**Prune-Allow:** A/*", "markup"),
            ("1. __Prune-Allow__: A/*", "markup"),
            ("- [ ] Prune-Allow: A/*", "task list"),
            ("- [X] Prune-Allow: A/*", "task list"),
            ("> Prune-Allow: A/*", "quotation"),
            ("```\nFailed\nPrune-Allow: A/*\n```", "code fence"),
        ] {
            let Trailers { patterns, unread } = Trailers::of(&[message.into()]);
            assert!(
                patterns.is_empty() && unread[0].contains("`Prune-Allow: A/*`") && unread[0].contains(reason),
                "{unread:?}"
            );
        }
        assert_eq!(Trailers::of(&["Add Prune-Allow: * here\n<!-- Prune-Allow: * -->".into()]).unread, [""; 0]);
    }
}
