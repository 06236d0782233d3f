//! The strategic merge patch, as kyaml's `merge2` does it: it walks the whole object, patched or not.

use std::mem::discriminant;

use foldhash::HashMap;

use super::merge_list;
use crate::kustomize::schema::{FieldSchema, Schema};
use crate::kustomize::{Result, edit};
use crate::manifest::{Field, Map, Node, Value};

pub const DIRECTIVE: &str = "$patch";

#[derive(Clone, Copy, PartialEq)]
pub enum Directive {
    Merge,
    Replace,
    Delete,
}

impl Directive {
    /// The `$patch` of a mapping.
    pub fn of(patch: &Node) -> Result<Option<Self>> {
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
    let merged = walk(Some(object), Some(patch), None, schema)?.unwrap_or_else(|| object.clone());
    // kustomize works out a replacement for a whole object, and then does not use it.
    Ok(if Directive::of(patch)? == Some(Directive::Replace) { object.clone() } else { merged })
}

/// What a field becomes, or `None` if it goes. A new value is walked too, as a patch of itself,
/// which is how its own nulls and directives take effect.
pub fn walk(
    old: Option<&Node>,
    patch: Option<&Node>,
    part: Option<FieldSchema>,
    schema: &Schema,
) -> Result<Option<Node>> {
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
        Value::Map(_) => {
            let part = part.or_else(|| present.into_iter().chain(patch).find_map(|node| schema.of(node)));
            mapping(present, patch, part, schema)
        }
        Value::Seq(_) => match part.and_then(|part| Some((part.merge_keys()?, schema.item(part)))) {
            Some((keys, item)) => merge_list::merge(present, patch, &keys, item, schema),
            None => Ok(patch.or(present).cloned()),
        },
    }
}

fn kind_of(node: &Node) -> &'static str {
    match node.value {
        Value::Scalar(_) => "a single value",
        Value::Seq(_) => "a list",
        Value::Map(_) => "a mapping",
    }
}

fn mapping(
    old: Option<&Node>,
    patch: Option<&Node>,
    part: Option<FieldSchema>,
    schema: &Schema,
) -> Result<Option<Node>> {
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
        Some(Directive::Replace) => patch.as_ref(),
        _ if is_own_patch => patch.as_ref(),
        _ => old.or(patch.as_ref()),
    };
    let Some(base) = base else { return Ok(None) };
    let patch_fields = patch.as_ref().map_or(&[][..], Node::fields);
    let mut pending: HashMap<&str, &Node> = patch_fields.iter().rev().map(|field| (&*field.key, &field.node)).collect();
    let mut fields = Vec::with_capacity(base.fields().len() + patch_fields.len());
    let mut add = |field: &Field, old, patch| -> Result {
        let merged = walk(old, patch, part.and_then(|part| schema.field(part, &field.key)), schema)?;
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
