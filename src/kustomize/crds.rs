//! `crds:`, which are OpenAPI definitions whose extensions mark fields for the transformers.

use super::Result;
use super::config::{Config, Table};
use super::field_spec::{FieldSpec, Type};
use crate::limits;
use crate::manifest::{Field, Node};

const MARKS: [(&str, Table); 3] = [
    ("x-kubernetes-annotation", Table::CommonAnnotations),
    ("x-kubernetes-label-selector", Table::CommonLabels),
    ("x-kubernetes-identity", Table::NamePrefix),
];

pub fn config(definitions: &Node) -> Result<Config> {
    let is_definition = |node: &Node| node.is_map() || node.is_null();
    let nodes = definitions.fields().iter().map(|field| &field.node);
    if let Some(odd) = nodes.chain([definitions]).find(|node| !is_definition(node)) {
        return Err(fault!(
            odd.span,
            "`crds` takes OpenAPI definitions by name; a CRD manifest goes under `resources`"
        ));
    }
    let mut reader = Reader { definitions, config: Config::default(), visited: 0 };
    for Field { key, node, .. } in definitions.fields() {
        let has = |name: &&str| properties(node).iter().any(|property| property.key == *name);
        if ["apiVersion", "kind", "metadata"].iter().all(has) {
            let of = Type { kind: key.rsplit('.').next().unwrap_or_default().into(), ..Type::default() };
            reader.read(node, &of, &mut Vec::new())?;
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
    config: Config,
    visited: usize,
}

impl<'a> Reader<'a> {
    fn read(&mut self, definition: &'a Node, of: &Type, path: &mut Vec<&'a str>) -> Result {
        for Field { key, node, .. } in properties(definition) {
            self.visited += 1;
            if path.len() == limits::YAML_DEPTH || self.visited > limits::CRD_FIELDS {
                return Err(past_limit!(
                    node.span,
                    "the definitions form a cycle, or pass the limit of {} fields",
                    limits::CRD_FIELDS
                ));
            }
            path.push(key);
            let spec =
                |path: &[&str]| FieldSpec { of: of.clone(), path: path.join("/").as_str().into(), create: false };
            for (_, table) in MARKS.iter().filter(|(mark, _)| node.at(mark).is_some()) {
                self.config.tables[*table as usize].push(spec(path));
            }
            let reference = |part: &str| node.get(&format!("x-kubernetes-object-ref-{part}")).map(Node::text);
            if let (Some(version), Some(kind)) = (reference("api-version"), reference("kind")) {
                let field = spec(&[&path[..], &[reference("name-key").unwrap_or("name")]].concat());
                let target = Type { version: version.into(), kind: kind.into(), ..Type::default() };
                self.config.name_references.push((target, vec![field]));
            }
            if let Some(referred) = node.get("$ref").and_then(|name| self.definitions.get(name.text())) {
                self.read(referred, of, path)?;
            }
            path.pop();
        }
        Ok(())
    }
}
