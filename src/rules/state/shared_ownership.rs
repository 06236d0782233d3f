//! Two owners in one cluster apply the same object.

use crate::rules::prelude::*;

pub fn check<'a>(cx: &'a FleetContext, owner: &'a Owner) -> impl Iterator<Item = Problem<'a>> {
    // What an implicit root applies is a guess.
    let contends = |owner: &Owner, it: &Applied| {
        !(owner.is_implicit() || it.policy.is_hook || it.policy.is_untracked || it.policy.is_frozen)
    };
    owner.inventory.objects.iter().filter(move |applied| contends(owner, applied)).filter_map(move |applied| {
        let mut owners_of = cx.fleet.owners_of(&owner.cluster, &applied.id).filter(|(owner, it)| contends(owner, it));
        // Only the first of the owners reports it.
        owners_of.next().filter(|(first, _)| first.key == owner.key)?;
        let (rival, copy) = owners_of.next()?;
        let is_new =
            |owner: &Owner| cx.earlier.and_then(|it| it.owner(&owner.key)?.inventory.get(&applied.id)).is_none();
        let (shown, other) = if is_new(rival) { (copy, applied) } else { (applied, copy) };
        let problem = Problem::of_object(owner, other, shown.object.provenance.document, move |names| {
            let (first, second) = (&owner.key.id, &rival.key.id);
            let message = format!("`{first}` and `{second}` both apply {names}, and either can delete {}", names.it());
            Wording::new(message, "this is applied twice")
                .because(["Each pass takes the object from the other owner, and undoes that owner's fields".into()])
                .advise(["Protect the object, and once the cluster has that, take it out of all owners but one"])
        });
        let (root, related_document) = (Some(rival.manifest.provenance.document), Some(problem.span));
        Some(Problem { degree: owners_of.count() as u128, root, related_document, ..problem })
    })
}
