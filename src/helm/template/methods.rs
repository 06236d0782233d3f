//! The methods that templates call on Helm's objects, versions and times. Each gets its receiver first.

use std::rc::Rc;

use data_encoding::BASE64;

use super::encoding::{YamlStyle, to_yaml};
use super::error::failure;
use super::functions::{Call, Function, Table, dates, function, regexes};
use super::{ListType, Map, MapType, Result, Value};
use crate::go_regex::Alphabet;
use crate::helm::version::Version;
use crate::snapshot::path;

#[inline]
pub fn find(receiver: &Value, name: &str) -> Option<&'static Function> {
    let table = match receiver {
        Value::Map(MapType::Values, _) if matches!(name, "AsMap" | "YAML" | "Table" | "PathValue") => VALUES,
        Value::Map(MapType::Files, _) => FILES,
        Value::List(ListType::ApiVersions, _) => API_VERSIONS,
        Value::Struct(it) if it.text.is_some() => KUBE_VERSION,
        Value::Version(_) => VERSION,
        Value::Time(_) => dates::METHODS,
        _ => return None,
    };
    table.iter().find(|method| method.names == name)
}

const VALUES: Table = &[
    function("AsMap", "a", |it| Ok(it.map(0).into())),
    function("YAML", "a", |it| Ok((it.yaml(0)? + "\n").into())),
    function("Table", "as", |it| {
        it.map(0).table(it.text(1)).map(|map| Value::Map(MapType::Values, map)).ok_or_else(|| failure!("not a table"))
    }),
    function("PathValue", "as", |it| it.map(0).leaf(it.text(1)).ok_or_else(|| failure!("not a value"))),
];

const FILES: Table = &[
    function("Get", "as", |it| file(it, Value::string_of)),
    function("GetBytes", "as", |it| Ok(it.map(0).get(it.text(1)).unwrap_or(MapType::Files.zero()))),
    function("Lines", "as", |it| {
        let text = file(it, |bytes| String::from_utf8_lossy(bytes).into())?;
        it.strings(text.as_str().unwrap_or_default().split_terminator('\n'))
    }),
    function("Glob", "as", |it| {
        let files = it.map(0);
        it.budget().steps(8 * files.len())?;
        let glob = regexes::glob(it.text(1), Alphabet::of(files.entries().iter().map(|(name, _)| name.as_str())), it)?;
        let is_match = |name: &str| glob.as_ref().is_none_or(|glob| glob.is_match(name));
        let found = files.entries().iter().filter(|(name, _)| is_match(name)).cloned().collect();
        Ok(Value::Map(MapType::Files, Map::from_sorted(found)))
    }),
    function("AsConfig", "a", |it| as_data(it, |bytes| String::from_utf8_lossy(bytes).into())),
    function("AsSecrets", "a", |it| as_data(it, |bytes| BASE64.encode(bytes).into())),
];

fn file(call: Call, convert: fn(&[u8]) -> Value) -> Result {
    converted(call, &call.map(0).get(call.text(1)).unwrap_or_default(), convert)
}

fn converted(call: Call, file: &Value, convert: fn(&[u8]) -> Value) -> Result {
    let bytes = if let Value::Bytes(bytes) = file { &**bytes } else { &[] };
    call.budget().bytes(bytes.len()).map(|()| convert(bytes))
}

fn as_data(call: Call, convert: fn(&[u8]) -> Value) -> Result {
    let files = call.map(0);
    let entries = files.entries();
    let data = entries.iter().map(|(name, file)| Ok((path::file_name(name), converted(call, file, convert)?)));
    to_yaml(&data.collect::<Result<Map>>()?.into(), YamlStyle::Kubernetes, call.budget()).map(Value::from)
}

const API_VERSIONS: Table = &[function("Has", "as", |it| {
    it.budget().bytes(it.list(0)?.len())?;
    Ok(it.list(0)?.iter().any(|api| api.as_str() == Some(it.text(1))).into())
})];

const KUBE_VERSION: Table = &[
    function("String", "a", |it| it.printed(0).map(Value::from)),
    function("GitVersion", "a", |it| {
        Ok(if let Value::Struct(it) = it.any(0) { it.fields[0].1.clone() } else { Value::Nil })
    }),
];

const VERSION: Table = &[
    function("Major", "v", |it| Ok(Value::Int64(version(it, 0)?.0.major as i64))),
    function("Minor", "v", |it| Ok(Value::Int64(version(it, 0)?.0.minor as i64))),
    function("Patch", "v", |it| Ok(Value::Int64(version(it, 0)?.0.patch as i64))),
    function("Prerelease", "v", |it| Ok(version(it, 0)?.0.prerelease.clone().into())),
    function("Metadata", "v", |it| Ok(version(it, 0)?.0.metadata.clone().into())),
    function("Original", "v", |it| Ok(version(it, 0)?.1.clone().into())),
    function("String", "v", |it| it.printed(0).map(Value::from)),
    function("Compare", "vv", |it| order(it).map(Value::Int)),
    function("Equal", "vv", |it| Ok((order(it)? == 0).into())),
    function("LessThan", "vv", |it| Ok((order(it)? < 0).into())),
    function("LessThanEqual", "vv", |it| Ok((order(it)? <= 0).into())),
    function("GreaterThan", "vv", |it| Ok((order(it)? > 0).into())),
    function("GreaterThanEqual", "vv", |it| Ok((order(it)? >= 0).into())),
    function("IncMajor", "v", |it| next(it, |old| [old.major.wrapping_add(1), 0, 0])),
    function("IncMinor", "v", |it| next(it, |old| [old.major, old.minor.wrapping_add(1), 0])),
    function("IncPatch", "v", |it| {
        next(it, |old| [old.major, old.minor, old.patch.wrapping_add(old.prerelease.is_empty().into())])
    }),
];

fn version(call: Call<'_>, position: usize) -> Result<&(Version, ecow::EcoString)> {
    if let Value::Version(version) = call.any(position) { Ok(version) } else { Err(failure!("expected a version")) }
}

fn order(call: Call) -> Result<i64> {
    Ok(version(call, 0)?.0.cmp(&version(call, 1)?.0) as i64)
}

fn next(call: Call, step: fn(&Version) -> [u64; 3]) -> Result {
    let (old, original) = version(call, 0)?;
    let [major, minor, patch] = step(old);
    let new = Version { major, minor, patch, prerelease: "".into(), metadata: "".into() };
    let original = ecow::eco_format!("{}{new}", if original.starts_with('v') { "v" } else { "" });
    Ok(Value::Version(Rc::new((new, original))))
}
