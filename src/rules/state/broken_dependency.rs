//! A dependency names nothing, or forms a cycle.

use foldhash::HashMap;

use super::{Problem, Survey};
use crate::basics::nearest;
use crate::manifest::{ObjectId, Span};
use crate::render::Owner;
use crate::render::{Dependency, Fleet, OwnerKey};
use crate::rules::Severity;
use crate::rules::wording::Wording;

/// Owners among which a misspelt name is sought, so that thousands of such names are not quadratic.
const COMPARED: usize = 500;

pub fn check<'a>(survey: &'a Survey, owner: &'a Owner) -> Vec<Problem<'a>> {
    if owner.order.depends_on.is_empty() {
        return Vec::new();
    }
    let missing = owner.order.depends_on.iter().filter(|it| !has(survey.fleet, owner, &it.id));
    missing.map(|dependency| names_nothing(survey, owner, dependency)).chain(in_cycle(survey, owner)).collect()
}

fn has(fleet: &Fleet, dependent: &Owner, id: &ObjectId) -> bool {
    fleet.as_owner(&dependent.key.home, id).is_some() || fleet.owners_of(&dependent.key.home, id).next().is_some()
}

fn names_nothing<'a>(survey: &'a Survey, owner: &'a Owner, Dependency { id, span, .. }: &'a Dependency) -> Problem<'a> {
    let was_seen = survey.earlier.is_some_and(|earlier| has(earlier, owner, id));
    let may_exist = !was_seen && survey.is_partly_unknown(&owner.key.home);
    let problem = Problem::of_owner(owner, *span, move |who| {
        let message = match may_exist {
            true => format!("{who} will wait for ever unless `{id}` is made outside this repository"),
            false => format!("{who} will wait for ever for `{id}`"),
        };
        let peers = || survey.owners_of_kind(&owner.key.home, &id.kind).iter().take(COMPARED);
        let near = nearest(&id.name, peers().filter(|it| it.key != owner.key).map(|it| it.key.id.name.as_str()));
        let remedy = match peers().find(|it| Some(it.key.id.name.as_str()) == near) {
            Some(near) => format!("Correct the name: the closest owner is `{}`", near.key.id),
            None => "Remove the dependency, or add the owner that it names".into(),
        };
        Wording::new(message, if was_seen { "the change takes this owner away" } else { "no such owner is rendered" })
            .advise([remedy])
    });
    // All who wait for one name are one finding.
    Problem {
        detail: &id.name,
        root: None,
        degree: was_seen.into(),
        severity: may_exist.then_some(Severity::Warning),
        ..problem
    }
}

fn in_cycle<'a>(survey: &'a Survey, owner: &'a Owner) -> Option<Problem<'a>> {
    /// Links of a cycle that are told.
    const TOLD: usize = 10;
    let cycles = survey.cycles();
    let (index, span) = cycles.members.get(&owner.key)?;
    let (start, cycle) = &cycles.all[*index];
    let problem = Problem::of_owner(owner, *span, move |who| {
        let links = cycle.iter().zip(cycle.iter().cycle().skip(1)).take(TOLD);
        Wording::new(
            format!("{who} will never start, because the dependencies form a cycle"),
            "this is part of the cycle",
        )
        .because(links.map(|(from, to)| format!("`{from}` waits for `{to}`")))
        .advise(["Remove one of these dependencies"])
    });
    Some(Problem { root: Some(*start), ..problem })
}

/// At least one cycle of every knot of dependencies.
#[derive(Default)]
pub struct Cycles {
    /// The manifest of its first member, and its members in order.
    all: Vec<(Span, Vec<ObjectId>)>,
    /// Each member's cycle, and the line that leads on in it.
    members: HashMap<OwnerKey, (usize, Span)>,
}

impl Cycles {
    /// Depth first, without recursion. A cycle's members leave the path when it is found, which keeps this linear.
    pub fn of(fleet: &Fleet) -> Self {
        let mut cycles = Self::default();
        // An owner's place on the path while it is there.
        let mut places: HashMap<&OwnerKey, Option<usize>> = HashMap::default();
        for start in fleet.owners().iter().filter(|owner| !owner.order.depends_on.is_empty()) {
            let (mut path, mut next): (Vec<(&Owner, usize)>, _) = (Vec::new(), Some(start));
            loop {
                match next.map(|owner| (owner, places.get(&owner.key).copied())) {
                    Some((owner, None)) => {
                        places.insert(&owner.key, Some(path.len()));
                        path.push((owner, 0));
                    }
                    Some((_, Some(Some(place)))) => {
                        let members = path.split_off(place);
                        places.extend(members.iter().map(|(owner, _)| (&owner.key, None)));
                        cycles.add(&members);
                    }
                    _ => {}
                }
                let Some((owner, followed)) = path.last_mut() else { break };
                let (owner, dependency) = (*owner, owner.order.depends_on.get(*followed));
                *followed += 1;
                next = dependency.and_then(|dependency| fleet.as_owner(&owner.key.home, &dependency.id));
                if dependency.is_none() {
                    places.insert(&owner.key, None);
                    path.pop();
                }
            }
        }
        cycles
    }

    /// Each member comes with the number of its dependencies that were followed, the last of which leads on.
    fn add(&mut self, members: &[(&Owner, usize)]) {
        let index = self.all.len();
        let links =
            members.iter().map(|(it, followed)| (it.key.clone(), (index, it.order.depends_on[followed - 1].span)));
        self.members.extend(links);
        self.all.push((
            members[0].0.manifest.provenance.document,
            members.iter().map(|(it, _)| it.key.id.clone()).collect(),
        ));
    }
}
