//! Finds the roots and follows owners. All that is particular to a controller is in its own module.

mod argocd;
mod context;
mod controller;
pub mod data;
mod discovery;
mod duration;
mod fleet;
mod flux;
pub mod helm;
mod hosts;
mod implicit;
mod layout;
mod listing;
mod outside;
mod owner;
mod reach;
mod renderer;
mod rendering;
mod renderings;
mod scope;
mod selector;
mod sources;
mod spec;
mod sync_policy;
mod template;
mod traverse;

pub use crate::fetch::Reference;
pub use context::{Context, RenderOptions};
pub use controller::{Controller, Nominee, Sightings, SourceSighting, Standing, is_directive};
pub use discovery::Root;
pub use duration::parse_duration;
pub use fleet::Fleet;
pub use layout::{ClusterLayout, Layout};
pub use owner::{ClusterName, Owner, OwnerKey, RenderInput, RenderedOwner, SourcePath};
pub use reach::{Opened, Reach, is_failed_download, is_skipped};
pub use renderer::{PartialRollout, Renderer};
pub use rendering::{
    Applied, Force, ForceMode, Guard, HookDeletion, ObjectPolicy, Outcome, Rendering, Secrets, UNSEEN_VARIABLE,
};
pub use scope::{Scopes, defined_kind};
pub use sources::{Source, SourceRequest, Sources, root_id};
use spec::is_symbolic;
pub use sync_policy::{Advice, Dependency, Schedule, Setting, SyncPolicy};
pub use traverse::LastApplied;
