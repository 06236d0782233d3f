//! Makes `docs/config.schema.json` from the types of the config. Only the tests compile this.

use std::fs;

use schemars::generate::SchemaSettings;
use schemars::{Schema, SchemaGenerator, json_schema};
use serde_json::{Map, json};

use super::file::{File, Level};
use crate::render::parse_duration;
use crate::rules::catalogue::RULES;

pub fn rules_schema(generator: &mut SchemaGenerator) -> Schema {
    let severity = generator.subschema_for::<Level>().to_value();
    let rules = RULES.iter().map(|rule| {
        let mut properties = Map::from_iter([("severity".into(), severity.clone())]);
        for (name, default) in &rule.defaults().parameters {
            let schema = match parse_duration(default) {
                Some(_) => {
                    json!({"type": "string", "pattern": r"^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$", "default": default})
                }
                None => json!({"type": "integer", "minimum": 0, "default": default.parse::<usize>().ok()}),
            };
            properties.insert(name.clone(), schema);
        }
        let summary = &rule.page().summary;
        let schema =
            json!({"description": summary, "type": "object", "properties": properties, "additionalProperties": false});
        (rule.id.into(), schema)
    });
    json_schema!({"type": "object", "properties": Map::from_iter(rules), "additionalProperties": false})
}

#[test]
fn the_schema_is_current() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/config.schema.json");
    let schema =
        format!("{:#}\n", SchemaSettings::draft07().into_generator().into_root_schema_for::<File>().to_value());
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(path, &schema).unwrap();
    }
    assert!(fs::read_to_string(path).unwrap() == schema, "{path} is stale: run `UPDATE_DOCS=1 cargo test`");
}
