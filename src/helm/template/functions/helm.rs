//! The functions that Helm adds to Sprig, or has in place of Sprig's.

use super::conversions::{YAML_AS_JSON, as_list, as_map, from_json, from_yaml, or_else, to_yaml};
use super::{Table, function};
use crate::helm::template::encoding::{YamlStyle, from_toml, to_toml};
use crate::helm::template::error::failure;
use crate::helm::template::{Map, Result, Value};

pub const FUNCTIONS: Table = &[
    function("include", "sa", |it| {
        let mut out = String::with_capacity(128);
        it.executor.execute(it.text(0), it.any(1), &mut out).map(|()| out.into())
    }),
    function("tpl", "sa", |it| it.executor.tpl(&it.printed(0)?, it.any(1))),
    function("required", "sa", |it| match it.any(1) {
        given if given.is_nil() || given.as_str() == Some("") => Err(failure!("{}", it.text(0))),
        given => Ok(given.clone()),
    }),
    function("lookup", "ssss", |it| {
        it.executor.has_looked_up.set(true);
        let Some(lookup) = it.executor.lookup else { return Ok(Map::default().into()) };
        // It searches the release's objects, and copies what it finds.
        it.budget().steps(1_000).map(|()| lookup([0, 1, 2, 3].map(|at| it.text(at))))
    }),
    function("getHostByName", "s", |_| Ok("".into())),
    function("toYaml", "a", |it| or_else(to_yaml(it, YamlStyle::Kubernetes), |_| "".into())),
    function("toYamlPretty", "a", |it| or_else(to_yaml(it, YamlStyle::Pretty), |_| "".into())),
    function("toToml", "a", |it| match to_toml(it.any(0), it.budget()).map(Value::from) {
        result if it.any(0).is_nil() => result,
        result => or_else(result, |message| message),
    }),
    function("mustToToml", "a", |it| to_toml(it.any(0), it.budget()).map(Value::from)),
    function("fromYaml", "p", |it| map_or_error(from_yaml(it).and_then(|value| as_map(value, YAML_AS_JSON)))),
    function("fromJson", "p", |it| map_or_error(from_json(it).and_then(|value| as_map(value, "")))),
    function("fromToml", "p", |it| {
        map_or_error(it.budget().steps(it.text(0).len()).and_then(|()| from_toml(it.text(0))))
    }),
    function("fromYamlArray", "p", |it| list_or_error(from_yaml(it).and_then(|value| as_list(value, YAML_AS_JSON)))),
    function("fromJsonArray", "p", |it| list_or_error(from_json(it).and_then(|value| as_list(value, "")))),
];

fn map_or_error(result: Result) -> Result {
    or_else(result, |message| Map::from_iter([("Error", message)]).into())
}

fn list_or_error(result: Result) -> Result {
    or_else(result, |message| vec![message].into())
}
