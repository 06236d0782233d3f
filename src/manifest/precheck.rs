//! What Go's readers do with a text, or refuse in it, before they parse it.

use super::{Fault, Span};

const BLOCK: usize = 64;

pub(super) struct Findings {
    pub tabs: usize,
    /// NEL, LS or PS, which end a line in YAML 1.1.
    pub has_odd_breaks: bool,
}

/// Refuses a text that could hold too many tokens. Both parsers may gather them all before they yield a node.
pub(super) fn bound(text: &str, limit: usize, what: &str, start: Span) -> Result<(), Fault> {
    let is_mark = |byte: &u8| {
        matches!(byte, b'\n' | b'\r' | b',' | b':' | b'-' | b'?' | b'[' | b']' | b'{' | b'}' | b'&' | b'*' | b'!')
    };
    if text.len() > limit && text.bytes().filter(is_mark).count() > limit {
        let message = format!("this {what} has more than the limit of {limit} lines and punctuation marks");
        return Err(Fault::past_limit(start, message));
    }
    Ok(())
}

pub(super) fn scan(text: &str, start: Span) -> Result<Findings, Fault> {
    let mut findings = Findings { tabs: 0, has_odd_breaks: false };
    // Without an early exit, the test of a whole block compiles to a few vector instructions.
    let is_ordinary = |block: &[u8]| block.iter().fold(true, |all, byte| all & matches!(byte, b' '..=b'~' | b'\n'));
    for (index, block) in text.as_bytes().chunks(BLOCK).enumerate().filter(|(_, block)| !is_ordinary(block)) {
        for offset in index * BLOCK..index * BLOCK + block.len() {
            match text.get(offset..).and_then(|rest| rest.chars().next()) {
                None | Some('\n' | '\r') => {}
                Some('\t') => findings.tabs += 1,
                Some('\u{85}' | '\u{2028}' | '\u{2029}') => findings.has_odd_breaks = true,
                Some(odd) if odd.is_control() || matches!(odd, '\u{fffe}' | '\u{ffff}') => {
                    let span = place(text, offset, start);
                    return Err(Fault::new(span, "this line has a control character, which YAML does not allow"));
                }
                Some(_) => {}
            }
        }
    }
    Ok(findings)
}

fn place(text: &str, offset: usize, start: Span) -> Span {
    start.at_line(start.line + text[..offset].matches('\n').count() as u32)
}

/// The text before the first line of `---`, and the text after it. The very first line is no separator.
pub(super) fn split(text: &str, start: Span) -> Result<(&str, Option<&str>), Fault> {
    let separator = memchr::memmem::find(text.as_bytes(), b"\n---").map(|offset| offset + 1);
    let Some((offset, (extra, rest))) = separator.and_then(|at| Some((at, text[at + 3..].split_once('\n')?))) else {
        return Ok((text, None));
    };
    if !extra.trim().is_empty() && !extra.trim().starts_with('#') {
        return Err(Fault::new(place(text, offset, start), "only a comment may follow `---` on its line"));
    }
    Ok((&text[..offset], Some(rest)))
}

/// Whether something that looks like an anchor has more in its name than letters, digits, `-` and `_`.
pub(super) fn may_have_odd_anchor(text: &str) -> bool {
    let is_odd = |name: &str| {
        let rest = name.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'));
        !name.starts_with('&') && rest.starts_with(|c: char| !c.is_ascii_whitespace() && !",]}".contains(c))
    };
    let mut marks = memchr::memchr_iter(b'&', text.as_bytes());
    marks.any(|at| text[..at].ends_with([' ', '\n', '[', '{', ',']) && is_odd(&text[at + 1..]))
}

/// Go allows tabs before a comment that follows another, and libyaml does not.
pub(super) fn without_inner_comments(text: &str) -> String {
    let mut follows_comment = false;
    let clean = |line| {
        let content = str::trim_start(line);
        let is_comment = content.starts_with('#');
        let is_inner = std::mem::replace(&mut follows_comment, is_comment) && is_comment;
        if is_inner && line[..line.len() - content.len()].contains('\t') { "\n" } else { line }
    };
    text.split_inclusive('\n').map(clean).collect()
}

/// `text` up to the separator that ends its first document.
pub fn first_document(text: &str) -> &str {
    let (mut length, mut has_begun) = (0, false);
    for line in text.split_inclusive('\n') {
        if has_begun && line.starts_with("---") {
            break;
        }
        has_begun |= !line.trim().is_empty() && !line.trim_start().starts_with('#');
        length += line.len();
    }
    &text[..length]
}
