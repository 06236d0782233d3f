//! Sprig's functions of strings, paths and patterns.

use gotmpl::{Result, TemplateError, Value};
use regex::{Regex, RegexBuilder};

use super::budget::{STEP, charge};
use super::functions::Table;
use super::value::{Arguments, Map, printed};
use crate::render::is_symbolic;
use crate::snapshot::path;

const REGEX_BYTES: usize = 1 << 20;
/// Compiling a pattern takes about as long as this many steps.
const REGEX_STEPS: usize = 200;

pub const FUNCTIONS: Table = &[
    ("lower", |it| Ok(it.text(0)?.to_lowercase().into())),
    ("upper", |it| Ok(it.text(0)?.to_uppercase().into())),
    ("title", |it| Ok(title(it.text(0)?).into())),
    ("trim", |it| Ok(it.text(0)?.trim().into())),
    ("trimAll", |it| it.text(0).and_then(|set| Ok(it.text(1)?.trim_matches(|c| set.contains(c)).into()))),
    ("trimPrefix", |it| Ok(it.text(1)?.strip_prefix(it.text(0)?).unwrap_or(it.text(1)?).into())),
    ("trimSuffix", |it| Ok(it.text(1)?.strip_suffix(it.text(0)?).unwrap_or(it.text(1)?).into())),
    ("nospace", |it| Ok(it.text(0)?.split_whitespace().collect::<String>().into())),
    ("contains", |it| Ok(Value::Bool(it.text(1)?.contains(it.text(0)?)))),
    ("hasPrefix", |it| Ok(Value::Bool(it.text(1)?.starts_with(it.text(0)?)))),
    ("hasSuffix", |it| Ok(Value::Bool(it.text(1)?.ends_with(it.text(0)?)))),
    ("replace", |it| replace(it.text(2)?, it.text(0)?, it.text(1)?).map(Value::from)),
    ("repeat", |it| repeat(it.text(1)?, it.count(0)?).map(Value::from)),
    ("indent", |it| indent(it).map(Value::from)),
    ("nindent", |it| Ok(format!("\n{}", indent(it)?).into())),
    ("trunc", |it| {
        let (length, text) = (it.int(0)?, it.text(1)?);
        Ok(if length < 0 { cut(text, text.len() as i64 + length, -1) } else { cut(text, 0, length) })
    }),
    ("substr", |it| Ok(cut(it.text(2)?, it.int(0)?, it.int(1)?))),
    ("quote", |it| joined(it.0, " ", |text| serde_json::Value::from(text).to_string())),
    ("squote", |it| joined(it.0, " ", |text| format!("'{text}'"))),
    ("cat", |it| joined(it.0, " ", |text| text)),
    ("join", |it| joined(it.list(1).unwrap_or(it.rest(1)), it.text(0)?, |text| text)),
    ("splitList", |it| list(it.text(1)?.split(it.text(0)?))),
    ("split", |it| numbered(it.text(1)?.split(it.text(0)?))),
    ("splitn", |it| numbered(it.text(2)?.splitn(it.count(1)?, it.text(0)?))),
    ("base", |it| Ok(path::display(path::file_name(it.text(0)?.trim_end_matches('/'))).into())),
    ("dir", |it| Ok(path::display(path::parent(it.text(0)?)).into())),
    ("ext", |it| it.text(0).map(path::file_name).map(|name| name.rfind('.').map_or("", |dot| &name[dot..]).into())),
    ("regexMatch mustRegexMatch", |it| Ok(Value::Bool(regex(it)?.is_match(it.text(1)?)))),
    ("regexFind mustRegexFind", |it| Ok(regex(it)?.find(it.text(1)?).map_or("", |found| found.as_str()).into())),
    ("regexFindAll", |it| list(regex(it)?.find_iter(it.text(1)?).map(|found| found.as_str()).take(most(it)?))),
    ("regexSplit", |it| list(regex(it)?.splitn(it.text(1)?, most(it)?))),
    ("regexReplaceAll mustRegexReplaceAll", |it| regex_replace(it, it.text(2)?)),
    ("regexReplaceAllLiteral", |it| regex_replace(it, &it.text(2)?.replace('$', "$$"))),
];

/// Argo CD's way of making a name fit for an object. A value that only the cluster knows stays as it is.
pub fn dns_name(text: &str) -> String {
    if is_symbolic(text) {
        return text.into();
    }
    let fit = |c: char| if c.is_ascii_alphanumeric() || c == '.' { c.to_ascii_lowercase() } else { '-' };
    text.chars().map(fit).take(253).collect::<String>().trim_matches(['-', '.']).into()
}

pub fn slug(text: &str, most: usize, keeps_words: bool) -> Result<Value> {
    if is_symbolic(text) {
        return Ok(text.into());
    }
    // Other letters are transliterated, from tables that are not here.
    if !text.is_ascii() {
        return Err(TemplateError::UndefinedFunction("slugify".into()));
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

fn title(text: &str) -> String {
    let before = std::iter::once(' ').chain(text.chars());
    let is_in_word = |before: char| before.is_alphanumeric() || before == '_';
    text.chars().zip(before).map(|(c, before)| if is_in_word(before) { c } else { c.to_ascii_uppercase() }).collect()
}

/// Bytes from `start` to `end`, or to the text's end if that is negative.
fn cut(text: &str, start: i64, end: i64) -> Value {
    let end = text.floor_char_boundary(end.try_into().unwrap_or(usize::MAX));
    text.get(text.floor_char_boundary(start.try_into().unwrap_or(0))..end).unwrap_or_default().into()
}

fn repeat(text: &str, count: usize) -> Result<String> {
    charge(count.saturating_mul(text.len().max(1))).map(|()| text.repeat(count))
}

fn replace(text: &str, old: &str, new: &str) -> Result<String> {
    charge(text.matches(old).count().saturating_mul(new.len())).map(|()| text.replace(old, new))
}

fn indent(arguments: Arguments) -> Result<String> {
    let padding = repeat(" ", arguments.count(0)?)?;
    replace(arguments.text(1)?, "\n", &format!("\n{padding}")).map(|text| padding + &text)
}

fn joined(values: &[Value], separator: &str, wrap: fn(String) -> String) -> Result<Value> {
    charge(values.len().saturating_mul(separator.len()))?;
    let parts = values.iter().filter(|value| !matches!(value, Value::Nil)).map(|value| printed(value).map(wrap));
    Ok(parts.collect::<Result<Vec<_>>>()?.join(separator).into())
}

fn list<'a>(parts: impl Iterator<Item = &'a str>) -> Result<Value> {
    parts.map(|part| charge(STEP).map(|()| part.into())).collect::<Result<Vec<Value>>>().map(Value::from)
}

fn numbered<'a>(parts: impl Iterator<Item = &'a str>) -> Result<Value> {
    let entry = |(position, part): (usize, &str)| charge(STEP).map(|()| (format!("_{position}").into(), part.into()));
    parts.enumerate().map(entry).collect::<Result<Map>>().map(Value::from)
}

fn regex(arguments: Arguments) -> Result<Regex> {
    let pattern = arguments.text(0)?;
    charge((REGEX_STEPS * STEP + arguments.text(1)?.len()).saturating_mul(pattern.len().div_ceil(8)))?;
    // Go's syntax differs in corners, so a pattern that is refused here may be fine there.
    let built = RegexBuilder::new(pattern).size_limit(REGEX_BYTES).build();
    built.map_err(|_| TemplateError::UndefinedFunction("regexMatch".into()))
}

/// How many matches are asked for. A negative number is all.
fn most(arguments: Arguments) -> Result<usize> {
    Ok(arguments.int(2)?.try_into().unwrap_or(usize::MAX))
}

fn regex_replace(arguments: Arguments, replacement: &str) -> Result<Value> {
    let text = arguments.text(1)?;
    charge((text.len() + 1).saturating_mul(replacement.len()))?;
    Ok((*regex(arguments)?.replace_all(text, replacement)).into())
}
