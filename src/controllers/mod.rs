//! All that is particular to Flux or Argo CD: their kinds, how each renders, and how it prunes.

mod argocd;
mod flux;
pub mod implicit;
mod objects;
mod pattern;
mod selector;
mod spec_reader;
mod template;

use crate::kustomize::Options;
use crate::manifest::{Object, ObjectId};
use crate::render::{Controller, ControllerName, ScanResult};

pub const CONTROLLERS: &[&dyn Controller] = &[&flux::Flux, &argocd::ArgoCd, &implicit::Implicit];
/// For a kustomize whose flags Git does not show.
const ALLOW_ALL: Options = Options { helm: true, plugins: true, restrict_to_root: false };
const NAMES: [ControllerName; 2] = [ControllerName::Flux, ControllerName::Argocd];

pub fn named(name: ControllerName) -> &'static dyn Controller {
    match name {
        ControllerName::Flux => &flux::Flux,
        ControllerName::Argocd => &argocd::ArgoCd,
    }
}

/// The controller that has such owners.
pub fn name_of(id: &ObjectId) -> Option<ControllerName> {
    NAMES.into_iter().find(|name| named(*name).owns(id))
}

pub fn evaluating_jsonnet() -> Option<ControllerName> {
    NAMES.into_iter().find(|name| named(*name).profile().evaluates_jsonnet)
}

/// The one that is known, or else each that it may be.
fn possible(known: Option<ControllerName>) -> impl Iterator<Item = &'static dyn Controller> {
    NAMES.into_iter().filter(move |name| known.is_none_or(|known| known == *name)).map(named)
}

/// What one object tells discovery.
pub fn scan(object: &Object) -> ScanResult {
    let mut found = ScanResult::default();
    CONTROLLERS.iter().for_each(|controller| controller.scan(object, &mut found));
    found
}

/// Whether a YAML comment is an instruction to some controller.
pub fn is_directive(comment: &str) -> bool {
    CONTROLLERS.iter().flat_map(|it| it.profile().directives).any(|it| comment.contains(it))
}

pub fn hub_markers() -> impl Iterator<Item = &'static str> {
    CONTROLLERS.iter().flat_map(|it| it.profile().hub_markers).copied()
}
