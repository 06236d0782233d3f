//! Keeps Secret values out of all output: those that are known by where they stand, and those that
//! were carried from a Secret into other objects.

mod lines;
mod structure;

use std::borrow::Cow;
use std::collections::BTreeSet;

use ecow::EcoString;

use crate::manifest::{Node, ObjectId};
use crate::render::{Fleet, Owner, Rendering};
pub(super) use lines::{is_secret_source, masked_lines};

/// Also a wildcard, so a masked name still acknowledges its object.
pub const HIDDEN: &str = "***";

/// A shorter value is hidden only where it is known to have gone, since it turns up everywhere by chance.
const SHORTEST_SOUGHT: usize = 4;

/// The values that left a Secret, to be hidden wherever they turn up.
pub struct Mask {
    /// Longest first, so that no part of one is left by hiding another.
    values: Vec<EcoString>,
}

impl Mask {
    pub fn new<'a>(fleets: impl IntoIterator<Item = &'a Fleet>) -> Self {
        let owners = fleets.into_iter().flat_map(Fleet::owners);
        let mut values = BTreeSet::new();
        for rendering in owners.flat_map(|owner| [&owner.rendering, &owner.inventory]) {
            let lines = rendering.secrets.values.iter().flat_map(|value| value.lines()).map(str::trim);
            values.extend(lines.filter(|line| line.len() >= SHORTEST_SOUGHT).chain(derived_names(rendering)));
        }
        let mut values: Vec<EcoString> = values.into_iter().map(Into::into).collect();
        values.sort_by_key(|value| std::cmp::Reverse(value.len()));
        Self { values }
    }

    pub fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.values.iter().fold(text.into(), |text, value| match text.contains(value.as_str()) {
            true => text.replace(value.as_str(), HIDDEN).into(),
            false => text,
        })
    }

    pub fn id(&self, id: &ObjectId) -> ObjectId {
        ObjectId { namespace: self.text(&id.namespace).into(), name: self.text(&id.name).into(), ..id.clone() }
    }

    /// An object of `owner`, in the same shape, with every secret scalar hidden.
    pub fn object(&self, owner: &Owner, object: &Node) -> Node {
        let mut masked = structure::masked_object(object);
        let spans = &owner.inventory.secrets.spans;
        if self.values.is_empty() && spans.is_empty() {
            return masked;
        }
        masked.visit_mut(&mut |node| {
            if let Cow::Owned(text) = self.text(node.text()) {
                *node = Node::string(text, node.span);
            } else if node.as_scalar().is_some() && spans.contains(&node.span) {
                *node = Node::string(HIDDEN, node.span);
            }
            for field in node.as_map_mut().into_iter().flat_map(|map| map.0.make_mut()) {
                field.key = self.text(&field.key).into();
            }
        });
        masked
    }
}

/// Names that a secret went into in a form that would not be recognised, as by `${DOMAIN/./-}`.
fn derived_names(rendering: &Rendering) -> impl Iterator<Item = &str> {
    let secrets = &rendering.secrets;
    let objects = if secrets.spans.is_empty() { &[] } else { rendering.objects.as_slice() };
    let is_recognised =
        |name: &str| secrets.values.iter().any(|it| it.len() >= SHORTEST_SOUGHT && name.contains(&**it));
    objects
        .iter()
        .flat_map(|applied| ["metadata.name", "metadata.namespace"].map(|path| applied.object.node.at(path)))
        .flatten()
        .filter(|name| secrets.spans.contains(&name.span))
        .map(Node::text)
        .filter(move |name| name.len() >= SHORTEST_SOUGHT && !is_recognised(name))
}
