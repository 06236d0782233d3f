//! Helm's `CoalesceValues`: lays a release's values over the defaults of a chart and its subcharts. Maps are shared
//! where Helm shares them, since a subchart's default for a nested global can be seen by its siblings.

use ecow::{EcoString, eco_format};

use super::dependencies::Instance;
use super::template::{Budget, Error, ErrorKind, Map, Result, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Nulls {
    /// A null removes the default under its key.
    Remove,
    Keep,
}

/// Changes `values`, which nothing else holds.
pub fn coalesce(chart: &Instance, values: &Map, nulls: Nulls, budget: &Budget) -> Result<()> {
    let defaults = chart.defaults.deep_copy(budget, 0)?;
    for (key, default) in defaults.entries().iter() {
        // A subchart needs the nulls for its own defaults.
        let inner = if chart.subcharts.iter().any(|it| it.name == key) { Nulls::Keep } else { nulls };
        match (values.get(key), default) {
            (Some(Value::Nil), _) if nulls == Nulls::Remove => values.remove(key),
            (Some(Value::Map(_, given)), Value::Map(_, default)) => {
                coalesce_tables(&given, drop_nulls(default, inner), inner, budget, 0)?
            }
            (None, Value::Nil) if nulls == Nulls::Remove => {}
            (None, _) => {
                default.as_map().inspect(|map| _ = drop_nulls(map, nulls));
                values.set(key, default.clone());
            }
            _ => {}
        }
    }
    for subchart in &chart.subcharts {
        let own = match values.get(subchart.name) {
            None => Map::default(),
            Some(Value::Map(_, own)) => own,
            Some(_) => {
                let message = eco_format!("the values of the subchart `{}` must be a mapping", subchart.name);
                return Err(Error::new(ErrorKind::Execution, message));
            }
        };
        values.set(subchart.name, own.clone().into());
        coalesce_globals(&own, values, budget)?;
        coalesce(subchart, &own, nulls, budget)?;
    }
    Ok(())
}

fn drop_nulls(map: &Map, nulls: Nulls) -> &Map {
    if nulls == Nulls::Remove {
        map.retain(|(_, value)| {
            value.as_map().inspect(|map| _ = drop_nulls(map, nulls));
            !value.is_nil()
        });
    }
    map
}

/// `coalesceTablesFullKey`: fills `strong` with what only `weak` has.
pub fn coalesce_tables(strong: &Map, weak: &Map, nulls: Nulls, budget: &Budget, depth: usize) -> Result<()> {
    if strong.is(weak) {
        return Ok(());
    }
    let (depth, entries) = (budget.descend(depth)?, weak.entries().clone());
    budget.steps(strong.len() + entries.len() * (1 + strong.len().max(entries.len()) / 256))?;
    // Helm also writes each null into the weaker map, which shows where that map is shared.
    let null_keys: Vec<_> = strong.entries().iter().filter(|it| it.1.is_nil()).map(|it| it.0.clone()).collect();
    null_keys.iter().for_each(|key| weak.set(key, Value::Nil));
    for (key, default) in entries {
        match (strong.get(&key), &default) {
            (None, _) => strong.set(&key, default),
            (Some(Value::Nil), _) if nulls == Nulls::Remove && !default.is_nil() => strong.remove(&key),
            (Some(Value::Map(_, given)), Value::Map(_, default)) => {
                coalesce_tables(&given, default, nulls, budget, depth)?
            }
            _ => {}
        }
    }
    Ok(())
}

/// The parent's globals beat the child's.
fn coalesce_globals(child: &Map, parent: &Map, budget: &Budget) -> Result<()> {
    let key = EcoString::inline("global");
    let of = |values: &Map| values.get(&key).map_or(Some(Map::default()), |global| global.as_map().cloned());
    let Some((own, inherited)) = of(child).zip(of(parent)) else { return Ok(()) };
    let entries = inherited.entries().clone();
    for (key, value) in entries {
        match (value, own.get(&key)) {
            (Value::Map(_, map), old @ (None | Some(Value::Map(..)))) => {
                let copy = Map::from_sorted(map.entries().clone());
                if let Some(Value::Map(_, old)) = &old {
                    coalesce_tables(&copy, old, Nulls::Keep, budget, 0)?;
                }
                own.set(&key, copy.into());
            }
            (Value::Map(..), _) | (_, Some(Value::Map(..))) => {}
            (value, _) => own.set(&key, value),
        }
    }
    child.set(&key, own.into());
    Ok(())
}
