//! Finds the value that takes an object out of a release, by rendering it with some of the edits and not others.
//!
//! Charts pass values through `set`, `toYaml` and `tpl` before they test them, so only a render tells for certain.

use std::fmt;
use std::sync::{Arc, Weak};

use ecow::EcoString;
use foldhash::{HashMap, HashSet};
use parking_lot::Mutex;

use super::{Chart, Release, Validation, values};
use crate::manifest::{self, Node, Span};

/// With more changed values than this, none is blamed.
const MOST_EDITS: usize = 2_000;

/// A release that has been rendered, and can be again.
pub struct RenderedRelease {
    pub chart: Arc<Chart>,
    name: EcoString,
    namespace: EcoString,
    values: Node,
    defaults: Option<Node>,
    kube_version: EcoString,
    api_versions: Vec<EcoString>,
    /// Kept, so that all the objects that one change removes share its renders.
    bisection: Mutex<Option<Bisection>>,
}

/// A value that differs, whichever file it comes from.
#[derive(Clone)]
pub struct ValueEdit {
    pub keys: Vec<EcoString>,
    pub before: Option<Node>,
    pub after: Option<Node>,
    /// The line of the mapping that has it, or lacks it, afterwards.
    pub section: Span,
}

pub enum RemovalCause {
    Value(ValueEdit),
    /// The old chart still gives the object with the new values.
    Chart,
}

/// The kinds and names of a render's objects. `None` if it fails.
type Names = Option<HashSet<[EcoString; 2]>>;

struct Bisection {
    after: Weak<RenderedRelease>,
    at_head: Names,
    edits: Vec<ValueEdit>,
    /// By the number of edits applied.
    renders: HashMap<usize, Names>,
}

impl fmt::Debug for RenderedRelease {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "release {}", self.name)
    }
}

impl RenderedRelease {
    pub fn new(chart: Arc<Chart>, release: Release) -> Self {
        Self {
            chart,
            name: release.name.into(),
            namespace: release.namespace.into(),
            values: release.values.clone(),
            defaults: release.defaults.cloned(),
            kube_version: release.kube_version.into(),
            api_versions: release.api_versions.iter().map(|api| (*api).into()).collect(),
            bisection: Mutex::default(),
        }
    }

    pub fn is_same_release(&self, other: &Self) -> bool {
        (&self.name, &self.namespace, &self.chart.metadata.name)
            == (&other.name, &other.namespace, &other.chart.metadata.name)
    }

    /// Why `after` lacks the object of this kind and name. `None` unless this release has it and that one has not.
    pub fn removal_cause(&self, after: &Arc<Self>, object: &[EcoString; 2]) -> Option<RemovalCause> {
        let mut bisection = self.bisection.lock();
        bisection.take_if(|bisection| !std::ptr::eq(bisection.after.as_ptr(), Arc::as_ptr(after)));
        let Bisection { at_head, edits, renders, .. } = bisection.get_or_insert_with(|| {
            let mut edits = Vec::new();
            let (old, new) = (self.all_values(), after.all_values());
            collect_edits([Some(&old), Some(&new)], new.span, &mut Vec::new(), &mut edits);
            Bisection { after: Arc::downgrade(after), at_head: after.render(&[]), edits, renders: HashMap::default() }
        });
        let mut has = |count| {
            Some(renders.entry(count).or_insert_with(|| self.render(&edits[..count])).as_ref()?.contains(object))
        };
        if edits.len() > MOST_EDITS || at_head.as_ref()?.contains(object) || !has(0)? {
            return None;
        } else if has(edits.len())? {
            return Some(RemovalCause::Chart);
        }
        // A render that fails counts as having the object: it probably needs one of the later edits.
        let (mut with, mut without) = (0, edits.len());
        while without - with > 1 {
            let middle = with.midpoint(without);
            *if has(middle) == Some(false) { &mut without } else { &mut with } = middle;
        }
        Some(RemovalCause::Value(edits[with].clone()))
    }

    fn all_values(&self) -> Node {
        let mut all =
            all_defaults(&self.chart, self.defaults.as_ref().unwrap_or(&self.chart.defaults), &mut { MOST_EDITS });
        values::merge(&mut all, &self.values);
        all
    }

    fn render(&self, edits: &[ValueEdit]) -> Names {
        let mut values = self.values.clone();
        for ValueEdit { keys, after, .. } in edits {
            let value = after.clone().unwrap_or(Node::null(values.span));
            values.set(&keys.iter().map(EcoString::as_str).collect::<Vec<_>>(), value);
        }
        let release = Release {
            name: &self.name,
            namespace: &self.namespace,
            values: &values,
            defaults: self.defaults.as_ref(),
            kube_version: &self.kube_version,
            api_versions: &self.api_versions.iter().map(EcoString::as_str).collect::<Vec<_>>(),
            validation: Validation::Skip,
        };
        let rendered = self.chart.render(release).ok()?;
        let crds = rendered.crds.iter().filter_map(|(_, file)| file.documents().ok()).flatten();
        let documents = rendered.manifests.into_iter().filter_map(|manifest| manifest.node).chain(crds);
        let objects = documents.flat_map(|document| manifest::objects(&[document]).unwrap_or_default());
        Some(objects.map(|object| [object.kind().into(), object.name().into()]).collect())
    }
}

/// `own` over the defaults of the subcharts, each under its key. Aliases multiply them, so no more than `room` are taken.
fn all_defaults(chart: &Chart, own: &Node, room: &mut usize) -> Node {
    let mut all = Node::empty_map(own.span);
    for subchart in &chart.subcharts {
        let name = &subchart.metadata.name;
        let keys =
            Vec::from_iter(chart.metadata.dependencies().iter().filter(|it| it.name == *name).map(|it| it.key()));
        for key in if keys.is_empty() { vec![name] } else { keys } {
            if let Some(left) = room.checked_sub(1) {
                *room = left;
                all.set(&[key], all_defaults(subchart, &subchart.defaults, room));
            }
        }
    }
    values::merge(&mut all, &values::as_helm_reads(own));
    all
}

fn collect_edits(
    [before, after]: [Option<&Node>; 2],
    section: Span,
    keys: &mut Vec<EcoString>,
    found: &mut Vec<ValueEdit>,
) {
    if before == after || found.len() > MOST_EDITS {
        return;
    }
    // A mapping that is new is taken key by key too.
    let Some(after) =
        after.filter(|after| !after.fields().is_empty() || (after.is_map() && before.is_some_and(Node::is_map)))
    else {
        return found.push(ValueEdit { keys: keys.clone(), before: before.cloned(), after: after.cloned(), section });
    };
    let (old, new) = (before.map(Node::index).unwrap_or_default(), after.index());
    let dropped = before.map_or(&[][..], Node::fields).iter().filter(|field| !new.contains_key(&*field.key));
    for field in after.fields().iter().chain(dropped) {
        keys.push(field.key.clone());
        collect_edits([&old, &new].map(|side| side.get(&*field.key).copied()), after.span, keys, found);
        keys.pop();
    }
}
