//! Flux's variable grammar: `${name}` and the shell's string operators, with `$$` for `$`.

use std::ops::Range;

use glob::Pattern;

use crate::limits;
use crate::render::has_variable;

pub enum Binding<'a> {
    Known(&'a str),
    Unset,
    /// It has a value that cannot be read here.
    Hidden,
    /// It may have a value in the cluster. A default is taken at its word.
    Unknown,
}

/// Looks a variable up. The flag says whether the expression has a default.
pub type Lookup<'a, 'v> = &'a mut dyn FnMut(&str, bool) -> Binding<'v>;

const UNCLOSED: &str = "a `${` is not closed where Flux expects it; write `$${` for a literal one";
const MALFORMED: &str = "Flux cannot read a `${...}` here; write `$${` for a literal one";
const TOO_LARGE: &str = "substitution nests or grows past the limit";

pub struct Expansion<'t> {
    pub text: String,
    /// Each variable that an operator cut, recased or edited, with the part of `text` that it went into.
    pub reshaped: Vec<(&'t str, Range<usize>)>,
}

/// An expression whose value cannot be known stays as it is written.
pub fn substitute<'t>(text: &'t str, lookup: Lookup) -> Result<Expansion<'t>, &'static str> {
    let mut parser = Parser { rest: text, lookup, depth: 0, has_variable: false, reshaped: Vec::new() };
    let mut reshaped = Vec::new();
    let mut output = String::with_capacity(text.len());
    while let Some(dollar) = parser.rest.find('$') {
        output.push_str(&parser.rest[..dollar]);
        parser.rest = &parser.rest[dollar..];
        if parser.rest.starts_with("${") {
            let written = parser.rest;
            parser.has_variable = false;
            let value = parser.expression()?;
            let (part, is_known) = (output.len()..output.len() + value.len(), !parser.has_variable);
            reshaped.extend(parser.reshaped.drain(..).filter(|_| is_known).map(|name| (name, part.clone())));
            output.push_str(if parser.has_variable { &written[..written.len() - parser.rest.len()] } else { &value });
            within_limit(output.len().saturating_sub(text.len()))?;
        } else {
            parser.take(&["$$", "$"]);
            output.push('$');
        }
    }
    Ok(Expansion { text: output + parser.rest, reshaped })
}

fn within_limit(bytes: usize) -> Result<(), &'static str> {
    if bytes > limits::SUBSTITUTED_BYTES { Err(TOO_LARGE) } else { Ok(()) }
}

struct Parser<'t, 'a, 'v> {
    rest: &'t str,
    lookup: Lookup<'a, 'v>,
    depth: usize,
    has_variable: bool,
    reshaped: Vec<&'t str>,
}

const DEFAULTS: [&str; 5] = [":=", ":-", ":?", ":+", "="];
const OTHERS: [&str; 15] = [":", ",,", "^^", ",^", "^,", ",", "^", "//", "/#", "/%", "/", "##", "#", "%%", "%"];

impl Parser<'_, '_, '_> {
    fn take(&mut self, choices: &[&'static str]) -> Option<&'static str> {
        let choice = choices.iter().find(|choice| self.rest.starts_with(**choice))?;
        self.rest = &self.rest[choice.len()..];
        Some(choice)
    }

    fn expression(&mut self) -> Result<String, &'static str> {
        self.depth += 1;
        if self.depth > limits::YAML_DEPTH {
            return Err(TOO_LARGE);
        }
        let wants_length = self.take(&["${#", "${"]) == Some("${#");
        let name;
        (name, self.rest) =
            self.rest.split_at(self.rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(self.rest.len()));
        if name.is_empty() {
            return Err(MALFORMED);
        }
        let operator =
            if wants_length { "" } else { self.take(&DEFAULTS).or_else(|| self.take(&OTHERS)).unwrap_or("") };
        let (first, second) = self.arguments(operator)?;
        self.take(&["}"]).ok_or(UNCLOSED)?;
        self.depth -= 1;

        let has_default = DEFAULTS.contains(&operator);
        let value = match (self.lookup)(name, has_default) {
            Binding::Known(value) => value,
            Binding::Unset => "",
            Binding::Unknown if has_default => "",
            Binding::Unknown | Binding::Hidden => {
                self.has_variable = true;
                ""
            }
        };
        // A value that an outer owner could not fill in cannot be cut or recased either.
        self.has_variable |= has_variable(value) && (wants_length || OTHERS.contains(&operator));
        within_limit(second.as_ref().map_or(0, |it| it.len().saturating_mul(value.matches(first.as_str()).count())))?;
        self.reshaped.extend(OTHERS.contains(&operator).then_some(name));
        Ok(if wants_length { value.len().to_string() } else { apply(operator, value, &first, second.as_deref()) })
    }

    fn arguments(&mut self, operator: &str) -> Result<(String, Option<String>), &'static str> {
        Ok(match operator {
            ":" => {
                let offset = self.argument(&[':', '}'], false)?;
                (offset, if self.take(&[":"]).is_some() { Some(self.argument(&['}'], false)?) } else { None })
            }
            "#" | "##" | "%" | "%%" => (self.argument(&['}'], false)?, None),
            "/" | "//" | "/#" | "/%" => {
                let pattern = self.argument(&['/'], true)?;
                self.rest = self.rest.strip_prefix('/').ok_or(MALFORMED)?.trim_start_matches('/');
                (pattern, if self.rest.starts_with('}') { None } else { Some(self.argument(&['}'], true)?) })
            }
            _ if DEFAULTS.contains(&operator) => {
                let mut default = String::new();
                while !self.rest.starts_with('}') {
                    default += &self.argument(&['}'], false)?;
                    within_limit(default.len())?;
                }
                (default, None)
            }
            _ => (String::new(), None),
        })
    }

    /// One nested expression, or text up to one of `ends`.
    fn argument(&mut self, ends: &[char], has_escapes: bool) -> Result<String, &'static str> {
        if self.rest.starts_with("${") {
            return self.expression();
        }
        let mut text = String::new();
        loop {
            if has_escapes && let Some(escape) = self.take(&["$$", "\\/", "\\\\"]) {
                text.push_str(&escape[1..]);
                continue;
            }
            match self.rest.chars().next() {
                None => return Err(UNCLOSED),
                Some(next) if ends.contains(&next) || self.rest.starts_with("${") => break,
                Some(next) => {
                    text.push(next);
                    self.rest = &self.rest[next.len_utf8()..];
                }
            }
        }
        if text.is_empty() { Err(MALFORMED) } else { Ok(text) }
    }
}

fn apply(operator: &str, value: &str, first: &str, second: Option<&str>) -> String {
    let (head, tail) = value.split_at(value.chars().next().map_or(0, char::len_utf8));
    let replaced = match (operator, second) {
        (",", _) => Some(head.to_lowercase() + tail),
        ("^", _) => Some(head.to_uppercase() + tail),
        (",,", _) => Some(value.to_lowercase()),
        ("^^", _) => Some(value.to_uppercase()),
        (":", length) => substring(value, first, length),
        ("/", with) => Some(value.replacen(first, with.unwrap_or(""), 1)),
        ("//", with) => Some(value.replace(first, with.unwrap_or(""))),
        ("/#", Some(with)) => value.strip_prefix(first).map(|rest| [with, rest].concat()),
        ("/%", Some(with)) => value.strip_suffix(first).map(|rest| [rest, with].concat()),
        ("#" | "##" | "%" | "%%", _) => trim(operator, value, first).map(str::to_owned),
        _ => (value.is_empty() && DEFAULTS.contains(&operator)).then(|| first.to_owned()),
    };
    replaced.unwrap_or_else(|| value.to_owned())
}

fn substring(value: &str, offset: &str, length: Option<&str>) -> Option<String> {
    let (offset, size) = (offset.parse::<i64>().ok()?, value.len() as i64);
    let start = if offset < 0 { size.saturating_add(offset) } else { offset }.clamp(0, size);
    let end = length.map_or(Some(size), |length| Some(start.saturating_add(length.parse().ok()?)))?.clamp(start, size);
    Some(String::from_utf8_lossy(&value.as_bytes()[start as usize..end as usize]).into_owned())
}

/// Removes the shortest or longest start or end that matches, unless that is empty.
fn trim<'a>(operator: &str, value: &'a str, pattern: &str) -> Option<&'a str> {
    let from_start = operator.starts_with('#');
    // Flux matches an end by reversing the pattern, which leaves a class malformed.
    if !from_start && pattern.contains('[') {
        return None;
    }
    // Go negates a class with `^`. Each cut is matched on its own, which is too slow for more than a name or a URL.
    let written = pattern.replace("**", "*").replace("[^", "[!");
    let pattern = Pattern::new(&written).ok().filter(|_| value.len() * pattern.len() <= 1 << 16)?;
    let cuts = (0..=value.len()).filter_map(|cut| value.split_at_checked(cut));
    let parts = cuts.map(|(start, end)| if from_start { (start, end) } else { (end, start) });
    let rests = parts.filter(|(removed, _)| !removed.is_empty() && pattern.matches(removed)).map(|(_, rest)| rest);
    if operator.len() == 2 { rests.min_by_key(|rest| rest.len()) } else { rests.max_by_key(|rest| rest.len()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(text: &str) -> Result<String, &'static str> {
        substitute(text, &mut |name, _| match name {
            "v" => Binding::Known("aa.Bb.cc"),
            "hidden" => Binding::Hidden,
            "unknown" => Binding::Unknown,
            _ => Binding::Unset,
        })
        .map(|expansion| expansion.text)
    }

    #[test]
    fn every_operator() {
        for (text, expected) in [
            ("${v} $v $$ $${v} $$${v}", "aa.Bb.cc $v $ ${v} $aa.Bb.cc"),
            ("${#v} ${v^} ${v^^} ${v,,}", "8 Aa.Bb.cc AA.BB.CC aa.bb.cc"),
            ("${v:3} ${v:3:2} ${v:99} ${v:x}", "Bb.cc Bb  aa.Bb.cc"),
            ("${v#*.} ${v##*.} ${v%.*} ${v%%.*}", "Bb.cc cc aa.Bb aa"),
            ("${v#[^b]a} ${v%[a-c]}", ".Bb.cc aa.Bb.cc"),
            ("${v/./-} ${v//./\\/} ${v/#aa/x} ${v/%cc/x} ${v//./}", "aa-Bb.cc aa/Bb/cc x.Bb.cc aa.Bb.x aaBbcc"),
            ("[${no}] ${no:=a} ${no:-a${v:0:1}b} ${no=a} ${v:=a} ${no:+a}", "[] a aab a aa.Bb.cc a"),
            (
                "${hidden:=a} ${unknown^^} ${unknown:=a} ${no:=${hidden}}",
                "${hidden:=a} ${unknown^^} a ${no:=${hidden}}",
            ),
        ] {
            assert_eq!(run(text).as_deref(), Ok(expected));
        }
    }

    #[test]
    fn what_flux_refuses_is_refused() {
        for text in ["${", "${}", "${v", "${v-a}", "${v[@]}", "${v/a}", "${v:}", "${v#}", &"${v:=".repeat(10_000)] {
            assert!(run(text).is_err(), "{text}");
        }
    }
}
