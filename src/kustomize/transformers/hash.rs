//! The suffix that a generated object's content gives its name.

use ecow::{EcoString, eco_format};

use crate::kustomize::accumulator::ResAccumulator;
use crate::kustomize::generator_cache::GeneratorCache;
use crate::kustomize::resource::Resource;
use crate::kustomize::{Result, edit, round_trip};
use crate::manifest::{Node, Origin, Span};

pub fn append(acc: &mut ResAccumulator, cache: &GeneratorCache, span: Span) -> Result {
    for position in acc.find(None, span, |resource| resource.build.needs_hash)? {
        acc.edit(position, &[], &mut |resource, _| {
            let hash = suffix(resource, cache)?;
            resource.store_previous_id();
            let (name, span) = (eco_format!("{}-{hash}", resource.id.name), resource.node().span_at("metadata.name"));
            resource.object.node.set(&["metadata", "name"], edit::string(name, span));
            resource.object.provenance.origin = Origin::Generator { hash };
            Ok(())
        })?;
    }
    Ok(())
}

fn suffix(resource: &Resource, cache: &GeneratorCache) -> Result<EcoString> {
    let node = resource.node();
    let (always, if_mapping): (&[&str], _) = match resource.id.kind.as_str() {
        "Secret" => (&["kind", "type", "data"], "stringData"),
        _ => (&["kind", "data"], "binaryData"),
    };
    let mut content = Node::map([("name", Node::string("", node.span))], node.span);
    for key in always.iter().chain(node.get(if_mapping).filter(|value| value.is_map()).map(|_| &if_mapping)) {
        let value = match node.get(key) {
            Some(value) if value.is_map() && resource.needs_normalizing => {
                edit::children(value, |_, entry| round_trip::normalize(entry))?.unwrap_or(value.clone())
            }
            Some(value) if value.is_map() => value.clone(),
            Some(value) if value.is_seq() => Node::null(node.span),
            value => Node::string(value.map_or("", edit::raw_text), node.span),
        };
        content.set(&[key], value);
    }
    // kustomize's `hasher` swaps these digits to keep the suffix from spelling a word or a number.
    let swap = |digit| "013ae".find(digit).map_or(digit, |at| char::from(b"ghkmt"[at]));
    Ok(cache.digest(&content).chars().map(swap).collect())
}
