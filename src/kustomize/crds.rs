//! `crds:`, which are OpenAPI definitions whose extensions mark fields for the transformers.

use super::Result;
use super::field_spec::FieldSpec;
use super::res_id::Gvk;
use super::transformer_config::TransformerConfig;
use crate::limits;
use crate::manifest::{Field, Node};

/// The extensions that put a field under a transformer.
const EXTENSIONS: [(&str, &str); 3] = [
    ("x-kubernetes-annotation", "commonAnnotations"),
    ("x-kubernetes-label-selector", "commonLabels"),
    ("x-kubernetes-identity", "namePrefix"),
];

pub fn config(definitions: &Node) -> Result<TransformerConfig> {
    let is_definition = |node: &Node| node.is_map() || node.is_null();
    let nodes = definitions.fields().iter().map(|field| &field.node);
    if let Some(odd) = nodes.chain([definitions]).find(|node| !is_definition(node)) {
        bail!(odd.span, "`crds` takes OpenAPI definitions by name; a CRD manifest goes under `resources`");
    }
    let mut reader = Reader { definitions, config: TransformerConfig::default(), visited: 0 };
    for Field { key, node, .. } in definitions.fields() {
        let has = |name: &&str| properties(node).iter().any(|property| property.key == *name);
        if ["apiVersion", "kind", "metadata"].iter().all(has) {
            let gvk = Gvk { kind: key.rsplit('.').next().unwrap_or_default().into(), ..Gvk::default() };
            reader.read(node, &gvk, &mut Vec::new())?;
        }
    }
    Ok(reader.config)
}

fn properties(definition: &Node) -> &[Field] {
    let schema = definition.fields().iter().find(|field| field.key.eq_ignore_ascii_case("schema"));
    schema.map_or(&[], |schema| schema.node.fields_at("properties"))
}

struct Reader<'a> {
    definitions: &'a Node,
    config: TransformerConfig,
    visited: usize,
}

impl<'a> Reader<'a> {
    fn read(&mut self, definition: &'a Node, gvk: &Gvk, path: &mut Vec<&'a str>) -> Result {
        for Field { key, node, .. } in properties(definition) {
            self.visited += 1;
            let (limit, span) = (limits::CRD_FIELDS, node.span);
            if path.len() == limits::YAML_DEPTH || self.visited > limit {
                return Err(past_limit!(span, "the definitions form a cycle, or pass the limit of {limit} fields"));
            }
            path.push(key);
            let spec = |path: &[&str]| FieldSpec { gvk: gvk.clone(), ..FieldSpec::existing(&*path.join("/")) };
            for (_, transformer) in EXTENSIONS.into_iter().filter(|(extension, _)| node.at(extension).is_some()) {
                self.config.field_specs.entry(transformer.into()).or_default().push(spec(path));
            }
            let reference = |part: &str| node.get(&format!("x-kubernetes-object-ref-{part}")).map(Node::text);
            if let (Some(version), Some(kind)) = (reference("api-version"), reference("kind")) {
                let field = spec(&[&path[..], &[reference("name-key").unwrap_or("name")]].concat());
                let target = Gvk { version: version.into(), kind: kind.into(), ..Gvk::default() };
                self.config.name_references.push((target, vec![field]));
            }
            if let Some(referred) = node.get("$ref").and_then(|name| self.definitions.get(name.text())) {
                self.read(referred, gvk, path)?;
            }
            path.pop();
        }
        Ok(())
    }
}
