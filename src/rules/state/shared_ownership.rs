//! Two owners in one cluster apply the same object.

use super::{Problem, Survey};
use crate::render::Applied;
use crate::render::Owner;
use crate::rules::wording::Wording;

pub fn check<'a>(survey: &'a Survey, owner: &'a Owner) -> Vec<Problem<'a>> {
    // What an implicit root applies is a guess.
    let contends = |owner: &Owner, it: &Applied| {
        !(owner.is_implicit() || it.policy.is_hook || it.policy.is_untracked || it.policy.is_frozen)
    };
    let problems = owner.inventory.objects.iter().filter(|applied| contends(owner, applied)).filter_map(|applied| {
        let mut owners_of =
            survey.fleet.owners_of(&owner.cluster, &applied.id).filter(|(owner, it)| contends(owner, it));
        // The first holder speaks for all.
        owners_of.next().filter(|(first, _)| first.key == owner.key)?;
        let (rival, copy) = owners_of.next()?;
        let is_new =
            |owner: &Owner| survey.earlier.and_then(|it| it.owner(&owner.key)?.inventory.get(&applied.id)).is_none();
        let (shown, other) = if is_new(rival) { (copy, applied) } else { (applied, copy) };
        let problem = Problem::of_object(owner, other, shown.object.provenance.document, move |who| {
            let (first, second) = (&owner.key.id, &rival.key.id);
            Wording::new(
                format!("`{first}` and `{second}` both apply {who}, and either can delete {}", who.it()),
                "this is applied twice",
            )
            .because(["Each pass takes the object from the other owner, and undoes that owner's fields".into()])
            .advise(["Protect the object, and once the cluster has that, take it out of all owners but one"])
        });
        let (root, accomplice) = (Some(rival.manifest.provenance.document), Some(problem.span));
        Some(Problem { degree: owners_of.count() as u128, root, accomplice, ..problem })
    });
    problems.collect()
}
