//! Follows owners down from the roots. It knows the controllers only through [`Controller`].

mod barrier;
mod base_section;
pub mod charts;
mod context;
mod controller;
pub mod data;
mod depth;
mod duration;
mod fingerprint;
mod fleet;
mod fleet_repository;
mod focus;
mod ignored_fields;
mod last_applied;
mod layout;
pub mod listing;
mod options;
mod own_sources;
mod owner;
mod remote_inputs;
mod renderer;
mod rendering;
mod rendering_cache;
mod root;
mod root_spec;
pub mod scope;
mod secrets;
pub mod sources;
mod spread;
mod sync_policy;
mod traverse;
mod variables;

pub use crate::fetch::Reference;
pub use barrier::{Barrier, BarrierKind};
pub use base_section::BaseSection;
pub use charts::upgrade;
pub use context::Context;
pub use controller::{
    CandidateKind, Controller, ControllerName, Find, Profile, RootCandidate, ScanResult, SourceDeclaration,
};
pub use depth::{RenderDepth, RenderDepths};
pub use duration::parse_duration;
pub use fingerprint::Fingerprint;
pub use fleet::Fleet;
pub use fleet_repository::FleetRepository;
pub use focus::Focus;
pub use ignored_fields::{FieldPath, IgnoredField};
pub use last_applied::{LastApplied, applied_over};
pub use layout::{ClusterLayout, Layout, RootLayout};
pub use options::{PartialRollout, RenderOptions};
pub use own_sources::{NamedSource, Sources, normal_url};
pub use owner::{ClusterName, InputName, Owner, OwnerKey, RenderInput, RenderedOwner, SourcePath, SuspendedSource};
pub use renderer::Renderer;
pub use rendering::{Applied, Force, ForceMode, Guard, HookDeletion, ObjectPolicy, Outcome, Rendering};
pub use root::{Evidence, Root, is_implicit};
pub use root_spec::{BuildTarget, CHART_FILE, RootSpec};
pub use scope::{Scopes, defined_kind};
pub use secrets::Secrets;
pub use sources::{SourceRequest, SourceTree, root_id};
pub use spread::OWNERS_PER_JOB;
pub use sync_policy::{
    Advice, Dependency, LintFacts, Propagation, PrunePolicy, Schedule, Setting, SyncOrder, SyncPolicy, Tracking,
};
pub use variables::has_variable;
