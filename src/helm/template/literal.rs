//! Go's spelling of numbers and strings.

use ecow::EcoString;

use crate::basics::split_radix;

/// As `strconv.ParseInt` with base 0 reads it.
pub fn integer(text: &str) -> Option<i64> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = split_radix(unsigned);
    if digits.is_empty() || unsigned.starts_with('_') || digits.ends_with('_') || digits.contains("__") {
        return None;
    }
    let add = |sum: i128, digit: char| sum.checked_mul(radix.into())?.checked_add(digit.to_digit(radix)?.into());
    let magnitude = digits.chars().filter(|digit| *digit != '_').try_fold(0, add)?;
    (if text.starts_with('-') { -magnitude } else { magnitude }).try_into().ok()
}

/// A finite number with a point or an exponent, in decimal or hexadecimal: `0x1p10` is 1024.
pub fn float(text: &str) -> Option<f64> {
    let text = text.replace('_', "").to_ascii_lowercase();
    let number = match text.strip_prefix(['+', '-']).unwrap_or(&text).strip_prefix("0x") {
        Some(digits) => {
            let (mantissa, exponent) = digits.split_once('p')?;
            let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
            let exponent = exponent.parse::<i32>().ok()?.saturating_sub(4 * fraction.len() as i32);
            let magnitude = u128::from_str_radix(&[whole, fraction].concat(), 16).ok()? as f64 * 2f64.powi(exponent);
            if text.starts_with('-') { -magnitude } else { magnitude }
        }
        None => text.parse().ok().filter(|_| text.contains(['.', 'e']))?,
    };
    number.is_finite().then_some(number)
}

/// What stands between the quotes of a string or a character, with its escapes read.
pub fn unescaped(text: &str, quote: u8) -> Option<EcoString> {
    if !text.contains('\\') {
        return Some(text.into());
    }
    let (mut bytes, mut rest) = (Vec::with_capacity(text.len()), text);
    while let Some((before, escape)) = rest.split_once('\\') {
        bytes.extend_from_slice(before.as_bytes());
        let number = |start, end, radix| {
            u32::from_str_radix(escape.get(start..end).filter(|it: &&str| !it.starts_with('+'))?, radix).ok()
        };
        let (code, length, is_byte) = match *escape.as_bytes().first()? {
            b'x' => (number(1, 3, 16)?, 3, true),
            b'0'..=b'7' => (number(0, 3, 8)?, 3, true),
            b'u' => (number(1, 5, 16)?, 5, false),
            b'U' => (number(1, 9, 16)?, 9, false),
            own if own == quote || own == b'\\' => (own.into(), 1, true),
            letter => (7 + b"abtnvfr".iter().position(|it| *it == letter)? as u32, 1, true),
        };
        match is_byte {
            true => bytes.push(code.try_into().ok()?),
            false => bytes.extend_from_slice(char::from_u32(code)?.encode_utf8(&mut [0; 4]).as_bytes()),
        }
        rest = &escape[length..];
    }
    bytes.extend_from_slice(rest.as_bytes());
    Some((*String::from_utf8_lossy(&bytes)).into())
}

/// Go's `unicode.IsPrint`, but for code points that are not assigned.
pub fn is_printable(character: char) -> bool {
    let is_format = matches!(character, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}')
        || matches!(character, '\u{2060}'..='\u{206f}' | '\u{feff}' | '\u{e000}'..='\u{f8ff}');
    character == ' ' || !(character.is_control() || character.is_whitespace() || is_format)
}

/// Go's `strconv.Quote`.
pub fn write_quoted(out: &mut String, bytes: &[u8], quote: char, is_ascii: bool) {
    use std::fmt::Write;
    out.reserve(bytes.len() + 2);
    out.push(quote);
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            let code = u32::from(character);
            match character {
                _ if character == quote || character == '\\' => out.extend(['\\', character]),
                ' '..='~' => out.push(character),
                '\x07'..='\r' => out.extend(['\\', b"abtnvfr"[code as usize - 7].into()]),
                ..='\x7f' => _ = write!(out, "\\x{code:02x}"),
                _ if is_printable(character) && !is_ascii => out.push(character),
                ..='\u{ffff}' => _ = write!(out, "\\u{code:04x}"),
                _ => _ = write!(out, "\\U{code:08x}"),
            }
        }
        chunk.invalid().iter().for_each(|byte| _ = write!(out, "\\x{byte:02x}"));
    }
    out.push(quote);
}
