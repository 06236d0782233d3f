//! The line that a check asks for offline also holds with downloads.

use super::server::Server;
use super::sources::{LIST, listing, upstream};
use super::*;

const RETIRE: &str = "Retire the wiki\n\nPrune-Allow: HelmRelease/wiki/wiki";

fn statuses(repo: &Repo) -> [i32; 2] {
    [repo.run(&["check", "main..change"]).status, Run::of(&mut command(repo)).status]
}

#[test]
fn a_release_is_retired_with_one_line_unless_its_chart_holds_data() {
    let [(_, with_claim), (_, without)] = versions();
    let balanced = "apiVersion: v1\nkind: Service\nmetadata: {name: wiki}\nspec: {type: LoadBalancer}\n";
    let balanced = packaged(&[("templates/claim.yaml", ""), ("templates/service.yaml", balanced)]);
    for (chart, online) in [(without, 0), (balanced, 0), (with_claim, 1)] {
        let server = Server::charts(&[("1.0.0", chart)]);
        let repo = remote(&server.url());
        assert_eq!(statuses(repo.branch().remove(RELEASE).commit(RETIRE)), [0, online]);
    }
}

#[test]
fn a_remote_base_is_dropped_with_one_line() {
    let (_upstream, server) = upstream();
    let entry = format!("{}/team/app//deploy?ref=v1", server.url());
    let repo = listing(&entry);
    assert_eq!(statuses(repo.edit(LIST, &format!("  - {entry}\n"), "").commit("Drop")), [1, 1]);
    assert_eq!(statuses(repo.commit("Prune-Allow: Kustomization/flux-system/wiki")), [0, 0]);
}

#[test]
fn a_downloaded_claim_is_reported_at_its_release_and_protected_there() {
    let server = Server::charts(&versions());
    let repo = remote(&server.url());
    let audit = Run::of(&mut downloading(repo.commit("Base"), &["audit", "--format", "json"]));
    assert!(audit.findings().contains(&format!("unprotected-pvc {RELEASE}:1")), "{}", audit.stdout);
    repo.branch().remove(RELEASE).commit("Retire the wiki");
    let route = Run::of(&mut downloading(&repo, &["migrate", "main..change"]));
    assert!(
        route.status == 0 && route.stdout.contains("postRenderers") && route.stdout.contains(CLAIM),
        "{}",
        route.stdout
    );
}
