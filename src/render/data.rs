//! The keys and values of a ConfigMap or Secret, as a controller reads them.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use ecow::EcoString;

use crate::manifest::{Object, Span};

pub struct Entry<'a> {
    pub key: &'a EcoString,
    /// `None` if it is not the base64 that it should be. An encrypted value is as it is written.
    pub value: Option<EcoString>,
    pub span: Span,
    pub is_encrypted: bool,
}

/// Of two with the same key, the later one holds.
pub fn entries(source: &Object) -> impl Iterator<Item = Entry<'_>> {
    let sections = [("data", source.kind() == "Secret"), ("stringData", false)];
    sections.into_iter().flat_map(move |(section, is_base64)| {
        source.node.fields_at(section).iter().map(move |field| {
            let text = field.node.text();
            let is_encrypted = text.starts_with("ENC[");
            let value = if is_base64 && !is_encrypted { decoded(text) } else { Some(text.into()) };
            Entry { key: &field.key, value, span: field.node.span, is_encrypted }
        })
    })
}

fn decoded(text: &str) -> Option<EcoString> {
    Some(String::from_utf8_lossy(&BASE64_STANDARD.decode(text.replace('\n', "")).ok()?).into())
}

/// The value under `key`, unless it is encrypted.
pub fn plain_value(object: &Object, key: &str) -> Option<EcoString> {
    entries(object).filter(|entry| entry.key == key).last().filter(|entry| !entry.is_encrypted)?.value
}
