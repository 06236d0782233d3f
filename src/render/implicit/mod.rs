//! The pruning root that stands in for a bootstrap that the repository does not commit.

mod entry;

use std::sync::LazyLock;

pub use entry::{CHART_FILE, Entry};

use super::controller::ControllerName;
use super::{
    Advice, Context, Controller, Guard, ObjectPolicy, RenderedOwner, Rendering, ScanResult, SourcePath, SyncPolicy,
};
use crate::kustomize::Build;
use crate::manifest::{Node, Object, ObjectId, Span};
use crate::snapshot::Files;

const GROUP: &str = "prunelint";
const KIND: &str = "Root";

static EVERY_PROTECTION: LazyLock<Vec<(&str, &str)>> =
    LazyLock::new(|| ControllerName::or_all(None).flat_map(|name| name.controller().protection()).copied().collect());

pub struct Implicit;

/// What an implicit root applies, in place of a spec.
#[derive(Clone, Debug, PartialEq, Hash)]
pub struct Spec {
    pub directory: String,
    pub entries: Vec<Entry>,
    pub controller: Option<ControllerName>,
    /// It is one app and not a whole cluster, so taking its directory away retires it.
    pub is_one_app: bool,
}

pub fn is_implicit(id: &ObjectId) -> bool {
    id.is(GROUP, KIND)
}

pub fn manifest(name: &str, span: Span) -> Object {
    let text = |text: &str| Node::string(text, span);
    let metadata = Node::map([("name", text(name))], span);
    Object::new(Node::map(
        [("apiVersion", text(&format!("{GROUP}/v1"))), ("kind", text(KIND)), ("metadata", metadata)],
        span,
    ))
}

impl Spec {
    pub fn of(entry: Entry, controller: Option<ControllerName>) -> Self {
        Self { directory: entry.directory().into(), entries: vec![entry], controller, is_one_app: false }
    }

    fn missing_path<'a>(&'a self, files: &dyn Files) -> Option<&'a str> {
        let value_files = self.entries.iter().flat_map(Entry::value_files);
        let mut needed = [&self.directory].into_iter().chain(value_files);
        needed.find(|path| !self.is_one_app && files.entry(path).is_none()).map(String::as_str)
    }

    fn render(&self, files: &dyn Files, context: &Context) -> Rendering {
        if self.missing_path(files).is_some() {
            return Rendering::missing_path();
        }
        let mut all = Build::default();
        for entry in &self.entries {
            match entry.build(self.controller, files, context) {
                Ok(build) => all.append(build),
                Err(refusal) => return refusal.into(),
            }
        }
        Rendering::new(all, |object| self.policy(object))
    }

    /// Where the controller is unknown, an object is protected only if each of them would spare it.
    pub fn policy(&self, object: &Object) -> ObjectPolicy {
        let policies = ControllerName::or_all(self.controller).map(|name| name.controller().policy(object));
        policies.min_by_key(|it| it.prune == Guard::Blocked || it.is_hook).unwrap_or_default()
    }
}

impl Controller for Implicit {
    fn markers(&self) -> &'static [&'static str] {
        &[]
    }

    fn notice(&self, _: &Object, _: &mut ScanResult) {}

    fn owns(&self, id: &ObjectId) -> bool {
        is_implicit(id)
    }

    fn render(&self, manifest: &Object, context: &Context) -> RenderedOwner {
        let Some(spec) = context.root.spec.as_deref() else { return RenderedOwner::default() };
        let files = context.following_links(context.files_of_roots());
        let directory = context.files_of_roots().origin(spec.missing_path(&*files).unwrap_or(&spec.directory)).into();
        let protection = spec.controller.map_or(&**EVERY_PROTECTION, |name| name.controller().protection());
        RenderedOwner {
            path: Some(SourcePath { directory, span: manifest.node.span }),
            sync_policy: SyncPolicy {
                prunes: true,
                may_be_empty: spec.is_one_app,
                advice: Advice { protection, ..Advice::default() },
                ..SyncPolicy::default()
            },
            rendering: context.memoised(spec, &files, |files| spec.render(files, context)),
            ..RenderedOwner::default()
        }
    }
}
