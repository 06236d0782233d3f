//! Text as Markdown that stays text: no markup, HTML, link, mention or reference can come of it.

use crate::report::prelude::*;

const LONGEST_TEXT: usize = 800;
/// A zero-width space. After a sign it keeps a forge from reading a mention, a reference or a link.
const BREAK: &str = "&#8203;";

/// A sentence in which backticks mark code.
pub fn prose(text: &str) -> String {
    let mut out = String::new();
    for (index, part) in clipped(&printable(text), LONGEST_TEXT).split('`').enumerate() {
        match index % 2 {
            1 => out += &code(part),
            // Two spans that touched would run together.
            _ if part.is_empty() && out.ends_with('`') => out += BREAK,
            _ => escape(part, BREAK, &mut out),
        }
    }
    out.trim_end_matches(BREAK).into()
}

pub fn code(text: &str) -> String {
    let text = clipped(&printable(text), LONGEST_TEXT).into_owned();
    match text.as_str() {
        "" => text,
        _ if text.contains(['`', '|', '<']) => html_code(&text),
        _ => format!("`{text}`"),
    }
}

/// For where Markdown is not read, as in a `<summary>`.
pub fn html_code(text: &str) -> String {
    let mut out = String::from("<code>");
    escape(&clipped(&printable(text), LONGEST_TEXT), "", &mut out);
    out + "</code>"
}

/// A fenced block, with a fence that none of its lines can close.
pub fn block(language: &str, lines: &[String]) -> String {
    let runs = lines.iter().flat_map(|line| line.split(|character| character != '`'));
    let fence = "`".repeat(runs.map(str::len).max().unwrap_or(0).max(2) + 1);
    let body: String = lines.iter().map(|line| format!("{}\n", printable(line))).collect();
    format!("{fence}{language}\n{body}{fence}\n\n")
}

fn escape(text: &str, after_sign: &str, out: &mut String) {
    for (at, character) in text.char_indices() {
        let ends_word = text[at + character.len_utf8()..].chars().next().is_none_or(|next| next == ' ');
        let is_inert = match character {
            ',' | ';' | '\'' | '"' | '(' | ')' | '-' | '/' | '=' | '?' => true,
            ':' => ends_word,
            '.' => !text.as_bytes()[at.saturating_sub(3)..at].eq_ignore_ascii_case(b"www"),
            _ => !character.is_ascii_punctuation(),
        };
        if is_inert {
            out.push(character);
        } else {
            _ = write!(out, "&#{};{after_sign}", u32::from(character));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn signs_are_disarmed_and_code_is_kept() {
        assert_eq!(prose("`a/b` (v1.2) is gone: it's so"), "`a/b` (v1.2) is gone: it's so");
        assert_eq!(prose("@all <b"), "&#64;&#8203;all &#60;&#8203;b");
        assert_eq!(prose("www.x `a``b` `c|d"), "www&#46;&#8203;x `a`&#8203;`b` <code>c&#124;d</code>");
        assert_eq!(block("", &["a ```".into()]), "````\na ```\n````\n\n");
    }
}
