//! Sprig's functions of lists. None changes its argument.

use super::numbers::to_int;
use super::{Call, Table, function};
use crate::helm::template::error::failure;
use crate::helm::template::{ListType, Result, Value};

pub const FUNCTIONS: Table = &[
    function("list tuple", "a*", |it| Ok(it.arguments.to_vec().into())),
    function("first mustFirst", "a", |it| Ok(it.list(0)?.first().cloned().unwrap_or_default())),
    function("last mustLast", "a", |it| Ok(it.list(0)?.last().cloned().unwrap_or_default())),
    function("rest mustRest", "a", |it| it.list(0)?.split_first().map_or_else(nil, |(_, rest)| list(it, rest))),
    function("initial mustInitial", "a", |it| it.list(0)?.split_last().map_or_else(nil, |(_, rest)| list(it, rest))),
    function("reverse mustReverse", "a", |it| list(it, it.list(0)?.iter().rev())),
    function("append push mustAppend mustPush", "aa", |it| list(it, it.list(0)?.iter().chain(it.rest(1)))),
    function("prepend mustPrepend", "aa", |it| list(it, it.rest(1).iter().chain(it.list(0)?))),
    function("concat", "a*", |it| {
        let lists = (0..it.arguments.len()).map(|position| it.list(position)).collect::<Result<Vec<_>>>()?;
        if lists.iter().all(|list| list.is_empty()) { nil() } else { list(it, lists.into_iter().flatten()) }
    }),
    function("compact mustCompact", "a", |it| kept(it, |_, item| Ok(!item.is_true()))),
    function("uniq mustUniq", "a", |it| kept(it, |so_far, item| holds(it, so_far, item))),
    function("without mustWithout", "aa*", |it| kept(it, |_, item| holds(it, it.rest(1), item))),
    function("has mustHas", "aa", |it| Ok((!it.any(1).is_nil() && holds(it, it.list(1)?, it.any(0))?).into())),
    function("slice mustSlice", "aa*", |it| {
        let items = it.list(0)?;
        let bound = |position, default| it.arguments.get(position).map_or(Ok(default), |given| to_int(it, given));
        match (it.any(0), items.get(bound(1, 0)? as usize..bound(2, items.len() as i64)? as usize)) {
            _ if items.is_empty() => Ok(Value::Nil),
            (Value::List(list_type, _), Some(part)) => it.collect(*list_type, part.iter().cloned()),
            _ => Err(failure!("slice index out of bounds")),
        }
    }),
    function("chunk mustChunk", "ia", |it| match it.count(0)? {
        0 => Err(failure!("chunks of size 0")),
        size => {
            let chunks: Result<Vec<_>> = it.list(1)?.chunks(size).map(|chunk| list(it, chunk)).collect();
            Ok(Value::list(ListType::Lists, chunks?))
        }
    }),
];

fn nil() -> Result {
    Ok(Value::list(ListType::Nil, []))
}

fn list<'a>(call: Call, items: impl IntoIterator<Item = &'a Value>) -> Result {
    call.collect(ListType::Any, items.into_iter().cloned())
}

fn holds(call: Call, items: &[Value], wanted: &Value) -> Result<bool> {
    let mut results = items.iter().map(|item| item.equals(wanted, call.budget(), 0));
    results.find(|result| !matches!(result, Ok(false))).unwrap_or(Ok(false))
}

/// The items that `is_dropped`, given those kept so far, lets through.
fn kept(call: Call, is_dropped: impl Fn(&[Value], &Value) -> Result<bool>) -> Result {
    let mut kept = Vec::new();
    for item in call.list(0)? {
        call.budget().steps(2)?;
        if !is_dropped(&kept, item)? {
            kept.push(item.clone());
        }
    }
    Ok(kept.into())
}
