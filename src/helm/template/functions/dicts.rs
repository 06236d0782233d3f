//! Sprig's functions of dictionaries. `set`, `unset` and the merges change their first argument.

use super::{Call, Table, function};
use crate::helm::template::error::failure;
use crate::helm::template::{ListType, Map, MapType, Result, Value};

pub const FUNCTIONS: Table = &[
    function("dict", "a*", |it| {
        let mut entries = Vec::with_capacity(it.arguments.len().div_ceil(2));
        for pair in it.arguments.chunks(2) {
            entries.push((it.text_of(&pair[0])?, pair.get(1).cloned().unwrap_or_else(|| "".into())));
        }
        Ok(Map::from_iter(entries).into())
    }),
    function("get", "ms", |it| Ok(it.map(0).get(it.text(1)).unwrap_or_else(|| "".into()))),
    function("hasKey", "ms", |it| Ok(it.map(0).get(it.text(1)).is_some().into())),
    function("set", "msa", |it| {
        let map = it.any(0).as_map().ok_or_else(|| failure!("assignment to entry in nil map"))?;
        it.executor.set(map, &it.printed(1)?, it.any(2).clone()).map(|()| map.clone().into())
    }),
    function("unset", "ms", |it| {
        let map = it.map(0);
        map.remove(it.text(1));
        it.budget().steps(map.len() / 64).map(|()| map.into())
    }),
    function("pluck", "sm*", |it| Ok(maps(it, 1).filter_map(|map| map.get(it.text(0))).collect::<Vec<_>>().into())),
    function("keys", "m*", |it| {
        let keys = |map: &Map| map.entries().iter().map(|entry| entry.0.clone().into()).collect::<Vec<_>>();
        it.collect(ListType::Strings, maps(it, 0).flat_map(keys))
    }),
    function("values", "m", |it| it.collect(ListType::Any, it.map(0).entries().iter().map(|entry| entry.1.clone()))),
    function("pick", "ms*", |it| filtered(it, true)),
    function("omit", "ms*", |it| filtered(it, false)),
    function("merge mustMerge", "mm*", |it| merged(it, false)),
    function("mergeOverwrite mustMergeOverwrite", "mm*", |it| merged(it, true)),
    function("dig", "aaaa*", |it| {
        let (keys, default) = (&it.arguments[..it.arguments.len() - 2], it.any(it.arguments.len() - 2));
        let mut found = it.any(it.arguments.len() - 1).clone();
        if keys.iter().any(|key| key.as_str().is_none()) {
            return Err(failure!("the keys of dig must be strings"));
        }
        for key in keys.iter().filter_map(Value::as_str) {
            let Value::Map(MapType::Any, map) = &found else {
                return Err(failure!("dig meets {}, not map[string]interface {{}}", found.type_name()));
            };
            let Some(next) = map.get(key) else { return Ok(default.clone()) };
            found = next;
        }
        Ok(found)
    }),
];

fn maps(call: Call<'_>, first: usize) -> impl Iterator<Item = &Map> {
    call.rest(first).iter().filter_map(Value::as_map)
}

fn filtered(call: Call, keeps_named: bool) -> Result {
    let map = call.map(0);
    call.budget().steps(map.len() * (2 + call.arguments.len() / 4))?;
    let is_named = |key: &str| call.rest(1).iter().any(|name| name.as_str() == Some(key));
    let kept = map.entries().iter().filter(|entry| is_named(&entry.0) == keeps_named).cloned().collect();
    Ok(Map::from_sorted(kept).into())
}

fn merged(call: Call, overwrites: bool) -> Result {
    let target = call.map(0);
    maps(call, 1).try_for_each(|source| merge(call, &target, source, overwrites, 0))?;
    Ok(target.into())
}

/// As mergo does it: an empty value counts as absent, and what is taken from `source` stays shared with it.
fn merge(call: Call, target: &Map, source: &Map, overwrites: bool, depth: usize) -> Result<()> {
    if target.is(source) {
        return Ok(());
    }
    let (depth, entries) = (call.budget().descend(depth)?, source.entries().clone());
    call.budget().steps(2 * entries.len())?;
    for (key, new) in entries.into_iter().filter(|(_, new)| overwrites || !new.is_nil()) {
        let old = target.get(&key).unwrap_or_default();
        let maps = old.as_map().zip(new.as_map());
        if let Some((old, new)) = maps {
            merge(call, old, new, overwrites, depth)?;
        }
        if !old.is_true() || (overwrites && maps.is_none()) {
            call.executor.set(target, &key, new)?;
        }
    }
    Ok(())
}
