//! A change cannot choose where a download goes.

use super::server::{Server, digest, status};
use super::{SOURCE, assert_unverified, fetch, versions};
use crate::helm::fixture::*;

#[test]
fn a_host_that_only_the_change_names_is_not_contacted() {
    let [known, stranger] = [(); 2].map(|()| Server::charts(&versions()));
    let repo = remote(&known.url());
    repo.branch().edit(SOURCE, &known.host, &stranger.host).edit(RELEASE, "1.0.0", "2.0.0");
    let run = fetch(repo.write(".prunelint.yaml", format!("hosts: ['{}']\n", stranger.host)));
    assert_unverified(&run, "does not name the host");
    assert!(stranger.requests().is_empty());
}

#[test]
fn nor_one_that_the_changes_config_fills_in() {
    let stranger = Server::charts(&versions());
    let repo = remote("http://${CHARTS}");
    repo.append("clusters/prod/wiki.yaml", "  postBuild: {substituteFrom: [{kind: Secret, name: settings}]}\n")
        .branch();
    repo.write(".prunelint.yaml", format!("variables: {{CHARTS: '{}'}}\n", stranger.host));
    assert_unverified(&fetch(repo.edit(RELEASE, "1.0.0", "2.0.0")), "does not name the host");
    assert!(stranger.requests().is_empty());
}

#[test]
fn the_bases_config_can_name_one() {
    let [known, mirror] = [(); 2].map(|()| Server::charts(&versions()));
    let repo = remote(&known.url());
    repo.write(".prunelint.yaml", format!("hosts: ['{}']\n", mirror.host)).branch();
    assert_eq!(
        fetch(repo.edit(SOURCE, &known.host, &mirror.host).edit(RELEASE, "1.0.0", "2.0.0")).fates(),
        deleted(CLAIM)
    );
}

#[test]
fn no_server_leads_on_to_a_private_address() {
    let private = Server::charts(&versions());
    let target = private.url();
    let index = format!(
        "entries: {{wiki: [{{version: 1.0.0, urls: ['{target}/a']}}, {{version: 2.0.0, urls: ['{target}/b']}}]}}"
    );
    let linking = Server::files([("/index.yaml".into(), index.into_bytes())]);
    let challenging = Server::registry(&versions(), &format!("{target}/token"), "");
    let redirecting = Server::new(move |request| Some(status(302, "location", &format!("{target}{}", request.url()))));
    for url in [redirecting.url(), linking.url(), format!("oci://{}/charts", challenging.host)] {
        assert_unverified(&fetch(remote(&url).branch().edit(RELEASE, "1.0.0", "2.0.0")), "private address");
    }
    assert!(private.requests().is_empty());
}

#[test]
fn a_token_stays_with_its_registry_and_a_blob_must_match_its_digest() {
    let storage =
        Server::files(versions().map(|(_, bytes)| (format!("/blobs/{}", digest(&bytes)), packaged(&[("a", "b")]))));
    let registry = Server::registry(&versions(), "/token", &storage.url());
    let repo = remote(&format!("oci://{}/charts", registry.host));
    repo.write(".prunelint.yaml", format!("hosts: ['{}']\n", storage.host)).branch();
    assert_unverified(&fetch(repo.edit(RELEASE, "1.0.0", "2.0.0")), "does not match its digest");
    let requests = storage.requests();
    assert!(!requests.is_empty() && !requests.iter().any(|request| request.contains("Bearer")), "{requests:?}");
}

#[test]
fn a_password_in_a_url_reaches_no_report() {
    let server = Server::files([]);
    let run = fetch(remote(&format!("http://user:swordfish@{}", server.host)).branch().edit(RELEASE, "1.0.0", "2.0.0"));
    assert_unverified(&run, "404");
    assert!(!run.stdout.contains("swordfish"));
}

#[test]
fn a_loop_of_redirects_ends() {
    let server = Server::new(|_| Some(status(302, "location", "/again")));
    assert_unverified(&fetch(remote(&server.url()).branch().edit(RELEASE, "1.0.0", "2.0.0")), "redirects more than");
}
