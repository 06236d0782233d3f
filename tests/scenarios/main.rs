//! Runs each scenario of the YAML files here as a test. `README.md` has their format.

mod expect;
mod scenario;
#[allow(dead_code)]
#[path = "../cli/support.rs"]
mod support;

use libtest_mimic::{Arguments, Failed, Trial};
use scenario::Scenario;

fn run(scenario: &Scenario) -> Result<(), Failed> {
    let faults = scenario.expect.faults(&scenario.run(&scenario.build()), scenario.prints_json());
    if faults.is_empty() { Ok(()) } else { Err(format!("{}\n  {}", scenario.about, faults.join("\n  ")).into()) }
}

fn main() {
    let trials = scenario::all().into_iter().map(|it| Trial::test(it.name.clone(), move || run(&it)));
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit();
}
