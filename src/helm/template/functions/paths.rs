//! Sprig's functions of paths and URLs, after Go's `path` and `net/url`.

use percent_encoding::{AsciiSet, percent_decode_str, utf8_percent_encode};

use super::builtin::RESERVED;
use super::{Call, Table, function};
use crate::helm::template::error::failure;
use crate::helm::template::{Map, Result, Value};
use crate::snapshot::path::{clamp, file_name};

const IN_USER: &AsciiSet = &RESERVED.remove(b'$').remove(b'&').remove(b'+').remove(b',').remove(b';').remove(b'=');
const IN_PATH: &AsciiSet = &IN_USER.remove(b'/').remove(b':').remove(b'@');
const IN_FRAGMENT: &AsciiSet = &IN_PATH.remove(b'?').remove(b'!').remove(b'(').remove(b')').remove(b'*');

pub const FUNCTIONS: Table = &[
    function("base osBase", "s", |it| {
        Ok(match it.text(0).trim_end_matches('/') {
            "" => if it.text(0).is_empty() { "." } else { "/" }.into(),
            path => file_name(path).into(),
        })
    }),
    function("dir osDir", "s", |it| Ok(clean(&it.text(0)[..it.text(0).rfind('/').map_or(0, |at| at + 1)]).into())),
    function("clean osClean", "s", |it| Ok(clean(it.text(0)).into())),
    function("ext osExt", "s", |it| {
        let name = file_name(it.text(0));
        Ok(name.rfind('.').map_or("", |dot| &name[dot..]).into())
    }),
    function("isAbs osIsAbs", "s", |it| Ok(it.text(0).starts_with('/').into())),
    function("urlParse", "p", |it| {
        parse_url(it.text(0)).map(Value::from).ok_or_else(|| failure!("unable to parse url"))
    }),
    function("urlJoin", "m", join_url),
];

/// Go's `path.Clean` for a relative path: `..` stays only at the start.
pub fn clean_segments<'a>(segments: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut kept = Vec::new();
    for segment in segments {
        match segment {
            "" | "." => {}
            ".." if kept.last().is_some_and(|last| *last != "..") => _ = kept.pop(),
            _ => kept.push(segment),
        }
    }
    kept
}

fn clean(path: &str) -> String {
    match clean_segments(path.split('/')).join("/") {
        _ if path.starts_with('/') => format!("/{}", clamp(path)),
        cleaned if cleaned.is_empty() => ".".into(),
        cleaned => cleaned,
    }
}

fn decoded(text: &str) -> Option<String> {
    let is_escape =
        |rest: &str| rest.get(..2).is_some_and(|digits| digits.bytes().all(|byte| byte.is_ascii_hexdigit()));
    text.split('%').skip(1).all(is_escape).then(|| percent_decode_str(text).decode_utf8_lossy().into())
}

fn user_info(text: &str) -> Option<String> {
    let parts = text.splitn(2, ':').map(|part| Some(utf8_percent_encode(&decoded(part)?, IN_USER).to_string()));
    let is_valid = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._:~!$&'()*+,;=%@".contains(&byte));
    Some(parts.collect::<Option<Vec<_>>>().filter(|_| is_valid)?.join(":"))
}

/// The `url` crate follows the browsers, which refuse relative URLs and rewrite the rest.
fn parse_url(text: &str) -> Option<Map> {
    let cut = |text, mark| str::split_once(text, mark).unwrap_or((text, ""));
    let (text, fragment) = cut(text, '#');
    let is_scheme = |name: &str| {
        name.starts_with(|it: char| it.is_ascii_alphabetic())
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte))
    };
    let (scheme, rest) = text.split_once(':').filter(|(scheme, _)| is_scheme(scheme)).unwrap_or(("", text));
    let (rest, query) = cut(rest, '?');
    let (authority, path, opaque) = match rest.strip_prefix("//") {
        Some(rest) if !scheme.is_empty() || !rest.starts_with('/') => {
            let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
            (authority, path, "")
        }
        _ if !scheme.is_empty() && !rest.starts_with('/') => ("", "", rest),
        _ if cut(rest, '/').0.contains(':') => return None,
        _ => ("", rest, ""),
    };
    let (user, host) = authority.rsplit_once('@').unwrap_or(("", authority));
    let (name, port) = host.rsplit_once(':').filter(|_| !host.ends_with(']')).unwrap_or((host, ""));
    let is_valid =
        !text.contains(|it: char| it.is_ascii_control()) && !host.contains([' ', '\\', '^', '`', '{', '|', '}']);
    let entries = [
        ("scheme", scheme.to_ascii_lowercase()),
        ("host", decoded(host)?),
        ("hostname", decoded(name.strip_prefix('[').and_then(|it| it.strip_suffix(']')).unwrap_or(name))?),
        ("path", decoded(path)?),
        ("query", query.into()),
        ("opaque", opaque.into()),
        ("fragment", decoded(fragment)?),
        ("userinfo", user_info(user)?),
    ];
    (is_valid && port.bytes().all(|byte| byte.is_ascii_digit()))
        .then(|| entries.map(|(key, text)| (key, text.into())).into_iter().collect())
}

fn join_url(call: Call) -> Result {
    let part = |key| match call.map(0).get(key) {
        Some(Value::String(text)) => call.budget().steps(text.len()).map(|()| text),
        None => Ok("".into()),
        Some(_) => Err(failure!("the {key} of a URL must be a string")),
    };
    let (scheme, host, opaque) = (part("scheme")?, part("host")?, part("opaque")?);
    let path = utf8_percent_encode(&part("path")?, IN_PATH).to_string();
    let user = user_info(&part("userinfo")?).ok_or_else(|| failure!("unable to parse userinfo"))?;
    let given =
        |before, text: &str, after| if text.is_empty() { String::new() } else { [before, text, after].concat() };
    let mut url = given("", &scheme, ":") + &opaque;
    if opaque.is_empty() {
        if !host.is_empty() || !user.is_empty() || !(scheme.is_empty() || path.is_empty()) {
            url.extend(["//", &given("", &user, "@"), &host]);
        }
        let before_path = match path.split('/').next().unwrap_or_default() {
            first if !host.is_empty() && !first.is_empty() => "/",
            first if url.is_empty() && first.contains(':') => "./",
            _ => "",
        };
        url.extend([before_path, &path]);
    }
    let fragment = utf8_percent_encode(&part("fragment")?, IN_FRAGMENT).to_string();
    Ok((url + &given("?", &part("query")?, "") + &given("#", &fragment, "")).into())
}
