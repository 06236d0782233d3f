//! The native `kustomize build`. It knows nothing of Git or of controllers.

/// A fault at `span`, with a formatted message.
macro_rules! fault {
    ($span:expr, $($message:tt)+) => {
        $crate::manifest::Fault::new($span, ecow::eco_format!($($message)+))
    };
}

/// Returns such a fault.
macro_rules! bail {
    ($($fault:tt)+) => {
        return Err(fault!($($fault)+))
    };
}

/// A fault for input that kustomize accepts and one of [`crate::limits`] refuses.
macro_rules! past_limit {
    ($span:expr, $($message:tt)+) => {
        $crate::manifest::Fault::past_limit($span, ecow::eco_format!($($message)+))
    };
}

mod accumulator;
mod build;
mod build_metadata;
mod charts;
mod crds;
mod edit;
mod embedded;
mod engine;
mod field_path;
mod field_spec;
mod finalize;
mod generator_cache;
mod generators;
mod go_json;
mod kustomization;
mod label_selector;
mod loader;
mod pattern;
mod plugins;
mod remote;
mod res_id;
mod resource;
mod round_trip;
mod schema;
mod selector;
mod shared_labels;
mod sort;
mod tables;
mod target;
mod transformer_config;
mod transformers;
mod unmarshal;
mod unseen;
mod usage;

pub use build::{Build, ExternalSources, Options, SecretMarks, SeenChart, Unrendered};
pub use engine::{Kustomize, load_tables};
pub use kustomization::FILE_NAMES;
pub use remote::is_remote;
pub use selector::Selector;
pub use unseen::{InputKind, Naming, Reason, Unseen};

type Result<T = (), E = crate::manifest::Fault> = std::result::Result<T, E>;
