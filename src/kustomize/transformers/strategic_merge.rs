//! The strategic merge patch, as kyaml's `merge2` does it: it walks the whole object, patched or not.

use std::mem::discriminant;

use ecow::EcoString;
use foldhash::HashMap;

use crate::kustomize::schema::{ResourceSchema, Schema};
use crate::kustomize::{Result, edit};
use crate::limits;
use crate::manifest::{Fault, Field, Map, Node, Value};

const DIRECTIVE: &str = "$patch";

type Items = Vec<Node>;
/// An item's value for each key, empty where it has none.
type Identity = Vec<EcoString>;

#[derive(Clone, Copy, PartialEq)]
enum Directive {
    Merge,
    Replace,
    Delete,
}

impl Directive {
    /// The `$patch` of a mapping.
    fn of(patch: &Node) -> Result<Option<Self>> {
        let Some(value) = patch.get(DIRECTIVE) else { return Ok(None) };
        match value.text() {
            "merge" => Ok(Some(Self::Merge)),
            "replace" => Ok(Some(Self::Replace)),
            "delete" => Ok(Some(Self::Delete)),
            _ => Err(fault!(value.span, "`$patch` must be merge, replace or delete")),
        }
    }
}

pub fn merge(object: &Node, patch: &Node, schema: &Schema) -> Result<Node> {
    let merged = walk(Some(object), Some(patch), ResourceSchema::unknown(schema))?.unwrap_or(object.clone());
    // kustomize ignores the result of a top-level `$patch: replace`.
    Ok(if Directive::of(patch)? == Some(Directive::Replace) { object.clone() } else { merged })
}

/// What a field becomes, or `None` if it goes. A new value is walked too, as a patch of itself,
/// which is how its own nulls and directives take effect.
fn walk(old: Option<&Node>, patch: Option<&Node>, schema: ResourceSchema) -> Result<Option<Node>> {
    if patch.is_some_and(Node::is_null) {
        return Ok(None);
    }
    let present = old.filter(|old| !old.is_null());
    let Some(first) = present.or(patch) else {
        // A written `null` stays, and a key with no value goes.
        return Ok(old.filter(|old| !edit::raw_text(old).is_empty()).cloned());
    };
    if let Some(patch) = patch.filter(|patch| discriminant(&patch.value) != discriminant(&first.value)) {
        bail!(patch.span, "the patch has {} here, where {} has {}", kind_of(patch), first.span, kind_of(first));
    }
    match first.value {
        Value::Scalar(_) => Ok(Some(match (old, patch) {
            (Some(old), Some(patch)) if !std::ptr::eq(old, patch) => edit::over(old, patch.clone()),
            _ => edit::requoted(first),
        })),
        Value::Map(_) => mapping(present, patch, schema.or_of_kind(present.into_iter().chain(patch))),
        Value::Seq(_) if let Some((keys, item)) = schema.merge_keys() => list(present, patch, &keys, item),
        Value::Seq(_) => Ok(patch.or(present).cloned()),
    }
}

fn kind_of(node: &Node) -> &'static str {
    match node.value {
        Value::Scalar(_) => "a single value",
        Value::Seq(_) => "a list",
        Value::Map(_) => "a mapping",
    }
}

fn mapping(old: Option<&Node>, patch: Option<&Node>, schema: ResourceSchema) -> Result<Option<Node>> {
    let directive = match patch.map(Directive::of).transpose() {
        Err(_) if old.is_none() => None,
        directive => directive?.flatten(),
    };
    let is_own_patch = old.zip(patch).is_some_and(|(old, patch)| std::ptr::eq(old, patch));
    let mut patch = patch.cloned();
    if directive.is_some() {
        patch.as_mut().map(|patch| patch.remove(DIRECTIVE));
    }
    let base = match directive {
        Some(Directive::Delete) => None,
        _ if is_own_patch || directive == Some(Directive::Replace) => patch.as_ref(),
        _ => old.or(patch.as_ref()),
    };
    let Some(base) = base else { return Ok(None) };
    let patch_fields = patch.as_ref().map_or(&[][..], Node::fields);
    let mut pending: HashMap<&str, &Node> = patch_fields.iter().rev().map(|field| (&*field.key, &field.node)).collect();
    let mut fields = Vec::with_capacity(base.fields().len() + patch_fields.len());
    let mut add = |field: &Field, old, patch| -> Result {
        let merged = walk(old, patch, schema.field(&field.key))?;
        fields.extend(merged.map(|node| Field { key: field.key.clone(), node, ..*field }));
        Ok(())
    };
    for field in base.fields() {
        add(field, Some(&field.node), pending.remove(&*field.key))?;
    }
    for field in patch_fields {
        pending.remove(&*field.key).map_or(Ok(()), |patch| add(field, None, Some(patch)))?;
    }
    let is_unchanged = fields.len() == base.fields().len()
        && fields.iter().zip(base.fields()).all(|(new, old)| new.key == old.key && edit::is_same(&new.node, &old.node));
    Ok(Some(if is_unchanged { base.clone() } else { Node { value: Value::Map(Map(fields.into())), span: base.span } }))
}

/// Merges lists by key. The order of the result, and its oddities where keys are missing or repeated, follow from the
/// steps of kyaml's `walkAssociativeSequence`, so these are the same steps.
fn list(old: Option<&Node>, patch: Option<&Node>, keys: &[&str], schema: ResourceSchema) -> Result<Option<Node>> {
    let Some(list) = old.or(patch) else { return Ok(None) };
    let mut is_own_patch = patch.is_some_and(|patch| std::ptr::eq(list, patch));
    let mut changes = patch.map_or(&[][..], Node::items).to_vec();
    let limit = limits::MERGED_ITEMS;
    if list.items().len() + changes.len() > limit {
        return Err(past_limit!(list.span, "this list is too long to merge: the limit is {limit} items"));
    }
    let marker = changes.iter().find(|item| item.get(DIRECTIVE).is_some());
    if let Some(marker) = marker.filter(|marker| old.is_some() && marker.fields().len() == 1).cloned() {
        match Directive::of(&marker)? {
            Some(Directive::Delete) => return Ok(None),
            directive => is_own_patch |= directive == Some(Directive::Replace),
        }
        changes.retain(|item| !edit::is_blank(item) && item.get(DIRECTIVE) != marker.get(DIRECTIVE));
    }
    let (items, changes) = if is_own_patch { (changes, None) } else { (list.items().to_vec(), Some(changes)) };
    let merged = match keys {
        [] => unite(changes.unwrap_or_default(), items)?,
        _ => by_key(items, changes, keys, schema)?,
    };
    let is_unchanged =
        merged.len() == list.items().len() && merged.iter().zip(list.items()).all(|(a, b)| edit::is_same(a, b));
    Ok(Some(if is_unchanged { list.clone() } else { Node::seq(merged, list.span) }))
}

fn unite(changes: Vec<Node>, items: Vec<Node>) -> Result<Vec<Node>> {
    let mut united: Vec<Node> = Vec::new();
    for item in changes.into_iter().chain(items).filter(|item| !item.is_null()) {
        if item.as_scalar().is_none() {
            bail!(item.span, "this list merges as a set, so each item must be a single value");
        } else if united.iter().all(|known| known.text() != item.text()) {
            united.push(item);
        }
    }
    Ok(united)
}

/// Without `changes`, the items are their own patch.
fn by_key(mut items: Items, mut changes: Option<Items>, keys: &[&str], schema: ResourceSchema) -> Result<Items> {
    let identities = identities(changes.iter().flatten().chain(&items), keys);
    let is_used = |index: &usize| identities.iter().any(|identity| !identity[*index].is_empty());
    let is_any_used = (0..keys.len()).any(|index| is_used(&index));
    let used: Vec<usize> = (0..keys.len()).filter(|index| !is_any_used || is_used(index)).collect();
    let mut merged = Vec::new();
    for identity in &identities {
        let wanted: Vec<(&str, &str)> = used.iter().map(|index| (keys[*index], identity[*index].as_str())).collect();
        let patches = changes.as_ref().unwrap_or(&items);
        let (at, patch_at) = (position(&items, &wanted), position(patches, &wanted));
        let patch = patch_at.map(|at| &patches[at]);
        let is_replaced = changes.is_some() && patch.map(Directive::of) == Some(Ok(Some(Directive::Replace)));
        let item = walk(at.map(|at| &items[at]), patch, schema)?;
        if let (Some(changes), Some(at)) = (&mut changes, patch_at) {
            changes[at].remove(DIRECTIVE);
        }
        let Some(item) = item.filter(|item| !edit::is_blank(item)) else {
            put(&mut items, &wanted, None)?;
            continue;
        };
        if let Some(at) = at.filter(|_| !is_replaced) {
            items[at] = item.clone();
        }
        put(&mut merged, &wanted, Some(item))?;
    }
    // The patch's items come first. Each of the list's own replaces its match there, or is appended.
    for item in items {
        if !item.is_map() && !item.is_null() {
            return Err(not_a_mapping(&item));
        }
        let values = used.iter().filter_map(|index| item.get(keys[*index])).map(edit::raw_text);
        let wanted: Vec<(&str, &str)> = used.iter().map(|index| keys[*index]).zip(values).collect();
        if wanted.is_empty() {
            merged.clear();
        } else if used.len() > 1 {
            put(&mut merged, &wanted, None)?;
        }
        put(&mut merged, &wanted, Some(item.clone()).filter(|item| !item.is_null()))?;
    }
    Ok(merged)
}

/// The distinct key values. With several keys, an item that lacks one takes it from an item that otherwise agrees.
fn identities<'a>(items: impl Iterator<Item = &'a Node>, keys: &[&str]) -> Vec<Identity> {
    let mut all: Vec<Identity> = Vec::new();
    for item in items {
        let identity = keys.iter().map(|key| item.get(key).map_or("", Node::text).into()).collect();
        if !all.contains(&identity) {
            all.push(identity);
        }
    }
    for first in (0..all.len()).filter(|_| keys.len() > 1) {
        let own = all[first].clone();
        for second in 0..all.len() {
            let pairs = || own.iter().zip(&all[second]);
            if pairs().any(|(a, b)| a == b) && pairs().all(|(a, b)| a == b || a.is_empty() || b.is_empty()) {
                let complete: Identity = pairs().map(|(a, b)| a.max(b).clone()).collect();
                (all[first], all[second]) = (complete.clone(), complete);
            }
        }
    }
    all
}

/// The first item with the `wanted` values. Empty values are ignored, unless all are empty.
fn position(items: &[Node], wanted: &[(&str, &str)]) -> Option<usize> {
    let is_all_empty = wanted.iter().all(|(_, value)| value.is_empty());
    let counted = || wanted.iter().filter(|(_, value)| is_all_empty || !value.is_empty());
    items.iter().position(|item| counted().all(|(key, value)| item.get(key).map(edit::raw_text) == Some(value)))
}

/// Puts `new` in the place of every item with the `wanted` values, or else at the end. An empty
/// value stands for any.
fn put(items: &mut Vec<Node>, wanted: &[(&str, &str)], new: Option<Node>) -> Result {
    items.retain(|item| item.is_seq() || !edit::is_blank(item));
    let matches_any = wanted.first().is_some_and(|(_, value)| value.is_empty());
    if let Some(odd) = items.iter().find(|item| !item.is_map()).filter(|_| matches_any) {
        return Err(not_a_mapping(odd));
    }
    let fits = |own: &Node, value: &str| value.is_empty() || edit::raw_text(own) == value;
    let is_match = |item: &Node| wanted.iter().all(|(key, value)| item.get(key).is_some_and(|own| fits(own, value)));
    match new {
        None => items.retain(|item| !is_match(item)),
        Some(new) if items.iter().any(is_match) => {
            items.iter_mut().filter(|item| is_match(item)).for_each(|item| *item = new.clone())
        }
        Some(new) => items.push(new),
    }
    Ok(())
}

fn not_a_mapping(item: &Node) -> Fault {
    fault!(item.span, "this list merges by key, so each item must be a mapping")
}
