//! Few patterns for very many subjects.

use crate::rules::prelude::*;

/// What one pattern covers. `None` is any, though for a kind only any that is stateless.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Scope<'a> {
    pub cluster: Option<&'a str>,
    pub kind: Option<&'a str>,
    pub namespace: Option<&'a str>,
    pub name: Option<&'a str>,
}

impl<'a> Scope<'a> {
    pub fn of(Subject { cluster, id, .. }: &'a Subject) -> Self {
        Self { cluster: Some(cluster), kind: Some(&id.kind), namespace: Some(&id.namespace), name: Some(&id.name) }
    }

    pub fn pattern(self, names_cluster: bool) -> String {
        let name = self.namespace.and(self.name).unwrap_or("*");
        let object = ObjectId::new("", self.kind.unwrap_or("*"), self.namespace.unwrap_or_default(), name);
        let cluster = self.cluster.filter(|_| names_cluster);
        let pattern = cluster.map_or_else(|| object.to_string(), |cluster| format!("{cluster}:{object}"));
        // These would not survive the way through a `Prune-Allow` line.
        pattern.replace(|c: char| c.is_control() || matches!(c, ',' | '`' | '"' | '\'' | '<'), "*")
    }

    /// The narrowest that covers both.
    fn joined(self, other: Self) -> Self {
        let common = |a: Option<&'a str>, b| a.filter(|_| a == b);
        Self {
            cluster: common(self.cluster, other.cluster),
            kind: common(self.kind, other.kind),
            namespace: common(self.namespace, other.namespace),
            name: common(self.name, other.name),
        }
    }
}

/// From a subject's own scope to the one that it shares with all the subjects that get the same pattern.
type Widening = for<'a> fn(Scope<'a>) -> Scope<'a>;

const EXACT: Widening = |it| it;
const ANY_NAME: Widening = |it| Scope { name: None, ..it };
const ANY_CLUSTER: Widening = |it| Scope { cluster: None, ..ANY_NAME(it) };
const ANY_NAMESPACE: Widening = |it| Scope { namespace: None, ..ANY_CLUSTER(it) };
/// No pattern says "without a namespace", so those objects keep their kind.
const ANY_KIND: Widening = |it| Scope { kind: it.kind.filter(|_| it.namespace == Some("")), ..ANY_CLUSTER(it) };
const ANYTHING: Widening = |it| Scope { kind: None, ..ANY_NAMESPACE(it) };

const STATELESS_STEPS: &[Widening] = &[EXACT, ANY_NAME, ANY_CLUSTER, ANY_KIND, ANYTHING];
const STATEFUL_STEPS: &[Widening] = &[EXACT, ANY_NAME, ANY_CLUSTER, ANY_NAMESPACE];

/// The stateless subjects or the stateful ones, at some step.
struct Class<'a> {
    /// The present one, and those still to take.
    steps: &'static [Widening],
    /// By what the step makes of a subject. A part that all of a group share stays spelt out.
    groups: HashMap<Scope<'a>, Scope<'a>>,
}

impl<'a> Class<'a> {
    fn new(scopes: impl Iterator<Item = Scope<'a>>, steps: &'static [Widening]) -> Self {
        let mut groups = HashMap::<_, Scope>::default();
        for scope in scopes {
            groups.entry(steps[0](scope)).and_modify(|group| *group = group.joined(scope)).or_insert(scope);
        }
        Self { steps, groups }
    }
}

/// The stateless class, then the stateful one.
pub struct Widened<'a>([Class<'a>; 2]);

impl<'a> Widened<'a> {
    /// Widens the class with more patterns until there are at most `max_patterns`, or one for each stateful kind.
    pub fn new(subjects: impl Iterator<Item = &'a Subject>, max_patterns: usize) -> Self {
        let (stateless, stateful): (Vec<_>, Vec<_>) = subjects.partition(|subject| subject.holds.is_none());
        let mut classes = [(stateless, STATELESS_STEPS), (stateful, STATEFUL_STEPS)]
            .map(|(subjects, steps)| Class::new(subjects.into_iter().map(Scope::of), steps));
        while classes.iter().map(|class| class.groups.len()).sum::<usize>() > max_patterns {
            let unfinished = classes.iter_mut().rev().filter(|class| class.steps.len() > 1);
            let Some(class) = unfinished.max_by_key(|class| class.groups.len()) else { break };
            *class = Class::new(class.groups.values().copied(), &class.steps[1..]);
        }
        Self(classes)
    }

    /// For one of the subjects that it was made from.
    pub fn scope_of(&self, subject: &'a Subject) -> Scope<'a> {
        let Class { steps, groups } = &self.0[usize::from(subject.holds.is_some())];
        groups[&steps[0](Scope::of(subject))]
    }
}
