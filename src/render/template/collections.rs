//! Sprig's functions of lists and dictionaries.

use gotmpl::{Result, Value};

use super::budget::{STEP, charge, charge_for};
use super::functions::Table;
use super::value::{Arguments, Map, printed};

pub const FUNCTIONS: Table = &[
    ("list tuple", |it| list(it.0)),
    ("first mustFirst", |it| Ok(it.list(0)?.first().cloned().unwrap_or(Value::Nil))),
    ("last mustLast", |it| Ok(it.list(0)?.last().cloned().unwrap_or(Value::Nil))),
    ("rest", |it| list(it.list(0)?.iter().skip(1))),
    ("initial", |it| list(it.list(0)?.split_last().map_or(&[][..], |(_, initial)| initial))),
    ("reverse", |it| list(it.list(0)?.iter().rev())),
    ("append push mustAppend", |it| list(it.list(0)?.iter().chain(it.rest(1)))),
    ("prepend", |it| list(it.rest(1).iter().chain(it.list(0)?))),
    ("concat", |it| list(each(it, 0, Arguments::list)?.into_iter().flatten())),
    ("compact", |it| list(it.list(0)?.iter().filter(|item| item.is_truthy()))),
    ("has mustHas", |it| holds(it.list(1).unwrap_or_default(), it.any(0)?).map(Value::Bool)),
    ("without", |it| kept(it.list(0)?, |_, item| holds(it.rest(1), item))),
    ("uniq", |it| kept(it.list(0)?, holds)),
    ("sortAlpha", |it| {
        let mut texts = it.list(0)?.iter().map(printed).collect::<Result<Vec<_>>>()?;
        texts.sort();
        Ok(Value::List(texts.into_iter().map(Value::from).collect()))
    }),
    ("until", |it| {
        charge(it.count(0)?.saturating_mul(STEP))?;
        Ok(Value::List((0..it.int(0)?).map(Value::Int).collect()))
    }),
    ("dict", |it| {
        let entry = |pair: &[Value]| Ok((printed(&pair[0])?.into(), pair.get(1).cloned().unwrap_or_else(|| "".into())));
        it.0.chunks(2).map(entry).collect::<Result<Map>>().map(Value::from)
    }),
    ("get", |it| Ok(it.map(0)?.get(it.text(1)?).cloned().unwrap_or_else(|| "".into()))),
    ("hasKey", |it| {
        // A missing map reaches the function as an empty one.
        Ok(Value::Bool(!matches!(it.any(0)?, Value::Nil) && it.map(0)?.contains_key(it.text(1)?)))
    }),
    ("keys", |it| {
        let keys = each(it, 0, Arguments::map)?.into_iter().flat_map(Map::keys);
        Ok(Value::List(keys.cloned().map(Value::String).collect()))
    }),
    ("values", |it| list(it.map(0)?.values())),
    ("pluck", |it| it.text(0).and_then(|key| list(each(it, 1, Arguments::map)?.iter().filter_map(|map| map.get(key))))),
    ("pick", |it| filtered(it, true)),
    ("omit", |it| filtered(it, false)),
    ("dig", |it| {
        let default = it.0.len().saturating_sub(2);
        let found = it.0[..default].iter().try_fold(it.any(default + 1)?, |map, key| map.field(key.as_str()?));
        Ok(found.unwrap_or(it.any(default)?).clone())
    }),
];

/// Go's own `index`, for Argo CD's labels and `values`: they are maps of strings, so a missing one is empty.
pub fn index(arguments: Arguments) -> Result<Value> {
    arguments.rest(1).iter().try_fold(arguments.any(0)?.clone(), |value, key| match (value.index(key)?, &value) {
        (Value::Nil, Value::Map(map)) if map.values().all(|value| value.as_str().is_some()) => Ok("".into()),
        (found, _) => Ok(found),
    })
}

fn list<'a>(items: impl IntoIterator<Item = &'a Value>) -> Result<Value> {
    items.into_iter().map(|item| charge(STEP).map(|()| item.clone())).collect::<Result<Vec<_>>>().map(Value::from)
}

fn each<'a, T>(arguments: Arguments<'a>, from: usize, read: fn(Arguments<'a>, usize) -> Result<T>) -> Result<Vec<T>> {
    (from..arguments.0.len()).map(|position| read(arguments, position)).collect()
}

fn holds(items: &[Value], wanted: &Value) -> Result<bool> {
    items.iter().try_for_each(charge_for).map(|()| items.contains(wanted))
}

/// The items that `is_dropped`, given those kept so far, lets through.
fn kept(items: &[Value], is_dropped: impl Fn(&[Value], &Value) -> Result<bool>) -> Result<Value> {
    let mut kept = Vec::new();
    for item in items {
        if !is_dropped(&kept, item)? {
            kept.push(item.clone());
        }
    }
    Ok(kept.into())
}

fn filtered(arguments: Arguments, keeps_named: bool) -> Result<Value> {
    let named: foldhash::HashSet<_> = arguments.rest(1).iter().filter_map(Value::as_str).collect();
    let mut map = arguments.map(0)?.clone();
    map.retain(|key, _| named.contains(&**key) == keeps_named);
    Ok(map.into())
}
