//! Sprig's changes of case.

use super::{Call, Table, deriving};
use crate::helm::template::{Result, Value};

pub const FUNCTIONS: Table = &[
    deriving("lower", "s", |it| mapped(it, |_, own| lower(own))),
    deriving("upper", "s", |it| mapped(it, |_, own| upper(own))),
    deriving("swapcase", "s", |it| mapped(it, |_, own| if own.is_uppercase() { lower(own) } else { upper(own) })),
    deriving("untitle", "s", |it| mapped(it, |before, own| if before.is_whitespace() { lower(own) } else { own })),
    deriving("title", "s", |it| {
        let separates = |it: char| if it.is_ascii() { !it.is_alphanumeric() && it != '_' } else { it.is_whitespace() };
        mapped(it, |before, own| if separates(before) { upper(own) } else { own })
    }),
    deriving("camelcase", "p", |it| Ok(camel_case(it.text(0)).into())),
    deriving("snakecase", "p", |it| connected(it, '_')),
    deriving("kebabcase", "p", |it| connected(it, '-')),
];

/// Go maps one character to one.
fn lower(character: char) -> char {
    character.to_lowercase().next().unwrap_or(character)
}

fn upper(character: char) -> char {
    let mut upper = character.to_uppercase();
    if upper.len() == 1 { upper.next().unwrap_or(character) } else { character }
}

/// `change` gets each character with the one before it.
fn mapped(call: Call, change: impl Fn(char, char) -> char) -> Result {
    call.budget().bytes(4 * call.text(0).len())?;
    let mut before = ' ';
    Ok(call.text(0).chars().map(|own| change(std::mem::replace(&mut before, own), own)).collect::<String>().into())
}

fn is_connector(character: char) -> bool {
    matches!(character, '-' | '_') || character.is_whitespace()
}

fn camel_case(text: &str) -> String {
    let words = text.trim_start_matches(is_connector);
    let mut out = text[..text.len() - words.len()].to_owned();
    if words.is_empty() {
        // xstrings repeats the last character of a text that has no word.
        out.extend(text.chars().last());
    }
    let (mut characters, mut starts_word, mut is_in_capitals) = (words.chars().peekable(), true, false);
    while let Some(own) = characters.next() {
        if is_connector(own) {
            (starts_word, is_in_capitals) = (true, false);
            out.extend(characters.peek().is_none_or(|next| is_connector(*next)).then_some(own));
        } else if std::mem::take(&mut starts_word) {
            is_in_capitals = own.is_uppercase();
            out.push(upper(own));
        } else {
            is_in_capitals &= own.is_uppercase();
            out.push(if is_in_capitals { lower(own) } else { own });
        }
    }
    out
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Connector,
    Punctuation,
    Capital,
    Letter,
    Digit,
    Other,
}

fn class(character: char) -> Class {
    match character {
        _ if is_connector(character) => Class::Connector,
        _ if character.is_ascii_punctuation() && !"$+<=>^`|~".contains(character) => Class::Punctuation,
        _ if character.is_uppercase() => Class::Capital,
        _ if character.is_lowercase() => Class::Letter,
        _ if character.is_numeric() => Class::Digit,
        _ => Class::Other,
    }
}

/// Runs of one class, except that a capital goes with the small letters after it.
fn words(mut text: &str) -> Vec<(Class, &str)> {
    let mut words = Vec::new();
    while let Some(first) = text.chars().next().map(class) {
        let run = |text: &str, wanted| text.find(|it| class(it) != wanted).unwrap_or(text.len());
        let mut end = run(text, first);
        if first == Class::Capital && text[end..].starts_with(|it| class(it) == Class::Letter) {
            let last = text.floor_char_boundary(end - 1);
            end = if last > 0 { last } else { end + run(&text[end..], Class::Letter) };
        }
        words.push((first, &text[..end]));
        text = &text[end..];
    }
    words
}

/// A number stays with the word before it, unless small letters follow: `http2_xx`, but `http_2xx`.
fn connected(call: Call, connector: char) -> Result {
    use Class::{Connector, Digit, Letter, Punctuation};
    call.budget().steps(call.text(0).len())?;
    let (words, mut out, mut is_after_number) = (words(call.text(0)), String::new(), false);
    for (position, (own, word)) in words.iter().enumerate() {
        let before = position.checked_sub(1).map_or(Connector, |before| words[before].0);
        let has_letters_next = words.get(position + 1).is_some_and(|next| next.0 == Letter);
        let is_apart = match (before, own) {
            (Connector | Punctuation, _) | (_, Connector | Punctuation) => false,
            (_, Letter | Digit) if is_after_number => false,
            (_, Digit) => has_letters_next,
            _ => true,
        };
        is_after_number = *own == Digit || (is_after_number && *own == Letter);
        out.extend(is_apart.then_some(connector));
        out.extend(word.chars().map(|it| if *own == Connector { connector } else { lower(it) }));
    }
    Ok(Value::from(out))
}
