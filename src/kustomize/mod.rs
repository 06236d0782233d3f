//! The native `kustomize build`. It knows nothing of Git or of controllers.

/// A fault at `span`, with a formatted message.
macro_rules! fault {
    ($span:expr, $($message:tt)+) => {
        $crate::manifest::Fault::new($span, ecow::eco_format!($($message)+))
    };
}

/// The same, for input that only a limit of ours refuses.
macro_rules! past_limit {
    ($span:expr, $($message:tt)+) => {
        $crate::manifest::Fault::past_limit($span, ecow::eco_format!($($message)+))
    };
}

mod build_metadata;
mod charts;
mod config;
mod contents;
mod crds;
mod edit;
mod embedded;
mod engine;
mod field_path;
mod field_spec;
mod finish;
mod gather;
mod gathered;
mod generators;
mod go_json;
mod interface;
mod json_form;
mod kustomization;
mod label_selector;
mod pattern;
mod plugins;
mod remote;
mod resource;
mod schema;
mod selector;
mod shape;
mod site;
mod tables;
mod transformers;
mod twins;
mod unseen;

pub use engine::{Kustomize, load_tables};
pub use interface::{Build, Naming, Options, Outside, SecretMarks, SeenChart, Unrendered};
pub use kustomization::FILE_NAMES;
pub use remote::is_remote;
pub use selector::Selector;
pub use unseen::{InputKind, Reason, Unseen};

type Result<T = (), E = crate::manifest::Fault> = std::result::Result<T, E>;
