//! Finds the roots and follows owners. All that is particular to a controller is in its own module.

mod argocd;
mod conduct;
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
mod template;
mod traverse;

pub use crate::fetch::Reference;
pub use conduct::{Advice, Conduct, Dependency, Schedule, Setting};
pub use context::{Context, Scene};
pub use controller::{Controller, Nominee, Sightings, SourceSighting, Standing, is_directive};
pub use discovery::Root;
pub use duration::parse_duration;
pub use fleet::Fleet;
pub use layout::{ClusterLayout, Layout};
pub use owner::{Applying, ClusterName, Decider, Owner, OwnerKey, SourcePath};
pub use reach::{Opened, Reach, is_failed_download, is_skipped};
pub use renderer::{Mixture, Renderer};
pub use rendering::{
    Applied, Force, ForceMode, Guard, HookDeletion, Outcome, Rendering, Secrets, Treatment, UNSEEN_VARIABLE,
};
pub use scope::{Scopes, defined_kind};
pub use sources::{Source, SourceRequest, Sources, root_id};
use spec::is_symbolic;
pub use traverse::Held;
