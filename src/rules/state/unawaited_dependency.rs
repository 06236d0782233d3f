//! A dependency is Ready as soon as it is applied.

use crate::rules::prelude::*;

pub fn check<'a>(cx: &'a FleetContext, owner: &'a Owner) -> impl Iterator<Item = Problem<'a>> {
    owner.order.depends_on.iter().filter(|it| it.awaits_revision).filter_map(|dependency| {
        let target = cx.fleet.as_owner(&owner.key.home, &dependency.id).filter(|it| !it.lint.is_awaited)?;
        let id = &target.key.id;
        let problem = Problem::of_owner(owner, dependency.span, move |names| {
            let message =
                format!("{names} start{} as soon as `{id}` is applied, whether or not that is running", names.s());
            Wording::new(message, "this owner checks no health")
                .advise([format!("Give `{id}` {}", target.lint.advice.await_health)])
        });
        let root = Some(target.manifest.provenance.document);
        Some(Problem { detail: &id.name, root, related_document: root, ..problem })
    })
}
