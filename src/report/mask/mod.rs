//! Keeps secrets out of all output, in two ways: by where they stand (`position`), and by what the renderers say that
//! they took from a Secret or put into one (`marked`).

mod credential;
mod lines;
mod marked;
mod matcher;
mod position;
mod source;

use std::borrow::Cow;
use std::sync::OnceLock;

use super::prelude::*;
use crate::manifest::Span;
use crate::render::Rendering;
use marked::{IntoSecrets, taken_values};
use matcher::{SecretMatcher, without};
use position::{Position, Role};
pub(super) use source::{secret_lines, shown_lines};

/// Also a wildcard, so a masked name still acknowledges its object.
pub const HIDDEN: &str = "***";

pub struct Mask {
    owners: Vec<Arc<Owner>>,
    from_secrets: SecretMatcher,
    /// Secret values that are also in a name, and so are hidden only in the objects of the owner that took them.
    spelt_out: HashSet<ecow::EcoString>,
    /// Only objects and snippets need them.
    inputs: OnceLock<IntoSecrets>,
}

impl Mask {
    pub fn new<'a>(fleets: impl IntoIterator<Item = &'a Fleet>) -> Self {
        let owners: Vec<_> = fleets.into_iter().flat_map(Fleet::owners).cloned().collect();
        let (from_secrets, spelt_out) = marked::from_secrets(&owners);
        Self { owners, from_secrets, spelt_out, inputs: OnceLock::new() }
    }

    pub fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let text = without(&[&self.from_secrets], text);
        credential::without_inline(&text).map_or(text, Cow::Owned)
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
        let own = SecretMatcher::new(&distinct(taken_values(rendering).filter(|it| self.spelt_out.contains(*it))));
        ObjectMask { mask: self, own, spans: rendering.secrets.spans.iter().copied().collect() }
    }

    fn inputs(&self) -> &IntoSecrets {
        self.inputs.get_or_init(|| IntoSecrets::new(&self.owners))
    }
}

pub(super) struct ObjectMask<'a> {
    mask: &'a Mask,
    /// Those of the rendering's own secrets that also occur in names.
    own: SecretMatcher,
    /// The scalars that a secret went into, in whatever form.
    spans: HashSet<Span>,
}

impl ObjectMask<'_> {
    /// The object in the same shape, with every secret scalar hidden.
    pub fn apply(&self, object: &Node) -> Node {
        let inputs = self.mask.inputs();
        let file = object.span.file;
        let top = Position::top(Role::Field, inputs, file, inputs.of_failed_owners.contains(&file));
        let mut masked = top.masked(object).unwrap_or_else(|| object.clone());
        let matchers = [&self.mask.from_secrets, &self.own, &inputs.distinctive];
        if matchers.iter().all(|it| it.is_empty()) && self.spans.is_empty() {
            return masked;
        }
        masked.visit_mut(&mut |node| {
            if node.as_scalar().is_some() && self.spans.contains(&node.span) {
                *node = Node::string(HIDDEN, node.span);
            } else if let Cow::Owned(text) = without(&matchers, node.text()) {
                *node = Node::string(text, node.span);
            }
            for field in node.as_map_mut().into_iter().flat_map(|map| map.0.make_mut()) {
                field.key = without(&matchers, &field.key).into();
            }
        });
        // Its identity may share a line with a secret, and should read as it does in reports.
        for keys in [&["apiVersion"][..], &["kind"], &["metadata", "name"], &["metadata", "namespace"]] {
            if let Some(node) = object.at(&keys.join(".")) {
                masked.set(keys, Node::string(self.mask.text(node.text()), node.span));
            }
        }
        masked
    }
}
