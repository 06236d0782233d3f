//! The controllers' own ways of making a name.

use crate::helm::template::{Error, ErrorKind, Result};
use crate::render::has_variable;

/// Argo CD's way of making a name fit for an object. A value that only the cluster knows stays as it is.
pub fn dns_name(text: &str) -> String {
    if has_variable(text) {
        return text.into();
    }
    let fit = |c: char| if c.is_ascii_alphanumeric() || c == '.' { c.to_ascii_lowercase() } else { '-' };
    text.chars().map(fit).take(253).collect::<String>().trim_matches(['-', '.']).into()
}

pub fn slug(text: &str, most: usize, keeps_words: bool) -> Result {
    if has_variable(text) {
        return Ok(text.into());
    }
    // Other letters are transliterated, from tables that are not here.
    if !text.is_ascii() {
        return Err(Error::new(ErrorKind::UnknownFunction("slugify".into()), "the text is not ASCII"));
    }
    let text = text.to_ascii_lowercase().replace('&', "and").replace('@', "at").replace(['"', '\''], "");
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty());
    let slug = words.collect::<Vec<_>>().join("-");
    let slug = slug.trim_matches(['-', '_']);
    if most == 0 || slug.len() <= most {
        return Ok(slug.into());
    }
    Ok(slug[..slug[..=most].rfind('-').filter(|_| keeps_words).unwrap_or(most)].into())
}
