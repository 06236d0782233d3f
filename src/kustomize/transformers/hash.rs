//! The suffix that a generated object's content gives its name.

use ecow::{EcoString, eco_format};
use sha2::{Digest, Sha256};

use crate::basics::hex;
use crate::kustomize::contents::Contents;
use crate::kustomize::gathered::Gathered;
use crate::kustomize::resource::Resource;
use crate::kustomize::{Result, edit, json_form};
use crate::manifest::{Node, Origin};

pub fn append(gathered: &mut Gathered, contents: &Contents) -> Result {
    for position in gathered.find(None, |resource| resource.past.needs_hash) {
        gathered.edit(position, &[], |resource| {
            let hash = suffix(resource, contents)?;
            resource.remember_id();
            let name =
                edit::string(eco_format!("{}-{hash}", resource.id.name), resource.node().span_at("metadata.name"));
            resource.object.node.set(&["metadata", "name"], name);
            resource.object.provenance.origin = Origin::Generator { hash };
            Ok(())
        })?;
    }
    Ok(())
}

fn suffix(resource: &Resource, contents: &Contents) -> Result<EcoString> {
    let node = resource.node();
    let (always, if_mapping): (&[&str], _) = match resource.id.kind.as_str() {
        "Secret" => (&["kind", "type", "data"], "stringData"),
        _ => (&["kind", "data"], "binaryData"),
    };
    let mut content = Node::map([("name", Node::string("", node.span))], node.span);
    for key in always.iter().chain(node.get(if_mapping).filter(|value| value.is_map()).map(|_| &if_mapping)) {
        let value = match node.get(key) {
            Some(value) if value.is_map() && resource.is_unsettled => {
                edit::children(value, |_, entry| json_form::settle(entry))?.unwrap_or(value.clone())
            }
            Some(value) if value.is_map() => value.clone(),
            Some(value) if value.is_seq() => Node::null(node.span),
            value => Node::string(value.map_or("", edit::raw_text), node.span),
        };
        content.set(&[key], value);
    }
    // These swaps keep the suffix from spelling a word or a number.
    let swap = |digit| "013ae".find(digit).map_or(digit, |at| char::from(b"ghkmt"[at]));
    Ok(contents.digest(&content).chars().map(swap).collect())
}

/// The first ten hexadecimal digits of a digest.
pub fn short_hex(digest: Sha256) -> String {
    hex(&digest.finalize()[..5])
}
