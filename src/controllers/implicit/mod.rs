//! The pruning root that stands in for a bootstrap that the repository does not commit.

mod build;

use std::sync::LazyLock;

use super::possible;
use crate::kustomize::Build;
use crate::manifest::{Object, ObjectId};
use crate::render::{
    BuildTarget, Context, Controller, Guard, ObjectPolicy, Profile, RenderedOwner, Rendering, RootSpec, SourcePath,
    is_implicit,
};
use crate::snapshot::Files;

static EVERY_PROTECTION: LazyLock<Vec<(&str, &str)>> =
    LazyLock::new(|| possible(None).flat_map(|it| it.profile().protection).copied().collect());

pub struct Implicit;

impl Controller for Implicit {
    fn profile(&self) -> &Profile {
        &Profile::NONE
    }

    fn owns(&self, id: &ObjectId) -> bool {
        is_implicit(id)
    }

    fn render(&self, manifest: &Object, context: &Context) -> RenderedOwner {
        let Some(spec) = context.root.spec.as_deref() else { return RenderedOwner::default() };
        let files = context.following_links(context.files_of_roots());
        let directory = context.files_of_roots().origin(missing_path(spec, &*files).unwrap_or(&spec.directory)).into();
        let protection = spec.controller.map_or(&**EVERY_PROTECTION, |name| super::named(name).profile().protection);
        let mut owner = RenderedOwner {
            path: Some(SourcePath { directory, span: manifest.node.span }),
            rendering: context.memoised(spec, &files, |files| render(spec, files, context)),
            ..RenderedOwner::default()
        };
        owner.sync_policy.prune.prunes = true;
        owner.sync_policy.lint.may_be_empty = spec.is_one_app;
        owner.sync_policy.lint.advice.protection = protection;
        owner
    }
}

fn missing_path<'a>(spec: &'a RootSpec, files: &dyn Files) -> Option<&'a str> {
    let value_files = spec.targets.iter().flat_map(BuildTarget::value_files);
    let mut needed = [&spec.directory].into_iter().chain(value_files);
    needed.find(|path| !spec.is_one_app && files.entry(path).is_none()).map(String::as_str)
}

fn render(spec: &RootSpec, files: &dyn Files, context: &Context) -> Rendering {
    if missing_path(spec, files).is_some() {
        return Rendering::missing_path();
    }
    let mut all = Build::default();
    for target in &spec.targets {
        match build::build(target, spec.controller, files, context) {
            Ok(build) => all.append(build),
            Err(error) => return error.into(),
        }
    }
    Rendering::new(all, |object| policy(spec, object))
}

/// Where the controller is unknown, an object is protected only if each of them would spare it.
pub fn policy(spec: &RootSpec, object: &Object) -> ObjectPolicy {
    let policies = possible(spec.controller).map(|controller| controller.policy(object));
    policies.min_by_key(|it| it.prune == Guard::Blocked || it.is_hook).unwrap_or_default()
}
