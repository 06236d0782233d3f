//! Encodes and hashes a generator's file once for all the clusters that share it, such as a dashboard.

use std::hash::BuildHasher;

use base64::prelude::{BASE64_STANDARD, Engine};
use ecow::EcoString;
use parking_lot::Mutex;

use super::{Result, edit, go_json};
use crate::limits;
use crate::manifest::{Node, Span};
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

pub struct GeneratorCache {
    files: Mutex<Recent<(ContentId, bool), Content>>,
    digests: Mutex<Recent<u64, EcoString>>,
    /// Seeded anew for each run, so that no repository can be written to collide.
    hasher: foldhash::quality::RandomState,
}

impl Default for GeneratorCache {
    fn default() -> Self {
        let (files, digests) = (Recent::new(limits::GENERATED_BYTES), Recent::new(DIGESTS));
        Self { files: Mutex::new(files), digests: Mutex::new(digests), hasher: Default::default() }
    }
}

impl GeneratorCache {
    /// The content of the file `id`, which `read` encodes if it is new.
    pub fn file(&self, id: ContentId, is_secret: bool, read: impl FnOnce() -> Result<Content>) -> Result<Content> {
        let key = (id, is_secret);
        let known = self.files.lock().get(key).cloned();
        let content = known.map_or_else(read, Ok)?;
        Ok(self.files.lock().keep(key, content.clone(), content.bytes).clone())
    }

    /// The short SHA-256 of `node` as JSON. It is looked up by a far cheaper hash.
    pub fn digest(&self, node: &Node) -> EcoString {
        let key = self.hasher.hash_one(node);
        let known = self.digests.lock().get(key).cloned();
        known.unwrap_or_else(|| {
            let digest = go_json::short_hex(go_json::digest(node)).into();
            self.digests.lock().keep(key, digest, 1).clone()
        })
    }
}
