//! Downloads are made side by side, and each once.

use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use super::server::Server;
use super::*;
use crate::helm::fixture::*;

const CHARTS: usize = 6;

/// Has the charts `wiki0`, `wiki1` and so on, and holds each archive back until `together` have been asked for.
/// Also tells whether it waited in vain.
fn server(together: usize) -> (Server, Arc<Mutex<bool>>) {
    let (mut index, mut files) = (String::from("entries:\n"), Vec::new());
    for name in (0..CHARTS).map(|it| format!("wiki{it}")) {
        index += &format!("  {name}:\n");
        for version in ["1.0.0", "2.0.0"] {
            index += &format!("  - {{version: {version}, urls: [{name}-{version}.tgz]}}\n");
            let metadata = format!("apiVersion: v2\nname: {name}\nversion: {version}\n");
            let map = crate::support::config_map("wiki", &format!("'{{{{ .Release.Name }}}}-{name}'"));
            let changes = [("Chart.yaml", &*metadata), ("templates/claim.yaml", ""), ("templates/service.yaml", &map)];
            files.push((format!("/{name}-{version}.tgz"), packaged(&changes)));
        }
    }
    let (count, arrival, gave_up) = (Mutex::new(0), Condvar::new(), Arc::new(Mutex::new(false)));
    let flag = gave_up.clone();
    let server =
        Server::files(files.into_iter().chain([("/index.yaml".into(), index.into())])).guarded(move |request| {
            let mut count = request.url().ends_with(".tgz").then(|| count.lock().unwrap())?;
            *count += 1;
            arrival.notify_all();
            let is_waiting = |count: &mut usize| *count < together && !*flag.lock().unwrap();
            let is_late = arrival.wait_timeout_while(count, Duration::from_secs(20), is_waiting).unwrap().1.timed_out();
            *flag.lock().unwrap() |= is_late;
            None
        });
    (server, gave_up)
}

/// Two releases of each chart.
fn releases(server: &Server) -> Repo {
    let repo = remote(&server.url());
    let release = |it: usize| {
        let renamed = repo.read(RELEASE).replace("name: wiki", &format!("name: wiki{it}"));
        renamed.replace("chart: wiki", &format!("chart: wiki{}", it % CHARTS))
    };
    repo.write(RELEASE, Vec::from_iter((0..2 * CHARTS).map(release)).join("---\n")).branch();
    repo
}

#[test]
fn the_charts_of_both_sides_are_downloaded_at_once() {
    let (server, gave_up) = server(2 * CHARTS);
    let repo = releases(&server);
    let run = fetch(repo.write(RELEASE, repo.read(RELEASE).replace("1.0.0", "2.0.0")));
    assert_eq!((run.rules(), server.requests().len(), *gave_up.lock().unwrap()), (vec![], 1 + 2 * CHARTS, false));
}

#[test]
fn so_are_those_of_a_whole_fleet() {
    let (server, gave_up) = server(CHARTS);
    let run = Run::of(&mut downloading(&releases(&server), &["render"]));
    assert!(run.stdout.contains("wiki11-wiki5"), "{}{}", run.stdout, run.stderr);
    assert_eq!((server.requests().len(), *gave_up.lock().unwrap()), (1 + CHARTS, false));
}

#[test]
fn and_the_dependencies_of_one_chart() {
    let ((server, gave_up), repo, file) = (server(2 * CHARTS), local(), "charts/site/Chart.yaml");
    let listed =
        (0..CHARTS).map(|it| format!("- {{name: wiki{it}, version: 1.0.0, repository: '{}'}}\n", server.url()));
    repo.write(
        file,
        format!("apiVersion: v2\nname: site\nversion: 0.1.0\ndependencies:\n{}", String::from_iter(listed)),
    );
    repo.edit(RELEASE, "charts/wiki", "charts/site").branch();
    let run = fetch(repo.write(file, repo.read(file).replace("1.0.0", "2.0.0")));
    assert_eq!((run.rules(), *gave_up.lock().unwrap()), (vec![], false));
}

#[test]
fn a_registry_gives_one_token_for_both_versions() {
    let server = Server::registry(&versions(), "/token", "");
    assert_drops_the_claim(&fetch(&updated(&oci(&server))));
    assert_eq!((server.count("/token"), server.count("/blobs/")), (1, 2));
}
