//! A Namespace that holds stateful objects, and that its owner can delete.

use super::{Problem, Survey, exposed, one_slip, written_at};
use crate::render::Owner;
use crate::rules::wording::{Wording, protection};

pub fn check<'a>(survey: &'a Survey, owner: &'a Owner) -> Vec<Problem<'a>> {
    let problems = exposed(owner, "Namespace").filter_map(|namespace| {
        let held = survey.stateful_in(&owner.cluster, &namespace.id.name)?;
        Some(
            Problem::of_object(owner, namespace, written_at(namespace), move |who| {
                let message = format!("{}, and `{held}` with {}", one_slip(owner, who), who.it());
                Wording::new(message, "its owner can delete this Namespace")
                    .because(["Kubernetes deletes all that is in a deleted Namespace, protected or not".into()])
                    .advise(
                        protection(owner)
                            .map(|annotation| format!("Add {annotation} to the Namespace's `metadata.annotations`")),
                    )
            })
            .mended_by_protection(owner),
        )
    });
    problems.collect()
}
