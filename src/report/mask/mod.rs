//! Keeps Secret values out of all output: those that are known by where they stand, those that
//! were carried from a Secret into other objects, and those that a chart puts into one.

mod charts;
mod lines;
mod setting;
mod sought;
mod source;
mod structure;
mod values;
mod whole_file;

use std::borrow::Cow;

use ecow::EcoString;
use foldhash::HashSet;

use super::text::distinct;
use crate::manifest::{Node, ObjectId, Span};
use crate::render::{ClusterName, Fleet, Owner, Rendering, Secrets};
pub(super) use charts::ChartSecrets;
use sought::{Sought, without};
pub(super) use source::{Source, is_secret_source, reads};
pub(super) use whole_file::secret_lines;

/// Also a wildcard, so a masked name still acknowledges its object.
pub const HIDDEN: &str = "***";

/// The values that left a Secret, to be hidden wherever they turn up.
pub struct Mask {
    values: Sought,
    /// Those that are left out of `values`, since manifests spell them out in names.
    spelt_out: HashSet<EcoString>,
}

impl Mask {
    pub fn new<'a>(fleets: impl IntoIterator<Item = &'a Fleet>) -> Self {
        let owners: Vec<_> = fleets.into_iter().flat_map(Fleet::owners).map(|owner| &**owner).collect();
        let carriers = renderings(&owners, |rendering| !rendering.secrets.values.is_empty());
        let mut values = distinct(carriers.into_iter().flat_map(carried_values));
        let substituted = renderings(&owners, |rendering| !values.is_empty() && !rendering.secrets.forms.is_empty());
        let mut forms = distinct(substituted.into_iter().flat_map(|rendering| &rendering.secrets.forms));
        // A form of a secret is one too, and may be handed on to an owner that makes another form of it.
        loop {
            let mask = Self::of(&values, &owners);
            let secret_forms = forms.extract_if(.., |(value, _)| mask.values.is_in(value));
            let known = values.len();
            values = distinct(values.into_iter().chain(secret_forms.flat_map(|(_, form)| quotable_parts(form))));
            if values.len() == known {
                return mask;
            }
        }
    }

    /// A user name such as `postgres` is no secret where manifests spell it out, and hiding it there
    /// would both garble the report and give it away.
    fn of(values: &[&str], owners: &[&Owner]) -> Self {
        let all = Sought::new(values);
        let found = if all.is_empty() { HashSet::default() } else { all.found_in(written_names(owners)) };
        let spelt_out: HashSet<EcoString> = found.into_iter().map(|index| values[index].into()).collect();
        let others = || Vec::from_iter(values.iter().filter(|value| !spelt_out.contains(**value)));
        Self { values: if spelt_out.is_empty() { all } else { Sought::new(&others()) }, spelt_out }
    }

    pub fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        without(&[&self.values], text)
    }

    /// A destination is named after its address, which a variable may have filled in.
    pub fn cluster(&self, name: &str) -> ClusterName {
        self.text(name).into()
    }

    pub fn id(&self, id: &ObjectId) -> ObjectId {
        ObjectId { namespace: self.text(&id.namespace).into(), name: self.text(&id.name).into(), ..id.clone() }
    }

    /// The mask for the objects of one rendering.
    pub(super) fn within<'a>(&'a self, rendering: &Rendering, charts: &'a ChartSecrets) -> ObjectMask<'a> {
        let own = Sought::new(&distinct(carried_values(rendering).filter(|value| self.spelt_out.contains(*value))));
        ObjectMask { names: self, charts, own, spans: rendering.secrets.spans.iter().copied().collect() }
    }
}

pub(super) struct ObjectMask<'a> {
    names: &'a Mask,
    charts: &'a ChartSecrets,
    /// Those of the rendering's own values that also occur in names.
    own: Sought,
    /// The scalars that a secret went into, in whatever form.
    spans: HashSet<Span>,
}

impl ObjectMask<'_> {
    /// The object in the same shape, with every secret scalar hidden.
    pub fn apply(&self, object: &Node) -> Node {
        let masked = structure::masked_object(object);
        let judge = |setting: &_| self.charts.hides(setting);
        let mut masked = values::masked_values(&masked, self.charts.holds(object), &judge).unwrap_or(masked);
        let sought = [&self.names.values, &self.own, &self.charts.distinctive];
        if sought.iter().all(|it| it.is_empty()) && self.spans.is_empty() {
            return masked;
        }
        masked.visit_mut(&mut |node| {
            if node.as_scalar().is_some() && self.spans.contains(&node.span) {
                *node = Node::string(HIDDEN, node.span);
            } else if let Cow::Owned(text) = without(&sought, node.text()) {
                *node = Node::string(text, node.span);
            }
            for field in node.as_map_mut().into_iter().flat_map(|map| map.0.make_mut()) {
                field.key = without(&sought, &field.key).into();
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

/// Each once, since owners and revisions share them.
fn renderings<'a>(owners: &[&'a Owner], is_wanted: impl Fn(&'a Rendering) -> bool) -> Vec<&'a Rendering> {
    let mut seen = HashSet::default();
    let all = owners.iter().flat_map(|owner| [&*owner.rendering, &*owner.inventory]);
    all.filter(|rendering| is_wanted(rendering) && seen.insert(std::ptr::from_ref(*rendering))).collect()
}

fn written_names<'a>(owners: &[&'a Owner]) -> HashSet<&'a EcoString> {
    let objects = renderings(owners, |_| true).into_iter().flat_map(|rendering| &rendering.objects);
    let written = objects.map(|it| &it.object.provenance).filter(|it| !it.origin.is_templated());
    written.map(|it| &it.written_name).chain(owners.iter().map(|owner| &owner.root)).collect()
}

fn carried_values(rendering: &Rendering) -> impl Iterator<Item = &str> {
    rendering.secrets.values.iter().flat_map(|value| quotable_parts(value))
}

/// A source line or a message holds no more than one line, and a path is quoted without `./` or a last slash.
fn quotable_parts(value: &str) -> impl Iterator<Item = &str> {
    let parts = value.lines().map(str::trim).flat_map(|line| {
        let as_path = line.trim_start_matches(['.', '/']).trim_end_matches('/');
        std::iter::once(line).chain((as_path != line && line.contains('/')).then_some(as_path))
    });
    parts.filter(|part| part.len() >= Secrets::SHORTEST_SOUGHT)
}
