//! Tells whether an input that cannot be read has changed.

use sha2::{Digest as _, Sha256};

use crate::kustomize::{InputKind, Reason, Unseen};
use crate::manifest::{Node, Span, Value};

/// A digest of data, the same on every run: positions, styles and the order of keys do not count.
#[derive(Clone, Default)]
pub struct Fingerprint(Sha256);

impl Fingerprint {
    pub fn of<'a>(nodes: impl IntoIterator<Item = &'a Node>) -> Self {
        let mut digest = Self::default();
        nodes.into_iter().for_each(|node| digest.node(node));
        digest
    }

    /// An input that is not read, with this for its version.
    pub fn unseen(self, kind: InputKind, name: &str, reason: Reason, span: Span) -> Unseen {
        Unseen::new(kind, name, &self.finish()[..12], reason, span)
    }

    pub fn bytes(&mut self, bytes: &[u8]) {
        self.0.update((bytes.len() as u64).to_le_bytes());
        self.0.update(bytes);
    }

    pub fn texts<'a>(&mut self, texts: impl IntoIterator<Item = &'a str>) {
        texts.into_iter().for_each(|text| self.bytes(text.as_bytes()));
    }

    pub fn node(&mut self, node: &Node) {
        match &node.value {
            Value::Scalar(scalar) => {
                self.0.update([scalar.kind as u8]);
                self.bytes(node.text().as_bytes());
            }
            Value::Seq(items) => {
                self.0.update(b"[");
                items.iter().for_each(|item| self.node(item));
                self.0.update(b"]");
            }
            Value::Map(map) => {
                let mut fields: Vec<_> = map.0.iter().collect();
                fields.sort_by_key(|field| &field.key);
                self.0.update(b"{");
                for field in fields {
                    self.bytes(field.key.as_bytes());
                    self.node(&field.node);
                }
                self.0.update(b"}");
            }
        }
    }

    pub fn finish(self) -> String {
        crate::basics::hex(&self.0.finalize())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::manifest::parse;

    #[test]
    fn a_digest_sees_data_alone() {
        let digest = |text| Fingerprint::of(&parse(text, Span::start_of("values")).unwrap()).finish();
        assert_eq!(digest("a: x\nb: [1]"), digest("\nb:\n- 1\na: 'x'"));
        assert_ne!(digest("a: 1"), digest("a: '1'"));
    }
}
