//! Helm charts under Flux.

mod charts;
pub mod fixture;
mod releases;
mod runaways;
mod subcharts;
mod umbrella;
mod unseen;
mod values;
