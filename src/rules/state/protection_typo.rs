//! An attempt at protection that the controller ignores.

use crate::rules::prelude::*;

pub fn check<'a>(_: &FleetContext, owner: &'a Owner) -> impl Iterator<Item = Problem<'a>> {
    Problem::of_faults(owner, owner.inventory.typos.iter().map(|(id, fault)| (Some(id), fault)), |names, fault| {
        let looks = names.pick("looks protected and is not", "look protected and are not");
        Wording::new(format!("{names} {looks}: {fault}"), "the controller ignores the mark")
            .advise(["Correct the mark, and count on it only once the cluster has the correction"])
    })
}
