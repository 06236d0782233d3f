//! The JSON text that Go writes: sorted keys, and HTML's special characters escaped.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::{Serialize, Serializer};
use sha2::{Digest, Sha256};

use crate::basics::hex;
use crate::manifest::{Node, Value};

pub fn text(node: &Node, is_indented: bool) -> String {
    let mut text = Vec::new();
    let writer = Escaping(|bytes: &[u8]| text.extend_from_slice(bytes));
    // The writer cannot fail, and every key is a string.
    _ = if is_indented {
        serde_json::to_writer_pretty(writer, &Sorted(node))
    } else {
        serde_json::to_writer(writer, &Sorted(node))
    };
    String::from_utf8_lossy(&text).into()
}

/// The digest of [`text`], which is streamed because it may be many megabytes.
pub fn digest(node: &Node) -> Sha256 {
    let mut digest = Sha256::new();
    _ = serde_json::to_writer(Escaping(|bytes: &[u8]| digest.update(bytes)), &Sorted(node));
    digest
}

/// The first ten hexadecimal digits of a digest.
pub fn short_hex(digest: Sha256) -> String {
    hex(&digest.finalize()[..5])
}

struct Sorted<'a>(&'a Node);

impl Serialize for Sorted<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.0.value {
            Value::Scalar(_) => self.0.serialize(serializer),
            Value::Seq(items) => serializer.collect_seq(items.iter().map(Sorted)),
            Value::Map(map) => {
                BTreeMap::from_iter(map.0.iter().map(|field| (&field.key, Sorted(&field.node)))).serialize(serializer)
            }
        }
    }
}

/// serde_json never splits a character between two writes.
struct Escaping<F>(F);

impl<F: FnMut(&[u8])> Write for Escaping<F> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut written = 0;
        let may_be_special = |byte: &u8| matches!(byte, b'<' | b'>' | b'&' | 0xe2);
        // Without an early exit, this compiles to vector instructions.
        let has_any = bytes.iter().fold(false, |any, byte| any | may_be_special(byte));
        for at in (0..if has_any { bytes.len() } else { 0 }).filter(|at| may_be_special(&bytes[*at])) {
            let (length, escape) = match bytes[at..] {
                [b'<', ..] => (1, b"\\u003c"),
                [b'>', ..] => (1, b"\\u003e"),
                [b'&', ..] => (1, b"\\u0026"),
                [_, 0x80, 0xa8, ..] => (3, b"\\u2028"),
                [_, 0x80, 0xa9, ..] => (3, b"\\u2029"),
                _ => continue,
            };
            self.0(&bytes[written..at]);
            self.0(escape);
            written = at + length;
        }
        self.0(&bytes[written..]);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::manifest::{Span, parse};

    #[test]
    fn keys_are_sorted_and_html_is_escaped() {
        let node = &parse(r#"{b: "<a>&\L\P€\n", a: [1, {z: ~, y: 0.5}]}"#, Span::start_of("f")).unwrap()[0];
        let expected = r#"{"a":[1,{"y":0.5,"z":null}],"b":"\u003ca\u003e\u0026\u2028\u2029€\n"}"#;
        assert_eq!(text(node, false), expected);
        assert_eq!(digest(node).finalize(), Sha256::digest(expected));
    }
}
