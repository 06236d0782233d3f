//! Sprig's regular expressions, and the globs of `.Files`.

use std::cell::RefCell;
use std::rc::Rc;

use ecow::{EcoString, eco_format};
use foldhash::HashMap;

use super::{Call, Table, deriving, function};
use crate::go_regex::{self, Alphabet, Regex};
use crate::helm::template::error::failure;
use crate::helm::template::{Error, ErrorKind, ListType, Result, Value};
use crate::limits;

/// Compiled patterns that a thread keeps.
const CACHED_PATTERNS: usize = 256;
/// Compiling a pattern takes about as long as this many steps.
const COMPILE_STEPS: usize = 2_000;

type Compiled = HashMap<(EcoString, Alphabet), Option<Rc<Regex>>>;

pub const FUNCTIONS: Table = &[
    function("regexMatch", "ss", |it| Ok(searching(it)?.is_some_and(|regex| regex.is_match(it.text(1))).into())),
    function("mustRegexMatch", "ss", |it| Ok(regex(it)?.is_match(it.text(1)).into())),
    deriving("regexFind mustRegexFind", "ss", |it| {
        Ok(regex(it)?.find(it.text(1)).map_or("", |found| &it.text(1)[found.range()]).into())
    }),
    deriving("regexFindAll mustRegexFindAll", "ssi", |it| {
        let found =
            it.strings(regex(it)?.find_iter(it.text(1)).map(|found| &it.text(1)[found.range()]).take(most(it)))?;
        Ok(if found.is_true() { found } else { Value::list(ListType::Nil, []) })
    }),
    deriving("regexReplaceAll mustRegexReplaceAll", "sss", |it| replaced(it, it.text(2))),
    deriving("regexReplaceAllLiteral mustRegexReplaceAllLiteral", "sss", |it| {
        replaced(it, &it.text(2).replace('$', "$$"))
    }),
    deriving("regexSplit mustRegexSplit", "ssi", split),
    deriving("regexQuoteMeta", "p", |it| {
        let escaped = |it: char| r"\.+*?()|[]{}^$".contains(it).then_some('\\').into_iter().chain([it]);
        Ok(it.text(0).chars().flat_map(escaped).collect::<String>().into())
    }),
];

/// `None` if Go refuses the pattern too.
fn compiled(pattern: &str, alphabet: Alphabet, call: Call) -> Result<Option<Rc<Regex>>> {
    thread_local! {
        static KNOWN: RefCell<Compiled> = RefCell::default();
    }
    // The charge must not depend on what this thread has met before.
    let key = (EcoString::from(pattern), alphabet);
    let is_new = call.executor.patterns.borrow_mut().insert(key.clone());
    call.budget().steps(if is_new { COMPILE_STEPS * (1 + pattern.len() / 4) } else { 16 })?;
    if let Some(known) = KNOWN.with_borrow(|known| known.get(&key).cloned()) {
        return Ok(known);
    }
    let regex = match go_regex::compile(pattern, alphabet, limits::TEMPLATE_REGEX_BYTES) {
        Err(error) if let Some(limit) = error.size_limit() => {
            let message = eco_format!("a regular expression is larger than the limit of {limit} bytes once compiled");
            return Err(Error::new(ErrorKind::Limit, message));
        }
        regex => regex.ok().map(Rc::new),
    };
    KNOWN.with_borrow_mut(|known| {
        if known.len() == CACHED_PATTERNS {
            known.clear();
        }
        known.insert(key, regex.clone());
    });
    Ok(regex)
}

/// The first argument, compiled to search the second.
fn searching(call: Call) -> Result<Option<Rc<Regex>>> {
    call.budget().bytes(call.text(1).len().saturating_mul(1 + call.text(0).len() / 4))?;
    compiled(call.text(0), Alphabet::of([call.text(1)]), call)
}

fn regex(call: Call) -> Result<Rc<Regex>> {
    searching(call)?.ok_or_else(|| failure!("error parsing regexp"))
}

/// How many matches are asked for. A negative number is all.
fn most(call: Call) -> usize {
    call.int(2).try_into().unwrap_or(usize::MAX)
}

fn replaced(call: Call, replacement: &str) -> Result {
    let (text, mut out, mut written) = (call.text(1), String::new(), 0);
    let references = replacement.matches('$').count();
    for captures in regex(call)?.captures_iter(text) {
        let Some(found) = captures.get_match() else { continue };
        call.budget().bytes(128 + replacement.len() + references.saturating_mul(found.len()))?;
        out.push_str(&text[written..found.start()]);
        captures.interpolate_string_into(text, replacement, &mut out);
        written = found.end();
    }
    Ok((out + &text[written..]).into())
}

/// An empty match at either end of the text cuts nothing off.
fn split(call: Call) -> Result {
    let (regex, text, most) = (regex(call)?, call.text(1), most(call));
    if most == 0 {
        return Ok(Value::list(ListType::Nil, []));
    }
    let (mut parts, mut start, mut end) = (Vec::new(), 0, 0);
    for found in regex.find_iter(text).take(most) {
        call.budget().steps(4)?;
        if parts.len() == most - 1 {
            break;
        }
        parts.extend((found.end() > 0).then(|| &text[start..found.start()]));
        (start, end) = (found.end(), found.start());
    }
    parts.extend((end < text.len() || (text.is_empty() && !call.text(0).is_empty())).then(|| &text[start..]));
    call.strings(parts)
}

/// gobwas/glob: `*` and `?` stop at `/`, `**` does not, and `{a,b}` is a choice. `None` if it is malformed.
pub fn glob(pattern: &str, alphabet: Alphabet, call: Call) -> Result<Option<Rc<Regex>>> {
    let (mut regex, mut characters) = (String::from("(?s)^"), pattern.chars().peekable());
    let (mut choices, mut is_in_class) = (0, false);
    while let Some(character) = characters.next() {
        let literal = |character: char| regex::escape(character.encode_utf8(&mut [0; 4]));
        let (part, opened) = match character {
            '\\' => (characters.next().map(literal).unwrap_or_default(), 0),
            '-' | ']' if is_in_class => (character.into(), 0),
            _ if is_in_class => (literal(character), 0),
            '[' => (if characters.next_if_eq(&'!').is_some() { "[^" } else { "[" }.into(), 0),
            '*' => (if characters.next_if_eq(&'*').is_some() { ".*" } else { "[^/]*" }.into(), 0),
            '?' => ("[^/]".into(), 0),
            '{' => ("(?:".into(), 1),
            ',' if choices > 0 => ("|".into(), 0),
            '}' if choices > 0 => (")".into(), -1),
            _ => (literal(character), 0),
        };
        regex += &part;
        choices += opened;
        is_in_class = if is_in_class { character != ']' } else { character == '[' };
    }
    compiled(&(regex + "$"), alphabet, call)
}
