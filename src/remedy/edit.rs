//! A change to one field of one object, wherever that object is written.

use ecow::EcoString;
use serde_json::Value;

use crate::manifest::{Node, Object, ObjectId};
use crate::render::{Barrier, BarrierKind, ClusterName, Fleet, Owner, OwnerKey};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Edit {
    pub purpose: Purpose,
    pub cluster: ClusterName,
    pub object: ObjectId,
    /// The owner that applies the object. A root has none.
    pub applied_by: Option<OwnerKey>,
    /// Keys, and positions in lists.
    pub path: Vec<EcoString>,
    pub operation: Operation,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Purpose {
    /// Its owner does not delete the object.
    Protect,
    /// Deleting the owner leaves its objects.
    Orphan,
    /// The owner leaves what it no longer renders, and forgets it.
    StopPruning,
    /// A StatefulSet leaves the claims of replicas that go.
    RetainClaims,
    /// Helm leaves the CRDs of a chart that is unseen.
    KeepDefinitions,
    /// A release keeps its name under a renamed owner.
    PinRelease,
    /// A release is upgraded to a chart of another name.
    UpgradeInPlace,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    /// Sets a scalar.
    Set(Value),
    /// Adds an item to a list.
    Append(Value),
    /// Takes a string out of a list.
    Remove(EcoString),
}

impl Edit {
    /// An edit to the owner's own manifest.
    pub fn of_owner(purpose: Purpose, owner: &Owner, path: &[&str], operation: Operation) -> Self {
        let (cluster, object, applied_by) = (owner.key.home.clone(), owner.key.id.clone(), owner.parent.clone());
        Self { purpose, cluster, object, applied_by, path: path.iter().map(|key| (*key).into()).collect(), operation }
    }

    /// An edit to an object that the owner applies.
    pub fn of_object(purpose: Purpose, owner: &Owner, id: &ObjectId, path: &[&str], operation: Operation) -> Self {
        let edit = Self::of_owner(purpose, owner, path, operation);
        Self { cluster: owner.cluster.clone(), object: id.clone(), applied_by: Some(owner.key.clone()), ..edit }
    }

    /// The object as `fleet` renders it.
    pub fn target<'a>(&self, fleet: &'a Fleet) -> Option<&'a Object> {
        match &self.applied_by {
            Some(applied_by) => Some(&fleet.owner(applied_by)?.rendering.get(&self.object)?.object),
            None => Some(&fleet.as_owner(&self.cluster, &self.object)?.manifest),
        }
    }

    /// What keeps the edit from the live object. A patch in an owner's spec gets past that owner's pin.
    pub fn barrier(&self, fleet: &Fleet) -> Option<Barrier> {
        let owner = fleet.owner(self.applied_by.as_ref()?)?;
        let barrier = crate::plan::barrier(owner, owner.inventory.get(&self.object)?, fleet)?;
        let is_pin = matches!(barrier.kind, BarrierKind::Pinned | BarrierKind::Unpackaged);
        (!is_pin || super::spec_edits::patches_field(owner).is_none()).then_some(barrier)
    }

    /// The key and the value, if it sets an annotation.
    pub fn annotation(&self) -> Option<(&str, &str)> {
        let ([metadata, section, key], Operation::Set(value)) = (&self.path[..], &self.operation) else { return None };
        (metadata == "metadata" && section == "annotations").then_some((key, value.as_str()?))
    }

    /// Its path as a JSON Pointer (RFC 6901).
    pub fn pointer(&self) -> String {
        self.path.iter().map(|key| format!("/{}", key.as_str().replace('~', "~0").replace('/', "~1"))).collect()
    }

    /// The field of `manifest` that it is aimed at.
    pub fn field<'a>(&self, manifest: &'a Node) -> Option<&'a Node> {
        self.path.iter().try_fold(manifest, |node, key| node.child(key))
    }

    pub fn is_made_in(&self, manifest: &Node) -> bool {
        self.operation.holds_for(self.field(manifest))
    }
}

impl Operation {
    /// Whether the field needs no such edit.
    pub fn holds_for(&self, field: Option<&Node>) -> bool {
        let items = || field.into_iter().flat_map(Node::items);
        match self {
            Self::Set(value) => field.is_some_and(|field| field.to_json() == Self::merged(Some(field), value)),
            Self::Append(item) => items().any(|it| it.to_json() == *item),
            Self::Remove(text) => items().all(|it| it.text() != text),
        }
    }

    /// What to write over `old`. A list of `Name=value` options keeps those that `wanted` does not name.
    pub fn merged(old: Option<&Node>, wanted: &Value) -> Value {
        let (old, Some(text)) = (old.map_or("", Node::text), wanted.as_str()) else { return wanted.clone() };
        let name = |option: &str| Some(option.split_once('=')?.0.trim().to_ascii_lowercase());
        let names: Vec<_> = text.split(',').map(name).collect();
        if names.contains(&None) {
            return wanted.clone();
        }
        let (named, kept): (Vec<_>, Vec<_>) =
            old.trim().split(',').filter(|it| !it.trim().is_empty()).partition(|it| names.contains(&name(it)));
        let is_among = |options: &[&str], option: &str| options.iter().any(|it| it.trim() == option);
        if named.len() == names.len() && text.split(',').all(|option| is_among(&named, option)) {
            return old.into();
        }
        [kept, vec![text]].concat().join(",").into()
    }
}

/// `value` inside a mapping for each key of `path`.
pub fn nested(path: &[EcoString], value: Value) -> Value {
    path.iter().rev().fold(value, |inner, key| serde_json::json!({key.as_str(): inner}))
}
