//! Regular expressions in Go's syntax, which differs from Rust's in its corners.

use regex_automata::meta::BuildError;
pub use regex_automata::meta::Regex;
use regex_automata::util::syntax;

/// What the texts to search are made of. Over all of Unicode, compiling one `.` takes a tenth of a typical chart's time.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Alphabet {
    Ascii,
    Unicode,
}

impl Alphabet {
    pub fn of<'a>(texts: impl IntoIterator<Item = &'a str>) -> Self {
        if texts.into_iter().all(str::is_ascii) { Self::Ascii } else { Self::Unicode }
    }
}

/// `limit` is for the bytes of the compiled form.
pub fn compile(pattern: &str, alphabet: Alphabet, limit: usize) -> Result<Regex, Box<BuildError>> {
    let pattern = translated(pattern);
    // A Unicode class holds ASCII letters, and `ſ` folds to one.
    let names_more = !pattern.is_ascii() || [r"\p", r"\P", r"\x"].iter().any(|escape| pattern.contains(escape));
    let is_unicode = alphabet == Alphabet::Unicode || names_more;
    // Most texts are short, so these would take longer to build than they save.
    let engines = Regex::config().auto_prefilter(false).onepass(false);
    Regex::builder()
        .syntax(syntax::Config::new().unicode(is_unicode).utf8(is_unicode))
        .configure(engines.nfa_size_limit(Some(limit)).utf8_empty(is_unicode))
        .build(&pattern)
        .map_err(Box::new)
}

/// In the syntax of the `regex` crate.
pub fn translated(pattern: &str) -> String {
    let (mut out, mut rest) = (String::with_capacity(pattern.len()), pattern);
    // Where the items of the open class start in `out`.
    let mut class = None;
    while let Some(character) = rest.chars().next() {
        rest = &rest[character.len_utf8()..];
        match (character, class) {
            ('\\', _) => rest = escape(rest, &mut out),
            ('[', None) => {
                let is_negated = rest.starts_with('^');
                out.push_str(if is_negated { "[^" } else { "[" });
                (rest, class) = (&rest[usize::from(is_negated)..], Some(out.len()));
            }
            ('[', Some(_)) if let Some((name, after)) = named_class(rest) => {
                out.extend(["[:", name, ":]"]);
                rest = after;
            }
            (']', Some(start)) if start < out.len() => {
                out.push(']');
                class = None;
            }
            // Rust has nested classes, and operators for sets.
            ('[' | ']' | '&' | '~', Some(_)) => out.extend(['\\', character]),
            ('-', Some(start))
                if start == out.len() || out.ends_with(":]") || (out.ends_with('-') && !out.ends_with("\\-")) =>
            {
                out.push_str("\\-");
            }
            // A brace that starts no repetition is itself, as in `${APP}`.
            ('{', None) if !starts_with_count(rest) => out.push_str("\\{"),
            _ => out.push(character),
        }
    }
    out
}

/// Translates what follows a backslash, and gives the rest.
fn escape<'a>(text: &'a str, out: &mut String) -> &'a str {
    let Some(character) = text.chars().next() else {
        out.push('\\');
        return text;
    };
    let rest = &text[character.len_utf8()..];
    // Go's classes are ASCII only, and its `\s` has no vertical tab.
    out.push_str(match character {
        'w' => "[[:word:]]",
        'W' => "[[:^word:]]",
        'd' => "[[:digit:]]",
        'D' => "[[:^digit:]]",
        's' => r"[\t\n\f\r ]",
        'S' => r"[^\t\n\f\r ]",
        'b' => r"(?-u:\b)",
        'B' => r"(?-u:\B)",
        // A lone digit other than 0 would be a backreference, which both refuse.
        '0'..='7' if character == '0' || rest.starts_with(|it: char| it.is_digit(8)) => {
            let (digits, rest) = text.split_at(text.chars().take(3).take_while(|it| it.is_digit(8)).count());
            out.push_str(&format!("\\x{{{:x}}}", u32::from_str_radix(digits, 8).unwrap_or_default()));
            return rest;
        }
        '<' => "<",
        '>' => ">",
        'Q' => {
            let (literal, rest) = rest.split_once("\\E").unwrap_or((rest, ""));
            out.push_str(&regex::escape(literal));
            return rest;
        }
        _ => {
            let takes_braces = matches!(character, 'p' | 'P' | 'x') && rest.starts_with('{');
            let (own, rest) = text.split_at(character.len_utf8() + usize::from(takes_braces));
            out.extend(["\\", own]);
            return rest;
        }
    });
    rest
}

/// The name in `:alpha:]`, and the rest.
fn named_class(text: &str) -> Option<(&str, &str)> {
    let text = text.strip_prefix(':')?;
    let (name, rest) = text.split_at(text.find(|it: char| !it.is_ascii_lowercase() && it != '^')?);
    Some((name, rest.strip_prefix(":]")?))
}

/// `2}`, `2,}` or `2,5}`.
fn starts_with_count(text: &str) -> bool {
    let is_digit = |character: char| character.is_ascii_digit();
    let rest = text.trim_start_matches(is_digit);
    rest.len() < text.len() && rest.strip_prefix(',').unwrap_or(rest).trim_start_matches(is_digit).starts_with('}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_rust_reads_otherwise_matches_as_in_go() {
        for (pattern, text) in [
            (r"\$\{A}{2}", "${A}}"),
            (r"[[\]&&~]+", "[]&~"),
            (r"[\w-.]+", "a-."),
            (r"[][:digit:]]+", "]1"),
            (r"\<\Q.*\E\>", "<.*>"),
            (r"\101\0[\060-\71]8", "A\098"),
            (r"é\Bé", "éé"),
            (r"-\Bé", "-é"),
            (r"\W\p{Greek}", "éα"),
            (r"\S[\s-]+", "\x0b -"),
        ] {
            let regex = compile(&format!("^{pattern}$"), Alphabet::of([text]), 1 << 20).unwrap();
            assert!(regex.is_match(text), "{pattern}");
        }
    }

    #[test]
    fn both_alphabets_find_the_same_in_ascii() {
        let parts: Vec<_> = r"a K s . [^a] [a-z] \W \S \D \b \B \pL \P{Lu} \x{17f} \xff \577 ſ (?i) (?s) * +? | ^ $ ()"
            .split(' ')
            .collect();
        let mut chance = fastrand::Rng::with_seed(1);
        for _ in 0..1000 {
            let pattern: String = (0..4).map(|_| parts[chance.usize(..parts.len())]).collect();
            let found = |alphabet| {
                let regex = compile(&pattern, alphabet, 1 << 22).ok()?;
                Some(Vec::from_iter(regex.find_iter("aKs k\nS-1aa")))
            };
            assert_eq!(found(Alphabet::Ascii), found(Alphabet::Unicode), "{pattern}");
        }
    }
}
