//! The native `helm template`, as of Helm 4.2.0. It knows nothing of Git or controllers.
//!
//! A [`Loader`] reads a [`Chart`], which parses each template once and may be shared between threads.
//! [`Chart::render`] then gives the manifests of one [`Release`].

mod bisect;
mod capabilities;
mod chart;
mod coalesce;
mod dependencies;
mod engine;
mod error;
mod ignore;
mod load;
mod manifests;
mod metadata;
mod schema;
mod schema_work;
pub mod template;
mod upgrade;
pub mod values;
pub mod version;

pub use bisect::{RemovalCause, RenderedRelease, ValueEdit};
pub use chart::{Chart, File};
pub use engine::{Release, Rendered, Subchart};
pub use error::Error;
pub use load::{ChartLoad, ChartLocation, Loader};
pub use manifests::Manifest;
pub use metadata::{Dependency, Metadata};
pub use schema::Validation;
