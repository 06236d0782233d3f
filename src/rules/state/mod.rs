//! The rules that judge one revision, one to a file, and the view of it that they share.

pub mod allow_empty;
pub mod broken_dependency;
pub mod deletion_policy;
pub mod force_stateful;
pub mod generator_typo;
pub mod invalid_ignore;
pub mod invalid_spec;
pub mod long_interval;
pub mod long_timeout;
pub mod no_prune;
pub mod protection_typo;
pub mod shared_ownership;
pub mod short_interval;
pub mod slow_retry;
pub mod unapplied_protection;
pub mod unawaited_dependency;
pub mod unprotected_data;
pub mod unprotected_namespace;
pub mod unprotected_pvc;
pub mod unresolved_variable;

mod context;
mod problem;
mod runner;
mod wrapped_roots;

pub use context::FleetContext;
pub use problem::Problem;
pub use runner::StateRunner;

use super::prelude::*;

/// The owner's objects of a core kind that it can delete, and that nobody has marked as fine to delete.
fn exposed<'a>(owner: &'a Owner, kind: &str) -> impl Iterator<Item = &'a Applied> + use<'a> {
    owner.inventory.of_kind(kind).iter().filter(|it| it.id.group.is_empty() && is_exposed(owner, it))
}

fn is_exposed(owner: &Owner, applied: &Applied) -> bool {
    // Protection that is written and does not arrive has a rule of its own.
    let is_open = |it: &Applied| owner.prune_policy.can_delete(it.policy) && !it.policy.is_disposable;
    let is_as_written = std::sync::Arc::ptr_eq(&owner.inventory, &owner.rendering);
    is_open(applied) && (is_as_written || owner.rendering.get(&applied.id).is_none_or(is_open))
}

/// The start of the message. Several objects may have several owners, so the owner is named only for a single one.
fn accident_warning(owner: &Owner, names: Names) -> String {
    format!("One slip in Git would {} {names}", names.pick(&format!("make `{}` delete", owner.key.id), "delete"))
}

/// The line of the object's name in its own manifest, or that manifest's start if a transformer set the name.
fn written_at(Applied { object, .. }: &Applied) -> Span {
    let (name, document) = (object.node.span_at("metadata.name"), object.provenance.document);
    if name.file == document.file { name } else { document }
}
