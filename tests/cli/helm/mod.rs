//! Helm charts under Flux.

mod charts;
pub mod fixture;
mod placeholders;
mod releases;
mod runaways;
mod subcharts;
mod umbrella;
mod unseen;
mod values;
