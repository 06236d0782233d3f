//! What templates compute with: Go's values, with as much of their types as a template can tell.

use std::borrow::Cow;
use std::cell::{Ref, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use ecow::EcoString;

use super::error::failure;
use super::{Budget, Result, with_stack};
use crate::helm::version::Version;

/// Below this size a scan, which mostly compares lengths, beats a binary search.
const SMALL_MAP: usize = 24;

#[derive(Clone, Default)]
pub enum Value {
    /// The invalid `reflect.Value`, which a pipeline gives for nil. Its fields are missing too.
    #[default]
    Missing,
    /// A nil inside a map or a list. It has no fields, and fits no parameter but `any`.
    Nil,
    Bool(bool),
    Int(i64),
    Int64(i64),
    Float(f64),
    String(EcoString),
    /// A `string` that is not UTF-8.
    Binary(Arc<[u8]>),
    /// A `[]byte`.
    Bytes(Arc<[u8]>),
    List(ListType, Rc<Items>),
    Map(MapType, Map),
    Struct(Rc<Struct>),
    /// With the text that it was read from.
    Version(Rc<(Version, EcoString)>),
    Time(Rc<jiff::ZonedDateTime>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ListType {
    Any,
    /// An empty list that JSON and YAML show as null.
    Nil,
    Strings,
    Ints,
    Lists,
    ApiVersions,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MapType {
    Any,
    /// Helm's `common.Values`, which has methods such as `AsMap`.
    Values,
    Strings,
    /// An empty `Strings` that JSON and YAML show as null.
    Nil,
    Files,
}

impl MapType {
    /// Go's zero value, which such a map gives for a key that it lacks.
    pub(super) fn zero(self) -> Value {
        match self {
            Self::Any | Self::Values => Value::Nil,
            Self::Strings | Self::Nil => "".into(),
            Self::Files => Value::Bytes([].into()),
        }
    }
}

pub struct Struct {
    pub type_name: &'static str,
    /// Each with its name in Go and its name in JSON.
    pub fields: Vec<([&'static str; 2], Value)>,
    /// What its `String` method gives.
    pub text: Option<EcoString>,
}

pub struct Items(Vec<Value>);

impl std::ops::Deref for Items {
    type Target = [Value];

    fn deref(&self) -> &[Value] {
        &self.0
    }
}

/// Clones share their entries, which are sorted by key, so `set` on one shows in all.
#[derive(Clone, Default)]
pub struct Map(Rc<Entries>);

pub type Entry = (EcoString, Value);

#[derive(Default)]
struct Entries(RefCell<Vec<Entry>>);

// A loop can nest collections deeper than any stack is.
impl Drop for Items {
    fn drop(&mut self) {
        with_stack(|| self.0.clear());
    }
}

impl Drop for Entries {
    fn drop(&mut self) {
        with_stack(|| self.0.get_mut().clear());
    }
}

impl Map {
    /// `entries` are sorted by key, and no key is there twice.
    pub fn from_sorted(entries: Vec<Entry>) -> Self {
        Self(Rc::new(Entries(RefCell::new(entries))))
    }

    /// The map cannot change while this is held, so no template may run.
    pub fn entries(&self) -> Ref<'_, Vec<Entry>> {
        self.0.0.borrow()
    }

    pub fn len(&self) -> usize {
        self.entries().len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn get(&self, key: &str) -> Option<Value> {
        let entries = self.entries();
        let found = match entries.len() <= SMALL_MAP {
            true => entries.iter().find(|entry| entry.0 == key),
            false => position(&entries, key).ok().map(|index| &entries[index]),
        };
        found.map(|entry| entry.1.clone())
    }

    /// Helm's `Values.Table`: the map at a dotted path.
    pub fn table(&self, path: &str) -> Option<Self> {
        path.split('.').try_fold(self.clone(), |map, key| map.get(key)?.as_map().cloned())
    }

    /// Helm's `Values.PathValue`: what is at a dotted path, unless it is a map.
    pub fn leaf(&self, path: &str) -> Option<Value> {
        let found = path.rsplit_once('.').map_or_else(|| self.get(path), |(table, key)| self.table(table)?.get(key));
        found.filter(|value| value.as_map().is_none())
    }

    pub fn set(&self, key: &EcoString, value: Value) {
        let mut entries = self.0.0.borrow_mut();
        match position(&entries, key) {
            Ok(index) => entries[index].1 = value,
            Err(index) => entries.insert(index, (key.clone(), value)),
        }
    }

    pub fn remove(&self, key: &str) {
        let mut entries = self.0.0.borrow_mut();
        if let Ok(index) = position(&entries, key) {
            entries.remove(index);
        }
    }

    pub fn retain(&self, keep: impl FnMut(&Entry) -> bool) {
        self.0.0.borrow_mut().retain(keep);
    }

    pub fn is(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }

    pub fn deep_copy(&self, budget: &Budget, depth: usize) -> Result<Self> {
        let (depth, mut entries) = (budget.descend(depth)?, self.entries().clone());
        budget.steps(2 * entries.len())?;
        entries.iter_mut().try_for_each(|(_, value)| value.unshare(budget, depth))?;
        Ok(Self::from_sorted(entries))
    }
}

fn position(entries: &[Entry], key: &str) -> std::result::Result<usize, usize> {
    // Most keys differ in their first byte, and are spared a call of `memcmp`.
    let first = key.as_bytes().first();
    entries.binary_search_by(|(other, _)| other.as_bytes().first().cmp(&first).then_with(|| other.as_str().cmp(key)))
}

/// Of two entries with one key, the later stays.
impl<K: Into<EcoString>> FromIterator<(K, Value)> for Map {
    fn from_iter<I: IntoIterator<Item = (K, Value)>>(entries: I) -> Self {
        let mut entries: Vec<Entry> = entries.into_iter().map(|(key, value)| (key.into(), value)).collect();
        if !entries.is_sorted_by(|a, b| a.0 < b.0) {
            entries.reverse();
            entries.sort_by(|a, b| a.0.cmp(&b.0));
            entries.dedup_by(|a, b| a.0 == b.0);
        }
        Self::from_sorted(entries)
    }
}

impl Value {
    pub fn list(list_type: ListType, items: impl IntoIterator<Item = Self>) -> Self {
        Self::List(list_type, Rc::new(Items(items.into_iter().collect())))
    }

    pub fn string_of(bytes: &[u8]) -> Self {
        str::from_utf8(bytes).map_or_else(|_| Self::Binary(bytes.into()), Self::from)
    }

    pub fn is_nil(&self) -> bool {
        matches!(self, Self::Missing | Self::Nil)
    }

    #[inline]
    pub fn is_true(&self) -> bool {
        match self {
            Self::Missing | Self::Nil => false,
            Self::Bool(flag) => *flag,
            Self::Int(number) | Self::Int64(number) => *number != 0,
            Self::Float(number) => *number != 0.0,
            _ => self.length() != Some(0),
        }
    }

    pub fn length(&self) -> Option<usize> {
        match self {
            Self::String(text) => Some(text.len()),
            Self::Binary(bytes) | Self::Bytes(bytes) => Some(bytes.len()),
            Self::List(_, items) => Some(items.len()),
            Self::Map(_, map) => Some(map.len()),
            _ => None,
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    /// The bytes of a `string`.
    pub fn as_bytes(&self) -> Option<&[u8]> {
        if let Self::Binary(bytes) = self { Some(bytes) } else { self.as_str().map(str::as_bytes) }
    }

    pub fn as_int(&self) -> Option<i64> {
        if let Self::Int(number) | Self::Int64(number) = self { Some(*number) } else { None }
    }

    pub fn as_map(&self) -> Option<&Map> {
        if let Self::Map(_, map) = self { Some(map) } else { None }
    }

    pub fn as_list(&self) -> Option<&[Self]> {
        if let Self::List(_, items) = self { Some(items) } else { None }
    }

    /// One step of `index`.
    pub fn index(&self, key: &Self) -> Result {
        if let Self::Map(map_type, map) = self {
            let key =
                key.as_str().ok_or_else(|| failure!("a map's key has type {}; should be string", key.type_name()))?;
            return Ok(map.get(key).unwrap_or_else(|| map_type.zero()));
        }
        let position =
            key.as_int().ok_or_else(|| failure!("cannot index {} with {}", self.type_name(), key.type_name()))?;
        let byte = |bytes: &[u8]| bytes.get(position as usize).map(|byte| Self::Int((*byte).into()));
        let found = match self {
            Self::List(_, items) => items.get(position as usize).cloned(),
            Self::Bytes(bytes) => byte(bytes),
            _ => byte(self.as_bytes().ok_or_else(|| failure!("can't index item of type {}", self.type_name()))?),
        };
        found.ok_or_else(|| failure!("index out of range"))
    }

    /// Replaces each collection in it with a copy.
    pub fn unshare(&mut self, budget: &Budget, depth: usize) -> Result<()> {
        match self {
            Self::Map(_, map) => *map = map.deep_copy(budget, depth)?,
            // A list itself never changes, so one that holds no map may stay shared.
            Self::List(_, items) => {
                budget.steps(items.len())?;
                if items.iter().any(|item| matches!(item, Self::Map(..) | Self::List(..))) {
                    let (depth, mut copies) = (budget.descend(depth)?, items.to_vec());
                    copies.iter_mut().try_for_each(|item| item.unshare(budget, depth))?;
                    *items = Rc::new(Items(copies));
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Go's `reflect.DeepEqual`.
    pub fn equals(&self, other: &Self, budget: &Budget, depth: usize) -> Result<bool> {
        let depth = budget.descend(depth)?;
        let same_bytes = |a: &[u8], b: &[u8]| budget.bytes(a.len() / 8).map(|()| a == b);
        let all = |pairs: &mut dyn Iterator<Item = (&Self, &Self)>| {
            let mut results = pairs.map(|(a, b)| a.equals(b, budget, depth));
            results.find(|result| !matches!(result, Ok(true))).unwrap_or(Ok(true))
        };
        Ok(match (self, other) {
            _ if self.length() != other.length() => false,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Int(a), Self::Int(b)) | (Self::Int64(a), Self::Int64(b)) => a == b,
            (Self::Float(a), Self::Float(b)) => a == b,
            (Self::String(a), Self::String(b)) => same_bytes(a.as_bytes(), b.as_bytes())?,
            (Self::Binary(a), Self::Binary(b)) | (Self::Bytes(a), Self::Bytes(b)) => same_bytes(a, b)?,
            (Self::List(s, a), Self::List(t, b)) => s == t && all(&mut a.iter().zip(b.iter()))?,
            (Self::Map(s, a), Self::Map(t, b)) if s != t || a.is(b) => s == t,
            (Self::Map(_, a), Self::Map(_, b)) => {
                let (a, b) = (a.entries(), b.entries());
                budget.steps(a.len())?;
                let mut pairs = a.iter().zip(b.iter());
                pairs.clone().all(|(a, b)| a.0 == b.0) && all(&mut pairs.by_ref().map(|(a, b)| (&a.1, &b.1)))?
            }
            (Self::Struct(a), Self::Struct(b)) => {
                a.type_name == b.type_name && all(&mut a.fields.iter().zip(&b.fields).map(|(a, b)| (&a.1, &b.1)))?
            }
            (Self::Version(a), Self::Version(b)) => a.1 == b.1,
            (Self::Time(a), Self::Time(b)) => a == b,
            _ => self.is_nil() && other.is_nil(),
        })
    }

    /// As `%T` prints it.
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Missing | Self::Nil => "<nil>",
            Self::Bytes(_) => "[]uint8",
            Self::List(ListType::Any | ListType::Nil, _) => "[]interface {}",
            Self::List(ListType::Strings, _) => "[]string",
            Self::List(ListType::Ints, _) => "[]int",
            Self::List(ListType::Lists, _) => "[][]interface {}",
            Self::List(ListType::ApiVersions, _) => "common.VersionSet",
            Self::Map(MapType::Any, _) => "map[string]interface {}",
            Self::Map(MapType::Values, _) => "common.Values",
            Self::Map(MapType::Strings | MapType::Nil, _) => "map[string]string",
            Self::Map(MapType::Files, _) => "engine.files",
            Self::Struct(it) => it.type_name,
            Self::Version(_) => "*semver.Version",
            Self::Time(_) => "time.Time",
            _ => self.kind(),
        }
    }

    /// Go's `reflect.Kind`.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Missing | Self::Nil => "invalid",
            Self::Bool(_) => "bool",
            Self::Int(_) => "int",
            Self::Int64(_) => "int64",
            Self::Float(_) => "float64",
            Self::String(_) | Self::Binary(_) => "string",
            Self::Bytes(_) | Self::List(..) => "slice",
            Self::Map(..) => "map",
            Self::Struct(it) if it.type_name.starts_with('*') => "ptr",
            Self::Version(_) => "ptr",
            Self::Struct(_) | Self::Time(_) => "struct",
        }
    }
}

macro_rules! value_from {
    ($($type:ty => $convert:expr,)*) => {$(
        impl From<$type> for Value {
            fn from(value: $type) -> Self {
                $convert(value)
            }
        }
    )*};
}

value_from! {
    bool => Self::Bool,
    EcoString => Self::String,
    &str => |text: &str| Self::String(text.into()),
    String => |text: String| Self::String(text.into()),
    Cow<'_, str> => |text: Cow<str>| Self::String((*text).into()),
    Map => |map| Self::Map(MapType::Any, map),
    Vec<Value> => |items| Self::List(ListType::Any, Rc::new(Items(items))),
    jiff::ZonedDateTime => |time| Self::Time(Rc::new(time)),
}
