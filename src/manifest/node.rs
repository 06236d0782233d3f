//! A YAML tree with positions. Clones are cheap and share all that is not then changed.

use std::hash::{Hash, Hasher};

use ecow::{EcoString, EcoVec};

use super::{Scalar, ScalarKind, Span};

const SMALL_MAP: usize = 16;

/// A mapping's value has the span of its key, and an alias that of its anchor.
#[derive(Clone, Debug)]
pub struct Node {
    pub value: Value,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Value {
    Scalar(Scalar),
    Seq(EcoVec<Node>),
    Map(Map),
}

/// Fields in the order written. A repeated key is kept, for whoever refuses it to find.
#[derive(Clone, Debug, Default)]
pub struct Map(pub EcoVec<Field>);

#[derive(Clone, Debug)]
pub struct Field {
    pub key: EcoString,
    pub key_kind: ScalarKind,
    /// Written without quotes, so that to YAML 1.1 `on` is a boolean.
    pub is_key_plain: bool,
    pub node: Node,
}

impl Field {
    pub fn new(key: impl Into<EcoString>, node: Node) -> Self {
        Self { key: key.into(), key_kind: ScalarKind::String, is_key_plain: false, node }
    }
}

impl Map {
    fn position(&self, key: &str) -> Option<usize> {
        self.0.iter().position(|field| field.key == key)
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Node> {
        self.position(key).map(|index| &mut self.0.make_mut()[index].node)
    }

    pub fn set(&mut self, key: &str, node: Node) {
        match self.get_mut(key) {
            Some(old) => *old = node,
            None => self.push(Field::new(key, node)),
        }
    }

    /// Most mappings are small, shared, and gain one field. A plain push would copy them twice, to double the size.
    fn push(&mut self, field: Field) {
        if self.0.len() < SMALL_MAP && (self.0.len() == self.0.capacity() || !self.0.is_unique()) {
            let mut grown = EcoVec::with_capacity(self.0.len() + 1);
            grown.extend_from_slice(&self.0);
            self.0 = grown;
        }
        self.0.push(field);
    }

    /// Lets `combine` work each of `fields` into the value under its key, or adds it if there is none.
    pub fn update(&mut self, fields: &[Field], combine: impl Fn(&mut Node, &Node)) {
        let keys = self.0.iter().map(|field| field.key.clone());
        let mut positions: foldhash::HashMap<_, _> = keys.zip(0..self.0.len()).rev().collect();
        for field @ Field { key, node, .. } in fields {
            match *positions.entry(key.clone()).or_insert(self.0.len()) {
                known if known < self.0.len() => combine(&mut self.0.make_mut()[known].node, node),
                _ => self.push(field.clone()),
            }
        }
    }

    pub fn remove(&mut self, key: &str) -> Option<Node> {
        self.position(key).map(|index| self.0.remove(index).node)
    }
}

/// Building.
impl Node {
    pub fn scalar(scalar: Scalar, span: Span) -> Self {
        Self { value: Value::Scalar(scalar), span }
    }

    pub fn string(text: impl Into<EcoString>, span: Span) -> Self {
        Self::scalar(Scalar::string(text), span)
    }

    pub fn null(span: Span) -> Self {
        Self::scalar(Scalar::plain("null"), span)
    }

    pub fn seq(items: impl IntoIterator<Item = Self>, span: Span) -> Self {
        Self { value: Value::Seq(items.into_iter().collect()), span }
    }

    pub fn map<K: Into<EcoString>>(fields: impl IntoIterator<Item = (K, Self)>, span: Span) -> Self {
        let fields = fields.into_iter().map(|(key, node)| Field::new(key, node));
        Self { value: Value::Map(Map(fields.collect())), span }
    }

    pub fn empty_map(span: Span) -> Self {
        Self { value: Value::Map(Map::default()), span }
    }
}

/// Reading. A `path` is keys joined by dots; what is absent or of another type reads as empty.
impl Node {
    pub fn as_scalar(&self) -> Option<&Scalar> {
        if let Value::Scalar(scalar) = &self.value { Some(scalar) } else { None }
    }

    pub fn is_null(&self) -> bool {
        self.as_scalar().is_some_and(|scalar| scalar.kind == ScalarKind::Null)
    }

    pub fn is_map(&self) -> bool {
        matches!(self.value, Value::Map(_))
    }

    pub fn is_seq(&self) -> bool {
        matches!(self.value, Value::Seq(_))
    }

    /// The text of any scalar but null.
    pub fn text(&self) -> &str {
        self.as_scalar().filter(|scalar| scalar.kind != ScalarKind::Null).map_or("", |scalar| &scalar.text)
    }

    pub fn as_bool(&self) -> Option<bool> {
        self.as_scalar()?.as_bool()
    }

    pub fn items(&self) -> &[Self] {
        if let Value::Seq(items) = &self.value { items } else { &[] }
    }

    pub fn fields(&self) -> &[Field] {
        if let Value::Map(map) = &self.value { &map.0 } else { &[] }
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        self.fields().iter().find(|field| field.key == key).map(|field| &field.node)
    }

    /// [`Self::get`] for a caller that asks for every key of a mapping, which may be wide.
    pub fn index(&self) -> foldhash::HashMap<&str, &Self> {
        self.fields().iter().rev().map(|field| (field.key.as_str(), &field.node)).collect()
    }

    /// The first field whose key an earlier one has too.
    pub fn repeated_field(&self) -> Option<&Field> {
        let (fields, mut seen) = (self.fields(), foldhash::HashSet::default());
        let mut is_repeat = |at: usize| match fields.len() {
            0..SMALL_MAP => fields[..at].iter().any(|earlier| earlier.key == fields[at].key),
            _ => !seen.insert(&fields[at].key),
        };
        (0..fields.len()).find(|at| is_repeat(*at)).map(|at| &fields[at])
    }

    /// A field by its key, or an item by its position.
    pub fn child(&self, key: &str) -> Option<&Self> {
        self.get(key).or_else(|| self.items().get(key.parse::<usize>().ok()?))
    }

    /// The node at `path`, unless it is null.
    pub fn at(&self, path: &str) -> Option<&Self> {
        // This is the hottest call of all, and `str::split` costs several times the look-up.
        let (mut node, mut rest) = (self, path.as_bytes());
        loop {
            let (key, tail) = rest.split_at(rest.iter().position(|byte| *byte == b'.').unwrap_or(rest.len()));
            node = &node.fields().iter().find(|field| field.key.as_bytes() == key)?.node;
            match tail.split_first() {
                Some((_, more)) => rest = more,
                None => return Some(node).filter(|node| !node.is_null()),
            }
        }
    }

    pub fn text_at(&self, path: &str) -> &str {
        self.at(path).map_or("", Self::text)
    }

    /// The scalar at `path`, unless it is empty, which to Go is the same as unset.
    pub fn filled_at(&self, path: &str) -> Option<&Self> {
        self.at(path).filter(|node| !node.text().is_empty())
    }

    /// Whether the value at `path` is the boolean `true`.
    pub fn flag_at(&self, path: &str) -> bool {
        self.at(path).and_then(Self::as_bool) == Some(true)
    }

    pub fn items_at(&self, path: &str) -> &[Self] {
        self.at(path).map_or(&[], Self::items)
    }

    pub fn fields_at(&self, path: &str) -> &[Field] {
        self.at(path).map_or(&[], Self::fields)
    }

    /// The span of `path`, or of as much of it as exists.
    pub fn span_at(&self, path: &str) -> Span {
        let found = path.split('.').try_fold(self, |node, key| node.get(key).ok_or(node));
        found.unwrap_or_else(|deepest| deepest).span
    }

    /// Visits this node and all below it, parents first.
    pub fn visit<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        visit(self);
        self.items().iter().for_each(|item| item.visit(visit));
        self.fields().iter().for_each(|field| field.node.visit(visit));
    }
}

/// Changing.
impl Node {
    pub fn as_map_mut(&mut self) -> Option<&mut Map> {
        if let Value::Map(map) = &mut self.value { Some(map) } else { None }
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Self> {
        self.as_map_mut()?.get_mut(key)
    }

    pub fn remove(&mut self, key: &str) -> Option<Self> {
        self.as_map_mut()?.remove(key)
    }

    /// Sets the value under `keys`, making a mapping of whatever on the way is not one.
    pub fn set(&mut self, keys: &[&str], node: Self) {
        let Some((key, rest)) = keys.split_first() else { return *self = node };
        if !self.is_map() {
            self.value = Value::Map(Map::default());
        }
        let Value::Map(map) = &mut self.value else { return };
        match map.get_mut(key) {
            Some(child) => child.set(rest, node),
            None => {
                let mut child = Self::empty_map(node.span);
                child.set(rest, node);
                map.push(Field::new(*key, child));
            }
        }
    }

    /// A copy with each child that `replace` gives another for. `None` if there is none, so that the tree stays shared.
    pub fn with_children<'a, E>(
        &'a self,
        mut replace: impl FnMut(Option<&'a Field>, &'a Self) -> Result<Option<Self>, E>,
    ) -> Result<Option<Self>, E> {
        let items = self.items().iter().map(|item| (None, item));
        let fields = self.fields().iter().map(|field| (Some(field), &field.node));
        let mut changed = None;
        for (index, (field, child)) in items.chain(fields).enumerate() {
            let Some(new) = replace(field, child)? else { continue };
            match &mut changed.get_or_insert_with(|| self.clone()).value {
                Value::Seq(items) => items.make_mut()[index] = new,
                Value::Map(map) => map.0.make_mut()[index].node = new,
                Value::Scalar(_) => {}
            }
        }
        Ok(changed)
    }

    /// Changes this node and then all below it.
    pub fn visit_mut(&mut self, visit: &mut impl FnMut(&mut Self)) {
        visit(self);
        match &mut self.value {
            Value::Scalar(_) => {}
            Value::Seq(items) => items.make_mut().iter_mut().for_each(|item| item.visit_mut(visit)),
            Value::Map(map) => map.0.make_mut().iter_mut().for_each(|field| field.node.visit_mut(visit)),
        }
    }

    /// The tree as YAML 1.1 reads it; see [`Scalar::as_yaml_1_1`].
    pub fn into_yaml_1_1(mut self) -> Self {
        self.visit_mut(&mut |node| {
            if let Value::Scalar(scalar) = &mut node.value {
                *scalar = scalar.as_yaml_1_1();
            }
        });
        self
    }

    /// The tree with every position replaced by `span`.
    pub fn placed_at(mut self, span: Span) -> Self {
        self.visit_mut(&mut |node| node.span = span);
        self
    }
}

/// Nodes are equal as data: positions, styles and the order of keys do not count.
impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        match (&self.value, &other.value) {
            (Value::Scalar(a), Value::Scalar(b)) => a == b,
            (Value::Seq(a), Value::Seq(b)) => std::ptr::eq(&**a, &**b) || a == b,
            (Value::Map(Map(a)), Value::Map(Map(b))) => std::ptr::eq(&**a, &**b) || same_fields(a, b),
            _ => false,
        }
    }
}

fn same_fields(a: &[Field], b: &[Field]) -> bool {
    fn sorted(fields: &[Field]) -> impl Iterator<Item = (&str, &Node)> {
        let mut pairs: Vec<_> = fields.iter().map(|field| (field.key.as_str(), &field.node)).collect();
        pairs.sort_by_key(|(key, _)| *key);
        pairs.into_iter()
    }
    let is_same_order = || a.iter().zip(b).all(|(a, b)| a.key == b.key);
    let same_values = || a.iter().zip(b).all(|(a, b)| a.node == b.node);
    a.len() == b.len() && if is_same_order() { same_values() } else { sorted(a).eq(sorted(b)) }
}

/// Hashes the tree exactly as written, positions included, for memo keys. This is finer than `==`,
/// which is why `Node` is not `Eq` and cannot be a map's key by accident.
impl Hash for Node {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.span.hash(state);
        match &self.value {
            Value::Scalar(scalar) => (0u8, &scalar.text, scalar.kind, scalar.style).hash(state),
            Value::Seq(items) => (1u8, items).hash(state),
            Value::Map(map) => {
                (2u8, map.0.len()).hash(state);
                map.0.iter().for_each(|field| (&field.key, &field.node).hash(state));
            }
        }
    }
}
