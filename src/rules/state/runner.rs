//! Runs a state rule on head, and tells the problems that the change brings in from those that base had.

use super::wrapped_roots::WrappedRoots;
use crate::rules::catalogue::StateCheck;
use crate::rules::ignore::Ignores;
use crate::rules::prelude::*;

/// How many of an owner's siblings are searched for its problems.
const SIBLINGS: usize = 64;

/// An audit joins problems with the same value when there are more than this many.
const LISTED_SEPARATELY: usize = 3;

type Located<'a> = (&'a ClusterName, &'a ObjectId);

pub struct StateRunner<'a> {
    gate: &'a Gate<'a>,
    head: (FleetContext<'a>, Ignores<'a>),
    base: Option<(FleetContext<'a>, Ignores<'a>)>,
    plan: Option<&'a Plan>,
    /// What each renamed owner was called at base.
    former_ids: HashMap<Located<'a>, &'a ObjectId>,
    wrapped: WrappedRoots<'a>,
}

/// The base's problems under one rule, found only for the owners that head's problems lead to.
struct BaseProblems<'a> {
    rule: &'a str,
    check: StateCheck,
    checked: HashSet<&'a OwnerKey>,
    degrees: HashMap<(&'a ClusterName, &'a ObjectId, &'a str), u128>,
}

impl<'a> StateRunner<'a> {
    pub fn new(gate: &'a Gate, plan: Option<&'a Plan>, head: &'a Fleet) -> Self {
        let side = |fleet: &'a Fleet, earlier| {
            (FleetContext::new(fleet, earlier, gate.policy), Ignores::new(&*fleet.revision.files))
        };
        let base = plan.map(|plan| &plan.base);
        let renamed = plan.iter().flat_map(|plan| &plan.changes).filter_map(|change| {
            let successor = change.successor.as_ref()?;
            head.as_owner(&change.cluster, successor).map(|_| ((&change.cluster, successor), &change.id))
        });
        let former_ids = renamed.collect();
        let wrapped = base.map(|base| WrappedRoots::new(base, head)).unwrap_or_default();
        let (head, base) = (side(head, base), base.map(|base| side(base, None)));
        Self { gate, head, base, plan, former_ids, wrapped }
    }

    /// The new findings, and the number of the others.
    pub fn run(&self, rule: &str, check: StateCheck) -> (Vec<Violation>, usize) {
        let (cx, ignores) = &self.head;
        let mut known = BaseProblems { rule, check, checked: HashSet::default(), degrees: HashMap::default() };
        let (mut old, mut new) = (HashSet::default(), Vec::new());
        for owner in cx.fleet.owners() {
            for problem in check(cx, owner) {
                let is_included =
                    (self.gate.includes_cluster)(problem.cluster) || (self.gate.includes_cluster)(&owner.cluster);
                if !is_included || ignores.silence(rule, problem.span, problem.documents()) {
                    continue;
                }
                if self.at_base(owner, &problem).any(|it| self.was_known(&problem, it, &mut known)) {
                    old.insert(finding_key(&problem));
                } else {
                    new.push(problem);
                }
            }
        }
        let findings = grouped(new, finding_key);
        let findings = if self.base.is_none() { with_shared_values_joined(findings) } else { findings };
        (findings.iter().map(|problems| self.violation(problems)).collect(), old.len())
    }

    /// Where base may have the problem's object: as it is, under its old name, or in the clusters of its owner's siblings.
    fn at_base<'s>(&'s self, owner: &'s Owner, problem: &Problem<'s>) -> impl Iterator<Item = Located<'s>> + use<'s> {
        let (cluster, id) = (problem.cluster, problem.id);
        let renamed = self.former_ids.get(&(cluster, id)).map(|former| (cluster, *former));
        let base = self.base.as_ref().map(|(cx, _)| cx.fleet).filter(|_| owner.lint.may_predate);
        let siblings = base.zip(owner.parent.as_ref()).and_then(|(base, parent)| {
            let parent = base.owner(parent)?;
            let objects = parent.inventory.objects.iter().take(SIBLINGS);
            Some(objects.filter_map(move |it| Some((&base.as_owner(&parent.cluster, &it.id)?.cluster, id))))
        });
        let wrapped = self.wrapped.former_clusters(owner).map(move |cluster| (cluster, id));
        std::iter::once((cluster, id)).chain(renamed).chain(siblings.into_iter().flatten()).chain(wrapped)
    }

    fn was_known<'s>(
        &'s self,
        problem: &Problem<'s>,
        (cluster, id): Located<'s>,
        known: &mut BaseProblems<'s>,
    ) -> bool {
        let Some((cx, ignores)) = &self.base else { return false };
        let is_known = |known: &BaseProblems| {
            known.degrees.get(&(cluster, id, problem.detail)).is_some_and(|degree| *degree >= problem.degree)
        };
        let owners_of = cx.fleet.owners_of(cluster, id).map(|(owner, _)| owner);
        let mut owners = cx.fleet.as_owner(cluster, id).into_iter().chain(owners_of);
        while !is_known(known) {
            let Some(owner) = owners.find(|owner| known.checked.insert(&owner.key)) else { return false };
            for old in (known.check)(cx, owner) {
                // Taking a comment away brings its problem in, and only a changed file can have lost one.
                let is_touched = old.documents().chain([old.span]).any(|span| self.is_changed(span));
                if !(is_touched && ignores.silence(known.rule, old.span, old.documents())) {
                    let degree = known.degrees.entry((old.cluster, old.id, old.detail)).or_default();
                    *degree = old.degree.max(*degree);
                }
            }
        }
        true
    }

    fn is_changed(&self, span: Span) -> bool {
        self.plan.is_some_and(|plan| plan.touches(span.file.as_str()))
    }

    fn violation(&self, problems: &[Problem]) -> Violation {
        let subjects = problems.iter().map(|it| Subject::new(it.cluster, it.id, self.gate.policy.holds(it.object)));
        let shown = problems.iter().find(|problem| self.is_changed(problem.span)).unwrap_or(&problems[0]);
        // The words must be those of the object that they name.
        let violation = Violation::new(Place::head(shown.span), subjects.collect(), |names| {
            let named = [shown].into_iter().chain(problems).find(|problem| Some(problem.id) == names.first);
            (named.unwrap_or(shown).word)(names)
        });
        let protection =
            problems.iter().flat_map(|it| Some(spec_edits::protect(it.unprotected_from?, it.id))).flatten();
        Violation { severity: shown.severity, fix: Remedy::along(protection.collect()), ..violation }
    }
}

fn with_shared_values_joined<'a>(findings: Vec<Vec<Problem<'a>>>) -> Vec<Vec<Problem<'a>>> {
    let join = |same: Vec<Vec<Problem<'a>>>| match same.len() > LISTED_SEPARATELY && same[0][0].shared_value.is_some() {
        true => vec![same.into_iter().flatten().collect()],
        false => same,
    };
    grouped(findings, |problems| problems[0].shared_value).into_iter().flat_map(join).collect()
}

fn finding_key<'a>(problem: &Problem<'a>) -> (Option<Span>, &'a str, Option<Severity>) {
    (problem.root, problem.detail, problem.severity)
}
