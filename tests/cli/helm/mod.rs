//! Helm charts under Flux.

mod charts;
pub mod fixture;
#[cfg(unix)]
mod program;
mod releases;
mod subcharts;
mod umbrella;
mod unseen;
mod values;
