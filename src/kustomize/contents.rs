//! What generators make of bytes, worked out once for all the clusters that share a file, such as a dashboard.

use std::hash::BuildHasher;

use base64::prelude::{BASE64_STANDARD, Engine};
use ecow::EcoString;
use parking_lot::Mutex;

use super::site::Place;
use super::transformers::hash;
use super::{Result, edit, go_json};
use crate::limits;
use crate::manifest::{Node, Span};
use crate::meter::{self, cost};
use crate::snapshot::{ContentId, Recent};

const BASE64_LINE: usize = 70;
const DIGESTS: usize = 100_000;

/// The value under one key of a ConfigMap or Secret.
#[derive(Clone)]
pub struct Content {
    pub value: Node,
    pub is_binary: bool,
    /// Before any encoding.
    pub bytes: usize,
}

impl Content {
    pub fn new(bytes: &[u8], is_secret: bool, span: Span) -> Self {
        meter::add(cost::EDIT + cost::conversion(bytes.len()));
        let text = str::from_utf8(bytes).ok().filter(|_| !is_secret);
        let value = text.map_or_else(|| edit::string(base64(bytes), span), |text| edit::string(text, span));
        Self { value, is_binary: text.is_none() && !is_secret, bytes: bytes.len() }
    }
}

fn base64(bytes: &[u8]) -> String {
    let encoded = BASE64_STANDARD.encode(bytes);
    if encoded.len() < BASE64_LINE {
        return encoded;
    }
    let starts = (0..encoded.len()).step_by(BASE64_LINE);
    starts.flat_map(|start| [&encoded[start..encoded.len().min(start + BASE64_LINE)], "\n"]).collect()
}

pub struct Contents {
    files: Mutex<Recent<(ContentId, bool), Content>>,
    digests: Mutex<Recent<u64, EcoString>>,
    /// Seeded anew for each run, so that no repository can be written to collide.
    hasher: foldhash::quality::RandomState,
}

impl Default for Contents {
    fn default() -> Self {
        let (files, digests) = (Recent::new(limits::GENERATED_BYTES), Recent::new(DIGESTS));
        Self { files: Mutex::new(files), digests: Mutex::new(digests), hasher: Default::default() }
    }
}

impl Contents {
    pub fn of_file(&self, file: &Place, is_secret: bool, span: Span) -> Result<Content> {
        let read = || Ok(Content::new(&file.bytes()?, is_secret, span));
        let Some(key) = file.files().entry(&file.path).map(|entry| (entry.id, is_secret)) else { return read() };
        let known = self.files.lock().get(key).cloned();
        let mut content = known.map_or_else(read, Ok)?;
        content = self.files.lock().keep(key, content.clone(), content.bytes).clone();
        content.value.span = span;
        Ok(content)
    }

    /// The short digest of `node` as JSON, which is far slower than the hash that finds it again.
    pub fn digest(&self, node: &Node) -> EcoString {
        let key = self.hasher.hash_one(node);
        let known = self.digests.lock().get(key).cloned();
        known.unwrap_or_else(|| {
            let digest = hash::short_hex(go_json::digest(node)).into();
            self.digests.lock().keep(key, digest, 1).clone()
        })
    }
}
