//! Follows the remedy of a scenario that loses data, as a user would, and checks each merge on its own.

use std::sync::Mutex;

use serde_json::Value;

use crate::support::Repo;

/// For each scenario that loses data, its name and the first reason why it has no route, if it has none.
static OUTCOMES: Mutex<Vec<(String, Option<String>)>> = Mutex::new(Vec::new());

const DATA_RULES: [&str; 4] = ["stateful-deletion", "abandoned-claim", "storage-risk", "unverified-deletion"];

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn loses_data(report: &Value) -> bool {
    items(&report["findings"]).iter().filter(|it| it["allowed"] == false).any(|it| {
        DATA_RULES.iter().any(|rule| it["rule"] == *rule)
            || (it["rule"] == "unsafe-move" && !items(&it["stateful"]).is_empty())
    })
}

/// Each way in which the route of `repo`'s change falls short.
pub fn faults(name: &str, repo: &Repo) -> Vec<String> {
    let check = repo.run(&["check", "main..change", "--format", "json"]);
    if check.status != 1 || !loses_data(&check.json()) {
        return Vec::new();
    }
    let run = repo.run(&["migrate", "main..change", "--format", "json"]);
    let (route, mut faults) = (run.json(), Vec::new());
    OUTCOMES.lock().unwrap().push((name.into(), route["reasons"][0].as_str().map(String::from)));
    let is_promised = check.stdout.contains("`prunelint migrate` writes");
    let is_offered = check.stdout.contains("`prunelint migrate` tries");
    if is_promised != (run.status == 0) && !is_offered {
        faults.push(format!("`check` promises a route: {is_promised}, and `migrate` exits {}", run.status));
    }
    if items(&route["steps"]).is_empty() == items(&route["by_hand"]).is_empty() {
        faults.push("there should be either steps or instructions".into());
    }
    repo.git(&["checkout", "-qf", "--detach", route["base"].as_str().unwrap_or("main")]);
    for step in items(&route["steps"]) {
        repo.write(".git/step.patch", step["patch"].as_str().unwrap());
        repo.git(&["apply", "--index", ".git/step.patch"]);
        let patterns = items(&step["allow"]).iter().chain(items(&step["acknowledged"]));
        let trailers: String = patterns.map(|it| format!("Prune-Allow: {}\n", it.as_str().unwrap())).collect();
        let check = repo.commit(&format!("Step\n\n{trailers}")).run(&["check", "HEAD^!", "--format", "json"]);
        let is_waved_through =
            |it: &Value| DATA_RULES.iter().any(|rule| it["rule"] == *rule) && items(&step["acknowledged"]).is_empty();
        if check.status != 0 || items(&check.json()["findings"]).iter().any(is_waved_through) {
            faults.push(format!("{} is not safe: {}", step["title"], check.stdout));
        }
    }
    faults.extend((!faults.is_empty()).then_some(run.stdout));
    faults
}

/// Prints what has no route. Says whether at least two in three of the scenarios that count have one.
pub fn tally() -> bool {
    // Those were written to have a route or to have none, or for clusters that no merge reaches.
    const APART: [&str; 3] = ["routes/", "successors/", "last-applied/"];
    let mut outcomes = OUTCOMES.lock().unwrap();
    outcomes.sort();
    for (name, reason) in outcomes.iter().filter_map(|(name, reason)| Some((name, reason.as_ref()?))) {
        println!("no route for {name}: {reason}");
    }
    let routed = |outcomes: &[(String, Option<String>)]| outcomes.iter().filter(|(_, reason)| reason.is_none()).count();
    println!("{} of {} scenarios that lose data have a route", routed(&outcomes), outcomes.len());
    outcomes.retain(|(name, _)| !APART.iter().any(|file| name.starts_with(file)));
    println!("{} of {} outside {APART:?}", routed(&outcomes), outcomes.len());
    3 * routed(&outcomes) >= 2 * outcomes.len()
}
