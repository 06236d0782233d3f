//! Keeps Secret values out of all output: those that are known by where they stand, and those that
//! were carried from a Secret into other objects.

mod lines;
mod structure;

use std::borrow::Cow;
use std::collections::BTreeSet;

use ecow::EcoString;
use foldhash::HashSet;

use crate::manifest::{Node, ObjectId, Span};
use crate::render::{Applied, ClusterName, Fleet, Rendering};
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
        let owners: Vec<_> = fleets.into_iter().flat_map(Fleet::owners).collect();
        let renderings: Vec<_> = owners.iter().flat_map(|owner| [&*owner.rendering, &*owner.inventory]).collect();
        let mut values: BTreeSet<_> = renderings.iter().flat_map(|rendering| carried_values(rendering)).collect();
        if !values.is_empty() {
            // A user name such as `postgres` is no secret where manifests spell it out, and hiding it there
            // would both garble the report and give it away.
            let objects = renderings.iter().flat_map(|rendering| &rendering.objects).map(|it| &it.object.provenance);
            let mut written: HashSet<_> =
                objects.filter(|it| !it.origin.is_templated()).map(|it| &it.written_name).collect();
            written.extend(owners.iter().map(|owner| &owner.root));
            values.retain(|value| !written.iter().any(|name| name.contains(value)));
        }
        Self::of(values)
    }

    fn of(values: BTreeSet<&str>) -> Self {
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

    /// A destination is named after its address, which a variable may have filled in.
    pub fn cluster(&self, name: &str) -> ClusterName {
        self.text(name).into()
    }

    pub fn id(&self, id: &ObjectId) -> ObjectId {
        ObjectId { namespace: self.text(&id.namespace).into(), name: self.text(&id.name).into(), ..id.clone() }
    }

    /// The mask for the objects of one rendering.
    pub(super) fn within(&self, rendering: &Rendering) -> ObjectMask<'_> {
        let values = Self::of(carried_values(rendering).chain(self.values.iter().map(EcoString::as_str)).collect());
        ObjectMask { names: self, values, spans: rendering.secrets.spans.iter().copied().collect() }
    }
}

pub(super) struct ObjectMask<'a> {
    names: &'a Mask,
    /// With those of the rendering's own values that also occur in names.
    values: Mask,
    /// The scalars that a secret went into, in whatever form.
    spans: HashSet<Span>,
}

impl ObjectMask<'_> {
    /// The object in the same shape, with every secret scalar hidden.
    pub fn apply(&self, object: &Node) -> Node {
        let mut masked = structure::masked_object(object);
        if self.values.values.is_empty() && self.spans.is_empty() {
            return masked;
        }
        masked.visit_mut(&mut |node| {
            if node.as_scalar().is_some() && self.spans.contains(&node.span) {
                *node = Node::string(HIDDEN, node.span);
            } else if let Cow::Owned(text) = self.values.text(node.text()) {
                *node = Node::string(text, node.span);
            }
            for field in node.as_map_mut().into_iter().flat_map(|map| map.0.make_mut()) {
                field.key = self.values.text(&field.key).into();
            }
        });
        // Its identity may share a line with a secret, and should read as it does in reports.
        for keys in [&["apiVersion"][..], &["kind"], &["metadata", "name"], &["metadata", "namespace"]] {
            if let Some(node) = object.at(&keys.join(".")) {
                masked.set(keys, Node::string(self.names.text(node.text()), node.span));
            }
        }
        masked
    }
}

/// Line by line, since a source line or a message holds no more than one.
fn carried_values(rendering: &Rendering) -> impl Iterator<Item = &str> {
    let lines = rendering.secrets.values.iter().flat_map(|value| value.lines()).map(str::trim);
    lines.filter(|line| line.len() >= SHORTEST_SOUGHT).chain(derived_names(rendering))
}

/// Names that a secret went into in a form that would not be recognised, as by `${DOMAIN/./-}`.
fn derived_names(rendering: &Rendering) -> impl Iterator<Item = &str> {
    let secrets = &rendering.secrets;
    let spans: HashSet<_> = secrets.spans.iter().collect();
    let objects = if secrets.spans.is_empty() { &[] } else { rendering.objects.as_slice() };
    let is_recognised =
        |name: &str| secrets.values.iter().any(|it| it.len() >= SHORTEST_SOUGHT && name.contains(&**it));
    objects
        .iter()
        .flat_map(|Applied { object, .. }| {
            let name = object.node.at("metadata.name").filter(|name| name.text() != object.provenance.written_name);
            [name, object.node.at("metadata.namespace")]
        })
        .flatten()
        .filter(move |name| spans.contains(&name.span))
        .map(Node::text)
        .filter(move |name| name.len() >= SHORTEST_SOUGHT && !is_recognised(name))
}
