//! A dependency names nothing, or forms a cycle.

use crate::render::Dependency;
use crate::rules::prelude::*;

/// The most owners that a misspelt name is compared with, so that thousands of such names are not quadratic.
const COMPARED: usize = 500;

pub fn check<'a>(cx: &'a FleetContext, owner: &'a Owner) -> impl Iterator<Item = Problem<'a>> {
    let missing = owner.order.depends_on.iter().filter(|it| !has(cx.fleet, owner, &it.id));
    missing.map(|dependency| names_nothing(cx, owner, dependency)).chain(in_cycle(cx, owner))
}

fn has(fleet: &Fleet, dependent: &Owner, id: &ObjectId) -> bool {
    fleet.as_owner(&dependent.key.home, id).is_some() || fleet.owners_of(&dependent.key.home, id).next().is_some()
}

fn names_nothing<'a>(
    cx: &'a FleetContext,
    owner: &'a Owner,
    Dependency { id, span, .. }: &'a Dependency,
) -> Problem<'a> {
    let was_seen = cx.earlier.is_some_and(|earlier| has(earlier, owner, id));
    let may_exist = !was_seen && cx.is_partly_unknown(&owner.key.home);
    let problem = Problem::of_owner(owner, *span, move |names| {
        let message = match may_exist {
            true => format!("{names} will wait for ever unless `{id}` is made outside this repository"),
            false => format!("{names} will wait for ever for `{id}`"),
        };
        let peers = || cx.owners_of_kind(&owner.key.home, &id.kind).iter().take(COMPARED);
        let near = nearest(&id.name, peers().filter(|it| it.key != owner.key).map(|it| it.key.id.name.as_str()));
        let remedy = match peers().find(|it| Some(it.key.id.name.as_str()) == near) {
            Some(near) => format!("Correct the name: the closest owner is `{}`", near.key.id),
            None => "Remove the dependency, or add the owner that it names".into(),
        };
        Wording::new(message, if was_seen { "the change takes this owner away" } else { "no such owner is rendered" })
            .advise([remedy])
    });
    // All who wait for one name are one finding.
    let severity = may_exist.then_some(Severity::Warning);
    Problem { detail: &id.name, root: None, degree: was_seen.into(), severity, ..problem }
}

fn in_cycle<'a>(cx: &'a FleetContext, owner: &'a Owner) -> Option<Problem<'a>> {
    /// The most links of a cycle that are shown.
    const SHOWN: usize = 10;
    let cycles = owner.order.depends_on.first().map(|_| cx.cycles())?;
    let (index, span) = cycles.members.get(&owner.key)?;
    let (start, cycle) = &cycles.all[*index];
    let problem = Problem::of_owner(owner, *span, move |names| {
        let links = cycle.iter().zip(cycle.iter().cycle().skip(1)).take(SHOWN);
        let message = format!("{names} will never start, because the dependencies form a cycle");
        Wording::new(message, "this is part of the cycle")
            .because(links.map(|(from, to)| format!("`{from}` waits for `{to}`")))
            .advise(["Remove one of these dependencies"])
    });
    Some(Problem { root: Some(*start), ..problem })
}

/// At least one cycle of every strongly connected set of owners.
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
        let ids = members.iter().map(|(it, _)| it.key.id.clone());
        self.all.push((members[0].0.manifest.provenance.document, ids.collect()));
    }
}
