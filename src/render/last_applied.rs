//! What a cluster holds for an owner. That is what the owner last applied, which is not always what Git says.

use std::sync::Arc;

use ecow::EcoString;
use foldhash::HashMap;

use super::{Applied, BarrierKind, Outcome, Owner, OwnerKey, PartialRollout, RenderedOwner, Rendering};
use crate::manifest::Node;

/// What history tells about the owners whose state at a revision cannot be read from that revision.
#[derive(Default)]
pub struct LastApplied {
    pub inventories: HashMap<OwnerKey, Arc<Rendering>>,
    /// The revision that a suspended source still serves, and the source as it was when it fetched that.
    pub artifacts: HashMap<OwnerKey, Arc<PartialRollout>>,
}

/// What the cluster holds once a revision has reached an owner that was `live` before it.
pub(super) fn inventory(rendered: &RenderedOwner, live: Option<&Owner>) -> Arc<Rendering> {
    let desired = &rendered.rendering;
    let Some(live) = live.filter(|live| !Arc::ptr_eq(&live.inventory, desired)) else { return desired.clone() };
    // An owner that cannot be built prunes nothing, and the owners that it applied carry on.
    if !desired.is_rendered() {
        let old = &live.inventory;
        let is_better = old.is_rendered() || (old.outcome == Outcome::Opaque && desired.outcome != Outcome::Opaque);
        return if is_better { old.clone() } else { desired.clone() };
    }
    if *rendered.cluster.as_ref().unwrap_or(&live.key.home) != live.cluster {
        return desired.clone();
    }
    if rendered.sync_policy.order.suspension.is_none() || live.order.suspension.is_none() {
        return applied_over(desired, &live.inventory);
    }
    // What the revision edits is shown as it will be on resumption, but no mark protects until then.
    desired.with_objects(|new| {
        let old = live.inventory.get(&new.id)?;
        let is_edited = live.rendering.get(&new.id).is_none_or(|it| it.object.node != new.object.node);
        Some(if is_edited && new.policy.barrier.is_none() { new.with_guards_of(old) } else { old.clone() })
    })
}

/// The objects once `desired` is applied to a cluster that has `live`.
pub fn applied_over(desired: &Arc<Rendering>, live: &Rendering) -> Arc<Rendering> {
    desired.with_objects(|new| {
        let ignored = desired.ignored_fields.get(&new.id);
        if new.policy.barrier.is_none() && ignored.is_none() {
            return None;
        }
        // One that has always been excluded was never created.
        let is_excluded = |it: &&Applied| it.policy.barrier.is_some_and(|it| it.kind == BarrierKind::Excluded);
        let old = live.get(&new.id).filter(|old| !is_excluded(old))?;
        if new.policy.is_frozen {
            return Some(old.clone());
        }
        let mut updated = if new.policy.barrier.is_some() { new.with_guards_of(old) } else { new.clone() };
        for path in ignored.into_iter().flatten() {
            let restored = with_live_field(Some(&updated.object.node), Some(&old.object.node), path);
            updated.object.node = restored.unwrap_or(updated.object.node);
        }
        Some(updated)
    })
}

/// `desired`, with whatever `live` has at `path`.
fn with_live_field(desired: Option<&Node>, live: Option<&Node>, path: &[EcoString]) -> Option<Node> {
    let Some((key, rest)) = path.split_first().filter(|_| desired.or(live).is_some()) else { return live.cloned() };
    if let Some(list) = desired.filter(|it| it.is_seq()) {
        let items = list.items().iter().enumerate().filter_map(|(index, item)| match key.parse() == Ok(index) {
            true => with_live_field(Some(item), live.and_then(|it| it.items().get(index)), rest),
            false => Some(item.clone()),
        });
        return Some(Node::seq(items, list.span));
    }
    let child = with_live_field(desired.and_then(|it| it.get(key)), live.and_then(|it| it.get(key)), rest);
    let mut node = desired.cloned().or_else(|| Some(Node::empty_map(child.as_ref()?.span)))?;
    match child {
        Some(child) => node.set(&[key], child),
        None => _ = node.remove(key),
    }
    Some(node)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::manifest::{Span, parse};

    #[test]
    fn an_ignored_field_keeps_its_live_value_or_its_absence() {
        let node = |text: &str| parse(text, Span::start_of("f")).unwrap()[0].clone();
        for (desired, live, path, expected) in [
            ("{a: {b: 1, c: 1}}", "{a: {b: 2, c: 2}}", "a/b", "{a: {b: 2, c: 1}}"),
            ("{a: {b: 1, c: 1}}", "{d: 2}", "a/b", "{a: {c: 1}}"),
            ("{d: 1}", "{a: {b: 2, c: 2}}", "a/b", "{d: 1, a: {b: 2}}"),
            ("{d: 1}", "{d: 2}", "a/b", "{d: 1}"),
            ("{a: [{b: 1}, {b: 1}]}", "{a: [{b: 2}, {b: 2}]}", "a/1/b", "{a: [{b: 1}, {b: 2}]}"),
        ] {
            let path: Vec<_> = path.split('/').map(Into::into).collect();
            assert_eq!(with_live_field(Some(&node(desired)), Some(&node(live)), &path), Some(node(expected)));
        }
    }
}
