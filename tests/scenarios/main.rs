//! Runs each scenario of the YAML files here as a test. `README.md` has their format.

mod expect;
mod route;
mod scenario;
#[allow(dead_code)]
#[path = "../cli/support.rs"]
mod support;

use libtest_mimic::{Arguments, Failed, Trial};
use scenario::Scenario;

fn run(scenario: &Scenario) -> Result<(), Failed> {
    let repo = scenario.build();
    let mut faults = scenario.expect.faults(&scenario.run(&repo), scenario.prints_json());
    if faults.is_empty() && scenario.may_lose_data() {
        faults = route::faults(&scenario.name, &repo);
    }
    if faults.is_empty() { Ok(()) } else { Err(format!("{}\n  {}", scenario.about, faults.join("\n  ")).into()) }
}

fn main() {
    let trials = scenario::all().into_iter().map(|it| Trial::test(it.name.clone(), move || run(&it)));
    let arguments = Arguments::from_args();
    let conclusion = libtest_mimic::run(&arguments, trials.collect());
    if !arguments.list {
        assert!(route::tally() || conclusion.num_filtered_out > 0, "fewer than two in three have a route");
    }
    conclusion.exit();
}
