//! A Namespace that holds stateful objects, and that its owner can delete.

use super::{accident_warning, exposed};
use crate::rules::prelude::*;

pub fn check<'a>(cx: &'a FleetContext, owner: &'a Owner) -> impl Iterator<Item = Problem<'a>> {
    exposed(owner, "Namespace").filter_map(move |namespace| {
        let held = cx.stateful_in(&owner.cluster, &namespace.id.name)?;
        Some(Problem::unprotected(owner, namespace, move |names| {
            let message = format!("{}, and `{held}` with {}", accident_warning(owner, names), names.it());
            Wording::new(message, "its owner can delete this Namespace")
                .because(["Kubernetes deletes all that is in a deleted Namespace, protected or not".into()])
                .advise(add_protection(owner, namespace, "the Namespace's"))
        }))
    })
}
