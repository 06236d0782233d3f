//! Words, and repository text made safe to print.

use std::borrow::Cow;

use super::prelude::*;
use crate::manifest::LOG_COMMANDS;

/// Repository text made safe for one line of a terminal or a CI log.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_command = text.trim_start().starts_with("::");
    let safe = escaped(text, is_unprintable, |character, out| out.extend(character.escape_default()));
    if is_command { safe.replacen("::", "\\::", 1).into() } else { safe }
}

/// Indented JSON that is also safe in a terminal or a CI log. It reads back as the same data.
pub fn to_json(value: &impl serde::Serialize) -> String {
    let json = serde_json::to_string_pretty(value).expect("reports have only strings for keys");
    let is_unsafe = |character| character != '\n' && is_unprintable(character);
    let safe = escaped(&json, is_unsafe, |character, out| _ = write!(out, "\\u{:04x}", u32::from(character)));
    safe.into_owned() + "\n"
}

/// Passes to `escape` each unsafe character, and the bracket of each log command.
fn escaped(text: &str, is_unsafe: impl Fn(char) -> bool, escape: impl Fn(char, &mut String)) -> Cow<'_, str> {
    let mut out = String::new();
    let mut done = 0;
    for (at, character) in text.char_indices() {
        let is_command = character == '[' && LOG_COMMANDS.iter().any(|command| text[..=at].ends_with(command));
        if is_command || is_unsafe(character) {
            out.push_str(&text[done..at]);
            if is_command {
                out.push_str("\\u005b")
            } else {
                escape(character, &mut out)
            }
            done = at + character.len_utf8();
        }
    }
    if done == 0 { text.into() } else { (out + &text[done..]).into() }
}

/// Controls, line separators, marks that reorder text, and what XML cannot hold.
fn is_unprintable(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

/// At most `limit` characters of `text`, the last of them an ellipsis if there were more.
pub fn clipped(text: &str, limit: usize) -> Cow<'_, str> {
    let mut rest = text.char_indices().skip(limit.saturating_sub(1));
    match (rest.next(), rest.next()) {
        (Some((end, _)), Some(_)) => format!("{}…", &text[..end]).into(),
        _ => text.into(),
    }
}

/// As in `1 chart` and `2 repositories`.
pub fn count(number: usize, noun: &str) -> String {
    match noun.strip_suffix('y').filter(|stem| !stem.ends_with(['a', 'e', 'o'])) {
        _ if number == 1 => format!("1 {noun}"),
        Some(stem) => format!("{number} {stem}ies"),
        None if noun.ends_with('s') => format!("{number} {noun}es"),
        None => format!("{number} {noun}s"),
    }
}

/// `text` with a full stop, unless it is ended already.
pub fn sentence(text: &str) -> String {
    format!("{text}{}", if text.ends_with(['.', '?']) { "" } else { "." })
}

/// The first items, and how many are left out. One more item takes no more room than saying so would.
pub fn shortened<T>(items: &[T], limit: usize) -> (&[T], usize) {
    if items.len() <= limit + 1 { (items, 0) } else { (&items[..limit], items.len() - limit) }
}

/// The first texts, as many as fit in `bytes` together.
pub fn fitting(texts: impl Iterator<Item = String>, bytes: usize) -> Vec<String> {
    let fit = |left: &mut usize, text: String| {
        *left = left.checked_sub(text.len())?;
        Some(text)
    };
    texts.scan(bytes, fit).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_text_can_command_a_terminal_or_a_runner() {
        let pieces =
            [" ", "\t", "\n", "\r", ":", "::", "#", "##", "vso", "[", "\u{1b}", "\u{9b}", "\u{202e}", "\\", "é"];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let text: String = (0..random.usize(1..7)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let (line, json) = (printable(&text), to_json(&text));
            for safe in [&line, json.trim_end()] {
                assert!(!safe.contains(is_unprintable) && !safe.trim_start().starts_with("::"), "{safe:?}");
                assert!(!LOG_COMMANDS.iter().any(|command| safe.contains(command)), "{safe:?}");
            }
            assert_eq!(serde_json::from_str::<String>(&json).unwrap(), text);
        }
    }

    #[test]
    fn ordinary_text_is_left_alone() {
        assert_eq!(printable("ClusterRole/system::café [x] ## y"), "ClusterRole/system::café [x] ## y");
        assert_eq!([clipped("café", 4), clipped("cafés", 4)], ["café", "caf…"]);
    }
}
