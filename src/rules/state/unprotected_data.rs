//! A database, a bucket or the like that its owner can delete.

use super::{accident_warning, is_exposed};
use crate::rules::prelude::*;

pub fn check<'a>(cx: &'a FleetContext, owner: &'a Owner) -> impl Iterator<Item = Problem<'a>> {
    // Claims have a rule of their own, and no other core kind holds data.
    let objects = owner.inventory.objects.iter().filter(|it| !it.id.group.is_empty() && is_exposed(owner, it));
    objects.filter(|it| cx.policy.holds_data(&it.object)).map(move |data| {
        let holds = cx.policy.holds(&data.object).unwrap_or_default();
        Problem::unprotected(owner, data, move |names| {
            let message = format!(
                "{}, and {} with {}",
                accident_warning(owner, names),
                names.pick(holds, "the data"),
                names.it()
            );
            let advice = add_protection(owner, data, "its");
            Wording::new(message, "its owner can delete this").advise(advice)
        })
    })
}
